"""What the group model sees of two groups of pages.

Summing pages cancels their stray words, so two fragments of a large story are plainly alike even
where few of their pages are.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
# Within one site a faint likeness is often only its boilerplate, such as a paywall's notice.
_SLIGHTEST_CHANCE_ON_ONE_SITE = 0.3
# Groups this large and alike are one story, unless both are of a recurring kind. The fitted sets
# have few such pairs, so on other news the model alone leaves large stories in pieces.
_PLAIN_SIZE, _PLAIN_COSINE, _PLAIN_RECURRENCE = 4, 0.45, 0.75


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
) -> tuple[Indices, Indices, Floats, NDArray[np.bool_]]:
    """The pairs of groups worth comparing, their features, and whether they are plainly one story.

    One group of each pair is `fresh`.
    """
    size = np.bincount(labels).astype(np.float32)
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
    coherence = _lengths(heads) / size
    middle = mean_days(members, pages.days)
    spread = members @ np.nan_to_num(np.abs(pages.days - middle[labels])) / size
    sites = members @ membership(pages.sites).T.tocsr()[:, 1:]
    sums = members @ pages.whole
    shared, lengths = dots(sums, first, sums, second), np.maximum(_lengths(sums), 1e-9)
    whole = shared / (lengths[first] * lengths[second])
    likeness = shared / (size[first] * size[second])
    gap = np.abs(middle[first] - middle[second])
    faded, undated, *recurring = time_features(
        gap, whole, likeness, each(members @ pages.recurrence / size)
    )
    plainly_one = (faded**2 > _PLAIN_COSINE) & (recurring[0] < _PLAIN_RECURRENCE)
    plainly_one &= np.minimum(size[first], size[second]) >= _PLAIN_SIZE
    one_site = dots(sites, first, sites, second) / (size[first] * size[second])
    features = [
        cosine(heads),
        cosine(members @ pages.grams),
        cosine(members @ pages.context),
        one_site,
        _log_odds(best),
        _log_odds(total / pairs),
        np.sqrt(total / (size[first] * size[second])),
        np.log1p(total),
        *each(_sizes_around(links, size)),
        *each(np.log(np.minimum(size, 50))),
        *each(coherence),
        faded,
        undated,
        *recurring,
        np.log1p(np.nan_to_num(gap)),
        np.log1p(np.maximum(spread[first], spread[second])),
    ]
    kept = best > _SLIGHTEST_CHANCE_ON_ONE_SITE * one_site
    return first[kept], second[kept], np.array(features, np.float32)[:, kept], plainly_one[kept]


def _lengths(matrix: Matrix) -> Floats:
    lengths: Floats = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    return lengths


def _sizes_around(links: Links, size: Floats) -> Floats:
    """The mean log size of each group's neighbours. Among large stories, a group is a fragment."""
    ends, others = np.r_[links.first, links.second], np.r_[links.second, links.first]
    pairs = np.tile(links.pairs, 2)
    totals = np.bincount(ends, pairs * np.log(size)[others], len(size))
    return totals / np.maximum(np.bincount(ends, pairs, len(size)), 1)


def _log_odds(probability: Floats) -> Floats:
    return np.log((probability + 0.01) / (1.01 - probability))
