"""Pages in an index of their own, with the records beside them, as one store."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from storyloom.config import Config
from storyloom.errors import BusyError, StoreError
from storyloom.model import AnalysedPage, GroupKind, PageState, StoredPage
from storyloom.store.elastic import documents
from storyloom.store.elastic.clients import Json
from storyloom.store.elastic.cluster import Action, chunks
from storyloom.store.elastic.finder import Finder
from storyloom.store.elastic.queries import LIVE, handled_by, matching
from storyloom.store.elastic.rebuilding import Rebuild
from storyloom.store.elastic.shelves import Shelves
from storyloom.store.lease import leased
from storyloom.store.matching import Condition, Found, Lookup, Phrase
from storyloom.store.protocol import (
    REINDEX_LEASE,
    Among,
    Fence,
    Outcome,
    Period,
    Reanalyser,
    Selection,
    Undated,
)

_PAGES_AT_ONCE, _STATES_AT_ONCE, _TERMS_AT_ONCE = 500, 10_000, 20_000
_STATES: Json = {"docvalue_fields": documents.STATE_FIELDS, "stored_fields": "_none_"}
# Names the indexes that a rebuild may have blocked, as against those that an admin has.
_BLOCKED_SHELF = "job.blocked"


class ElasticStore(Shelves):
    def __init__(self, config: Config, create: bool) -> None:
        super().__init__(config)
        if not create:
            self._indexes.require()
        self._config = config
        self._writes = self._published = 0

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        finally:
            with suppress(StoreError):  # the engine refreshes by itself within a second
                self.publish()

    def publish(self) -> None:
        if (writes := self._writes) != self._published:
            self._refresh()
            self._published = writes

    def _refresh(self) -> None:
        self._cluster.call("POST", f"/{self._indexes.pages}/_refresh")

    def _change(self, actions: Iterable[Action], check: Callable[[], None] = lambda: None) -> None:
        try:
            self._cluster.bulk(self._indexes.pages, actions, check, self._tidy_if_abandoned)
        finally:
            self._writes += 1

    def _get(self, ids: Collection[str], fields: list[str], size: int) -> Iterator[Json]:
        wanted = (page for page in dict.fromkeys(ids) if page)
        found = self._cluster.get(
            self._indexes.pages, wanted, size, _source_includes=",".join(fields)
        )
        return (each["_source"] for each in found if each["_source"]["live"])

    def digests(self, ids: Collection[str]) -> dict[str, str]:
        return {
            page["id"]: page["digest"] for page in self._get(ids, ["id", "live", "digest"], 2000)
        }

    def put(self, pages: Sequence[AnalysedPage]) -> None:
        self._indexes.searchable(certainly=True)
        self._change(documents.put_action(page, self._config) for page in pages)

    def delete(self, ids: Collection[str]) -> int:
        present = self.digests(ids)
        self._change(map(documents.delete_action, present))
        return len(present)

    def count(self) -> int:
        self.publish()
        body = {"query": LIVE, "size": 0, "track_total_hits": True}
        return int(
            self._cluster.search(self._indexes.pages, body, quick=True)["hits"]["total"]["value"]
        )

    def states(self, selection: Selection = None) -> list[PageState]:
        if isinstance(selection, Among) and selection.key == "id":
            return list(
                map(documents.state_of, self._get(selection.values, documents.STATE_FIELDS, 2000))
            )
        return list(
            map(documents.state_of_columns, self._select(selection, _STATES, _STATES_AT_ONCE))
        )

    def scan(self, selection: Selection = None) -> Iterator[StoredPage]:
        if isinstance(selection, Among) and selection.key == "id":
            return map(
                documents.stored_of,
                self._get(selection.values, documents.WHOLE_FIELDS, _PAGES_AT_ONCE),
            )
        hits = self._select(selection, {"_source": documents.WHOLE_FIELDS}, _PAGES_AT_ONCE)
        return (documents.stored_of(hit["_source"]) for hit in hits)

    def _select(self, selection: Selection, body: Json, size: int) -> Iterator[Json]:
        self.publish()
        filters: list[Json] = [{"match_all": {}}]
        sort: list[str | Json] = ["id"]
        match selection:
            case Among(kind, values):
                filters = [{"terms": {kind: some}} for some in chunks(set(values), _TERMS_AT_ONCE)]
            case Period(start, end, _, latest_first):
                filters = [{"range": {"time": {"gte": start, "lte": end}}}]
                sort = [{"time": "desc" if latest_first else "asc"}, "id"]
            case Undated():
                filters = [{"bool": {"must_not": {"exists": {"field": "time"}}}}]
        for part in filters:
            request = body | {"query": {"bool": {"filter": [LIVE, part]}}, "sort": sort}
            yield from self._cluster.pages_of_hits(
                self._indexes.pages, request, size, selection.limit if selection else None
            )

    def pending(self, job: str) -> list[PageState]:
        self._refresh()  # for what other processes wrote
        body = _STATES | {"query": {"bool": {"must_not": handled_by(job)}}, "sort": ["id"]}
        return list(
            map(
                documents.state_of_columns,
                self._cluster.pages_of_hits(self._indexes.pages, body, _STATES_AT_ONCE),
            )
        )

    def commit(self, outcome: Outcome) -> None:
        """New records, then moves, then the removal of old records: valid at every moment."""
        records, fence = outcome.records.items(), outcome.fence
        self._write({place: value for place, value in records if value is not None}, fence)
        if outcome.moves or outcome.handled:
            self._change(documents.commit_actions(outcome), fence.check)
        self._write({place: value for place, value in records if value is None}, fence)

    def find(self, lookup: Lookup) -> Found:
        return Finder(
            self._cluster, self._indexes.searchable(), lookup, self._config.search.title_boost
        ).find()

    def groups_like(self, phrases: Sequence[Phrase], kind: GroupKind, limit: int) -> list[str]:
        if not phrases:  # a `bool` with no clause would match everything
            return []
        body = {
            "query": {"bool": {"should": list(map(matching, phrases))}},
            "collapse": {"field": kind},
            "size": limit,
            "stored_fields": "_none_",
            "track_total_hits": False,
        }
        hits = self._cluster.search(self._indexes.searchable(), body)["hits"]["hits"]
        return [hit["fields"][kind][0] for hit in hits]

    def matching_ids(self, condition: Condition) -> Iterator[str]:
        body = {
            "query": matching(condition),
            "sort": [{"oldest": "desc"}, "id"],
            "stored_fields": "_none_",
        }
        return (
            hit["sort"][1]
            for hit in self._cluster.pages_of_hits(
                self._indexes.searchable(), body, _STATES_AT_ONCE
            )
        )

    def rebuild(self, reanalyse: Reanalyser, fence: Fence) -> int:
        self.tidy()
        rebuild = Rebuild(self._cluster, self._indexes, self._config, reanalyse, fence)
        try:
            rebuild.copy()
            self._write({(_BLOCKED_SHELF, rebuild.old): b"true"}, Fence())
            rebuild.swap()
        finally:
            with suppress(StoreError, BusyError):  # then the next holder of the lease does it
                fence.check()
                self.tidy()
        return self.count()

    def tidy(self) -> None:
        blocked = self.records(_BLOCKED_SHELF)
        for name in blocked.keys() & self._indexes.marks(self._indexes.pages).keys():
            self._cluster.call("PUT", f"/{name}/_settings", {"index.blocks.write": False})
        self._indexes.remove_unused()
        self._write({(_BLOCKED_SHELF, name): None for name in blocked}, Fence())

    def _tidy_if_abandoned(self) -> None:
        """A rebuild that died in its swap must not keep writers out."""
        seconds = self._config.schedule.lease_seconds
        with suppress(BusyError), leased(self, REINDEX_LEASE, seconds, wait=False):
            self.tidy()
