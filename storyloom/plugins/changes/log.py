"""The log of changes, and the snapshot of the stories as the log last saw them.

Both hold ids and counts alone, so a deleted page leaves no text in them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from hashlib import blake2b
from typing import Generic, Literal, TypeAlias, TypeVar

from msgspec import Struct

from storyloom.plugins import ExpiredError, Fence, Shelf, Store

STATE_SHELF = "changes.state"
_LOG_SHELF, _PAGES_SHELF, _STORIES_SHELF = "changes.log", "changes.pages", "changes.stories"
# Backups leave these out, so a restore starts a new log, which no earlier cursor fits.
SHELVES = (STATE_SHELF, _LOG_SHELF, _PAGES_SHELF, _STORIES_SHELF)
_BLOCK = 500
_BUCKET_BITS, _RANK_BITS = 10, 64
Kind: TypeAlias = Literal["born", "split", "grew", "changed", "merged", "gone", "present"]
Value = TypeVar("Value")


class Entry(Struct, array_like=True, gc=False):
    story: str
    kind: Kind
    time: int  # in milliseconds since the epoch
    other: str | None = None  # the story that it merged into, or split from
    lost: bool = False  # a page left it or was edited, so a search may have ceased to match


class Head(Struct):
    """The log holds the entries from position `start` up to `end`. `epoch` names it."""

    epoch: str
    start: int = 0
    end: int = 0


class Seen(Struct, array_like=True, gc=False):
    story: str
    revision: int


def rank(key: str) -> int:
    """Where a key stands in a `Buckets`."""
    return int.from_bytes(blake2b(key.encode(), digest_size=_RANK_BITS // 8).digest())


def _bucket(place: int) -> int:
    return place >> (_RANK_BITS - _BUCKET_BITS)


class Buckets(Generic[Value]):
    """A large dict in a fixed number of records: a record for each page would slow a first run."""

    def __init__(self, shelf: Shelf[dict[str, Value]]) -> None:
        self._shelf = shelf

    def read(self, keys: Collection[str]) -> dict[str, Value]:
        buckets = self._shelf.read({str(_bucket(rank(key))) for key in keys})
        found = {key: value for bucket in buckets.values() for key, value in bucket.items()}
        return {key: found[key] for key in keys if key in found}

    def write(self, values: Mapping[str, Value | None]) -> None:
        changes: defaultdict[str, dict[str, Value | None]] = defaultdict(dict)
        for key, value in values.items():
            changes[str(_bucket(rank(key)))][key] = value
        old, new = self._shelf.read(changes), {}
        for name, changed in changes.items():
            merged = {**old.pop(name, {}), **changed}
            new[name] = {key: value for key, value in merged.items() if value is not None} or None
        self._shelf.write(new)

    def after(self, place: int) -> Iterator[tuple[int, str]]:
        """The keys that rank after `place`, in order, each with its rank."""
        step = 32
        for first in range(_bucket(max(place, 0)), 1 << _BUCKET_BITS, step):
            buckets = self._shelf.read([str(number) for number in range(first, first + step)])
            ranked = ((rank(key), key) for bucket in buckets.values() for key in bucket)
            yield from sorted(each for each in ranked if each[0] > place)

    def clear(self) -> None:
        self._shelf.clear()


class Log:
    def __init__(self, store: Store, fence: Fence | None = None) -> None:
        self._state = Shelf(store, STATE_SHELF, Head, fence)
        self._blocks = Shelf(store, _LOG_SHELF, list[Entry], fence)
        self.pages = Buckets(Shelf(store, _PAGES_SHELF, dict[str, Seen], fence))
        self.sizes = Buckets(Shelf(store, _STORIES_SHELF, dict[str, int], fence))

    def head(self) -> Head | None:
        """None until the first run, and after a restore."""
        return self._state.get("head")

    def publish(self, head: Head | None) -> None:
        self._state.write({"head": head})

    def entries(self, start: int, end: int) -> Iterator[Entry]:
        for number in range(start // _BLOCK, -(-end // _BLOCK) if start < end else 0):
            first = number * _BLOCK
            block = self._blocks.get(str(number)) or []
            if first + len(block) < min(end, first + _BLOCK):  # dropped since the head was read
                raise expired("it is older than the log")
            yield from block[max(start - first, 0) : end - first]

    def append(self, head: Head, entries: list[Entry], keep: int) -> None:
        """Readers see the entries only once all are written. Doing it twice does no harm."""
        end, first = head.end + len(entries), head.end // _BLOCK
        start = max(head.start, end - keep)
        tail = (self._blocks.get(str(first)) or [])[: head.end % _BLOCK] + entries
        starts = enumerate(range(0, len(tail), _BLOCK), first)
        self._blocks.write({str(number): tail[at : at + _BLOCK] for number, at in starts})
        self.publish(Head(head.epoch, start, end))
        # The entry before `start` stays, as a cursor is checked against the last one that it saw.
        old = range(*(max(position - 1, 0) // _BLOCK for position in (head.start, start)))
        self._blocks.write(dict.fromkeys(map(str, old)))

    def drop(self) -> None:
        self.publish(None)
        self._blocks.clear()


def expired(cause: str) -> ExpiredError:
    return ExpiredError(
        f"the cursor in `since` has expired: {cause}. "
        "Forget the stories that you hold, and ask again without `since`"
    )
