"""The parts of a data folder as one store."""

import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tantivy import Query, Searcher

from storyloom.config import Config
from storyloom.errors import StoreError
from storyloom.model import GroupKind
from storyloom.store.embedded.database import Database
from storyloom.store.embedded.finder import Finder, columns, count
from storyloom.store.embedded.folder import (
    DATABASE,
    INDEXES,
    WRITERS,
    is_locked,
    locked,
    prepare_folder,
)
from storyloom.store.embedded.index import SCHEMA, Generations, Result, SearchIndex, index_errors
from storyloom.store.embedded.pages import Pages
from storyloom.store.embedded.queries import both, matching, summed
from storyloom.store.embedded.records import Records
from storyloom.store.embedded.staging import StagedAnalyses
from storyloom.store.matching import (
    AllOf,
    Condition,
    Found,
    InStories,
    Lookup,
    Phrase,
    bucket_counts,
)
from storyloom.store.protocol import Fence, Outcome, Reanalyser


class EmbeddedStore:
    def __init__(self, config: Config, create: bool) -> None:
        folder = Path(config.data).absolute()
        prepare_folder(folder, create)
        self._config, self._writers = config, folder / WRITERS
        self._database = Database(folder / DATABASE)
        pages = self._pages = Pages(self._database, config.zone)
        records = self._records = Records(self._database)
        self._staged = StagedAnalyses(self._database)
        self._indexes = Generations(folder / INDEXES, pages, config)
        self.put, self.delete, self.digests = pages.put, pages.delete, pages.digests
        self.count, self.states, self.scan = pages.count, pages.states, pages.scan
        self.pending = pages.pending
        self.records, self.shelves, self.swap = records.read, records.shelves, records.swap

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._database.errors(), locked(self._writers, shared=True):
            try:
                yield
            except Exception:
                with suppress(StoreError):  # the first error is the one to report
                    self.publish()
                raise
            self.publish()

    def publish(self) -> None:
        self._indexes.use(lambda index, _: index.catch_up())

    def commit(self, outcome: Outcome) -> None:
        with self._database.transaction() as db:
            outcome.fence.check()
            self._records.write(outcome.records)
            self._pages.apply(db, outcome)

    def _search(self, work: Callable[[Searcher], Result]) -> Result:
        def search(index: SearchIndex, tick: int) -> Result:
            position = index.position(tick)
            # A running writer updates the index itself. If it died, this reader does so.
            if position != tick and not (position and is_locked(self._writers)):
                index.catch_up()
                position = index.position()
            return work(index.searcher(position))

        return self._indexes.use(search)

    def find(self, lookup: Lookup) -> Found:
        boost = self._config.search.title_boost
        return self._search(lambda searcher: Finder(searcher, self._pages, lookup, boost).find())

    def counts(self, condition: Condition, parts: Sequence[Condition]) -> list[int]:
        matches = matching(condition)
        queries = [both(matching(part), matches) for part in parts]
        return self._search(lambda searcher: [count(searcher, query) for query in queries])

    def groups_like(self, phrases: Sequence[Phrase], kind: GroupKind, limit: int) -> list[str]:
        lookup = Lookup(AllOf(), group_by=kind, limit=limit)
        return self._search(
            lambda searcher: Finder(searcher, self._pages, lookup, 0).best_groups(summed(phrases))
        )

    def matching_ids(self, condition: Condition) -> Iterator[str]:
        query = matching(condition)
        return self._pages.ids(self._search(lambda searcher: columns(searcher, query, "number"))[0])

    def stories_with_sites(self, condition: Condition, sites: int) -> InStories:
        query = matching(condition)
        found = self._search(lambda searcher: columns(searcher, query, "story_key", "site_key"))
        counts = Counter(story for story, site in set(zip(*found, strict=True)) if site)
        return InStories(tuple(story for story, number in counts.items() if number >= sites))

    def names(self, pattern: str, limit: int) -> dict[str, int]:
        query = Query.regex_query(SCHEMA, "entity", pattern)
        terms = {"field": "entity", "include": pattern, "size": limit, "segment_size": 10 * limit}
        found = self._search(
            lambda searcher: searcher.aggregate(query, {"names": {"terms": terms}})
        )
        return bucket_counts(found["names"])

    def warnings(self) -> list[str]:
        return []  # an index of another layout is made anew when it is first used

    def rebuild(self, reanalyse: Reanalyser, fence: Fence) -> int:
        self._staged.clear()
        self._database.vacuum()  # first, so that nothing has changed if the disk is too small
        pages, tick, indexes = 0, self._pages.clock()[0], self._indexes
        try:
            with index_errors(indexes.folder):
                with indexes.changing():
                    index = indexes.open(secrets.token_hex(4))
                with index.filling(tick) as add:
                    for batch in reanalyse(self.scan()):
                        fence.check()
                        for number, stored in zip(self._staged.add(batch), batch, strict=True):
                            add(number, stored)
                        pages += len(batch)
                with locked(self._writers, shared=True):
                    index.catch_up(staged=True)
                    with indexes.changing():
                        self._staged.adopt(index.generation, fence)
                        indexes.keep_only(index)
                    index.catch_up()
        finally:
            with suppress(StoreError):
                self._staged.clear()
        self._database.empty_log()
        return pages

    def tidy(self) -> None:
        self._staged.clear()
        with index_errors(self._indexes.folder):
            self._indexes.refresh()

    def close(self) -> None:
        self._indexes.current = None
        self._database.close()
