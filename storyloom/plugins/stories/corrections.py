"""Editors' corrections. Each pins pages to a story id, which every later run respects."""

from collections.abc import Iterator
from contextlib import contextmanager

from storyloom.errors import InputError, NotFoundError
from storyloom.jobs.host import PluginHost
from storyloom.jobs.job import JobContext
from storyloom.jobs.runner import Runner
from storyloom.model import PageState
from storyloom.plugins.stories.pins import NAMES_SHELF, PINS_SHELF, Pin
from storyloom.store.groups import follow_redirects
from storyloom.store.protocol import CLUSTERING_JOB, Among

MAX_LABEL_LENGTH = 500


class Corrections:
    """Each method takes effect at once, and returns the id of the story that results."""

    def __init__(self, loom: PluginHost) -> None:
        self._loom, self._store = loom, loom.store

    def merge(self, story: str, into: str) -> str:
        """The first story's id then redirects to the second's."""
        with self._editing() as (context, stories):
            pages, kept = self._story(story), self._story(into)
            old, target = pages[0].story, kept[0].story
            _pin(context, [*pages, *kept], target)
            names = context.load_shelf(NAMES_SHELF, str)
            context.save(target, names.get(target, names.get(old)), NAMES_SHELF)
            stories |= {old, target}
        return target

    def move(self, page: str, to: str) -> str:
        with self._editing() as (context, stories):
            state, pages = self._page(page), self._story(to)
            target = pages[0].story
            _pin(context, pages, target)
            context.save(page, Pin(target, leads=False), PINS_SHELF)
            stories |= {state.story, target}
        return target

    def detach(self, page: str) -> str:
        """Make the page a story of its own, which no run adds to."""
        from storyloom.jobs.regrouping import fresh_ids

        with self._editing() as (context, stories):
            state = self._page(page)
            alone = len(self._story(state.story)) == 1
            target = state.story if alone else fresh_ids(context, "story", {0: page}, ())[0]
            context.save(page, Pin(target, leads=False), PINS_SHELF)
            stories.add(state.story)
        return target

    def rename(self, story: str, label: str) -> str:
        """An empty label brings back the computed one."""
        label = " ".join(label.encode(errors="replace").decode().split())
        if len(label) > MAX_LABEL_LENGTH:
            raise InputError(f"a label may have at most {MAX_LABEL_LENGTH} characters")
        with self._editing() as (context, stories):
            pages = self._story(story)
            target = pages[0].story
            _pin(context, pages, target)
            context.save(target, label or None, NAMES_SHELF)
            stories.add(target)
        return target

    @contextmanager
    def _editing(self) -> Iterator[tuple[JobContext, set[str]]]:
        from storyloom.algorithms.corpus import Corpus
        from storyloom.plugins.stories.saving import apply_corrections

        stories: set[str] = set()
        with Runner(self._loom, self._loom.registry).editing(CLUSTERING_JOB) as context:
            yield context, stories
            apply_corrections(context, Corpus(self._store.scan(Among("story", stories))))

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
