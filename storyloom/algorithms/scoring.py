"""How well a grouping agrees with labels."""

from collections import Counter
from collections.abc import Hashable, Iterable

from msgspec import Struct


class Score(Struct):
    precision: float
    recall: float
    f1: float


class Scores(Struct):
    pages: int
    labelled_groups: int
    found_groups: int
    bcubed: Score
    pairwise: Score


def score_grouping(labels: Iterable[Hashable], found: Iterable[Hashable]) -> Scores:
    """Both give a group for each of the same pages, of which there is at least one."""
    both = Counter(zip(labels, found, strict=True))
    label_sizes: Counter[Hashable] = Counter()
    found_sizes: Counter[Hashable] = Counter()
    for (label, group), count in both.items():
        label_sizes[label] += count
        found_sizes[group] += count
    pages = both.total()
    bcubed = _score(
        sum(count**2 / found_sizes[group] for (_, group), count in both.items()) / pages,
        sum(count**2 / label_sizes[label] for (label, _), count in both.items()) / pages,
    )
    right, claimed, true = (
        sum(count * (count - 1) for count in sizes.values())
        for sizes in (both, found_sizes, label_sizes)
    )
    pairwise = _score(right / claimed if claimed else 1.0, right / true if true else 1.0)
    return Scores(pages, len(label_sizes), len(found_sizes), bcubed, pairwise)


def _score(precision: float, recall: float) -> Score:
    return Score(precision, recall, 2 * precision * recall / (precision + recall or 1))
