"""Decide which stories each saved search announces. Sending is the `webhooks` job's."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from hashlib import blake2b

from msgspec import Struct
from msgspec.structs import replace

from storyloom.plugins import (
    Among,
    Filters,
    Hit,
    InputError,
    JobContext,
    Page,
    PageState,
    Store,
    follow_redirects,
)
from storyloom.plugins.changes.log import Entry, Seen
from storyloom.plugins.changes.matching import MOST_STORIES, matching_pages, matching_stories
from storyloom.plugins.changes.searches import (
    Delivery,
    SavedSearch,
    announced_shelf,
    note_outcome,
    queue_shelf,
    random_delivery_id,
    search_shelf,
)

_SECONDS_PER_DAY = 86_400
# Gives the story that each of some pages was in before this run. A new page has none.
Former = Callable[[list[str]], Mapping[str, Seen]]


class Alerts(Struct):
    queued: dict[str, Delivery] = {}
    withdrawn: list[str] = []
    announced: dict[str, dict[str, str | None]] = {}  # by search and story


def save_alerts(store: Store, alerts: Alerts) -> None:
    """The queue comes first: a story that counts as announced is never queued again."""
    queue_shelf(store).write({**alerts.queued, **dict.fromkeys(alerts.withdrawn)})
    for search, stories in alerts.announced.items():
        announced_shelf(store, search).write(stories)


def find_alerts(
    context: JobContext, entries: list[Entry], new: Sequence[PageState], former: Former
) -> Alerts:
    alerts, store = Alerts(), context.store
    searches = [each.shown for each in search_shelf(store).read().values() if each.url]
    if not (searches and entries):
        return alerts
    cutoff = time.time() - context.settings.fresh_days * _SECONDS_PER_DAY
    fresh = [
        each for each in new if not each.deleted and (each.time is None or each.time >= cutoff)
    ]
    watches = [_Watch(context, search, alerts, former, cutoff) for search in searches]
    ended = [entry for entry in entries if entry.kind in ("merged", "gone")]
    for watch in watches:
        watch.follow(ended)
    done = {entry.story for entry in entries if entry.kind == "split"}
    stories = {state.story for state in fresh} | {each.other for each in ended if each.other}
    # A story can also come to match by older pages that move into it.
    joined = {entry.story for entry in entries if entry.kind in ("grew", "changed")}
    stories |= joined - {state.story for state in new}
    while stories := stories - done:
        for watch in watches:
            watch.examine(sorted(stories))
        done |= stories
        # `stories` may have run again meanwhile, and taken these pages elsewhere.
        stories = {each.story for each in store.states(Among("id", [each.id for each in fresh]))}
    for watch in watches:
        watch.announce()
    return alerts


class _Watch:
    """One saved search in one run."""

    def __init__(
        self,
        context: JobContext,
        search: SavedSearch,
        alerts: Alerts,
        former: Former,
        cutoff: float,
    ) -> None:
        self._context, self._search, self._alerts = context, search, alerts
        self._former, self._cutoff = former, cutoff
        self._shelf = announced_shelf(context.store, search.id)
        self._marks = alerts.announced.setdefault(search.id, {})
        self._news: list[str] = []

    def _announced(self, stories: list[str]) -> dict[str, str]:
        marks = self._shelf.read(stories) | self._marks
        return {story: mark for story in stories if (mark := marks.get(story)) is not None}

    def follow(self, ended: list[Entry]) -> None:
        """A story that takes in an announced one counts as announced."""
        marks = self._announced([entry.story for entry in ended])
        for entry in (entry for entry in ended if entry.story in marks):
            ids = [marks[entry.story]]
            if not entry.other:  # a merged story keeps its mark, as an editor may undo the merge
                self._marks[entry.story] = None
            else:
                ids = [*self._announced([entry.other]).values(), *ids]
                # If either was sent, the other need not be.
                waiting = queue_shelf(self._context.store).read(ids)
                self._marks[entry.other] = kept = min(ids, key=waiting.__contains__)
                ids = [each for each in ids if each != kept]
                if kept in waiting:
                    self._alerts.queued[kept] = replace(waiting[kept], story=entry.other)
            self._alerts.withdrawn += filter(None, ids)

    def examine(self, stories: list[str]) -> None:
        try:
            for story in self._matching(stories):
                if len(self._news) > self._context.settings.most_at_once:
                    return
                earlier = self._matched_earlier(story)
                if not earlier:
                    self._news.append(story)
                elif not self._announced(earlier):  # or it is about to inherit that delivery
                    self._marks[story] = ""
        except InputError as error:  # as when a field was taken out of `index.filter_fields`
            note_outcome(self._context.store, self._search.id, str(error))

    def _matching(self, stories: list[str]) -> Iterator[str]:
        for start in range(0, len(stories), MOST_STORIES):
            some = stories[start : start + MOST_STORIES]
            if unannounced := set(some) - self._announced(some).keys():
                yield from matching_stories(
                    self._context.loom, self._search.filters, unannounced, 0
                )

    def _matched_earlier(self, story: str) -> list[str]:
        """The stories, now part of this one, that matched before this run. It is one of them
        itself if it matches by its old pages alone, as a story from an archive does."""
        loom, filters = self._context.loom, self._search.filters
        pages = matching_pages(loom, replace(filters, min_sites=0), story)
        # As in a search, the sites are those of the pages that match the words.
        counted = matching_pages(loom, Filters(q=filters.q), story) if filters.min_sites else []
        former = self._former([hit.id for hit in (*pages, *counted)])

        def parts(hit: Hit) -> Iterator[tuple[str, bool]]:
            if hit.id in former:
                yield former[hit.id].story, False
            if (at := Page("", published=hit.published).time) is not None and at < self._cutoff:
                yield story, True

        sites = defaultdict(set)
        for hit in counted:
            for part in parts(hit) if hit.site else ():
                sites[part].add(hit.site)
        matched = {part for hit in pages for part in parts(hit)}
        earlier = {part[0] for part in matched if len(sites[part]) >= filters.min_sites}
        # A story that only gave up some pages lives on, and its delivery stays with it.
        return [each for each in earlier if follow_redirects(loom.store, "story", each) == story]

    def announce(self) -> None:
        search, now = self._search.id, time.time()
        if len(self._news) > self._context.settings.most_at_once:
            self._alerts.queued[random_delivery_id()] = Delivery(search, "stories.too_many", now)
            return
        for story in self._news:
            # Not random, so that a story that is announced again after a restore has the same id.
            key = f"msg_{blake2b(f'{search} {story}'.encode(), digest_size=12).hexdigest()}"
            self._alerts.queued[key] = Delivery(search, "story.matched", now, story)
            self._marks[story] = key
