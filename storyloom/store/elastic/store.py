"""A cluster's index of pages and its index of records, as one store."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from storyloom.config import Config
from storyloom.errors import BusyError, StoreError
from storyloom.model import GroupKind
from storyloom.runtime.deadline import check_deadline
from storyloom.store.elastic.cluster import Cluster
from storyloom.store.elastic.connection import Json
from storyloom.store.elastic.documents import commit_actions
from storyloom.store.elastic.finder import Finder
from storyloom.store.elastic.indexes import Indexes
from storyloom.store.elastic.pages import Pages
from storyloom.store.elastic.queries import matching
from storyloom.store.elastic.rebuilding import Rebuild
from storyloom.store.elastic.records import Records
from storyloom.store.lease import leased
from storyloom.store.matching import (
    AllOf,
    Condition,
    Found,
    InStories,
    Lookup,
    Phrase,
    bucket_counts,
)
from storyloom.store.protocol import REINDEX_LEASE, Fence, Outcome, Reanalyser

# The indexes that a rebuild may have blocked. A block that an admin set is never lifted.
_BLOCKED_SHELF = "job.blocked"
_BUCKETS_AT_ONCE = 20_000


class ElasticStore:
    def __init__(self, config: Config, create: bool) -> None:
        self._config = config
        self._cluster = Cluster(config.elasticsearch, config.elasticsearch.search_seconds)
        self._indexes = Indexes(self._cluster, config)
        if not create:
            self._indexes.require()
        pages = self._pages = Pages(self._cluster, self._indexes, config, self._tidy_if_abandoned)
        records = self._records = Records(self._cluster, self._indexes)
        self.writing, self.publish, self.close = pages.writing, pages.publish, self._cluster.close
        self.put, self.delete, self.digests = pages.put, pages.delete, pages.digests
        self.count, self.states, self.scan = pages.count, pages.states, pages.scan
        self.pending, self.matching_ids = pages.pending, pages.matching_ids
        self.records, self.shelves, self.swap = records.read, records.shelves, records.swap

    def commit(self, outcome: Outcome) -> None:
        """Add records, move pages, then remove records, so that no page names a missing one."""
        records, fence = outcome.records.items(), outcome.fence
        self._records.write({place: value for place, value in records if value is not None}, fence)
        if outcome.moves or outcome.handled:
            self._pages.change(commit_actions(outcome), fence.check)
        self._records.write({place: value for place, value in records if value is None}, fence)

    def find(self, lookup: Lookup) -> Found:
        boost = self._config.search.title_boost
        return Finder(self._cluster, self._indexes.searchable(), lookup, boost).find()

    def counts(self, condition: Condition, parts: Sequence[Condition]) -> list[int]:
        found = self._aggregate(condition, {"filters": {"filters": list(map(matching, parts))}})
        return [bucket["doc_count"] for bucket in found["buckets"]]

    def stories_with_sites(self, condition: Condition, sites: int) -> InStories:
        sources = [{field: {"terms": {"field": field}}} for field in ("story_key", "site")]
        pairs: Json = {"sources": sources, "size": _BUCKETS_AT_ONCE}
        counts: Counter[int] = Counter()
        while True:
            check_deadline()
            found = self._aggregate(condition, {"composite": pairs})
            counts.update(bucket["key"]["story_key"] for bucket in found["buckets"])
            if len(found["buckets"]) < _BUCKETS_AT_ONCE:
                return InStories(tuple(key for key, number in counts.items() if number >= sites))
            pairs["after"] = found["after_key"]

    def names(self, pattern: str, limit: int) -> dict[str, int]:
        terms = {"field": "entity", "include": pattern, "size": limit, "shard_size": 10 * limit}
        return bucket_counts(self._aggregate(AllOf(), {"terms": terms}))

    def _aggregate(self, condition: Condition, aggregation: Json) -> Json:
        body = {"query": matching(condition), "size": 0, "aggs": {"found": aggregation}}
        reply = self._cluster.search(self._indexes.searchable(), body, quick=True)
        return dict(reply["aggregations"]["found"])

    def warnings(self) -> list[str]:
        if not self._indexes.outdated:
            return []
        return [
            "the search index was made by an earlier version, and matches words less exactly: "
            "run `storyloom reindex`"
        ]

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

    def rebuild(self, reanalyse: Reanalyser, fence: Fence) -> int:
        self.tidy()
        rebuild = Rebuild(self._cluster, self._indexes, self._config, reanalyse, fence)
        try:
            rebuild.copy()
            self._records.write({(_BLOCKED_SHELF, rebuild.old): b"true"}, Fence())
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
        self._records.write({(_BLOCKED_SHELF, name): None for name in blocked}, Fence())

    def _tidy_if_abandoned(self) -> None:
        """A rebuild that died in its swap must not keep writers out."""
        seconds = self._config.schedule.lease_seconds
        with suppress(BusyError), leased(self, REINDEX_LEASE, seconds, wait=False):
            self.tidy()
