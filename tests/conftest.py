import os
import secrets
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from storyloom import Storyloom
from storyloom.config import check_config
from tests.engines import Engines
from tests.support import SAMPLE, Cli

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.differing_executors],
)
settings.load_profile("seeded")
for name in [name for name in os.environ if name.startswith("STORYLOOM_")]:
    del os.environ[name]


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def engines():
    with Engines() as engines:
        yield engines


@pytest.fixture
def engine(request):
    """The embedded store, unless the test is marked `both_stores` or the like."""
    return getattr(request, "param", "embedded")


@pytest.fixture
def place(engines, engine, tmp_path):
    """Gives the settings that name a store. The same name is the same store."""
    token = secrets.token_hex(4)
    yield lambda name="storyloom-data": engines.settings(engine, tmp_path / name, f"{token}-{name}")
    engines.clear(engine, token)


@pytest.fixture
def open_loom(place):
    with ExitStack() as stack:

        def open_loom(name="data", **values):
            config = check_config(place(name) | values, "test")
            return stack.enter_context(Storyloom(config=config))

        yield open_loom


@pytest.fixture
def loom(open_loom):
    return open_loom()


@pytest.fixture(scope="session")
def samples(engines, tmp_path_factory):
    token, made = secrets.token_hex(4), {}

    def sample_on(engine):
        if engine not in made:
            values = engines.settings(
                engine, tmp_path_factory.mktemp("sample"), f"{token}-{engine}"
            )
            made[engine] = Storyloom(config=check_config(values, "test"))
            made[engine].index(SAMPLE)
            assert all(report.succeeded for report in made[engine].run())
        return made[engine]

    yield sample_on
    for engine, loom in made.items():
        loom.close()
        engines.clear(engine, f"{token}-{engine}")


@pytest.fixture
def sample(samples, engine):
    """The sample, indexed and clustered. Shared, so tests only read it."""
    return samples(engine)


@pytest.fixture
def cli(tmp_path, place):
    cluster = place().get("elasticsearch", {})
    return Cli(
        tmp_path,
        **{
            f"STORYLOOM_ELASTICSEARCH__{name.upper()}": str(value)
            for name, value in cluster.items()
        },
    )
