"""The `follow` job takes pages from a user's own indexes. It only ever searches them."""

import time
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import quote

import msgspec
from msgspec import Struct, field
from msgspec.json import encode

from storyloom.config import ClusterSettings, Config, check_settings
from storyloom.core.base import Core
from storyloom.core.blocklist import unblock_count
from storyloom.errors import ConfigError, SkippedHitsError, StoreError, StoryloomError
from storyloom.plugins import Job, JobContext, Table, hookimpl
from storyloom.store.protocol import Among, Outcome
from storyloom.store.records import read_record, update_record

if TYPE_CHECKING:
    from storyloom.store.elastic.cluster import Cluster

CURSORS_SHELF = "sources.follow"
# For an `_id` that several indexes hold, the index whose page has the plain id.
OWNERS_SHELF = "sources.follow.owners"
_MINUTE = 60_000  # the engines count in milliseconds
# A change may become searchable after later ones have, so the last minutes are read again.
_OVERLAP = 5 * _MINUTE
# A date with no time is a midnight, which in every zone is on a quarter hour. Somewhere it is
# still that day for 36 hours, and until then changes can arrive with that date.
_QUARTER_HOUR, _LONGEST_DAY = 15 * _MINUTE, 36 * 60 * _MINUTE
_AT_ONCE, _SHOWN_REFUSALS = 2000, 5
Json: TypeAlias = dict[str, Any]


class FollowSettings(ClusterSettings, frozen=True, kw_only=True):
    index: str
    changed_at: str
    query: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)


class Cursor(Struct):
    settings: bytes = b""  # with other settings, or after an unblock, it starts again
    since: int | None = None  # the `changed_at` from which to go on
    refused: list[str] = []
    settled: int = 0  # when the last complete run began, less the overlap


def _sources(config: Config) -> dict[str, FollowSettings]:
    tables = config.tables.get("follow", {}).items()
    return {name: check_settings(each, FollowSettings, f"`follow.{name}`") for name, each in tables}


def _follow_all(context: JobContext) -> None:
    from storyloom.store.elastic.cluster import Cluster

    errors = []
    for name, source in _sources(context.config).items():
        try:
            with closing(Cluster(source)) as cluster:
                _Follower(context, name, source, cluster).run()
        except StoryloomError as error:
            errors.append(f"`follow.{name}`: {error}")
    if errors:
        raise StoreError("; ".join(errors))


