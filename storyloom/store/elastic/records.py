"""Records, all in one small index."""

from collections.abc import Collection, Mapping
from hashlib import blake2b

from storyloom.store.elastic.cluster import Action, Cluster
from storyloom.store.elastic.connection import Json
from storyloom.store.elastic.indexes import Indexes
from storyloom.store.protocol import Fence

_AT_ONCE, _MOST_SHELVES = 2000, 10_000


def _record_id(shelf: str, key: str) -> str:
    return blake2b(f"{shelf}\0{key}".encode(), digest_size=15).hexdigest()


def _action(
    shelf: str, key: str, value: bytes | None, options: Json, verb: str = "index"
) -> Action:
    name = _record_id(shelf, key)
    if value is None:
        return Action("delete", {"_id": name, **options}, tolerated=(404, 409))
    source = {"id": name, "shelf": shelf, "key": key, "value": value.decode()}
    return Action(verb, {"_id": name, **options}, source, tolerated=(409,))


class Records:
    def __init__(self, cluster: Cluster, indexes: Indexes) -> None:
        self._cluster, self._indexes = cluster, indexes

    def _refreshed_records(self) -> str:
        self._cluster.call("POST", f"/{self._indexes.records}/_refresh")
        return self._indexes.records

    def read(self, shelf: str, keys: Collection[str] | None = None) -> dict[str, bytes]:
        if keys is None:
            body = {"query": {"term": {"shelf": shelf}}, "sort": ["id"]}
            found = self._cluster.pages_of_hits(self._refreshed_records(), body, _AT_ONCE)
        else:
            ids = (_record_id(shelf, key) for key in keys)
            found = self._cluster.get(self._indexes.records, ids, _AT_ONCE, ["key", "value"])
        return {each["_source"]["key"]: each["_source"]["value"].encode() for each in found}

    def shelves(self) -> list[str]:
        body = {"size": 0, "aggs": {"all": {"terms": {"field": "shelf", "size": _MOST_SHELVES}}}}
        reply = self._cluster.search(self._refreshed_records(), body)
        return [bucket["key"] for bucket in reply["aggregations"]["all"]["buckets"]]

    def swap(self, shelf: str, key: str, old: bytes | None, new: bytes | None) -> bool:
        index = self._indexes.records
        found = next(self._cluster.get(index, [_record_id(shelf, key)], 1, ["value"]), None)
        if (found and found["_source"]["value"].encode()) != old:
            return False
        seen = found and {"if_seq_no": found["_seq_no"], "if_primary_term": found["_primary_term"]}
        action = _action(shelf, key, new, seen or {}, "index" if found else "create")
        return old == new or not self._cluster.bulk(index, [action])

    def write(self, records: Mapping[tuple[str, str], bytes | None], fence: Fence) -> None:
        # With the lease's token as the version, the engine itself refuses a former holder.
        options = {"version": fence.token, "version_type": "external_gte"} if fence.token else {}
        actions = (_action(*place, value, options) for place, value in records.items())
        self._cluster.bulk(self._indexes.records, actions, fence.check)
