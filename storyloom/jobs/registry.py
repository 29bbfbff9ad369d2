"""Find the plugins and collect what they offer, naming the plugin in any error."""

import sys
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial, wraps
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import pluggy
from msgspec import Struct

from storyloom.config import ENV_PREFIX, Config, Settings, check_settings
from storyloom.errors import ConfigError, PluginError
from storyloom.indexer.analysis import Analyser
from storyloom.indexer.records import Reader
from storyloom.jobs import hooks
from storyloom.jobs.job import Algorithm, Job, ReadyAlgorithm
from storyloom.jobs.offers import Table

Offer = TypeVar("Offer")
_LOOM_HOOKS = ("translators", "routes", "pages", "menu_links", "panels")


class PluginInfo(Struct):
    name: str
    offers: list[str]


@contextmanager
def blamed(culprit: str, unless: type[Exception] = ConfigError) -> Iterator[None]:
    try:
        yield
    except (ConfigError, unless):
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(f"{culprit} failed: {type(error).__name__}: {error}") from error


class Registry:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(hooks)
        self._plugins = _load_plugins(config)
        self._offered: list[tuple[str, object]] = []  # in the latest call, by plugin
        self._offers: dict[str, list[str]] = {name: [] for name in self._plugins}
        # Pluggy calls the last one registered first.
        for name, plugin in reversed(self._plugins.items()):
            with blamed(f"plugin `{name}`"):
                self._manager.register(self._attributed(plugin, name), name)
                self._manager.check_pending()
        tables = self._collect("setting", Table)
        self._refuse_unknown("", config.tables, tables)
        for name, table in tables.items():
            config.table(name, table.kind)
        self.readers = self._collect("reader", Reader)
        self.analysers = self._collect("analyser", Analyser)
        self.jobs = self._collect("job", Job)
        algorithms = self._collect("algorithm", Algorithm)
        self.job_settings = self._settings("jobs", config.jobs, self.jobs)
        settings = self._settings("algorithms", config.algorithms, algorithms)
        self.algorithms = {
            name: ReadyAlgorithm(algorithm, settings[name])
            for name, algorithm in algorithms.items()
        }

    @property
    def folders(self) -> list[Path]:
        """Where the plugins keep their `templates`, `static` files and translations."""
        files = (getattr(plugin, "__file__", None) for plugin in self._plugins.values())
        return list(dict.fromkeys(Path(file).parent for file in files if file))

    def commands(self) -> dict[str, Any]:
        from click import Command

        return self._collect("command", Command)

    def call(self, hook: str, kind: type[Offer], **arguments: object) -> list[tuple[str, Offer]]:
        """Each thing offered through a hook, after its plugin's name."""
        self._offered = []
        results = getattr(self._manager.hook, hook)(**arguments)
        plugins = {id(offer): plugin for plugin, offer in self._offered}
        offers = [(plugins.get(id(each), "?"), each) for result in results for each in result]
        for plugin, offer in offers:
            if not isinstance(offer, kind):
                raise PluginError(f"plugin `{plugin}` offered {offer!r}, not a {kind.__name__}")
        return offers

    def describe(self) -> list[PluginInfo]:
        self.commands()
        for noun in _LOOM_HOOKS:
            for each in getattr(self._manager.hook, f"register_{noun}").get_hookimpls():
                self._offers[each.plugin_name].append(noun.replace("_", " "))
        return [PluginInfo(name, [*dict.fromkeys(each)]) for name, each in self._offers.items()]

    def _attributed(self, plugin: object, name: str) -> SimpleNamespace:
        """The plugin's hooks, made to name it in errors and to note what it offers."""

        def attributed(function: Callable[..., Any], is_wrapper: bool) -> Callable[..., Any]:
            def call(*arguments: object) -> list[object]:
                with blamed(f"plugin `{name}`"):
                    offers = list(function(*arguments) or ())
                self._offered += [(name, offer) for offer in offers]
                return offers

            def wrap(*arguments: object) -> Generator[Any, Any, Any]:
                with blamed(f"plugin `{name}`", unless=PluginError):
                    results = yield from function(*arguments)
                    # At the front, so that what it only passes on stays the first plugin's.
                    self._offered[:0] = [(name, each) for some in results or () for each in some]
                return results

            return wraps(function)(wrap if is_wrapper else call)

        marks = {each: self._manager.parse_hookimpl_opts(plugin, each) for each in dir(plugin)}
        return SimpleNamespace(
            **{
                each: attributed(getattr(plugin, each), mark["wrapper"] or mark["hookwrapper"])
                for each, mark in marks.items()
                if mark
            }
        )

    def _collect(self, noun: str, kind: type[Offer]) -> dict[str, Offer]:
        collected: dict[str, Offer] = {}
        for plugin, offer in self.call(f"register_{noun}s", kind, config=self._config):
            if (name := offer.name) in collected:  # type: ignore[attr-defined]
                raise PluginError(f"plugin `{plugin}` offers a second {noun} named `{name}`")
            collected[name] = offer
            self._offers.setdefault(plugin, []).append(f"{noun} {name}")
        return collected

    def _settings(
        self, section: str, tables: Mapping[str, Any], offers: Mapping[str, Job | Algorithm]
    ) -> dict[str, Settings]:
        self._refuse_unknown(f"{section}.", tables, offers)
        return {
            name: check_settings(tables.get(name, {}), offer.settings, f"`{section}.{name}`")
            for name, offer in offers.items()
        }

    def _refuse_unknown(
        self, prefix: str, tables: Mapping[str, Any], offers: Mapping[str, Any]
    ) -> None:
        for name in tables.keys() - offers.keys() - {*self._config.disabled_plugins}:
            variable = f"{ENV_PREFIX}{prefix.replace('.', '__')}{name}__…".upper()
            raise ConfigError(
                f"`{prefix}{name}` (or {variable}) is unknown; plugins offer: {', '.join(offers)}"
            )


@cache
def _installed() -> dict[str, Callable[[], object]]:
    """Built-ins come first, so that an outside analyser refines their work."""
    from importlib.metadata import entry_points

    points = sorted(
        entry_points(group=hooks.PROJECT),
        key=lambda point: (not point.value.startswith("storyloom."), point.name),
    )
    return {point.name: point.load for point in points}


def _load_plugins(config: Config) -> dict[str, object]:
    if config.plugins and config.plugin_folder and config.plugin_folder not in sys.path:
        sys.path.append(config.plugin_folder)  # for good: workers import the plugin by this path
    named = {name: partial(import_module, name) for name in config.plugins}
    loaders = _installed() | {name: named[name] for name in named if name not in _installed()}
    for name in {*config.disabled_plugins} - loaders.keys():
        raise ConfigError(f"`disabled_plugins`: {name!r} is none of: {', '.join(loaders)}")
    plugins: dict[str, object] = {}
    for name, load in loaders.items():
        if name not in config.disabled_plugins:
            with blamed(f"plugin `{name}`"):
                if (plugin := load()) not in plugins.values():
                    plugins[name] = plugin
    return plugins
