"""Long work asked for over HTTP. It waits in the store for any process that runs the schedule."""

import logging
import secrets
from collections.abc import Callable
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from storyloom.errors import BusyError, NotFoundError, StoryloomError
from storyloom.jobs.host import PluginHost
from storyloom.jobs.run_log import JobReport, now
from storyloom.store.lease import leased
from storyloom.store.protocol import Store
from storyloom.store.records import read_record, update_record

_SHELF, _KEY, _LEASE = "job.tasks", "all", "tasks"
KEPT_TASKS, MOST_WAITING, _MOST_ATTEMPTS = 100, 20, 3
# Takes a function to tell of the pages done so far, and returns the runs that followed.
Reindex = Callable[[Callable[[int], None]], list[JobReport]]
logger = logging.getLogger(__name__)


class Task(Struct):
    id: str
    kind: Literal["run", "reindex"]
    created: datetime
    jobs: list[str] = []
    full: bool = False
    status: Literal["queued", "running", "done", "failed"] = "queued"
    attempts: int = 0
    pages_done: int = 0  # of a reindex
    ended: datetime | None = None
    reports: list[JobReport] = []
    error: str | None = None


def list_tasks(store: Store) -> list[Task]:
    """Newest first."""
    return read_record(store, _SHELF, _KEY, list[Task])


def find_task(store: Store, task_id: str) -> Task:
    for task in list_tasks(store):
        if task.id == task_id:
            return task
    raise NotFoundError(f"no task has the id {task_id!r}")


def queue_task(store: Store, kind: Literal["run", "reindex"], jobs: list[str], full: bool) -> Task:
    """The same work, if it is already waiting, is not queued twice."""

    def same(tasks: list[Task]) -> list[Task]:
        return [
            task
            for task in tasks
            if (task.status, task.kind, task.jobs, task.full) == ("queued", kind, jobs, full)
        ]

    def add(tasks: list[Task]) -> list[Task]:
        if same(tasks):
            return tasks
        if sum(task.ended is None for task in tasks) >= MOST_WAITING:
            raise BusyError(f"{MOST_WAITING} tasks are waiting: is the schedule running?")
        return [Task(secrets.token_hex(8), kind, now(), jobs, full), *tasks][:KEPT_TASKS]

    return same(update_record(store, _SHELF, _KEY, list[Task], add))[0]


def work_off(loom: PluginHost, reindex: Reindex) -> None:
    """Do the waiting tasks, oldest first. One left running by a dead process starts again."""
    store = loom.store

    def waiting() -> list[Task]:
        return [task for task in list_tasks(store) if task.ended is None]

    if waiting():
        with leased(store, _LEASE, loom.config.schedule.lease_seconds, wait=False) as fence:
            while tasks := waiting():
                fence.check()
                _perform(loom, tasks[-1], reindex)


def _perform(loom: PluginHost, task: Task, reindex: Reindex) -> None:
    def save(**fields: object) -> None:
        def change(tasks: list[Task]) -> list[Task]:
            return [replace(each, **fields) if each.id == task.id else each for each in tasks]

        update_record(loom.store, _SHELF, _KEY, list[Task], change)

    save(status="running", attempts=task.attempts + 1)
    try:
        if task.attempts >= _MOST_ATTEMPTS:
            raise StoryloomError(f"its process ended {task.attempts} times while doing it")
        if task.kind == "reindex":
            reports = reindex(lambda pages: save(pages_done=pages))
        else:
            reports = loom.run(*task.jobs, full=task.full)
        error = next((report.error for report in reports if report.error), None)
    except StoryloomError as failure:
        reports, error = [], str(failure)
    logger.info("task ended", extra={"task": task.id, "kind": task.kind, "error": error})
    save(status="failed" if error else "done", ended=now(), reports=reports, error=error)
