"""What the pages that changed since the snapshot did to the stories."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from storyloom.plugins import PageState
from storyloom.plugins.changes.log import Buckets, Entry, Kind, Seen


class Difference(Struct):
    """The new entries, and the new values of the snapshot, in which None removes a key."""

    entries: list[Entry]
    pages: dict[str, Seen | None]
    sizes: dict[str, int | None]


def difference(
    states: Sequence[PageState],
    before: Mapping[str, Seen],
    stored_sizes: Buckets[int],
    redirect: Callable[[str], str],
    time: int,
) -> Difference:
    """`before` has those of the pages that are in the snapshot."""
    growth, lost = Counter[str](), set[str]()
    came: defaultdict[str, Counter[str]] = defaultdict(Counter)
    went: defaultdict[str, Counter[str]] = defaultdict(Counter)
    pages: dict[str, Seen | None] = {}
    for state in states:
        old, new = (
            before.get(state.id),
            None if state.deleted else Seen(state.story, state.revision),
        )
        if new:
            growth[new.story] += 1
        if old:
            growth[old.story] -= 1
        if old != new:
            pages[state.id] = new
            if old:
                lost.add(old.story)
            if old and new and old.story != new.story:
                came[new.story][old.story] += 1
                went[old.story][new.story] += 1
    old_sizes = stored_sizes.read(growth)
    sizes = {story: old_sizes.get(story, 0) + more for story, more in growth.items()}

    def entry(story: str) -> Entry:
        if sizes[story] and story in old_sizes:
            kind: Kind = "grew" if growth[story] > 0 else "changed"
            return Entry(story, kind, time, lost=story in lost)
        if sizes[story]:
            if story in came and 2 * came[story].total() > sizes[story]:
                return Entry(story, "split", time, came[story].most_common(1)[0][0])
            return Entry(story, "born", time)
        if story not in went:
            return Entry(story, "gone", time)
        # Where its pages went several ways, it merged into the story that its id leads to.
        heirs = went[story]
        heir = redirect(story) if len(heirs) > 1 else None
        return Entry(story, "merged", time, heir if heir in heirs else heirs.most_common(1)[0][0])

    # A story comes before those that merged into it, so that a client knows it by then.
    entries = [entry(story) for story in sorted(sizes, key=lambda story: not sizes[story])]
    return Difference(entries, pages, {story: size or None for story, size in sizes.items()})
