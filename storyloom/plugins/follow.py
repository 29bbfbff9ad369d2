"""The `follow` job takes pages from a user's own indexes. It only ever searches them."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct, field

from storyloom.config import ClusterSettings, Config, check_settings
from storyloom.core.base import Core
from storyloom.errors import StoreError, StoryloomError
from storyloom.plugins import Job, JobContext, Table, hookimpl
from storyloom.store.records import read_record, update_record

CURSORS_SHELF = "sources.follow"
# A change may become searchable after later ones have, so the last minutes are read again.
_OVERLAP_MILLISECONDS = 5 * 60_000
_AT_ONCE, _SCROLL, _SHOWN_REFUSALS = 2000, "10m", 5


class FollowSettings(ClusterSettings, frozen=True, kw_only=True):
    index: str
    changed_at: str
    query: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)


class Cursor(Struct):
    settings: bytes = b""  # with other settings it starts again
    since: int | None = None  # in milliseconds
    refused: list[str] = []


def _sources(config: Config) -> dict[str, FollowSettings]:
    tables = config.tables.get("follow", {}).items()
    return {name: check_settings(each, FollowSettings, f"`follow.{name}`") for name, each in tables}


def _follow_all(context: JobContext) -> None:
    errors = []
    for name, source in _sources(context.config).items():
        try:
            _follow(context, name, source)
        except StoryloomError as error:
            errors.append(f"`follow.{name}`: {error}")
    if errors:
        raise StoreError("; ".join(errors))


def _follow(context: JobContext, name: str, source: FollowSettings) -> None:
    settings = msgspec.json.encode(
        [source.url, source.index, source.changed_at, source.query, source.fields]
    )
    cursor = read_record(context.store, CURSORS_SHELF, name, Cursor)
    if cursor.settings != settings:
        cursor = Cursor(settings)
    settled = int(time.time() * 1000) - _OVERLAP_MILLISECONDS
    newest = None
    for hits in _changes(source, cursor.since):
        report = context.loom.add(_page(name, hit, source) for hit in hits)
        for outcome in ("added", "updated", "failed"):
            context.counts[outcome] = context.counts.get(outcome, 0) + getattr(report, outcome)
        refused = [
            f"{hits[(problem.line or 1) - 1]['_id']}: {problem.cause}"
            for problem in report.problems
        ]
        cursor.refused = list(dict.fromkeys(refused + cursor.refused))[:_SHOWN_REFUSALS]
        newest = hits[-1]["sort"][0]
        cursor.since = min(newest, settled)  # more with the same time may be in the next batch
        update_record(context.store, CURSORS_SHELF, name, Cursor, lambda _: cursor)
    if newest is not None:
        cursor.since = min(newest + 1, settled)
        update_record(context.store, CURSORS_SHELF, name, Cursor, lambda _: cursor)


def _changes(source: FollowSettings, since: int | None) -> Iterator[list[dict[str, Any]]]:
    """A scroll, since another's index need have no unique field to go on from."""
    from storyloom.store.elastic.cluster import Cluster

    changed = {"range": {source.changed_at: {"gte": since, "format": "epoch_millis"}}}
    body = {
        "query": {
            "bool": {
                "filter": [source.query or {"match_all": {}}, *([] if since is None else [changed])]
            }
        },
        # Documents without the date come first, and so are read once.
        "sort": [{source.changed_at: {"order": "asc", "numeric_type": "date", "missing": 0}}],
        "size": _AT_ONCE,
    }
    with closing(Cluster(source)) as cluster:
        reply = cluster.search(quote(source.index, safe="*,"), body, scroll=_SCROLL)
        try:
            while hits := reply["hits"]["hits"]:
                yield hits
                reply = cluster.call(
                    "POST", "/_search/scroll", {"scroll": _SCROLL, "scroll_id": reply["_scroll_id"]}
                )
        finally:
            with suppress(StoreError):
                cluster.call("DELETE", "/_search/scroll", {"scroll_id": reply.get("_scroll_id")})


def _page(name: str, hit: dict[str, Any], source: FollowSettings) -> dict[str, Any]:
    """With a field map, only the mapped fields are taken."""
    fields = hit["_source"]
    page = {ours: _at(fields, path) for ours, path in source.fields.items()} or fields
    return page | {"id": page.get("id") or f"{name}:{hit['_id']}"}


def _at(value: Any, path: str) -> Any:
    if not isinstance(value, dict):
        return None
    first, _, rest = path.partition(".")
    return value[path] if path in value else _at(value.get(first), rest)


def _warnings(loom: Core) -> list[str]:
    return [
        f"`follow.{name}` refused {refusal}"
        for name in _sources(loom.config)
        for refusal in read_record(loom.store, CURSORS_SHELF, name, Cursor).refused
    ]


@hookimpl
def register_settings() -> list[Table]:
    return [Table("follow", dict[str, Any])]  # `_sources` checks each, to name it in an error


@hookimpl
def register_jobs(config: Config) -> list[Job]:
    job = Job(
        "follow",
        _follow_all,
        description="takes pages from other indexes",
        is_source=True,
        schedule="30s",
        warnings=_warnings,
    )
    return [job] if _sources(config) else []
