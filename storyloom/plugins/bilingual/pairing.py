"""Decide which stories of two languages tell the same happening."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from storyloom.algorithms.matrices import Floats, Indices, Matrix, heaviest, row_numbers

# Two stories this many days apart keep 61% of their likeness, and beyond `REACH_DAYS` none.
_FADING_DAYS, REACH_DAYS = 3, 6
# Stories about one person or place share a word or two and nothing else, so those count half.
_STRONGEST, _DISCOUNT = 2, 0.5
# A pair must be nearly the best of one of its stories, and fair for the other: what one language
# tells as one large story, the other may tell as several.
_NEARLY_BEST, _FAIR = 0.9, 0.4
# A published link needs only this share of each limit, so that it does not come and go.
_KEEPING = 0.85
_BLOCK, _SEARCHED_TERMS, _CANDIDATES = 256, 40, 20


class Side(NamedTuple):
    """The stories of one language in order of time, with the undated last."""

    vectors: Matrix
    days: Floats  # NaN for the undated


def pair_stories(
    one: Side, other: Side, threshold: float, published: Collection[tuple[int, int]] = ()
) -> list[tuple[int, int]]:
    """The rows to link, the most alike first.

    A pair's likeness is the cosine of its vectors, less a part of its two strongest terms, and
    fades with the days between the two.
    """
    found = list(_scored_candidates(one, other))
    if not found:
        return []
    rows, columns, scores = map(np.concatenate, zip(*found, strict=True))
    best = []
    for numbers, side in ((rows, one), (columns, other)):
        of_each = np.zeros(len(side.days))
        np.maximum.at(of_each, numbers, scores)
        best.append(of_each[numbers])
    needed = np.maximum(_NEARLY_BEST * np.minimum(*best), _FAIR * np.maximum(*best))
    pairs = list(zip(rows.tolist(), columns.tolist(), strict=True))
    share = np.where([pair in published for pair in pairs], _KEEPING, 1)
    linked = np.flatnonzero(scores >= share * np.maximum(threshold, needed))
    return [pairs[n] for n in linked[np.argsort(-scores[linked], kind="stable")]]


def _scored_candidates(one: Side, other: Side) -> Iterator[tuple[Indices, Indices, Floats]]:
    """A block of stories at a time, against those of the other language that are near in time."""
    left, right = (heaviest(side.vectors, _SEARCHED_TERMS) for side in (one, other))
    for start in range(0, len(one.days), _BLOCK):
        days = one.days[start : start + _BLOCK]
        # A comparison with NaN is false, so the undated are near to all.
        far = (other.days < days[0] - REACH_DAYS) | (other.days > days[-1] + REACH_DAYS)
        near = np.flatnonzero(~far)
        rough = (left[start : start + _BLOCK] @ right[near].T).tocsr()
        rough.data *= _fade(days[row_numbers(rough)], other.days[near[rough.indices]])
        top = heaviest(rough, _CANDIDATES)
        rows, columns = start + row_numbers(top), near[top.indices]
        if len(rows):
            shared = one.vectors[rows].multiply(other.vectors[columns]).tocsr()
            likeness = shared.sum(axis=1) - _DISCOUNT * heaviest(shared, _STRONGEST).sum(axis=1)
            yield rows, columns, likeness * _fade(one.days[rows], other.days[columns])


def _fade(days: Floats, other_days: Floats) -> Floats:
    gaps = np.nan_to_num(np.abs(days - other_days))
    return np.where(gaps <= REACH_DAYS, np.exp(-np.square(gaps / _FADING_DAYS) / 2), 0)
