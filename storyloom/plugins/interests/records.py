"""What is kept in the store: each topic's result, a list of them, and a cache for requests."""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, tzinfo
from hashlib import blake2b
from typing import Literal, TypeAlias, TypedDict

import msgspec
from msgspec import Struct

from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.jobs.job import results_shelf
from storyloom.model import PageState
from storyloom.plugins.interests.results import KeywordLink, KeywordNode, Overview
from storyloom.store.protocol import Among, Store
from storyloom.store.records import raw_record, read_record

JOB = "interests"
RESULTS_SHELF, SUMMARY_SHELF = results_shelf(JOB), f"{JOB}.topics"
CACHE_SHELF = f"job.{JOB}.cache"
PROGRESS_SHELF = f"job.{JOB}.progress"
# A request has one slot, by its hash. So the cache is bounded with no bookkeeping to share.
CACHE_SLOTS = 256
Stage: TypeAlias = Literal["reading", "comparing"]


class MinedPage(Struct, array_like=True, gc=False):
    id: str
    site: str
    day: date | None
    place: int  # of its story's sub-topic, in the overview
    weights: list[float]
    story: int = -1  # numbered within the event; 0.1.0 stored none
    mentions: list[int] = []  # the places of the sub-topics from whose labels it has a word


class Numbering(Struct):
    """What a fit takes over from the last one."""

    map: str = ""
    next_id: int = 0
    pages: dict[str, int] = {}  # each one's sub-topic
    replaced: dict[int, int] = {}
    labels: dict[int, str] = {}


class ViewFields(TypedDict):
    subtopics: list[int]
    labels: list[str]
    problem: str | None


class Mined(Struct):
    """All that the views need of one event."""

    overview: Overview
    sources: list[str] = []  # the ids of the pages that were read
    stamp: str = ""  # of those pages
    recipe: str = ""
    pages: list[MinedPage] = []
    nodes: list[KeywordNode] = []
    links: list[KeywordLink] = []
    next_id: int = 0

    @property
    def ids(self) -> list[int]:
        return [subtopic.id for subtopic in self.overview.subtopics]

    @property
    def view(self) -> ViewFields:
        labels = [subtopic.label for subtopic in self.overview.subtopics]
        return {"subtopics": self.ids, "labels": labels, "problem": self.overview.problem}

    def numbering(self, deleted: Collection[str] = ()) -> Numbering:
        overview, ids = self.overview, self.ids
        return Numbering(
            overview.map,
            max(self.next_id, len(ids)),
            {page.id: ids[page.place] for page in self.pages if page.id not in deleted},
            overview.replaced,
            {} if deleted else dict(zip(ids, self.view["labels"], strict=True)),
        )


class Summary(Struct):
    size: int
    stamp: str  # of all the topic's pages
    subtopics: int
    sites: dict[str, int]


class _Cached(Struct):
    question: str = ""
    matches: str = ""
    mined: Mined | None = None
    numbering: Numbering | None = None  # all that is left of it once a page is deleted


def digest(*values: object) -> str:
    return blake2b(msgspec.json.encode(values, order="sorted"), digest_size=12).hexdigest()


def stamp(states: Iterable[PageState]) -> str:
    return digest(
        sorted((state.id, state.revision, state.reprint_of, state.story) for state in states)
    )


def recipe(settings: InterestsSettings, zone: tzinfo) -> str:
    """All that a result depends on, besides its pages."""
    return digest(msgspec.structs.replace(settings, concurrent_requests=0), str(zone))


def thinned(ids: Sequence[str], most: int) -> list[str]:
    """At most so many, evenly spread, so that a long event keeps its beginning and its end."""
    count = min(most, len(ids))
    return [ids[number * len(ids) // count] for number in range(count)]


def read_summaries(store: Store) -> dict[str, Summary]:
    records = store.records(SUMMARY_SHELF).items()
    return {topic: msgspec.json.decode(data, type=Summary) for topic, data in records}


def read_results(store: Store, topics: Collection[str]) -> dict[str, Mined]:
    """The job's results. Serve one only if it `is_whole`."""
    records = store.records(RESULTS_SHELF, topics).items()
    return {topic: msgspec.json.decode(data, type=Mined) for topic, data in records}


def is_whole(store: Store, mined: Mined) -> bool:
    """Whether none of its pages has been deleted."""
    return len(store.states(Among("id", mined.sources))) == len(mined.sources)


def set_stage(store: Store, question: str, stage: Stage | None) -> None:
    """Tell every server how far the mining has got. None is for its end."""
    old = raw_record(store, PROGRESS_SHELF, question)
    store.swap(PROGRESS_SHELF, question, old, msgspec.json.encode(stage) if stage else None)


def read_stage(store: Store, question: str) -> str:
    return read_record(store, PROGRESS_SHELF, question, str) or "waiting"


def cache_without(store: Store, deleted: set[str]) -> Iterator[tuple[str, object]]:
    """New values for the slots that hold a deleted page. They keep the other pages' ids."""
    for slot in map(str, range(CACHE_SLOTS)):
        cached = read_record(store, CACHE_SHELF, slot, _Cached)
        if cached.mined and not deleted.isdisjoint(cached.mined.sources):
            yield slot, _Cached(cached.question, numbering=cached.mined.numbering(deleted))
        elif cached.numbering and not deleted.isdisjoint(pages := cached.numbering.pages):
            cached.numbering.pages = {page: pages[page] for page in pages if page not in deleted}
            yield slot, cached


class CacheSlot:
    def __init__(self, store: Store, question: str, matches: str) -> None:
        """Both are digests. When other pages match, the new answer takes the old one's place."""
        self._store, self._question, self._matches = store, question, matches
        self._slot = str(int(question, 16) % CACHE_SLOTS)
        cached = read_record(store, CACHE_SHELF, self._slot, _Cached)
        self._cached = cached if cached.question == question else _Cached()

    def read(self, grace: float = 0) -> Mined | None:
        """A result of the last `grace` seconds serves even if pages have arrived or changed."""
        if not (mined := self._cached.mined):
            return None
        if self._cached.matches == self._matches and self._is_current(mined):
            return mined
        made = mined.overview.made
        is_recent = grace and made and time.time() - made.timestamp() < grace
        return mined if is_recent and is_whole(self._store, mined) else None

    def numbering(self) -> Numbering | None:
        return self._cached.mined.numbering() if self._cached.mined else self._cached.numbering

    def write(self, mined: Mined) -> None:
        data = msgspec.json.encode(_Cached(self._question, self._matches, mined))
        old = raw_record(self._store, CACHE_SHELF, self._slot)
        self._store.swap(CACHE_SHELF, self._slot, old, data)
        # While this was mined, a page may have been deleted and the job have cleaned the cache.
        if not is_whole(self._store, mined):
            self._store.swap(CACHE_SHELF, self._slot, data, None)

    def _is_current(self, mined: Mined) -> bool:
        return stamp(self._store.states(Among("id", mined.sources))) == mined.stamp
