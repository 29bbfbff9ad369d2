"""Copy the pages into a new index while others write to the old one, then swap the alias."""

import secrets
import time
from collections.abc import Iterable, Iterator
from itertools import chain

from storyloom.config import Config
from storyloom.model import StoredPage
from storyloom.store.elastic.cluster import Action, Cluster
from storyloom.store.elastic.connection import Json
from storyloom.store.elastic.documents import GROUP_FIELDS, WHOLE_FIELDS, document, stored_of
from storyloom.store.elastic.indexes import Indexes
from storyloom.store.protocol import Fence, Reanalyser

_FIELDS = [*WHOLE_FIELDS, *GROUP_FIELDS, "handled", "fences"]
_PAGES_AT_ONCE, _VERSIONS_AT_ONCE = 500, 10_000
# Catching up goes on until so few pages are left that writers can wait for them.
_FEW_PAGES, _MOST_ROUNDS = 1000, 5
_SEARCHES_END_SECONDS = 1


class Rebuild:
    def __init__(
        self, cluster: Cluster, indexes: Indexes, config: Config, analyse: Reanalyser, fence: Fence
    ) -> None:
        self._cluster, self._indexes, self._config = cluster, indexes, config
        self._reanalyse, self._fence = analyse, fence
        (self.old,) = indexes.marks(indexes.pages)
        self._new = f"{indexes.pages}-{secrets.token_hex(4)}"
        self._versions: dict[str, int] = {}

    def copy(self) -> None:
        self._indexes.create(self._new, "pages")
        for _ in range(_MOST_ROUNDS):
            if self._catch_up() <= _FEW_PAGES:
                break

    def swap(self) -> None:
        """Writers back off and retry while the old index is blocked."""
        self._cluster.call("PUT", f"/{self.old}/_block/write")
        self._catch_up()
        self._cluster.call("POST", f"/{self._new}/_refresh")
        self._fence.check()
        alias = self._indexes.pages
        steps = [
            {"remove": {"index": self.old, "alias": alias, "must_exist": True}},
            {"add": {"index": self._new, "alias": alias}},
        ]
        self._cluster.call("POST", "/_aliases", {"actions": steps})
        time.sleep(_SEARCHES_END_SECONDS)

    def _catch_up(self) -> int:
        self._cluster.call("POST", f"/{self.old}/_refresh")
        body = {"sort": ["id"], "version": True, "_source": False}
        stale = [
            hit["_id"]
            for hit in self._cluster.pages_of_hits(self.old, body, _VERSIONS_AT_ONCE)
            if self._versions.get(hit["_id"]) != hit["_version"]
        ]
        found = self._cluster.get(self.old, stale, _PAGES_AT_ONCE, _FIELDS)
        self._cluster.bulk(self._new, self._copies(found), self._fence.check, alias=False)
        return len(stale)

    def _copies(self, found: Iterable[Json]) -> Iterator[Action]:
        progress: dict[str, Json] = {}
        tombstones = []

        def live_pages() -> Iterator[StoredPage]:
            for each in found:
                source, self._versions[each["_id"]] = each["_source"], each["_version"]
                source = {"handled": [], "fences": {}} | source
                if source["live"]:
                    progress[each["_id"]] = {name: source[name] for name in ("handled", "fences")}
                    yield stored_of(source)
                else:
                    tombstones.append(source)

        for stored in chain.from_iterable(self._reanalyse(live_pages())):
            source = document(stored, self._config) | progress.pop(stored.page.id)
            yield Action("index", {"_id": stored.page.id}, source)
        for source in tombstones:
            yield Action("index", {"_id": source["id"]}, source)
