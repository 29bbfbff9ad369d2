"""Pages, their groups, and the work that is pending on them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from storyloom.config import Config
from storyloom.errors import StoreError
from storyloom.model import AnalysedPage, PageState, StoredPage
from storyloom.runtime.deadline import check_deadline
from storyloom.store.elastic.cluster import Action, Cluster, chunks
from storyloom.store.elastic.connection import Json
from storyloom.store.elastic.documents import (
    STATE_FIELDS,
    WHOLE_FIELDS,
    delete_action,
    put_action,
    state_of,
    state_of_columns,
    stored_of,
)
from storyloom.store.elastic.indexes import Indexes
from storyloom.store.elastic.queries import LIVE, handled_by, matching
from storyloom.store.matching import Condition
from storyloom.store.protocol import Among, Period, Selection, Undated

_PAGES_AT_ONCE, _STATES_AT_ONCE, _TERMS_AT_ONCE = 500, 10_000, 20_000
_STATES: Json = {"docvalue_fields": STATE_FIELDS, "stored_fields": "_none_"}


class Pages:
    def __init__(
        self, cluster: Cluster, indexes: Indexes, config: Config, when_blocked: Callable[[], None]
    ) -> None:
        self._cluster, self._indexes, self._config = cluster, indexes, config
        self._when_blocked = when_blocked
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

    def change(self, actions: Iterable[Action], check: Callable[[], None] = lambda: None) -> None:
        try:
            self._cluster.bulk(self._indexes.pages, actions, check, self._when_blocked)
        finally:
            self._writes += 1

    def _get(self, ids: Collection[str], fields: list[str], size: int) -> Iterator[Json]:
        wanted = (page for page in dict.fromkeys(ids) if page)
        found = self._cluster.get(self._indexes.pages, wanted, size, fields)
        return (each["_source"] for each in found if each["_source"]["live"])

    def digests(self, ids: Collection[str]) -> dict[str, str]:
        found = self._get(ids, ["id", "live", "digest"], 2000)
        return {page["id"]: page["digest"] for page in found}

    def put(self, pages: Sequence[AnalysedPage]) -> None:
        self._indexes.searchable(certainly=True)
        self.change(put_action(page, self._config) for page in pages)

    def delete(self, ids: Collection[str]) -> int:
        present = self.digests(ids)
        self.change(map(delete_action, present))
        return len(present)

    def count(self) -> int:
        self.publish()
        body = {"query": LIVE, "size": 0, "track_total_hits": True}
        reply = self._cluster.search(self._indexes.pages, body, quick=True)
        return int(reply["hits"]["total"]["value"])

    def states(self, selection: Selection = None) -> list[PageState]:
        if isinstance(selection, Among) and selection.key == "id":
            return list(map(state_of, self._get(selection.values, STATE_FIELDS, 2000)))
        return list(map(state_of_columns, self._select(selection, _STATES, _STATES_AT_ONCE)))

    def scan(self, selection: Selection = None) -> Iterator[StoredPage]:
        if isinstance(selection, Among) and selection.key == "id":
            sources = self._get(selection.values, WHOLE_FIELDS, _PAGES_AT_ONCE)
        else:
            hits = self._select(selection, {"_source": WHOLE_FIELDS}, _PAGES_AT_ONCE)
            sources = (hit["_source"] for hit in hits)
        for source in sources:
            check_deadline()
            yield stored_of(source)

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
            limit = selection.limit if selection else None
            yield from self._cluster.pages_of_hits(self._indexes.pages, request, size, limit)

    def pending(self, job: str) -> list[PageState]:
        self._refresh()  # for what other processes wrote
        body = _STATES | {"query": {"bool": {"must_not": handled_by(job)}}, "sort": ["id"]}
        hits = self._cluster.pages_of_hits(self._indexes.pages, body, _STATES_AT_ONCE)
        return list(map(state_of_columns, hits))

    def matching_ids(self, condition: Condition) -> Iterator[str]:
        order = [{"oldest": "desc"}, "id"]
        body = {"query": matching(condition), "sort": order, "stored_fields": "_none_"}
        hits = self._cluster.pages_of_hits(self._indexes.searchable(), body, _STATES_AT_ONCE)
        return (hit["sort"][1] for hit in hits)
