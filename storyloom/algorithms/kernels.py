"""The compiled inner loops behind `matrices`. They take a CSR matrix as its three arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from storyloom.runtime.compiling import compiled

Array = NDArray[Any]
Csr = tuple[Array, Array, Array]  # row ends, columns, values


@compiled
def offer(items: Array, scores: Array, item: int, score: float) -> None:
    """Insert into a short list kept in falling order of score; on a tie the earlier offer wins."""
    at = len(scores) - 1
    while at > 0 and scores[at - 1] < score:
        items[at], scores[at] = items[at - 1], scores[at - 1]
        at -= 1
    items[at], scores[at] = item, score


@compiled
def mark_heaviest(ends: Array, values: Array, count: int, keep: Array) -> None:
    places, scores = np.empty(count, np.int64), np.empty(count, np.float32)
    for row in range(len(ends) - 1):
        scores[:] = 0
        for at in range(ends[row], ends[row + 1]):
            if values[at] > scores[-1]:
                offer(places, scores, at, values[at])
        for rank in range(count):
            if scores[rank] > 0:
                keep[places[rank]] = True


@compiled
def dot_pairs(left: Csr, right: Csr, width: int, first: Array, second: Array, out: Array) -> None:
    """Fastest where equal values of `first` stand together."""
    ends, columns, values = left
    other_ends, other_columns, other_values = right
    dense = np.zeros(width, np.float32)
    row = -1
    for pair in range(len(first)):
        if first[pair] != row:
            if row >= 0:
                for at in range(ends[row], ends[row + 1]):
                    dense[columns[at]] = 0
            row = first[pair]
            for at in range(ends[row], ends[row + 1]):
                dense[columns[at]] = values[at]
        total = np.float32(0)
        for at in range(other_ends[second[pair]], other_ends[second[pair] + 1]):
            total += dense[other_columns[at]] * other_values[at]
        out[pair] = total


@compiled
def find_nearest(
    queries: Csr, postings: Csr, days: Array, fade: Array, reach: int, rows: Array, out: Array
) -> None:
    ends, columns, values = queries
    posting_ends, posting_rows, posting_values = postings
    totals = np.zeros(len(days), np.float32)
    touched = np.empty(len(days) + 1, np.int32)
    scores = np.empty(out.shape[1], np.float32)
    for index in range(len(rows)):
        row, found = rows[index], 0
        for at in range(ends[row], ends[row + 1]):
            start, end = posting_ends[columns[at]], posting_ends[columns[at] + 1]
            if end - start > 2 * reach:
                middle = start + np.searchsorted(posting_rows[start:end], row)
                start = max(start, min(middle - reach, end - 2 * reach))
                end = start + 2 * reach
            for posting in range(start, end):
                other = posting_rows[posting]
                touched[found] = other
                found += totals[other] == 0
                totals[other] += values[at] * posting_values[posting]
        scores[:] = 0
        totals[row] = 0
        for other in touched[:found]:
            score, totals[other] = totals[other], 0
            if score > scores[-1]:
                gap = abs(days[row] - days[other])
                if gap >= 0:  # false for NaN: an undated page is near to all
                    score *= fade[int(min(gap, len(fade) - 1))]
                if score > scores[-1]:
                    offer(out[index], scores, other, score)


@compiled
def count_by_group(matrix: Csr, width: int, rows: Array, groups: Array, out: Array) -> None:
    """For each stored value, how many rows of its group have its column. `rows` is by group."""
    ends, columns, _ = matrix
    counts = np.zeros(width, np.float32)
    start = 0
    for end in range(1, len(rows) + 1):
        if end == len(rows) or groups[rows[end]] != groups[rows[start]]:
            for step in range(3):
                for row in rows[start:end]:
                    for at in range(ends[row], ends[row + 1]):
                        if step == 0:
                            counts[columns[at]] += 1
                        elif step == 1:
                            out[at] = counts[columns[at]]
                        else:
                            counts[columns[at]] = 0
            start = end
