"""How the store and the jobs are doing."""

import time
from datetime import UTC, datetime

from msgspec import Struct

from storyloom.core.analysis_version import analyser_warnings
from storyloom.errors import LayoutError
from storyloom.jobs.host import PluginHost
from storyloom.jobs.registry import blamed
from storyloom.jobs.run_log import JobLog, JobReport, read_logs
from storyloom.jobs.tasks import Task, list_tasks
from storyloom.store.lease import current_claims
from storyloom.store.protocol import Period

_SHOWN_TASKS = 10


class JobStatus(Struct):
    job: str
    schedule: str
    running_in: str | None  # host and process id
    last_success: datetime | None
    runs: list[JobReport]  # newest first


class Status(Struct):
    store: str
    pages: int
    unclustered: int
    newest_page: datetime | None
    newest_page_age_seconds: int | None
    jobs: list[JobStatus]
    tasks: list[Task]
    warnings: list[str]


def read_status(loom: PluginHost, runs: int) -> Status:
    store, now = loom.store, int(time.time())
    logs, claims = read_logs(store), current_claims(store)
    jobs, warnings, unclustered = [], analyser_warnings(store, loom.analysers), 0
    for name, schedule in loom.schedules().items():
        log, job = logs.get(name, JobLog()), loom.registry.jobs[name]
        holder = claims[name].holder if name in claims else None
        jobs.append(JobStatus(name, schedule, holder, log.last_success, log.runs[:runs]))
        warnings += [
            f"the last run of `{name}` failed: {run.error}" for run in log.runs[:1] if run.error
        ]
        with blamed(f"job `{name}`"):
            warnings += job.warnings(loom) if job.warnings else []
    warnings += store.warnings()
    try:
        unclustered = loom.search(group="none", size=1, hits=0).unclustered
    except LayoutError as error:
        warnings.append(str(error))
    newest = next(
        (state.time for state in store.states(Period(end=now, limit=1, latest_first=True))), None
    )
    return Status(
        store=loom.config.elasticsearch.client if loom.config.elasticsearch.chosen else "embedded",
        pages=store.count(),
        unclustered=unclustered,
        newest_page=None if newest is None else datetime.fromtimestamp(newest, UTC),
        newest_page_age_seconds=None if newest is None else now - newest,
        jobs=jobs,
        tasks=list_tasks(store)[:_SHOWN_TASKS],
        warnings=warnings,
    )
