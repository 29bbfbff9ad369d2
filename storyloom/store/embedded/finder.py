"""One search on one snapshot of the index: rank a page of groups, then describe just those."""

from typing import Any, NamedTuple, cast

from tantivy import DocAddress, Query, Searcher

from storyloom.errors import InputError
from storyloom.store.embedded import queries
from storyloom.store.embedded.database import Database
from storyloom.store.embedded.index import group_id
from storyloom.store.matching import FACET_SIZE, Found, FoundGroup, Lookup, Order
from storyloom.store.protocol import CLUSTERING_JOB

# Tantivy cuts each segment's buckets short, and so miscounts, unless told to keep them all.
_ALL = 2**31
# Entities are too many to keep whole: naming each bucket costs microseconds.
_ENTITIES_PER_SEGMENT = 3 * FACET_SIZE
_DOCUMENTS_PER_GROUP = 6


class Hit(NamedTuple):
    number: int
    id_key: int
    reprint_of_key: int


def _terms(field: str, size: int = _ALL, segment_size: int = _ALL) -> dict[str, Any]:
    return {"terms": {"field": field, "size": size, "segment_size": segment_size}}


def _counts(aggregation: dict[str, Any] | None) -> dict[Any, int]:
    buckets = aggregation["buckets"] if aggregation else []
    return {bucket["key"]: bucket["doc_count"] for bucket in buckets}


class Finder:
    def __init__(
        self, searcher: Searcher, database: Database, lookup: Lookup, boost: float
    ) -> None:
        self._searcher, self._database, self._lookup = searcher, database, lookup
        self._field = f"{lookup.group_by}_key"
        self._matches = queries.matching(lookup.condition)
        self._scored = queries.scoring(self._matches, lookup, boost)

    def find(self) -> Found:
        lookup = self._lookup
        end = lookup.offset + lookup.limit
        overview = self._overview(end + 1)
        if lookup.group_order == "size":
            ranked: dict[int, list[DocAddress]] = {key: [] for key in _counts(overview["groups"])}
        else:
            ranked = self._collapse(self._scored, self._field, end + 1, lookup.group_order)
        revisions = overview["revisions"]["buckets"]
        return Found(
            total=sum(bucket["doc_count"] for bucket in revisions),
            unclustered=revisions[-1]["doc_count"],
            has_more=len(ranked) > end,
            days=_counts(overview["days"]),
            sites=_counts(overview.get("sites")),
            entities=_counts(overview.get("entities")),
            groups=self._describe(dict(list(ranked.items())[lookup.offset : end])),
        )

    def _aggregate(self, query: Query, request: dict[str, Any]) -> dict[str, Any]:
        try:
            return self._searcher.aggregate(query, request)
        except ValueError as error:
            if "limit was exceeded" in str(error):
                raise InputError("too many days and sites for one reply: lower `size`") from error
            raise

    def _overview(self, groups: int) -> dict[str, Any]:
        # A run handles all that was pending when it began, so what is left is the newest.
        first_pending = self._database.first_pending_revision(CLUSTERING_JOB) or 2**53
        request = {
            "days": _terms("day"),
            "revisions": {"range": {"field": "revision", "ranges": [{"from": first_pending}]}},
        }
        if self._lookup.group_order == "size":
            request["groups"] = _terms(self._field, groups)
        if self._lookup.facets:
            request["sites"] = _terms("site", FACET_SIZE)
            request["entities"] = _terms("entity", FACET_SIZE, _ENTITIES_PER_SEGMENT)
        return self._aggregate(self._matches, request)

    def _values(self, field: str, documents: list[DocAddress]) -> list[int]:
        return cast(list[int], self._searcher.fast_field_values(field, documents))

    def _collapse(
        self, query: Query, field: str, wanted: int, order: Order
    ) -> dict[int, list[DocAddress]]:
        """At least the `wanted` best groups, if there are as many, each with its best documents."""
        groups: dict[int, list[DocAddress]] = {}
        limit = wanted * _DOCUMENTS_PER_GROUP
        order_field = None if order == "relevance" else order
        while True:
            rest = queries.without_keys(query, field, list(groups)) if groups else query
            hits = self._searcher.search(rest, limit, False, order_field).hits
            documents = [document for _, document in hits]
            for key, document in zip(self._values(field, documents), documents, strict=True):
                groups.setdefault(key, []).append(document)
            if len(groups) >= wanted or len(documents) < limit:
                return groups
            limit *= 2

    def _describe(self, ranked: dict[int, list[DocAddress]]) -> list[FoundGroup]:
        if not ranked:
            return []
        members = queries.both(queries.with_keys(self._field, list(ranked)), self._matches)
        request = _terms(self._field) | {"aggs": {"days": _terms("day"), "sites": _terms("site")}}
        buckets = self._aggregate(members, {"groups": request})["groups"]["buckets"]
        by_key = {bucket["key"]: bucket for bucket in buckets}
        groups, numbers = [], []
        for key, seen in ranked.items():
            bucket = by_key[key]
            documents = self._best_documents(key, seen, bucket["doc_count"])
            name = group_id(self._searcher.doc(documents[0]), self._lookup.group_by)
            days, sites = _counts(bucket["days"]), _counts(bucket["sites"])
            groups.append(FoundGroup(name, bucket["doc_count"], days, sites, []))
            numbers.append(self._hit_numbers(documents)[: self._lookup.hits])
        pages = self._database.numbered([number for some in numbers for number in some])
        for group, some in zip(groups, numbers, strict=True):
            # A page may have been deleted since the index was last brought up to date.
            group.hits = [pages[number] for number in some if number in pages]
        return groups

    def _best_documents(self, key: int, seen: list[DocAddress], count: int) -> list[DocAddress]:
        lookup = self._lookup
        if lookup.hit_order == lookup.group_order and (
            len(seen) == count or len(self._hit_numbers(seen)) >= lookup.hits
        ):
            return seen
        members = queries.both(queries.with_keys(self._field, [key]), self._scored)
        field = "reprint_of_key" if lookup.fold_reprints else "id_key"
        copies = self._collapse(members, field, lookup.hits, lookup.hit_order)
        return [document for documents in copies.values() for document in documents]

    def _hit_numbers(self, documents: list[DocAddress]) -> list[int]:
        if len(documents) == 1 or not self._lookup.fold_reprints:
            return self._values("number", documents)
        shown: dict[int, int] = {}
        for hit in map(Hit, *(self._values(field, documents) for field in Hit._fields)):
            if hit.reprint_of_key not in shown or hit.id_key == hit.reprint_of_key:
                shown[hit.reprint_of_key] = hit.number
        return list(shown.values())