class _Follower:
    def __init__(
        self, context: JobContext, name: str, source: FollowSettings, cluster: "Cluster"
    ) -> None:
        self._context, self._name, self._source, self._cluster = context, name, source, cluster
        self._store, self._index = context.store, quote(source.index, safe="*,")
        cursor = read_record(self._store, CURSORS_SHELF, name, Cursor)
        self._read_until = cursor.since or 0
        # The leading 2 makes the cursors of 0.1.0, which may have passed over pages, start again.
        chosen = source.url, source.index, source.changed_at, source.query, source.fields
        settings = encode([2, *chosen, unblock_count(self._store)])
        self._cursor = cursor if cursor.settings == settings else Cursor(settings)

    def run(self) -> None:
        start, settled, newest = self._cursor.since, int(time.time() * 1000) - _OVERLAP, None
        try:
            for hits in self._scroll(self._changed()):
                if start is None and newest is None:
                    self._check_mapping()
                self._take(hits)
                newest = max(hits[-1]["sort"][0], (start or 0) - 1)
                # The next batch may hold more with this time, or more with no date.
                self._save(min(newest, settled) if newest > 0 else start)
        except SkippedHitsError:
            self._save(start)
            raise
        if newest is not None:
            self._cursor.settled = settled
            self._save(min(newest + 1, settled))

    def _save(self, since: int | None) -> None:
        self._cursor.since = since
        update_record(self._store, CURSORS_SHELF, self._name, Cursor, lambda _: self._cursor)

    def _changed(self) -> Json:
        if (since := self._cursor.since) is None:
            return {"match_all": {}}
        first = max(since, self._cursor.settled) - _LONGEST_DAY
        midnights = range(first - first % _QUARTER_HOUR, since, _QUARTER_HOUR)
        spans = [{"gte": since}, *({"gte": each, "lte": each} for each in midnights)]
        name, unit = self._source.changed_at, {"format": "epoch_millis"}
        return {"bool": {"should": [{"range": {name: span | unit}} for span in spans]}}

    def _scroll(self, query: Json) -> Iterator[list[Json]]:
        # Documents without the date come first, and so are read once.
        order = {"order": "asc", "numeric_type": "date", "unmapped_type": "date", "missing": 0}
        body = {
            "query": {"bool": {"filter": [self._source.query or {"match_all": {}}, query]}},
            "sort": [{self._source.changed_at: order}],
            "size": _AT_ONCE,
        }
        return self._cluster.scroll(self._index, body)

    def _check_mapping(self) -> None:
        """With a misspelt `changed_at`, no change would ever be seen."""
        name = self._source.changed_at
        if not self._cluster.call("GET", f"/{self._index}/_field_caps", fields=name)["fields"]:
            raise ConfigError(f"`changed_at`: {self._source.index} has no field `{name}`")

    def _take(self, hits: list[Json]) -> None:
        known = self._owners(hits)
        new = self._new_owners([hit for hit in hits if self._plain_id(hit) not in known])
        if new:
            # All holders are read again: one of them may have overwritten another's page.
            for holders in self._scroll({"ids": {"values": [hit["_id"] for hit in new.values()]}}):
                self._add(holders, {page: hit["_index"] for page, hit in new.items()})
            records = {(OWNERS_SHELF, page): encode(hit["_index"]) for page, hit in new.items()}
            self._store.commit(Outcome("follow", records=dict(records)))
        self._add([hit for hit in hits if self._plain_id(hit) not in new], known)

    def _owners(self, hits: list[Json]) -> dict[str, str]:
        records = self._store.records(OWNERS_SHELF, list(map(self._plain_id, hits)))
        return {page: msgspec.json.decode(index) for page, index in records.items()}

    def _new_owners(self, hits: list[Json]) -> dict[str, Json]:
        """For each id under which another index holds a different page, the hit that keeps it.

        Only these ids name an index, so that moving documents to a new index doubles nothing.
        """
        ours = {self._plain_id(hit): hit for hit in hits if not self._page(hit).get("id")}
        ids: dict[str, list[str]] = {}
        for hit in ours.values():
            ids.setdefault(hit["_index"], []).append(hit["_id"])
        elsewhere = [
            {"bool": {"filter": {"ids": {"values": some}}, "must_not": {"term": {"_index": index}}}}
            for index, some in ids.items()
        ]
        owners: dict[str, Json] = {}
        for others in self._scroll({"bool": {"should": elsewhere}}) if ours else ():
            stored = self._store.scan(Among("id", list(map(self._plain_id, others))))
            claim = partial(self._claim, {each.page.id: each.page.title for each in stored})
            for other in others:
                page = self._plain_id(other)
                if self._page(other) != self._page(ours[page]):
                    owners[page] = max(owners.get(page, ours[page]), other, key=claim)
        return owners

    def _claim(self, titles: dict[str, str], hit: Json) -> tuple[bool, int]:
        """Highest for the hit that is stored: by its title, or as the last read, or the oldest."""
        title, changed = titles.get(self._plain_id(hit)), hit["sort"][0]
        same = bool(title) and title in self._page(hit).values()
        return same, changed if changed < self._read_until else -changed

    def _add(self, hits: list[Json], owners: dict[str, str]) -> None:
        def identified(hit: Json) -> Json:
            page, name = self._page(hit), self._plain_id(hit)
            if owners.get(name, hit["_index"]) != hit["_index"]:
                name = f"{self._name}:{hit['_index']}:{hit['_id']}"
            return page | {"id": page.get("id") or name}

        report, counts = self._context.loom.add(map(identified, hits)), self._context.counts
        for outcome in ("added", "updated", "failed"):
            counts[outcome] = counts.get(outcome, 0) + getattr(report, outcome)
        refused = [f"{hits[(each.line or 1) - 1]['_id']}: {each.cause}" for each in report.problems]
        self._cursor.refused = list(dict.fromkeys(refused + self._cursor.refused))[:_SHOWN_REFUSALS]

    def _plain_id(self, hit: Json) -> str:
        return f"{self._name}:{hit['_id']}"

    def _page(self, hit: Json) -> Json:
        """With a field map, only the mapped fields are taken."""
        fields: Json = hit["_source"]
        return {ours: _at(fields, path) for ours, path in self._source.fields.items()} or fields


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
