"""Requests to a cluster, with its errors translated and its partial replies refused."""

import random
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import msgspec

from storyloom.config import ClusterSettings
from storyloom.errors import InputError, StoreError
from storyloom.store.elastic.connection import Connection, Json

PATIENT_SECONDS = 120
_BULK_BYTES, _BULK_ITEMS = 5_000_000, 2000
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 5.0
_OVERLOADED = (429, 502, 503, 504)
_QUICK_TRIES = 6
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


class SkippedHitsError(StoreError):
    """A scroll ended with fewer hits than it announced."""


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
    """At once, then after longer and longer waits, until patience ends."""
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
        path = f"/{index}/_search"
        return self.call(
            "POST", path, body, quick=quick, allow_partial_search_results="false", **parameters
        )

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

    def scroll(self, index: str, body: Json) -> Generator[list[Json], None, None]:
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

    def get(self, index: str, ids: Iterable[str], size: int, **parameters: str) -> Iterator[Json]:
        """The documents that exist, as they are now: no refresh is needed."""
        for some in chunks(ids, size):
            for document in self.call(
                "POST", f"/{index}/_mget", {"ids": some}, quick=len(some) <= 100, **parameters
            )["docs"]:
                if document["found"]:
                    yield document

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
        tolerated = []
        for waiting in _batches(actions):
            for _ in pauses():
                before_each()
                body = b"".join(data for _, data in waiting)
                # Without `require_alias`, a write to a deleted alias would create an index.
                items = self.call(
                    "POST", f"/{index}/_bulk", body, require_alias=str(alias).lower()
                )["items"]
                again, blocked = [], False
                for (action, data), item in zip(waiting, items, strict=True):
                    result = item[action.verb]
                    if (
                        result["status"] in action.tolerated
                        and result.get("error", {}).get("type") != "index_not_found_exception"
                    ):
                        tolerated.append(result)
                    elif result["status"] >= 300:
                        failure = EngineError(
                            f"a write of {result['_id']!r}", result["status"], result
                        )
                        blocked |= failure.kind == "cluster_block_exception"
                        if not _may_pass(failure):
                            raise failure
                        again.append((action, data))
                if not (waiting := again):
                    break
                if blocked:
                    when_blocked()
            else:
                raise failure
        return tolerated


def _may_pass(failure: EngineError) -> bool:
    return (
        failure.status in (409, 429)
        or failure.status >= 500
        or failure.kind == "cluster_block_exception"
    )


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
