"""Answer `GET /api/changes`: every story for a client that starts, and then the log."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from storyloom.plugins import (
    Filters,
    InputError,
    PluginHost,
    ResultGroup,
    check_request,
    filter_values,
    filters_of,
)
from storyloom.plugins.changes.log import Entry, Head, Kind, Log, expired
from storyloom.plugins.changes.matching import MOST_STORIES, matching_stories

_START, _NOW = "start", "now"
_CURSOR = re.compile(r"([0-9a-f]{8})-([0-9a-f]{1,16})-([0-9a-f]{1,16})(?:-([0-9a-f]{1,16}))?")
_MOST_SEARCHES = 12  # for one reply, however few stories its filters match


class ChangesRequest(Filters, kw_only=True):
    since: Annotated[
        str,
        Meta(
            max_length=100,
            description="The last reply's `cursor`. Without one, every story is listed first; "
            "`now` gives only the present cursor.",
        ),
    ] = ""
    size: Annotated[int, Meta(ge=1, le=MOST_STORIES)] = 100
    hits: Annotated[int, Meta(ge=0, le=10)] = 1


def changes_request(
    q: str, since: str | None, size: int, hits: int, **filters: Any
) -> ChangesRequest:
    values = filter_values(q, **filters) | {"since": since or "", "size": size, "hits": hits}
    return check_request(values, ChangesRequest)


class Change(Struct):
    """Keep `story` under `id`, or forget `id` if `story` is null."""

    id: str
    kind: Kind
    time: datetime | None  # when the log saw it
    into: str | None = None
    split_from: str | None = None
    story: ResultGroup | None = None  # as a search with the same filters gives it now


class Changes(Struct):
    changes: list[Change]
    cursor: str
    has_more: bool


class Cursor(Struct):
    epoch: str
    position: int
    # Of the entry before `position`. It tells a log that was copied back and has grown again.
    time: int
    listed: int | None = None  # the rank of the last story listed, until all are

    def __str__(self) -> str:
        numbers = (self.position, self.time, self.listed)
        return "-".join([self.epoch, *(f"{each:x}" for each in numbers if each is not None)])


def read_changes(loom: PluginHost, request: ChangesRequest) -> Changes:
    log, filters = Log(loom.store), Filters(**filters_of(request))
    head = log.head()
    if request.since in ("", _START, _NOW):
        matching_stories(loom, filters, [], 0)  # so that a bad filter is refused at once
        if not head:
            return Changes([], _START, False)
        cursor = Cursor(head.epoch, head.end, _time_before(log, head.end))
        if request.since == _NOW:
            return Changes([], str(cursor), False)
        cursor.listed = 0
    else:
        cursor, head = _checked(request.since, log, head)
    ahead, changes, step = _ahead(log, head, cursor), dict[str, Change](), request.size
    for _ in range(_MOST_SEARCHES):
        if not (batch := list(islice(ahead, step))):
            break
        living = {entry.story for entry, _ in batch if entry.kind not in ("merged", "gone")}
        stories = matching_stories(loom, filters, living, request.hits)
        for entry, cursor in batch:
            _note(changes, entry, stories.get(entry.story), filters != Filters())
            if len(changes) == request.size:
                return _reply(changes, cursor, head)
        step = min(2 * step, MOST_STORIES)
    else:
        return _reply(changes, cursor, head)
    return _reply(changes, replace(cursor, listed=None), head)


def _reply(changes: dict[str, Change], cursor: Cursor, head: Head) -> Changes:
    has_more = cursor.listed is not None or cursor.position < head.end
    return Changes(list(changes.values()), str(cursor), has_more)


def _time_before(log: Log, position: int) -> int:
    return next(log.entries(position - 1, position)).time if position else 0


def _checked(given: str, log: Log, head: Head | None) -> tuple[Cursor, Head]:
    if not (parts := _CURSOR.fullmatch(given.strip())):
        raise InputError("`since` is no cursor: give the `cursor` of the last reply, or `now`")
    listed = int(parts[4], 16) if parts[4] else None
    cursor = Cursor(parts[1], int(parts[2], 16), int(parts[3], 16), listed)
    if head and head.epoch == cursor.epoch and cursor.position <= head.end:
        if cursor.position < head.start:
            raise expired("it is older than the log")
        if cursor.time == _time_before(log, cursor.position):
            return cursor, head
    raise expired("it is from before a restore or a very large import, or from another store")


def _ahead(log: Log, head: Head, cursor: Cursor) -> Iterator[tuple[Entry, Cursor]]:
    """Each entry, with the cursor after it. What changes during the listing follows in the log."""
    if cursor.listed is not None:
        for place, story in log.sizes.after(cursor.listed):
            yield Entry(story, "present", 0), replace(cursor, listed=place)
    for position, entry in enumerate(log.entries(cursor.position, head.end), cursor.position + 1):
        yield entry, Cursor(head.epoch, position, entry.time)


def _note(
    changes: dict[str, Change], entry: Entry, story: ResultGroup | None, filtered: bool
) -> None:
    """A reply has one change for each story. A story that is not found now has a later entry."""
    time = datetime.fromtimestamp(entry.time / 1000, UTC) if entry.time else None
    change, earlier = Change(entry.story, entry.kind, time), changes.get(entry.story)
    if entry.kind in ("merged", "gone"):
        change.into = entry.other
        changes.pop(entry.story, None)
    elif story:
        change.split_from = entry.other
        if earlier and earlier.story and (earlier.kind != "changed" or entry.kind == "changed"):
            change = replace(earlier, time=time)
        change.story = replace(story, status="new" if change.kind == "born" else "continuing")
    elif filtered and entry.lost:
        change.kind = "gone"
    else:
        return
    changes[entry.story] = change
