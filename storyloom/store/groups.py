"""The records of stories and topics: their labels, and where merged ids lead."""

from collections.abc import Collection

import msgspec

from storyloom.model import Group, GroupKind, Reprints
from storyloom.store.protocol import Among, Store
from storyloom.store.records import read_record

SPLITS_SHELF = "story.splits"
_group_decoder = msgspec.json.Decoder(Group)


class Split(msgspec.Struct):
    """How a story began, if most of its first pages came from published stories."""

    parent: str  # the story that gave most of them, whose id may since redirect
    pages: int  # how many came from published stories

    def is_outgrown(self, size: int) -> bool:
        """Whether the story, now of this size, has enough other pages to count as news."""
        return size >= 2 * self.pages


def redirect_shelf(kind: GroupKind) -> str:
    return f"{kind}.redirects"


def read_groups(store: Store, kind: GroupKind, ids: Collection[str] | None) -> dict[str, Group]:
    """A group of one page has no record: callers describe it from that page."""
    return {key: _group_decoder.decode(data) for key, data in store.records(kind, ids).items()}


def read_splits(store: Store, stories: Collection[str] | None) -> dict[str, Split]:
    """A story with no such record was born of new pages."""
    records = store.records(SPLITS_SHELF, stories)
    return {key: msgspec.json.decode(data, type=Split) for key, data in records.items()}


def read_reprints(store: Store, originals: Collection[str]) -> dict[str, Reprints]:
    records = store.records("reprint_of", originals)
    return {key: msgspec.json.decode(data, type=Reprints) for key, data in records.items()}


def follow_redirects(store: Store, kind: GroupKind, group: str) -> str:
    """The present id of a group that may have been merged, or of the group of this page."""
    seen: set[str] = set()
    # A redirect is written before its pages move, so it counts only once the group is empty.
    while group not in seen and not store.states(Among(kind, [group], limit=1)):
        seen.add(group)
        if target := read_record(store, redirect_shelf(kind), group, str):
            group = target
        else:
            for state in store.states(Among("id", [group])):
                return str(getattr(state, kind))
    return group
