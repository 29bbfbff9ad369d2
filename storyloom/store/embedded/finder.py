"""One search on one snapshot of the index: rank a page of groups, then describe just those."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from tantivy import DocAddress, Query, Searcher

from storyloom.errors import InputError
from storyloom.runtime.deadline import check_deadline
from storyloom.store.embedded import queries
from storyloom.store.embedded.index import group_id
from storyloom.store.embedded.pages import Pages
from storyloom.store.matching import (
    FACET_NAMES,
    FACET_SIZE,
    Found,
    FoundGroup,
    Lookup,
    Order,
    bucket_counts,
    one_of_each,
)
from storyloom.store.protocol import CLUSTERING_JOB

# Tantivy cuts each segment's buckets short, and so miscounts, unless told to keep them all.
_ALL = 2**31
_HITS_PER_GROUP, _SMALL_GROUP = 3, 100


class Hit(NamedTuple):
    address: DocAddress
    number: int
    group: int
    copy: int  # equal for hits that are to be shown as one
    key: int


Groups = dict[int, list[Hit]]


def _terms(field: str, size: int = _ALL, segment_size: int = _ALL) -> dict[str, Any]:
    return {"terms": {"field": field, "size": size, "segment_size": segment_size}}


class Finder:
    def __init__(self, searcher: Searcher, pages: Pages, lookup: Lookup, boost: float) -> None:
        self._searcher, self._pages, self._lookup = searcher, pages, lookup
        self._field = f"{lookup.group_by}_key"
        self._copy_field = "reprint_of_key" if lookup.fold_reprints else "id_key"
        self._matches = queries.matching(lookup.condition)
        self._scored = queries.scoring(self._matches, lookup, boost)

    def find(self) -> Found:
        lookup = self._lookup
        end = lookup.offset + lookup.limit
        overview = self._overview(end + 1)
        if lookup.group_order == "size":
            ranked: Groups = {key: [] for key in bucket_counts(overview["groups"])}
        else:
            ranked = self._collapse(self._scored, self._field, end + 1, lookup.group_order)
        revisions = overview["revisions"]["buckets"]
        return Found(
            total=sum(bucket["doc_count"] for bucket in revisions),
            unclustered=sum(bucket["doc_count"] for bucket in revisions if "from" in bucket),
            has_more=len(ranked) > end,
            days=bucket_counts(overview["days"]),
            sites=bucket_counts(overview.get("sites")),
            entities=bucket_counts(overview.get("entities")),
            groups=self._describe(dict(list(ranked.items())[lookup.offset : end])),
        )

    def best_groups(self, query: Query) -> list[str]:
        ranked = self._collapse(query, self._field, self._lookup.limit, "relevance")
        return list(map(self._id, islice(ranked.values(), self._lookup.limit)))

    def _id(self, hits: list[Hit]) -> str:
        return group_id(self._searcher.doc(hits[0].address), self._lookup.group_by)

    def _aggregate(self, query: Query, request: dict[str, Any]) -> dict[str, Any]:
        check_deadline()
        try:
            return self._searcher.aggregate(query, request)
        except ValueError as error:
            if "limit was exceeded" in str(error):
                raise InputError("too many days and sites for one reply: lower `size`") from error
            raise

    def _overview(self, groups: int) -> dict[str, Any]:
        # A run handles all that was pending when it began, so pending revisions are the latest.
        first_pending = self._pages.first_pending_revision(CLUSTERING_JOB) or 2**53
        request = {
            "days": _terms("day"),
            "revisions": {"range": {"field": "revision", "ranges": [{"from": first_pending}]}},
        }
        if self._lookup.group_order == "size":
            request["groups"] = _terms(self._field, groups)
        if self._lookup.facets:
            request["sites"] = _terms("site", FACET_SIZE)
            # Each segment offers only its most frequent names, since reading every name is slow.
            request["entities"] = _terms("entity", FACET_NAMES, FACET_NAMES)
        return self._aggregate(self._matches, request)

    def _collapse(self, query: Query, field: str, wanted: int, order: Order) -> Groups:
        """At least the `wanted` best groups, if there are as many, each with its best hits."""
        groups: Groups = {}
        limit = wanted * _HITS_PER_GROUP
        while True:
            rest = queries.without_keys(query, field, list(groups)) if groups else query
            hits = self._best(rest, limit, order)
            for hit in hits:
                groups.setdefault(hit.group if field == self._field else hit.copy, []).append(hit)
            if len(groups) >= wanted or len(hits) < limit:
                return groups
            limit *= 2

    def _best(self, query: Query, limit: int, order: Order) -> list[Hit]:
        check_deadline()
        found = self._searcher.search(query, limit, False, None if order == "relevance" else order)
        addresses = [address for _, address in found.hits]
        # Reading a column costs as much for one document as for hundreds.
        fields = "number", self._field, self._copy_field, "id_key"
        columns: dict[str, Any] = {
            field: self._searcher.fast_field_values(field, addresses) for field in set(fields)
        }
        return list(map(Hit, addresses, *map(columns.__getitem__, fields)))

    def _describe(self, ranked: Groups) -> list[FoundGroup]:
        if not ranked:
            return []
        request = _terms(self._field) | {"aggs": {"days": _terms("day"), "sites": _terms("site")}}
        found = self._aggregate(self._within(ranked, self._matches), {"groups": request})
        buckets = {bucket["key"]: bucket for bucket in found["groups"]["buckets"]}
        self._complete(ranked, bucket_counts(found["groups"]))
        shown = {key: _one_of_each(hits)[: self._lookup.hits] for key, hits in ranked.items()}
        pages = self._pages.numbered([hit.number for hits in shown.values() for hit in hits])
        return [
            FoundGroup(
                self._id(hits),
                buckets[key]["doc_count"],
                bucket_counts(buckets[key]["days"]),
                bucket_counts(buckets[key]["sites"]),
                # A page may have been deleted since the index was last brought up to date.
                [pages[hit.number] for hit in hits if hit.number in pages],
            )
            for key, hits in shown.items()
        ]

    def _within(self, keys: Iterable[int], query: Query) -> Query:
        return queries.both(queries.with_keys(self._field, list(keys)), query)

    def _complete(self, ranked: Groups, counts: dict[int, int]) -> None:
        """Fetch more hits for the groups that have too few. Small groups share one search."""
        lookup = self._lookup
        short = [
            key
            for key, hits in ranked.items()
            if len(hits) < counts[key] and len(_one_of_each(hits)) < lookup.hits
        ]
        small = [key for key in short if counts[key] <= _SMALL_GROUP]
        for key in short:
            ranked[key] = []
            if counts[key] > _SMALL_GROUP:
                copies = self._collapse(
                    self._within([key], self._scored),
                    self._copy_field,
                    lookup.hits,
                    lookup.hit_order,
                )
                ranked[key] = [hit for hits in copies.values() for hit in hits]
        if small:
            everything = sum(counts[key] for key in small)
            for hit in self._best(self._within(small, self._scored), everything, lookup.hit_order):
                ranked[hit.group].append(hit)


def _one_of_each(hits: list[Hit]) -> list[Hit]:
    return one_of_each(hits, lambda hit: (hit.key, hit.copy))
