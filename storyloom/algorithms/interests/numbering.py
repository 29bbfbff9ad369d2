"""Lasting ids for sub-topics, which pass from one fit to the next by overlap."""

from collections import Counter
from collections.abc import Sequence

# Two sub-topics are one if they share this part of the older pages that either has.
_LEAST_OVERLAP = 1 / 3


def pass_on_ids(
    former: Sequence[int], found: Sequence[int], size: int, next_id: int
) -> tuple[list[int], dict[int, int]]:
    """The ids of `size` sub-topics, and for each id that ends, the one that has most of its pages.

    For each page, `former` is its id in the last fit or -1, and `found` numbers its sub-topic now.
    New sub-topics take ids from `next_id` on, so that no id ever has a second meaning.
    """
    overlaps = Counter((old, new) for old, new in zip(former, found, strict=True) if old >= 0)
    old_sizes = Counter(old for old, _ in overlaps.elements())
    new_sizes = Counter(new for _, new in overlaps.elements())
    heirs: dict[int, int] = {}
    for (old, new), shared in overlaps.most_common():
        is_same = shared >= _LEAST_OVERLAP * (old_sizes[old] + new_sizes[new] - shared)
        if is_same and new not in heirs and old not in heirs.values():
            heirs[new] = old
    fresh = iter(range(next_id, next_id + size))
    ids = [heirs[number] if number in heirs else next(fresh) for number in range(size)]
    ended = {old: ids[new] for (old, new), _ in reversed(overlaps.most_common()) if old not in ids}
    return ids, ended
