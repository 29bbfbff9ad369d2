"""Requests to a cluster, with its errors translated and its partial replies refused."""

import random
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import msgspec

from storyloom.config import ClusterSettings
from storyloom.errors import InputError, SkippedHitsError, StoreError
from storyloom.store.elastic.connection import Connection, Json

PATIENT_SECONDS = 120
_BULK_BYTES, _BULK_ITEMS = 5_000_000, 2000
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 5.0
_OVERLOADED = (429, 502, 503, 504)
_QUICK_TRIES, _BLOCKED = 6, "cluster_block_exception"
_SCROLL, _SCROLL_LIFE = "/_search/scroll", "10m"
_TOO_LARGE = {
    "too_many_buckets": "too many days and sites for one reply: lower `size`",
    "too_many_clauses": "the query has too many words",
    "maxClauseCount": "the query has too many words",
}
Item = TypeVar("Item")


class EngineError(StoreError):
    def __init__(self, place: str, status: int, reply: Any) -> None:
        error = reply.get("error", reply) if isinstance(reply, dict) else reply
        self.status, self.kind = status, error.get("type") if isinstance(error, dict) else None
        super().__init__(f"the cluster answered {status} to {place}: {str(error)[:600]}")


class Action(NamedTuple):
    """One item of a bulk request."""

    verb: str
    options: Json
    body: Json | None = None
    tolerated: tuple[int, ...] = ()  # statuses that are no failure


def chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def pauses() -> Iterator[None]:
    """Yield at once, then with exponential backoff, for up to `PATIENT_SECONDS`."""
    pause, deadline = _FIRST_PAUSE, time.monotonic() + PATIENT_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(pause * random.uniform(0.5, 1))
        pause = min(2 * pause, _LONGEST_PAUSE)


class Cluster:
    def __init__(self, settings: ClusterSettings, quick_seconds: float = PATIENT_SECONDS) -> None:
        self._connection, self._quick_seconds = Connection(settings), quick_seconds

    def close(self) -> None:
        self._connection.close()

    def call(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        *,
        quick: bool = False,
        **parameters: str,
    ) -> Any:
        """A `quick` call is one that a search may be waiting for: it soon gives up."""
        data = msgspec.json.encode(body) if isinstance(body, dict) else body
        seconds = self._quick_seconds if quick else PATIENT_SECONDS
        # A scroll moves on even if its reply is lost, so a second try would skip a batch.
        tries = 1 if path == _SCROLL else _QUICK_TRIES if quick else None
        for attempt, _ in enumerate(pauses(), 1):
            status, reply = self._connection.send(method, path, parameters, data, seconds)
            # A multi-get reports a shard that is not ready document by document.
            for document in reply.get("docs", ()) if isinstance(reply, dict) else ():
                if "error" in document:
                    status, reply = 503, document
            if status not in _OVERLOADED or attempt == tries or _too_large(reply):
                break
        if status >= 300 or not isinstance(reply, dict):
            if message := _too_large(reply):
                raise InputError(message)
            raise EngineError(f"{method} {path}", status, reply)
        if reply.get("timed_out") or reply.get("_shards", {}).get("failed"):
            raise StoreError(f"the cluster gave only a part of its answer to {method} {path}")
        return reply

    def search(self, index: str, body: Json, *, quick: bool = False, **parameters: str) -> Any:
        if quick:
            body = body | {"timeout": f"{int(self._quick_seconds * 1000)}ms"}
        parameters["allow_partial_search_results"] = "false"
        return self.call("POST", f"/{index}/_search", body, quick=quick, **parameters)

    def pages_of_hits(
        self, index: str, body: Json, size: int, limit: int | None = None
    ) -> Iterator[Json]:
        """Every hit, in the order of the body's `sort`, which must end in a unique field."""
        left = limit or float("inf")
        after: Json = {}
        while left:
            request = body | after | {"size": min(size, left), "track_total_hits": False}
            hits = self.search(index, request, quick=limit == 1)["hits"]["hits"]
            yield from hits
            left = left - len(hits) if len(hits) == size else 0
            after = {"search_after": hits[-1]["sort"]} if hits else {}

    def scroll(self, index: str, body: Json) -> Iterator[list[Json]]:
        """Every hit, in batches, of an index that has no unique field to sort by."""
        reply = self.search(index, body, scroll=_SCROLL_LIFE)
        missing = reply["hits"]["total"]["value"]
        try:
            while hits := reply["hits"]["hits"]:
                yield hits
                missing -= len(hits)
                request = {"scroll": _SCROLL_LIFE, "scroll_id": reply["_scroll_id"]}
                reply = self.call("POST", _SCROLL, request)
        finally:
            with suppress(StoreError):
                self.call("DELETE", _SCROLL, {"scroll_id": reply.get("_scroll_id")})
        if missing:  # a proxy tried a request twice
            raise SkippedHitsError(f"a scroll of {index} skipped {missing} documents")

    def get(self, index: str, ids: Iterable[str], size: int, fields: list[str]) -> Iterator[Json]:
        """The documents that exist, as they are now: no refresh is needed."""
        path, wanted = f"/{index}/_mget", {"_source_includes": ",".join(fields)}
        for some in chunks(ids, size):
            reply = self.call("POST", path, {"ids": some}, quick=len(some) <= 100, **wanted)
            yield from (document for document in reply["docs"] if document["found"])

    def bulk(
        self,
        index: str,
        actions: Iterable[Action],
        before_each: Callable[[], None] = lambda: None,
        when_blocked: Callable[[], None] = lambda: None,
        *,
        alias: bool = True,
    ) -> list[Json]:
        """Do every action or raise. Returns the results that were tolerated, not successes."""
        # Without `require_alias`, a write to a deleted alias would create an index.
        send = partial(self.call, "POST", f"/{index}/_bulk", require_alias=str(alias).lower())
        tolerated = []
        for waiting in _batches(actions):
            for _ in pauses():
                before_each()
                items = send(b"".join(data for _, data in waiting))["items"]
                again, blocked = [], False
                for (action, data), item in zip(waiting, items, strict=True):
                    result = item[action.verb]
                    status, kind = result["status"], result.get("error", {}).get("type")
                    if status in action.tolerated and kind != "index_not_found_exception":
                        tolerated.append(result)
                    elif status >= 300:
                        failure = EngineError(f"a write of {result['_id']!r}", status, result)
                        blocked |= kind == _BLOCKED
                        if not (status in (409, 429) or status >= 500 or kind == _BLOCKED):
                            raise failure
                        again.append((action, data))
                if not (waiting := again):
                    break
                if blocked:
                    when_blocked()
            else:
                raise failure
        return tolerated


def _too_large(reply: Any) -> str | None:
    error = str(reply.get("error", "")) if isinstance(reply, dict) else ""
    return next((message for sign, message in _TOO_LARGE.items() if sign in error), None)


def _batches(actions: Iterable[Action]) -> Iterator[list[tuple[Action, bytes]]]:
    encoder = msgspec.json.Encoder()
    batch: list[tuple[Action, bytes]] = []
    size = 0
    for action in actions:
        lines = [{action.verb: action.options}, *([] if action.body is None else [action.body])]
        batch.append((action, encoder.encode_lines(lines)))
        size += len(batch[-1][1])
        if size >= _BULK_BYTES or len(batch) >= _BULK_ITEMS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
