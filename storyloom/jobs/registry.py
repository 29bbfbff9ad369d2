"""Find the plugins and collect what they offer, naming the plugin in any error."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any, TypeVar

import pluggy
from msgspec import Struct

from storyloom.config import Config, Settings, check_settings
from storyloom.errors import ConfigError, PluginError
from storyloom.indexer.analysis import Analyser
from storyloom.indexer.records import Reader
from storyloom.jobs import hooks
from storyloom.jobs.job import Algorithm, Job, ReadyAlgorithm

Offer = TypeVar("Offer", Reader, Analyser, Job, Algorithm)


class PluginInfo(Struct):
    name: str
    offers: list[str]


@contextmanager
def blamed(culprit: str) -> Iterator[None]:
    try:
        yield
    except ConfigError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"{culprit} failed: {type(error).__name__}: {error}") from error


class Registry:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(hooks)
        self._offers: dict[str, list[str]] = {}
        self._load_plugins()
        self.readers = self._collect("reader", Reader)
        self.analysers = self._collect("analyser", Analyser)
        self.jobs = self._collect("job", Job)
        algorithms = self._collect("algorithm", Algorithm)
        self.job_settings = _settings("jobs", config.jobs, self.jobs)
        settings = _settings("algorithms", config.algorithms, algorithms)
        self.algorithms = {
            name: ReadyAlgorithm(algorithm, settings[name])
            for name, algorithm in algorithms.items()
        }

    def _load_plugins(self) -> None:
        # Built-ins come first, so that an outside analyser refines their work.
        points = sorted(
            entry_points(group=hooks.PROJECT),
            key=lambda point: (not point.value.startswith("storyloom."), point.name),
        )
        for point in points:
            with blamed(f"plugin `{point.name}`"):
                self._register(point.load(), point.name)
        for name in self._config.plugins:
            with blamed(f"plugin `{name}`"):
                self._register(import_module(name), name)

    def _register(self, plugin: object, name: str) -> None:
        if not self._manager.is_registered(plugin):
            self._manager.register(plugin, name)
            self._manager.check_pending()
            self._offers[name] = []

    def call(self, hook: str, **arguments: object) -> Iterator[tuple[str, Any]]:
        """Each thing offered through a hook, after its plugin's name."""
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            plugin = implementation.plugin_name
            with blamed(f"plugin `{plugin}`"):
                wanted = (arguments[name] for name in implementation.argnames)
                offers = list(implementation.function(*wanted) or ())
            yield from ((plugin, offer) for offer in offers)

    def _collect(self, noun: str, kind: type[Offer]) -> dict[str, Offer]:
        collected: dict[str, Offer] = {}
        for plugin, offer in self.call(f"register_{noun}s", config=self._config):
            if not isinstance(offer, kind):
                raise PluginError(f"plugin `{plugin}` offered {offer!r}, not a {kind.__name__}")
            if offer.name in collected:
                raise PluginError(f"plugin `{plugin}` offers a second {noun} named `{offer.name}`")
            collected[offer.name] = offer
            self._offers[plugin].append(f"{noun} {offer.name}")
        return collected

    def describe(self) -> list[PluginInfo]:
        routes = {call.plugin_name for call in self._manager.hook.register_routes.get_hookimpls()}
        return [
            PluginInfo(name, offers + ["routes"] * (name in routes))
            for name, offers in self._offers.items()
        ]


def _settings(
    section: str, tables: Mapping[str, Mapping[str, Any]], offers: Mapping[str, Job | Algorithm]
) -> dict[str, Settings]:
    for name in tables.keys() - offers.keys():
        raise ConfigError(f"`{section}.{name}` is unknown; there are: {', '.join(offers)}")
    return {
        name: check_settings(tables.get(name, {}), offer.settings, f"`{section}.{name}`")
        for name, offer in offers.items()
    }
