"""Run jobs in the order of their dependencies. One that fails writes nothing."""

import logging
import time
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from storyloom.errors import InputError, PluginError, StoryloomError
from storyloom.plugins.jobs import Job, JobContext, find_algorithm
from storyloom.plugins.registry import blamed
from storyloom.store.protocol import CLUSTERING_JOB

if TYPE_CHECKING:
    from storyloom.api import Storyloom

_VERSIONS_SHELF = "job.versions"
logger = logging.getLogger(__name__)


class JobReport(Struct):
    job: str
    status: Literal["done", "idle", "failed", "skipped"]
    seconds: float = 0.0
    counts: dict[str, int] = {}
    error: str | None = None

    @property
    def succeeded(self) -> bool:
        return self.status in ("done", "idle")


class Runner:
    def __init__(self, loom: "Storyloom") -> None:
        self._loom, self._store, self._registry = loom, loom.store, loom.registry

    def run(self, names: Sequence[str], full: bool, algorithm: str | None) -> list[JobReport]:
        """Run the named jobs, or all, after the jobs that they require."""
        settings = dict(self._registry.job_settings)
        if algorithm is not None:
            find_algorithm(self._registry.algorithms, algorithm)
            settings[CLUSTERING_JOB] = msgspec.structs.replace(
                settings[CLUSTERING_JOB], algorithm=algorithm
            )
        reports: dict[str, JobReport] = {}
        with self._store.writing():
            for job in _in_order(self._registry.jobs, names):
                failed = [name for name in job.requires if not reports[name].succeeded]
                if failed:
                    error = f"job `{job.name}` needs `{failed[0]}`, which did not finish"
                    reports[job.name] = JobReport(job.name, "skipped", error=error)
                else:
                    forced = full and (not names or job.name in names)
                    reports[job.name] = self._run_job(job, settings[job.name], forced)
        return list(reports.values())

    def _run_job(self, job: Job, settings: object, full: bool) -> JobReport:
        start = time.monotonic()
        try:
            context = JobContext(job, settings, self._loom)
            with blamed(f"job `{job.name}`"):
                version = msgspec.json.encode([settings, job.version and job.version(context)])
            last_version = self._store.records(_VERSIONS_SHELF, [job.name]).get(job.name)
            context.full = full or version != last_version
            if not (context.changed or context.full or job.is_source):
                return JobReport(job.name, "idle")
            if not job.moves_pages:  # moves wait for one another, so that a page is rewritten once
                self._store.publish()
            with blamed(f"job `{job.name}`"):
                job.run(context)
            outcome = context.outcome
            outcome.records[_VERSIONS_SHELF, job.name] = version
            outcome.dependents = [
                other.name for other in self._registry.jobs.values() if job.name in other.requires
            ]
            self._store.commit(outcome)
        except StoryloomError as error:
            logger.debug("job %s failed", job.name, exc_info=True)
            return JobReport(job.name, "failed", _since(start), error=str(error))
        return JobReport(
            job.name, "done", _since(start), {"changed": len(context.changed)} | context.counts
        )


def _since(start: float) -> float:
    return round(time.monotonic() - start, 2)


def _in_order(jobs: Mapping[str, Job], names: Sequence[str]) -> list[Job]:
    for name in names:
        if name not in jobs:
            raise InputError(f"no job is named {name!r}; there are: {', '.join(jobs)}")
    graph: dict[str, tuple[str, ...]] = {}
    wanted = list(names or jobs)
    for name in wanted:  # grows as requirements turn up
        if name not in graph:
            graph[name] = jobs[name].requires
            for missing in set(graph[name]) - jobs.keys():
                raise PluginError(f"job `{name}` requires `{missing}`, which no plugin offers")
            wanted += graph[name]
    try:
        ordered = [jobs[name] for name in TopologicalSorter(graph).static_order()]
        return sorted(ordered, key=lambda job: bool(job.requires) or not job.is_source)
    except CycleError as error:
        raise PluginError(f"jobs require each other: {' -> '.join(error.args[1])}") from None
