"""Editors' corrections. Each pins pages to a story id, which every later run respects."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

import msgspec
from msgspec import Struct

from storyloom.errors import BusyError, InputError, NotFoundError, StoreError
from storyloom.jobs.host import PluginHost
from storyloom.jobs.job import JobContext
from storyloom.jobs.runner import Runner
from storyloom.model import PageState
from storyloom.plugins.stories.pins import NAMES_SHELF, PINS_SHELF, Pin
from storyloom.store.groups import follow_redirects
from storyloom.store.protocol import CLUSTERING_JOB, Among, Outcome
from storyloom.store.records import raw_record

MAX_LABEL_LENGTH, MOST_QUEUED = 500, 200
_QUEUE_SHELF, _RETRY_SECONDS = "corrections.queue", 5
# The story that results, and those that lose pages to it.
_Stories = tuple[str, set[str]]
logger = logging.getLogger(__name__)


class Correction(Struct):
    action: Literal["merge", "move", "detach", "rename"]
    arguments: list[str]


class Corrections:
    """Each method returns the id of the story that results.

    A correction needs the lease of the `stories` job. Without `wait`, as in a server, one that
    cannot have it at once is queued in the store, and a background thread applies it later.
    """

    def __init__(self, loom: PluginHost, *, wait: bool = True) -> None:
        self._loom, self._store, self._wait = loom, loom.store, wait
        self._applying = threading.Lock()

    def merge(self, story: str, into: str) -> str:
        """The first story's id then redirects to the second's."""
        self._story(story)
        return self._submit(Correction("merge", [story, into]), self._story(into)[0].story)

    def move(self, page: str, to: str) -> str:
        self._page(page)
        return self._submit(Correction("move", [page, to]), self._story(to)[0].story)

    def detach(self, page: str) -> str:
        """Make the page a story of its own, which no run adds to."""
        return self._submit(Correction("detach", [page]), self._page(page).story)

    def rename(self, story: str, label: str) -> str:
        """An empty label brings back the computed one."""
        label = " ".join(label.encode(errors="replace").decode().split())
        if len(label) > MAX_LABEL_LENGTH:
            raise InputError(f"a label may have at most {MAX_LABEL_LENGTH} characters")
        return self._submit(Correction("rename", [story, label]), self._story(story)[0].story)

    def queued(self) -> dict[str, Correction]:
        """The corrections that wait for a run to end, oldest first."""
        records = sorted(self._store.records(_QUEUE_SHELF).items())
        return {key: msgspec.json.decode(data, type=Correction) for key, data in records}

    def resume(self) -> None:
        """Start applying the queued corrections in the background."""
        with suppress(StoreError):
            if self.queued():
                threading.Thread(target=self._keep_applying, daemon=True).start()

    def _submit(self, correction: Correction, story: str) -> str:
        """`story` is the id to return if the correction has to be queued."""
        if self._wait:
            self._apply_queued()
            return self._apply(correction, wait=True)
        if not (waiting := len(self.queued())):  # it must not overtake an earlier one
            with suppress(BusyError):
                return self._apply(correction, wait=False)
        if waiting >= MOST_QUEUED:
            raise BusyError(f"{MOST_QUEUED} corrections are waiting for a run to end")
        while not self._store.swap(
            _QUEUE_SHELF, f"{time.time_ns():020}", None, msgspec.json.encode(correction)
        ):
            pass
        self.resume()
        return story

    def _keep_applying(self) -> None:
        with self._applying:
            while True:
                try:
                    return self._apply_queued()
                except (BusyError, StoreError) as error:
                    logger.error("queued corrections will be tried again: %s", error)
                    time.sleep(_RETRY_SECONDS)

    def _apply_queued(self) -> None:
        for key, correction in self.queued().items():
            try:
                self._apply(correction, wait=True, key=key)
            except NotFoundError as error:  # its pages were deleted meanwhile
                logger.warning("a queued %s was dropped: %s", correction.action, error)
                self._store.commit(Outcome("correct", records={(_QUEUE_SHELF, key): None}))

    def _apply(self, correction: Correction, wait: bool, key: str | None = None) -> str:
        from storyloom.algorithms.corpus import Corpus
        from storyloom.plugins.stories.saving import apply_corrections

        with Runner(self._loom, self._loom.registry, wait=wait).editing(CLUSTERING_JOB) as context:
            if key:
                if not raw_record(self._store, _QUEUE_SHELF, key):  # another process applied it
                    return ""
                context.save(key, None, _QUEUE_SHELF)
            action: Callable[..., _Stories] = getattr(self, f"_{correction.action}")
            target, others = action(context, *correction.arguments)
            apply_corrections(context, Corpus(self._store.scan(Among("story", {target, *others}))))
        return target

    def _merge(self, context: JobContext, story: str, into: str) -> _Stories:
        pages, kept = self._story(story), self._story(into)
        old, target = pages[0].story, kept[0].story
        _pin(context, [*pages, *kept], target)
        names = context.load_shelf(NAMES_SHELF, str)
        context.save(target, names.get(target, names.get(old)), NAMES_SHELF)
        return target, {old}

    def _move(self, context: JobContext, page: str, to: str) -> _Stories:
        state, pages = self._page(page), self._story(to)
        target = pages[0].story
        _pin(context, pages, target)
        context.save(page, Pin(target, leads=False), PINS_SHELF)
        return target, {state.story}

    def _detach(self, context: JobContext, page: str) -> _Stories:
        from storyloom.jobs.regrouping import fresh_ids

        state = self._page(page)
        alone = len(self._story(state.story)) == 1
        target = state.story if alone else fresh_ids(context, "story", {0: page}, ())[0]
        context.save(page, Pin(target, leads=False), PINS_SHELF)
        return target, {state.story}

    def _rename(self, context: JobContext, story: str, label: str) -> _Stories:
        pages = self._story(story)
        target = pages[0].story
        _pin(context, pages, target)
        context.save(target, label or None, NAMES_SHELF)
        return target, set()

    def _story(self, story: str) -> list[PageState]:
        present = follow_redirects(self._store, "story", story)
        if pages := self._store.states(Among("story", [present])):
            return pages
        raise NotFoundError(f"no story has the id {story!r}")

    def _page(self, page: str) -> PageState:
        for state in self._store.states(Among("id", [page])):
            return state
        raise NotFoundError(f"no page has the id {page!r}")


def _pin(context: JobContext, pages: list[PageState], story: str) -> None:
    pins = context.load_shelf(PINS_SHELF, Pin)
    for page in pages:
        context.save(page.id, Pin(story, pins.get(page.id, Pin(story)).leads), PINS_SHELF)
