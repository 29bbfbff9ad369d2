"""What is kept in the store: each topic's result, a list of them, and a cache for requests."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date, tzinfo
from hashlib import blake2b

import msgspec
from msgspec import Struct

from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.jobs.job import results_shelf
from storyloom.model import PageState
from storyloom.plugins.interests.results import KeywordLink, KeywordNode, Overview
from storyloom.store.protocol import Among, Store

JOB = "interests"
RESULTS_SHELF, SUMMARY_SHELF = results_shelf(JOB), f"{JOB}.topics"
CACHE_SHELF = f"job.{JOB}.cache"
# A request has one slot, by its hash. So the cache is bounded with no bookkeeping to share.
CACHE_SLOTS = 256


class MinedPage(Struct, array_like=True, gc=False):
    id: str
    site: str
    day: date | None
    subtopic: int  # the main one
    weights: list[float]


class Mined(Struct):
    """All that the views need of one event."""

    overview: Overview
    sources: list[str] = []  # the ids of the pages that were read
    stamp: str = ""  # of those pages
    recipe: str = ""
    pages: list[MinedPage] = []
    nodes: list[KeywordNode] = []
    links: list[KeywordLink] = []

    @property
    def labels(self) -> list[str]:
        return [subtopic.label for subtopic in self.overview.subtopics]


class Summary(Struct):
    size: int
    stamp: str  # of all the topic's pages
    subtopics: int
    sites: dict[str, int]


class _Cached(Struct):
    key: str
    mined: msgspec.Raw


def digest(*values: object) -> str:
    return blake2b(msgspec.json.encode(values, order="sorted"), digest_size=12).hexdigest()


def stamp(states: Iterable[PageState]) -> str:
    return digest(sorted((state.id, state.revision, state.reprint_of) for state in states))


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
    """The job's results, less those that rest on a page deleted since it ran."""
    records = store.records(RESULTS_SHELF, topics).items()
    results = {topic: msgspec.json.decode(data, type=Mined) for topic, data in records}
    return {
        topic: mined
        for topic, mined in results.items()
        if len(store.states(Among("id", mined.sources))) == len(mined.sources)
    }


class CacheSlot:
    def __init__(self, store: Store, question: str, matches: str) -> None:
        """Both are digests. When other pages match, the new answer takes the old one's place."""
        self._store, self._key = store, question + matches
        self._slot = str(int(question, 16) % CACHE_SLOTS)

    def read(self) -> Mined | None:
        if data := self._data():
            cached = msgspec.json.decode(data, type=_Cached)
            if cached.key == self._key:
                mined = msgspec.json.decode(cached.mined, type=Mined)
                if self._is_current(mined):
                    return mined
                self._store.swap(CACHE_SHELF, self._slot, data, None)
        return None

    def write(self, mined: Mined) -> None:
        data = msgspec.json.encode(_Cached(self._key, msgspec.Raw(msgspec.json.encode(mined))))
        self._store.swap(CACHE_SHELF, self._slot, self._data(), data)
        # While this was mined, a page may have been deleted and the job have emptied the cache.
        if not self._is_current(mined):
            self._store.swap(CACHE_SHELF, self._slot, data, None)

    def _data(self) -> bytes | None:
        return self._store.records(CACHE_SHELF, [self._slot]).get(self._slot)

    def _is_current(self, mined: Mined) -> bool:
        return stamp(self._store.states(Among("id", mined.sources))) == mined.stamp
