import os
from contextlib import ExitStack

import pytest
from hypothesis import settings

from storyloom import Storyloom
from storyloom.config import Config, check_settings
from tests.support import SAMPLE, Cli

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
for name in [name for name in os.environ if name.startswith("STORYLOOM_")]:
    del os.environ[name]


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def open_loom(tmp_path):
    with ExitStack() as stack:

        def open_loom(name="data", **values):
            config = check_settings({"data": str(tmp_path / name), **values}, Config, "test")
            return stack.enter_context(Storyloom(config=config))

        yield open_loom


@pytest.fixture
def loom(open_loom):
    return open_loom()


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The sample, indexed and clustered. Shared, so tests only read it."""
    with Storyloom(config=Config(data=str(tmp_path_factory.mktemp("sample")))) as loom:
        loom.index(SAMPLE)
        assert all(report.succeeded for report in loom.run())
        yield loom


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)
