"""Run jobs in the order of their dependencies. One that fails writes nothing."""

import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from graphlib import CycleError, TopologicalSorter

import msgspec

from storyloom.core.base import Core
from storyloom.errors import BusyError, InputError, PluginError, StoreError, StoryloomError
from storyloom.jobs.job import Job, JobContext, find_algorithm
from storyloom.jobs.registry import Registry, blamed
from storyloom.jobs.run_log import JobReport, log_run, now
from storyloom.store.lease import leased
from storyloom.store.protocol import CLUSTERING_JOB, Fence, Outcome

VERSIONS_SHELF = "job.versions"
logger = logging.getLogger(__name__)


class Runner:
    def __init__(self, loom: Core, registry: Registry, *, wait: bool = True) -> None:
        """Without `wait`, a job that another process is running is skipped."""
        self._wait = wait
        self._loom, self._store, self._registry = loom, loom.store, registry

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
            for job in in_order(self._registry.jobs, names):
                failed = [name for name in job.requires if not reports[name].succeeded]
                if failed:
                    error = f"job `{job.name}` needs `{failed[0]}`, which did not finish"
                    reports[job.name] = JobReport(job.name, "skipped", error=error)
                else:
                    forced = full and (not names or job.name in names)
                    reports[job.name] = self._run_logged(job, settings[job.name], forced)
        return list(reports.values())

    def run_alone(self, name: str) -> JobReport:
        """Without its requirements, which have schedules of their own."""
        with self._store.writing():
            return self._run_logged(
                self._registry.jobs[name], self._registry.job_settings[name], False
            )

    def version(self, name: str) -> bytes:
        """What a full run of the job would record now."""
        job, settings = self._registry.jobs[name], self._registry.job_settings[name]
        return _version(job, JobContext(job, settings, self._loom, self._registry.algorithms, []))

    @contextmanager
    def editing(self, name: str) -> Iterator[JobContext]:
        """Change a job's results by hand, as a run of it that handles no page."""
        job = self._registry.jobs[name]
        with self._leased(job) as fence, self._store.writing():
            context = JobContext(
                job, self._registry.job_settings[name], self._loom, self._registry.algorithms, []
            )
            yield context
            self._commit(context, job, fence)

    def _leased(self, job: Job) -> AbstractContextManager[Fence]:
        seconds = self._loom.config.schedule.lease_seconds
        return leased(self._store, job.name, seconds, wait=self._wait)

    def _run_logged(self, job: Job, settings: object, full: bool) -> JobReport:
        report = JobReport(job.name, "idle", started=now())
        start = time.monotonic()
        try:
            with self._leased(job) as fence:
                self._run_job(job, settings, full, fence, report)
        except StoryloomError as error:
            if isinstance(error, BusyError) and report.status == "idle":
                return JobReport(job.name, "skipped", error=str(error))
            logger.debug("job %s failed", job.name, exc_info=True)
            report.status, report.error = "failed", str(error)
        report.seconds, report.ended = round(time.monotonic() - start, 2), now()
        with suppress(StoreError):  # then the report has the same error
            log_run(self._store, report)
        return report

    def _run_job(
        self, job: Job, settings: object, full: bool, fence: Fence, report: JobReport
    ) -> None:
        changed = [] if job.is_source else self._store.pending(job.name)
        context = JobContext(job, settings, self._loom, self._registry.algorithms, changed)
        context.outcome.fence = fence  # for what a job writes before it ends
        version = _version(job, context)
        context.full = full or version != self._store.records(VERSIONS_SHELF, [job.name]).get(
            job.name
        )
        if not (changed or context.full or job.is_source):
            return
        report.status, place = "done", (VERSIONS_SHELF, job.name)
        if not job.moves_pages:  # moves wait for one another, so that a page is rewritten once
            self._store.publish()
        with blamed(f"job `{job.name}`"):
            job.run(context)
        if context.full:  # should the commit die half way, the next run is a full one too
            self._store.commit(Outcome(job.name, records={place: None}, fence=fence))
        self._commit(context, job, fence)
        if context.full:
            self._store.commit(Outcome(job.name, records={place: version}, fence=fence))
        report.counts = (
            context.counts if job.is_source else {"changed": len(changed)} | context.counts
        )
        if job.is_source and not any(report.counts.values()):
            report.status = "idle"

    def _commit(self, context: JobContext, job: Job, fence: Fence) -> None:
        outcome = context.outcome
        outcome.fence = fence
        outcome.dependents = [
            other.name for other in self._registry.jobs.values() if job.name in other.requires
        ]
        self._store.commit(outcome)


def _version(job: Job, context: JobContext) -> bytes:
    with blamed(f"job `{job.name}`"):
        return msgspec.json.encode([context.settings, job.version and job.version(context)])


def in_order(jobs: Mapping[str, Job], names: Sequence[str]) -> list[Job]:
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
