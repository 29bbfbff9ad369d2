"""The core with its plugins loaded."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from storyloom.config import Config, load_config
from storyloom.core.base import Core
from storyloom.errors import ConfigError
from storyloom.indexer.analysis import Analyser
from storyloom.indexer.records import Reader
from storyloom.jobs.job import results_shelf
from storyloom.jobs.registry import Registry
from storyloom.jobs.run_log import JobReport
from storyloom.jobs.runner import Runner
from storyloom.search.languages import Translator


class PluginHost(Core):
    """The type of the `loom` that hooks and commands are handed."""

    def __init__(
        self,
        data: str | Path | None = None,
        config: Config | str | Path | None = None,
        *,
        create: bool = True,
    ) -> None:
        """Without `create`, a store that is not there is a `StoreError`."""
        if not isinstance(config, Config):
            config = load_config(config)
        self.config = config if data is None else msgspec.structs.replace(config, data=str(data))
        if config.jobs or config.algorithms or config.tables or config.disabled_plugins:
            _ = self.registry  # only the plugins can check their own settings
        super().__init__(self.config, create)

    @cached_property
    def registry(self) -> Registry:
        """Loaded on first use, so that search is quick to start and outlives a broken plugin."""
        return Registry(self.config)

    @property
    def readers(self) -> Mapping[str, Reader]:
        return self.registry.readers

    @property
    def analysers(self) -> Sequence[Analyser]:
        return list(self.registry.analysers.values())

    def translators(self) -> Sequence[Translator]:
        offers = self.registry.call("register_translators", Translator, loom=self)
        return [translator for _, translator in offers]

    def run(self, *jobs: str, full: bool = False, algorithm: str | None = None) -> list[JobReport]:
        """Run offline jobs, all by default. A job that fails says so in its report."""
        return Runner(self, self.registry).run(jobs, full, algorithm)

    def result(self, job: str, key: str) -> Any:
        """What a job saved under `key`, or None."""
        data = self.store.records(results_shelf(job), [key]).get(key)
        return None if data is None else msgspec.json.decode(data)

    def schedules(self) -> dict[str, str]:
        """When each job runs, as the config writes it."""
        jobs, given = self.registry.jobs, self.config.schedule.jobs
        for name in given.keys() - jobs.keys() - {*self.config.disabled_plugins}:
            raise ConfigError(f"`schedule.jobs.{name}` is unknown; there are: {', '.join(jobs)}")
        return {name: given.get(name, job.schedule) for name, job in jobs.items()}
