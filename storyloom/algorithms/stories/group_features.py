"""What the group model sees of two groups of pages.

Summing pages cancels their stray words, so two fragments of a large story are plainly alike even
where few of their pages are.
"""

from typing import NamedTuple

import numpy as np

from storyloom.algorithms.matrices import (
    Floats,
    Indices,
    Matrix,
    dots,
    incidence,
    mean_days,
    membership,
    unit_rows,
)
from storyloom.algorithms.stories.pair_features import PairFeatures, ordered, time_features

# Groups are compared only if some pair of their pages has this chance of being one story.
_SLIGHTEST_CHANCE = 0.04


class Links(NamedTuple):
    """The candidate pairs of pages between groups, summed for each pair of groups."""

    first: Indices
    second: Indices
    pairs: Floats
    total: Floats  # of the pair model's probabilities
    best: Floats

    def merged(self, labels: Indices) -> "Links":
        one, other = labels[self.first].astype(np.int64), labels[self.second].astype(np.int64)
        between = np.flatnonzero(one != other)
        keys = (np.minimum(one, other) << 32 | np.maximum(one, other))[between]
        order = np.argsort(keys)
        keys, order = keys[order], between[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        return Links(
            (keys[starts] >> 32).astype(np.int32),
            keys[starts].astype(np.int32),
            np.add.reduceat(self.pairs[order], starts),
            np.add.reduceat(self.total[order], starts),
            np.maximum.reduceat(self.best[order], starts),
        )


def group_features(
    pages: PairFeatures, labels: Indices, links: Links, fresh: Floats
) -> tuple[Indices, Indices, Floats]:
    """The pairs of groups worth comparing, one of them `fresh`, and their features."""
    size = np.bincount(labels).astype(np.float32)
    outward = np.bincount(np.r_[links.first, links.second], np.tile(links.pairs, 2), len(size))
    worth = (links.best > _SLIGHTEST_CHANCE) & (fresh[links.first] + fresh[links.second] > 0)
    first, second, pairs, total, best = Links._make(column[worth] for column in links)
    involved = np.zeros(len(size), np.bool_)
    involved[first] = involved[second] = True
    rows = np.flatnonzero(involved[labels])
    members = incidence(labels[rows], rows, (len(size), len(labels)))

    def each(values: Floats) -> list[Floats]:
        return ordered(values[first], values[second])

    def cosine(sums: Matrix) -> Floats:
        units = unit_rows(sums)
        return np.sqrt(dots(units, first, units, second))

    heads = members @ pages.head
    coherence = np.sqrt(heads.multiply(heads).sum(axis=1)) / size
    middle = mean_days(members, pages.days)
    spread = members @ np.nan_to_num(np.abs(pages.days - middle[labels])) / size
    sites = members @ membership(pages.sites).T.tocsr()[:, 1:]
    features = [
        cosine(members @ pages.whole),
        cosine(heads),
        cosine(members @ pages.grams),
        dots(sites, first, sites, second) / (size[first] * size[second]),
        _log_odds(best),
        _log_odds(total / pairs),
        np.sqrt(total / (size[first] * size[second])),
        np.log1p(total),
        *map(np.sqrt, ordered(pairs / outward[first], pairs / outward[second])),
        *each(np.log(np.minimum(size, 50))),
        *each(coherence),
        *time_features(middle[first], middle[second], each(members @ pages.recurrence / size)),
        np.log1p(np.maximum(spread[first], spread[second])),
    ]
    return first, second, np.array(features, np.float32)


def _log_odds(probability: Floats) -> Floats:
    return np.log((probability + 0.01) / (1.01 - probability))
