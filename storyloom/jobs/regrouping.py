"""Turn new clusters into moves, records and redirects, passing ids on by largest overlap."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import msgspec

from storyloom.jobs.job import JobContext
from storyloom.model import GroupKind, PageState
from storyloom.store.groups import SPLITS_SHELF, Split, redirect_shelf
from storyloom.store.protocol import Among, Move

# A new page is a group of its own, but one whose id nobody has had much time to link to.
_NEWCOMER_WEIGHT = 1e-7


def move_pages(
    context: JobContext,
    kind: GroupKind,
    states: Sequence[PageState],
    clusters: Sequence[int],
    forced: Mapping[int, str] | None = None,
) -> list[str]:
    """Regroup `states`, which hold all the members of their groups. Returns each cluster's id."""
    ids = _pass_on_ids(context, kind, states, clusters, dict(forced or {}))
    moves = [
        Move(state.id, kind, ids[cluster])
        for state, cluster in zip(states, clusters, strict=True)
        if getattr(state, kind) != ids[cluster]
    ]
    context.outcome.moves += moves
    if kind == "story":
        _record_splits(context, states, clusters, ids)
    context.counts |= {"pages": len(states), "groups": len(ids), "moved": len(moves)}
    return ids


def replace_records(
    context: JobContext, kind: GroupKind, states: Sequence[PageState], records: Mapping[str, object]
) -> None:
    """Put `records` in place of those of the groups that `states` and changed pages were in."""
    old_ids = {getattr(state, kind) for state in (*states, *context.changed)}
    stored = context.store.records(kind, None if context.full else old_ids)
    for old in stored.keys() - records.keys():
        context.save(old, None, kind)
    for key, record in records.items():
        if msgspec.json.encode(record) != stored.get(key):
            context.save(key, record, kind)


def newcomers(context: JobContext, kind: GroupKind) -> set[str]:
    """The changed pages that are in no group but the one that every page starts with."""
    return {state.id for state in context.changed if getattr(state, kind) == state.id}


def main_topic(pages: Sequence[PageState], new: Collection[str]) -> str:
    """The topic of a story: that of most of its pages, of which the `new` have least say."""
    if len(pages) == 1:
        return pages[0].topic
    votes: defaultdict[str, float] = defaultdict(float)
    for state in pages:
        votes[state.topic] += _NEWCOMER_WEIGHT if state.id in new else 1
    return max(votes, key=votes.__getitem__)


def _record_splits(
    context: JobContext, states: Sequence[PageState], clusters: Sequence[int], ids: list[str]
) -> None:
    """Note each new story that is mostly made of pages from published ones."""
    new, sizes = newcomers(context, "story"), Counter(clusters)
    published = {state.story for state in states if state.id not in new}
    sources: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for state, cluster in zip(states, clusters, strict=True):
        if state.id not in new and ids[cluster] not in published:
            sources[cluster][state.story] += 1
    for cluster, counts in sources.items():
        split = Split(counts.most_common(1)[0][0], counts.total())
        if not split.is_outgrown(sizes[cluster]):
            context.save(ids[cluster], split, SPLITS_SHELF)
    gone = {state.story for state in (*states, *context.changed)}.difference(ids)
    for story in context.store.records(SPLITS_SHELF, None if context.full else gone).keys() & gone:
        context.save(story, None, SPLITS_SHELF)


def _pass_on_ids(
    context: JobContext,
    kind: GroupKind,
    states: Sequence[PageState],
    clusters: Sequence[int],
    ids: dict[int, str],
) -> list[str]:
    new = newcomers(context, kind)
    overlaps: defaultdict[tuple[str, int], float] = defaultdict(float)
    founders: dict[int, str] = {}
    for state, cluster in zip(states, clusters, strict=True):
        overlaps[getattr(state, kind), cluster] += _NEWCOMER_WEIGHT if state.id in new else 1
        founders.setdefault(cluster, state.id)
    # A page that comes back after its deletion may carry an id that now leads elsewhere.
    carried = {getattr(state, kind) for state in context.changed}
    settled = set(context.store.records(redirect_shelf(kind), carried))
    settled.update(ids.values())
    # The sort is stable and the pages are in order of time, so the older group wins a tie.
    ranked = sorted(overlaps, key=overlaps.__getitem__, reverse=True)
    for old, cluster in ranked:
        if cluster not in ids and old not in settled:
            ids[cluster] = old
            settled.add(old)
    nameless = {cluster: page for cluster, page in founders.items() if cluster not in ids}
    ids |= fresh_ids(context, kind, nameless, {old for old, _ in overlaps})
    for old, cluster in ranked:
        # A newcomer's id needs no record: a page's id always leads to its group.
        if old not in settled and overlaps[old, cluster] >= 1:
            context.save(old, ids[cluster], redirect_shelf(kind))
            settled.add(old)
    return [ids[cluster] for cluster in range(len(ids))]


def fresh_ids(
    context: JobContext, kind: GroupKind, founders: dict[int, str], in_use: Collection[str]
) -> dict[int, str]:
    """The founding page's id, with a suffix if a group has or once had that id."""
    ids: dict[int, str] = {}
    attempts: Counter[int] = Counter()
    while waiting := [cluster for cluster in founders if cluster not in ids]:
        attempts.update(waiting)
        wishes = {
            founders[cluster] + (f"~{attempts[cluster]}" if attempts[cluster] > 1 else ""): cluster
            for cluster in waiting
        }
        taken = {getattr(state, kind) for state in context.store.states(Among(kind, wishes))}
        taken |= {*context.store.records(redirect_shelf(kind), wishes), *ids.values()}
        ids |= {wishes[wish]: wish for wish in wishes if wish not in taken and wish not in in_use}
    return ids
