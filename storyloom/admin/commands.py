"""What an admin can do, as `Storyloom.admin` offers it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from msgspec import Struct

from storyloom.admin import backups, deletion, reindexing
from storyloom.admin.status import Status, read_status
from storyloom.errors import BusyError, InputError
from storyloom.jobs.host import PluginHost
from storyloom.jobs.run_log import JobReport
from storyloom.jobs.tasks import queue_task
from storyloom.search.request import check_request


class Change(Struct):
    """How many pages were affected, and the runs that brought the groups up to date."""

    pages: int
    runs: list[JobReport] = []


class Admin:
    def __init__(self, loom: PluginHost) -> None:
        self._loom, self._store, self._config = loom, loom.store, loom.config

    def status(self, runs: int = 1) -> Status:
        return read_status(self._loom, runs)

    def delete(
        self,
        ids: Sequence[str] = (),
        *,
        sites: Sequence[str] = (),
        before: date | str | None = None,
        older_than_days: int | None = None,
        block: bool = False,
        confirm: Callable[[deletion.Plan], bool] = lambda plan: True,
        wait: bool = True,
    ) -> Change:
        """Polls never bring deleted pages back; with `block`, nothing does.

        `confirm` is told what would go, before anything does. Without `wait`, the run that
        regroups the other pages is queued as a task.
        """
        values = {
            "ids": ids,
            "sites": sites,
            "before": before,
            "older_than_days": older_than_days,
            "block": block,
        }
        choice = check_request(values, deletion.Choice)
        plan = deletion.plan_deletion(self._store, self._config, choice)
        if not confirm(plan):
            return Change(0)
        deletion.keep_out(self._store, self._config, choice, plan)
        return self._regrouped(deletion.remove(self._store, plan.pages), wait)

    def unblock(
        self, ids: Sequence[str] = (), *, sites: Sequence[str] = (), ages: bool = False
    ) -> int:
        """Let deleted or blocked pages in again. Returns the number of blocks lifted."""
        return deletion.unblock(self._store, self._config, ids, sites, ages)

    def reindex(self, progress: Callable[[int], None] = lambda pages: None) -> Change:
        """Analyse every page again, into a new index that then takes the old one's place."""
        return self._regrouped(reindexing.reindex(self._loom, progress))

    def backup(self, path: str | Path) -> backups.Contents:
        return backups.write_backup(self._loom, Path(path))

    def restore(self, path: str | Path, *, replace: bool = False) -> Change:
        """A store that holds pages is refused, unless they are to be replaced."""
        if not replace and (pages := self._store.count()):
            raise InputError(f"the store holds {pages:,} pages, which a restore would replace")
        return Change(backups.restore_backup(self._loom, Path(path)).pages)

    def _regrouped(self, pages: int, wait: bool = True) -> Change:
        jobs = [name for name, job in self._loom.registry.jobs.items() if not job.is_source]
        if pages and not wait:
            with suppress(BusyError):  # the queue is full; the pages stay pending for the next run
                queue_task(self._store, "run", jobs, False)
        return Change(pages, self._loom.run(*jobs) if pages and wait else [])
