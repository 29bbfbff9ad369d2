"""One search: rank a page of groups, then describe just those."""

from typing import Any
from zlib import crc32

import msgspec

from storyloom.model import StoredPage
from storyloom.runtime.deadline import check_deadline
from storyloom.store.elastic import queries
from storyloom.store.elastic.cluster import Cluster
from storyloom.store.elastic.connection import Json
from storyloom.store.elastic.documents import WHOLE_FIELDS, stored_of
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
from storyloom.store.ranking import WIDER, Groups, Hit, all_sizes, rank_groups, round_size

_ALL = 65_000
# Each shard offers this many buckets more than are wanted, which is usually enough to be exact.
_MARGIN = 2000
_EVERY_BUCKET = 2**30


def _terms(field: str, size: int = _ALL) -> Json:
    return {"terms": {"field": field, "size": size, "shard_size": size + _MARGIN}}


def _sort(order: Order) -> list[Any]:
    """Ties are broken by the pages, since replicas hold them in different orders."""
    ties = {"id_key": "asc"}
    return ["_score", {"newest": "desc"}, ties] if order == "relevance" else [{order: "desc"}, ties]


class Finder:
    def __init__(self, cluster: Cluster, index: str, lookup: Lookup, title_boost: float) -> None:
        self._cluster, self._index, self._lookup = cluster, index, lookup
        self._field = f"{lookup.group_by}_key"
        self._query = queries.scoring(lookup, title_boost)
        # Scores differ between replicas, so every page of one query goes to the same ones.
        self._preference = str(crc32(msgspec.json.encode(self._query)))
        self._first: Json = {}

    def _search(self, body: Json) -> Any:
        check_deadline()
        return self._cluster.search(self._index, body, quick=True, preference=self._preference)

    def find(self) -> Found:
        lookup = self._lookup
        end = lookup.offset + lookup.limit
        counts = {
            "days": _terms("day"),
            "clustered": {"filter": queries.handled_by(CLUSTERING_JOB)},
        }
        if lookup.facets:
            counts |= {
                "sites": _terms("site", FACET_SIZE),
                "entities": _terms("entity", FACET_NAMES),
            }
        request: Json = {"query": self._query, "track_total_hits": True, "aggs": counts, "size": 0}
        if lookup.group_order == "size":
            counts["groups"] = _terms(self._field, end + 1)
        elif lookup.weighs_groups:
            # What the first round will ask for comes with the counts, which spares three requests.
            groups, pages = round_size()
            most = {"groups": _terms(self._field, WIDER * groups)}
            counts["headlines"] = {"filter": self._headlines([]), "aggs": most}
            request |= self._best_request(pages)
        else:
            request |= {
                "from": lookup.offset,
                "size": lookup.limit + 1,
                "sort": _sort(lookup.group_order),
            }
            request |= {"collapse": {"field": self._field}, "stored_fields": "_none_"}
        reply = self._first = self._search(request)
        if reply["aggregations"].get("groups", {}).get("doc_count_error_upper_bound"):
            # A group that is small on every shard may still be among the largest overall.
            counts["groups"]["terms"]["shard_size"] = _EVERY_BUCKET
            reply = self._search(request)
        found, total = reply["aggregations"], reply["hits"]["total"]["value"]
        ranked = [hit["fields"][self._field][0] for hit in reply["hits"]["hits"]]
        ranked += list(bucket_counts(found.get("groups")))[lookup.offset :]
        weighed: Groups = {}
        if lookup.weighs_groups:
            weighed = rank_groups(self, total, end + 1)
            ranked = list(weighed)[lookup.offset :]

        def several(limit: int) -> dict[Any, int]:
            return all_sizes(weighed, total) or self._groups_of_several(limit)

        return Found(
            total=total,
            unclustered=total - found["clustered"]["doc_count"],
            has_more=len(ranked) > lookup.limit,
            days=bucket_counts(found["days"]),
            sites=bucket_counts(found.get("sites")),
            entities=bucket_counts(found.get("entities")),
            groups=self._describe(ranked[: lookup.limit]),
            group_count=count_groups(lookup, total, lookup.offset + len(ranked), several),
        )

    def headline_count(self, without: list[int]) -> int:
        if not without:
            return int(self._first["aggregations"]["headlines"]["doc_count"])
        request = {"query": self._headlines(without), "size": 0, "track_total_hits": True}
        return int(self._search(request)["hits"]["total"]["value"])

    def most_headlines(self, without: list[int], limit: int) -> list[int]:
        if not without:
            return list(bucket_counts(self._first["aggregations"]["headlines"]["groups"]))[:limit]
        return list(self._group_sizes(self._headlines(without), _terms(self._field, limit)))

    def best(self, limit: int, within: list[int], without: list[int]) -> list[Hit]:
        reply = self._first
        if within or without:
            query = self._within(within) if within else self._without(without, self._query)
            request = {"query": query, "track_total_hits": False}
            reply = self._search(request | self._best_request(limit))
        return [
            Hit(
                score=hit["sort"][0],
                group=hit["fields"][self._field][0],
                site=hash(hit["fields"]["site"][0]) if "site" in hit["fields"] else 0,
                copy=hit["fields"]["reprint_of_key"][0],
                key=hit["sort"][-1],
            )
            for hit in reply["hits"]["hits"]
        ]

    def _best_request(self, limit: int) -> Json:
        return {
            "size": limit,
            "sort": _sort("relevance"),
            "stored_fields": "_none_",
            "docvalue_fields": [self._field, "site", "reprint_of_key"],
        }

    def _headlines(self, without: list[int]) -> Json:
        return self._without(without, queries.matching(in_headline(self._lookup.condition)))

    def _without(self, keys: list[int], query: Json) -> Json:
        return {"bool": {"must": query, "must_not": {"terms": {self._field: keys}}}}

    def _groups_of_several(self, limit: int) -> dict[Any, int]:
        groups = _terms(self._field, limit)
        groups["terms"] |= {"min_doc_count": 2, "shard_size": _EVERY_BUCKET}
        return self._group_sizes(queries.matching(self._lookup.condition), groups)

    def _group_sizes(self, query: Json, groups: Json) -> dict[Any, int]:
        request = {"query": query, "size": 0, "track_total_hits": False, "aggs": {"groups": groups}}
        return bucket_counts(self._search(request)["aggregations"]["groups"])

    def _within(self, keys: list[int]) -> Json:
        return {"bool": {"must": self._query, "filter": {"terms": {self._field: keys}}}}

    def _hits(self) -> Json:
        return {
            "size": self._lookup.hits,
            "sort": _sort(self._lookup.hit_order),
            "_source": WHOLE_FIELDS,
        }

    def _describe(self, keys: list[int]) -> list[FoundGroup]:
        if not keys:
            return []
        parts = {"days": _terms("day"), "sites": _terms("site"), "hits": {"top_hits": self._hits()}}
        groups = _terms(self._field, len(keys)) | {"aggs": parts}
        reply = self._search(
            {
                "query": self._within(keys),
                "size": 0,
                "track_total_hits": False,
                "aggs": {"groups": groups},
            }
        )
        buckets = {bucket["key"]: bucket for bucket in reply["aggregations"]["groups"]["buckets"]}
        # A run may have merged a group away since the ranking.
        return [self._group(buckets[key]) for key in keys if key in buckets]

    def _group(self, bucket: Json) -> FoundGroup:
        hits = _pages(bucket["hits"])
        group = getattr(hits[0].state, self._lookup.group_by)
        if self._lookup.fold_reprints:
            shown = _one_of_each(hits)
            if len(shown) < len(hits) < bucket["doc_count"]:
                request = {
                    "query": self._within([bucket["key"]]),
                    "collapse": {"field": "reprint_of_key"},
                }
                shown = _one_of_each([*hits, *_pages(self._search(request | self._hits()))])
            hits = shown[: self._lookup.hits]
        return FoundGroup(
            group,
            bucket["doc_count"],
            bucket_counts(bucket["days"]),
            bucket_counts(bucket["sites"]),
            hits,
        )


def _pages(reply: Json) -> list[StoredPage]:
    return [stored_of(hit["_source"]) for hit in reply["hits"]["hits"]]


def _one_of_each(hits: list[StoredPage]) -> list[StoredPage]:
    return one_of_each(hits, lambda hit: (hit.state.id, hit.state.reprint_of))
