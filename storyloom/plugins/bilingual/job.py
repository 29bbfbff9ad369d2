"""Link the stories that changed to those of the other language; in a full run, all."""

import math
import statistics
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from storyloom.jobs.candidates import candidate_pages
from storyloom.model import SECONDS_PER_DAY
from storyloom.plugins import Among, JobContext, PageState, Shelf, StoredPage
from storyloom.plugins.bilingual.links import LINKS_SHELF, Linked, Verdicts
from storyloom.plugins.bilingual.pairing import REACH_DAYS, Side, pair_stories
from storyloom.plugins.bilingual.vectors import story_vectors

_PAGES_READ = 100


class _Story(NamedTuple):
    id: str
    size: int
    day: float  # the median of its pages; NaN if none is dated
    pages: list[StoredPage]  # those that are read, all in its language


def link_stories(context: JobContext) -> None:
    store = context.store
    Verdicts(store).follow_merges()
    near = None if context.full else candidate_pages(store, context.changed, "story", REACH_DAYS)
    english, chinese = _read_stories(context, store.states(near))
    sizes = {story.id: story.size for story in (*english, *chinese)}
    changed = {state.story for state in context.changed}
    shelf = Shelf(store, LINKS_SHELF, Linked)
    old = shelf.read(None if near is None else sizes.keys() | changed)
    # A story that only lost pages is not among the changed, and is known by its size.
    changed |= {story for story in old if context.full or old[story].size != sizes.get(story)}
    pairs = [
        pair
        for pair in _pairs(english, chinese, old, context.settings.similarity)
        if context.full or changed.intersection(pair)
    ]
    old |= shelf.read({other for record in old.values() for other in record.others} - old.keys())
    others = {
        story: [] if story in changed else [each for each in record.others if each not in changed]
        for story, record in old.items()
    }
    for one, other in pairs:
        others.setdefault(one, []).append(other)
        others.setdefault(other, []).append(one)
    for story, linked in others.items():
        record = Linked(sizes.get(story) or old[story].size, linked) if linked else None
        if record != old.get(story):
            context.save(story, record, LINKS_SHELF)
    context.counts["links"] = len(pairs)


def _read_stories(
    context: JobContext, states: Collection[PageState]
) -> tuple[list[_Story], list[_Story]]:
    """The English and the Chinese ones, each in order of time."""
    members: defaultdict[str, list[PageState]] = defaultdict(list)
    for state in sorted(states, key=lambda state: state.order):
        members[state.story].append(state)
    samples = {
        story: pages[:: math.ceil(len(pages) / _PAGES_READ)] for story, pages in members.items()
    }
    wanted = Among("id", [state.id for sample in samples.values() for state in sample])
    read = {stored.page.id: stored for stored in context.store.scan(wanted)}
    stories: defaultdict[str, list[_Story]] = defaultdict(list)
    for story, sample in samples.items():
        if pages := [read[state.id] for state in sample if state.id in read]:
            lang = statistics.mode(stored.page.lang for stored in pages)
            times = [state.time for state in members[story] if state.time is not None]
            day = statistics.median(times) / SECONDS_PER_DAY if times else math.nan
            pages = [stored for stored in pages if stored.page.lang == lang]
            stories[lang].append(_Story(story, len(members[story]), day, pages))
    for each in stories.values():
        each.sort(key=lambda story: math.inf if math.isnan(story.day) else story.day)
    return stories["en"], stories["zh"]


def _pairs(
    english: Sequence[_Story], chinese: Sequence[_Story], old: dict[str, Linked], threshold: float
) -> list[tuple[str, str]]:
    if not (english and chinese):
        return []
    left, right = story_vectors([each.pages for each in english], [each.pages for each in chinese])
    columns = {story.id: column for column, story in enumerate(chinese)}
    published = {
        (row, columns[other])
        for row, story in enumerate(english)
        if story.id in old
        for other in old[story.id].others
        if other in columns
    }
    one = Side(left, np.array([story.day for story in english]))
    other = Side(right, np.array([story.day for story in chinese]))
    found = pair_stories(one, other, threshold, published)
    return [(english[row].id, chinese[column].id) for row, column in found]
