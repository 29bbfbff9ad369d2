import re
import tomllib

import msgspec
import pytest

from storyloom import Storyloom
from storyloom.config import Config, load_config
from storyloom.errors import ConfigError
from storyloom.jobs.registry import Registry
from tests.support import ROOT


def test_config_toml_shows_every_setting_at_its_default():
    registry = Registry(Config())
    defaults = msgspec.structs.asdict(Config()) | {
        "jobs": registry.job_settings,
        "algorithms": {name: ready.settings for name, ready in registry.algorithms.items()},
    }
    defaults |= {"follow": defaults.pop("tables")}
    shown = tomllib.loads((ROOT / "config.toml").read_text())
    assert shown == msgspec.json.decode(msgspec.json.encode(defaults))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("timezone = 'UTC'", "timezone"),
        ("time_zone = 'Mars/Olympus'", "time_zone"),
        ("[server]\nport = '80'", "server.port"),
        ("[server]\nprot = 80", "prot"),
        ("[text]\nsegmenter = 'other'", "text.segmenter"),
        ("[jobs.storys]", "jobs.storys"),
        ("[algorithms.tlfic]\ndecay_days = 'week'", "decay_days"),
        ("[servr]\nport = 80", "servr"),
        ("[follow.mine]\nindex = 3", "follow.mine"),
        ("disabled_plugins = ['feed']", "disabled_plugins"),
        ("port 80", "line 1"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, named):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(ConfigError, match=re.escape(named)):
        Storyloom()


def test_the_environment_overrides_the_file(tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text("\ufeff[server]\nport = 1\nthreads = 9")
    monkeypatch.setenv("STORYLOOM_SERVER__PORT", "2")
    monkeypatch.setenv("STORYLOOM_DATA", "2021")
    monkeypatch.setenv("STORYLOOM_INDEX__FILTER_FIELDS", "a, b")
    monkeypatch.setenv("STORYLOOM_ALGORITHMS__TLFIC__DECAY_DAYS", "3.5")
    config = load_config()
    assert (config.server.port, config.server.threads, config.data) == (2, 9, "2021")
    assert config.index.filter_fields == ("a", "b")
    assert Registry(config).algorithms["tlfic"].settings.decay_days == 3.5


@pytest.mark.parametrize(
    "name", ["STORYLOOM_SERVER__PORT", "STORYLOOM_NO_SUCH", "STORYLOOM_DATA__X"]
)
def test_a_bad_variable_is_named(monkeypatch, name):
    monkeypatch.setenv(name, "high")
    with pytest.raises(ConfigError, match=name):
        load_config()


def test_paths_start_from_the_file(tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/news.toml").write_text("data = 'store'")
    assert load_config("etc/news.toml").data == str(tmp_path / "etc/store")
    assert load_config("etc/news.toml", data="other").data == "other"
