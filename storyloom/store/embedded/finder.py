"""One search on one snapshot of the index: rank a page of groups, then describe just those."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from operator import attrgetter
from typing import Any

from tantivy import Query, Searcher

from storyloom.errors import InputError
from storyloom.model import StoredPage
from storyloom.runtime.deadline import check_deadline
from storyloom.store.embedded import queries
from storyloom.store.embedded.index import group_id
from storyloom.store.embedded.pages import Pages
from storyloom.store.fields import group_key
from storyloom.store.matching import (
    FACET_NAMES,
    FACET_SIZE,
    Found,
    FoundGroup,
    Lookup,
    Order,
    bucket_counts,
    count_groups,
    in_headline,
    one_of_each,
)
from storyloom.store.protocol import CLUSTERING_JOB
from storyloom.store.ranking import Groups, Hit, all_sizes, rank_groups

# Tantivy cuts each segment's buckets short, and so miscounts, unless told to keep them all.
_ALL = 2**31
_UNDATED = 0  # no day has this number
# The most groups that a segment offers to a round of the ranking, for each that it takes.
_OFFERED = 8
_HITS_PER_GROUP, _SMALL_GROUP = 3, 100
# By key, as earlier searches met them: a column gives only the keys.
_site_names = {0: ""}


def _terms(field: str, size: int = _ALL, segment_size: int = _ALL) -> dict[str, Any]:
    return {"terms": {"field": field, "size": size, "segment_size": segment_size}}


class Finder:
    def __init__(self, searcher: Searcher, pages: Pages, lookup: Lookup, boost: float) -> None:
        self._searcher, self._pages, self._lookup = searcher, pages, lookup
        self._field = f"{lookup.group_by}_key"
        self._copy_field = "reprint_of_key" if lookup.fold_reprints else "id_key"
        # A hit's key, and one that is equal for the hits that are to be shown as one.
        self._keys = attrgetter("key", "copy" if lookup.fold_reprints else "key")
        self._matches = queries.matching(lookup.condition)
        self._whole: set[int] = set()  # the groups of which the ranking fetched every match
        self._scored = queries.scoring(self._matches, lookup, boost)

    def find(self) -> Found:
        lookup = self._lookup
        end = lookup.offset + lookup.limit
        overview = self._overview(end + 1)
        days = bucket_counts(overview["days"])
        total, pending = sum(days.values()), overview.get("pending", {}).get("buckets", [])
        days.pop(_UNDATED, None)
        if lookup.group_order == "size":
            ranked: Groups = {key: [] for key in bucket_counts(overview["groups"])}
        elif lookup.weighs_groups:
            ranked = rank_groups(self, total, end + 1)
        else:
            ranked = self._collapse(self._scored, self._field, end + 1, lookup.group_order)

        def several(limit: int) -> dict[Any, int]:
            return all_sizes(ranked, total) or self._groups_of_several(limit)

        return Found(
            total=total,
            unclustered=sum(bucket["doc_count"] for bucket in pending if "from" in bucket),
            has_more=len(ranked) > end,
            days=days,
            sites=bucket_counts(overview.get("sites")),
            entities=bucket_counts(overview.get("entities")),
            groups=self._describe(dict(islice(ranked.items(), lookup.offset, end))),
            group_count=count_groups(lookup, total, len(ranked), several),
        )

    def headline_count(self, without: list[int]) -> int:
        return count(self._searcher, self._headlines(without))

    def most_headlines(self, without: list[int], limit: int) -> list[int]:
        request = {"groups": _terms(self._field, limit, _OFFERED * limit)}
        return list(bucket_counts(self._aggregate(self._headlines(without), request)["groups"]))

    def best(self, limit: int, within: list[int], without: list[int]) -> list[Hit]:
        query = queries.without_keys(self._scored, self._field, [] if within else without)
        hits = self._best(self._within(within, query) if within else query, limit, "relevance")
        if len(hits) < limit:
            self._whole.update([hit.group for hit in hits])
        return hits

    def _headlines(self, without: list[int]) -> Query:
        headlines = queries.matching(in_headline(self._lookup.condition))
        return queries.without_keys(headlines, self._field, without)

    def _groups_of_several(self, limit: int) -> dict[Any, int]:
        request = _terms(self._field, limit)
        request["terms"]["min_doc_count"] = 2
        return bucket_counts(self._aggregate(self._matches, {"groups": request})["groups"])

    def best_groups(self, query: Query) -> list[str]:
        ranked = self._collapse(query, self._field, self._lookup.limit, "relevance")
        return list(map(self._id, islice(ranked.values(), self._lookup.limit)))

    def _id(self, hits: list[Hit], stored: StoredPage | None = None) -> str:
        """From the first hit's page, unless that has moved since it was indexed."""
        own: str = getattr(stored.state, self._lookup.group_by) if stored else ""
        if group_key(own) == hits[0].group:
            return own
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
        request = {"days": {"terms": _terms("day")["terms"] | {"missing": _UNDATED}}}
        # A run handles all that was pending when it began, so pending revisions are the latest.
        if first := self._pages.first_pending_revision(CLUSTERING_JOB):
            request["pending"] = {"range": {"field": "revision", "ranges": [{"from": first}]}}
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
            rest = queries.without_keys(query, field, list(groups))
            hits = self._best(rest, limit, order)
            for hit in hits:
                key = hit.group if field == self._field else self._keys(hit)[1]
                groups.setdefault(key, []).append(hit)
            if len(groups) >= wanted or len(hits) < limit:
                return groups
            limit *= 2

    def _best(self, query: Query, limit: int, order: Order) -> list[Hit]:
        check_deadline()
        found = self._searcher.search(query, limit, False, None if order == "relevance" else order)
        hits = found.hits
        scores, addresses = [hit[0] for hit in hits], [hit[1] for hit in hits]
        # Reading a column costs as much for one document as for hundreds.
        fields = self._field, "site_key", "reprint_of_key", "id_key"
        columns: list[Any] = [self._searcher.fast_field_values(each, addresses) for each in fields]
        return list(map(Hit, scores, *columns, addresses))

    def _describe(self, ranked: Groups) -> list[FoundGroup]:
        if not ranked:
            return []
        groups = self._counted_here(ranked) or self._counted_by_engine(ranked)
        self._complete(ranked, {key: group.count for key, group in groups.items()})
        shown = {
            key: one_of_each(hits, self._keys)[: self._lookup.hits] for key, hits in ranked.items()
        }
        pages = self._stored([hit for hits in shown.values() for hit in hits])
        for key, hits in shown.items():
            groups[key].id = self._id(hits, pages.get(hits[0].key))
            groups[key].hits = [pages[hit.key] for hit in hits if hit.key in pages]
        return [groups[key] for key in ranked]

    def _counted_here(self, ranked: Groups) -> dict[int, FoundGroup] | None:
        """From the hits at hand, which is quicker, if they are all and their sites are known."""
        hits = [hit for own in ranked.values() for hit in own]
        if not (self._whole >= ranked.keys() and _site_names.keys() >= {hit.site for hit in hits}):
            return None
        days: Any = iter(self._searcher.fast_field_values("day", [hit.address for hit in hits]))
        return {
            key: FoundGroup(
                "",
                len(own),
                Counter(filter(None, islice(days, len(own)))),
                Counter([_site_names[hit.site] for hit in own if hit.site]),
                [],
            )
            for key, own in ranked.items()
        }

    def _counted_by_engine(self, ranked: Groups) -> dict[int, FoundGroup]:
        request = _terms(self._field) | {"aggs": {"days": _terms("day"), "sites": _terms("site")}}
        found = self._aggregate(self._within(ranked, self._matches), {"groups": request})
        groups = {
            each["key"]: FoundGroup(
                "", each["doc_count"], bucket_counts(each["days"]), bucket_counts(each["sites"]), []
            )
            for each in found["groups"]["buckets"]
        }
        sites = {site for group in groups.values() for site in group.sites}
        _site_names.update({group_key(site): site for site in sites})
        return groups

    def _stored(self, hits: list[Hit]) -> dict[int, StoredPage]:
        """By key, less those deleted since the index was last brought up to date."""
        addresses = [hit.address for hit in hits]
        numbers: list[Any] = self._searcher.fast_field_values("number", addresses)
        pages = self._pages.numbered(numbers)
        return {hit.key: pages[n] for hit, n in zip(hits, numbers, strict=True) if n in pages}

    def _within(self, keys: Iterable[int], query: Query) -> Query:
        return queries.both(queries.with_keys(self._field, list(keys)), query)

    def _complete(self, ranked: Groups, counts: dict[int, int]) -> None:
        """Fetch more hits for the groups that have too few. Small groups share one search."""
        lookup = self._lookup
        short = [
            key
            for key, hits in ranked.items()
            if len(hits) < counts[key] and len(one_of_each(hits, self._keys)) < lookup.hits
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


def count(searcher: Searcher, query: Query) -> int:
    # Ordered by a column, the search computes no scores.
    return int(searcher.search(query, 1, True, "newest").count)  # type: ignore[attr-defined]


def columns(searcher: Searcher, query: Query, *fields: str) -> list[list[Any]]:
    """These numbers of every match, oldest first."""
    total = count(searcher, query)
    addresses = [hit[1] for hit in searcher.search(query, total or 1, False, "oldest").hits]
    return [searcher.fast_field_values(field, addresses) for field in fields]
