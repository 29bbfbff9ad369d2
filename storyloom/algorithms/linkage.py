"""Average linkage on a sparse graph, which unlike single linkage does not chain."""

import numpy as np
from scipy import sparse

from storyloom.algorithms.matrices import Floats, Indices, best_per_group


def average_linkage(
    first: Indices, second: Indices, similarity: Floats, sizes: Floats, threshold: float
) -> Indices:
    """Merge nodes while the mean similarity between their members is at least `threshold`.

    Each pair is listed once, and a pair that is not listed counts as 0. Returns labels from 0 up.
    Every round merges all the pairs that are each other's best, which gives the same result as
    merging the best pair one at a time (Sokal and Michener, 1958).
    """
    labels: Indices = np.arange(len(sizes))
    sizes = sizes.astype(np.float64)
    totals = similarity * sizes[first] * sizes[second]
    steps = []
    nodes = labels  # the nodes still in play, which `first` and `second` index
    while len(first):
        means = totals / (sizes[first] * sizes[second])
        strong = np.flatnonzero(means >= threshold)
        ends = np.concatenate([first[strong], second[strong]])
        # Ties are broken by a scramble: in any plain order, equal pages would merge one a round.
        jitter = (first[strong] * 0.7548776662 + second[strong] * 0.5698402910) % 1 * 1e-9
        edges = np.tile(strong, 2)[best_per_group(ends, np.tile(means[strong] + jitter, 2))]
        mutual = np.flatnonzero(np.bincount(edges, minlength=len(first)) == 2)
        if not len(mutual):
            break
        steps.append((nodes[second[mutual]], nodes[first[mutual]]))
        # A node with no strong edge never gets one, since a mean is at most its largest part.
        stays = np.zeros(len(sizes), np.bool_)
        stays[ends] = True
        stays[second[mutual]] = False
        place = np.where(stays, np.cumsum(stays) - 1, -1)
        place[second[mutual]] = place[first[mutual]]
        sizes[first[mutual]] += sizes[second[mutual]]
        nodes, sizes = nodes[stays], sizes[stays]
        low, high = np.minimum(place[first], place[second]), np.maximum(place[first], place[second])
        kept = (low >= 0) & (low != high)
        graph = sparse.csr_array(
            (totals[kept], (low[kept], high[kept])), shape=(len(nodes),) * 2
        ).tocoo()
        first, second, totals = graph.row, graph.col, graph.data
    labels = labels.copy()
    for merged, into in reversed(steps):
        labels[merged] = labels[into]
    return np.unique(labels, return_inverse=True)[1]


def subdivide(labels: Indices, by: Indices) -> Indices:
    """Number the parts into which other labels, from -1 up, cut groups."""
    return np.unique(labels.astype(np.int64) << 32 | by + 1, return_inverse=True)[1]


def cores_of(labels: Indices, parts: Indices, sizes: Floats) -> tuple[Indices, Indices]:
    """For each part of a group, that group and its largest part. Both are numbered from 0 up."""
    groups = labels[np.unique(parts, return_index=True)[1]]
    return groups, best_per_group(groups, sizes)[groups]
