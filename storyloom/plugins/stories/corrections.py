"""Editors' corrections: checked, queued while a run is under way, applied and listed."""

import logging
import threading
import time
from contextlib import suppress

import msgspec

from storyloom.errors import BusyError, InputError, NotFoundError, StoreError
from storyloom.jobs.host import PluginHost
from storyloom.jobs.run_log import now
from storyloom.jobs.runner import Runner
from storyloom.plugins.stories.history import (
    QUEUE_SHELF,
    Action,
    Correction,
    StaleError,
    check,
    log,
    read_history,
    read_shelf,
)
from storyloom.plugins.stories.subjects import describe
from storyloom.store.protocol import CLUSTERING_JOB
from storyloom.store.records import update_record

MAX_LABEL_LENGTH, MOST_QUEUED = 500, 200
_COUNT_SHELF, _RETRY_SECONDS = "corrections.count", 5
logger = logging.getLogger(__name__)


class Corrections:
    """Each method that corrects returns the id of the story or topic that results.

    `seen` is the id of the newest correction that the caller knew of, or 0. With it, a correction
    is refused if its stories have been corrected or merged since.

    A correction needs the lease of the `stories` job. Without `wait`, as in a server, one that
    cannot have it at once is queued in the store, and a background thread applies it later.
    """

    def __init__(self, loom: PluginHost, *, wait: bool = True) -> None:
        self._loom, self._store, self._wait = loom, loom.store, wait
        self._applying = threading.Lock()

    def merge(self, story: str, into: str, *, seen: int | None = None) -> str:
        """The first story's id then redirects to the second's. The larger one's label stays."""
        return self.submit("merge", story, into, seen=seen).result

    def move(self, page: str, to: str, *, seen: int | None = None) -> str:
        return self.submit("move", page, to, seen=seen).result

    def detach(self, page: str, *, seen: int | None = None) -> str:
        """Make the page and its copies a story of their own."""
        return self.submit("detach", page, seen=seen).result

    def rename(self, story: str, label: str, *, seen: int | None = None) -> str:
        """An empty label brings back the computed one."""
        return self.submit("rename", story, label, seen=seen).result

    def rename_topic(self, topic: str, label: str, *, seen: int | None = None) -> str:
        return self.submit("rename-topic", topic, label, seen=seen).result

    def undo(self, correction: int) -> str:
        """Later corrections of the same stories have to be undone first."""
        return self.submit("undo", str(correction)).result

    def history(self) -> list[Correction]:
        """The latest corrections, queued ones too, newest first."""
        return read_history(self._store)

    def queued(self) -> list[Correction]:
        """The corrections that wait for a run to end, oldest first."""
        return read_shelf(self._store, QUEUE_SHELF)

    def resume(self) -> None:
        """Start applying the queued corrections in the background."""
        with suppress(StoreError):
            if self.queued():
                threading.Thread(target=self._keep_applying, daemon=True).start()

    def submit(self, action: Action, *arguments: str, seen: int | None = None) -> Correction:
        """Like the other methods, but returns the correction as it is listed."""
        if action in ("rename", "rename-topic"):
            arguments = arguments[0], _clean(arguments[1])
        if self._wait:
            self._apply_queued()
        number = update_record(self._store, _COUNT_SHELF, "last", int, lambda last: last + 1)
        correction = Correction(number, action, list(arguments), now(), seen=seen)
        # It must not overtake an earlier one.
        if not (waiting := 0 if self._wait else len(self.queued())):
            try:
                return self._apply(correction, wait=self._wait)
            except BusyError:
                if self._wait:
                    raise
        if waiting >= MOST_QUEUED:
            raise BusyError(f"{MOST_QUEUED} corrections are waiting for a run to end")
        history = self.history()
        describe(self._store, correction, history)
        check(correction, history)
        correction.state = "queued"
        self._store.swap(QUEUE_SHELF, correction.key, None, msgspec.json.encode(correction))
        self.resume()
        return correction

    def _keep_applying(self) -> None:
        with self._applying:
            while True:
                try:
                    return self._apply_queued()
                except (BusyError, StoreError) as error:
                    logger.error("queued corrections will be tried again: %s", error)
                    time.sleep(_RETRY_SECONDS)

    def _apply_queued(self) -> None:
        for correction in self.queued():
            self._apply(correction, wait=True, queued=True)

    def _apply(self, correction: Correction, wait: bool, queued: bool = False) -> Correction:
        from storyloom.plugins.stories.editing import apply

        with Runner(self._loom, self._loom.registry, wait=wait).editing(CLUSTERING_JOB) as context:
            history = self.history()
            waiting = {each.id: each for each in history if each.state == "queued"}
            if queued and correction.id not in waiting:  # another process applied it
                return correction
            for each in waiting.values():
                if (each.action, each.arguments) == ("undo", [str(correction.id)]):
                    each.state, correction.state = "applied", "undone"  # so readers never see it
                    log(context, each, history)
            try:
                if correction.state != "undone":
                    describe(self._store, correction, history)
                    check(correction, history)
                    apply(context, correction, history)
            except (NotFoundError, StaleError) as error:
                if not queued:
                    raise
                logger.warning("queued correction %s was refused: %s", correction.id, error)
                context.outcome.records.clear()
                context.outcome.moves.clear()
                correction.state, correction.error = "refused", str(error)
            log(context, correction, history)
        return correction


def _clean(label: str) -> str:
    label = " ".join(label.encode(errors="replace").decode().split())
    if len(label) > MAX_LABEL_LENGTH:
        raise InputError(f"a label may have at most {MAX_LABEL_LENGTH} characters")
    return label
