"""Tell which pages of a story really report it, and which of them came first."""

import math
import statistics
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence

# A term is of the story's core if this share of the other pages have it.
_CORE = 0.25
_FEWEST_TO_JUDGE = 4


def closeness(pages: Sequence[Collection[str]]) -> list[float]:
    """Measure how much of a story each of its pages tells.

    Input: the distinct terms of each page's headline and lead.
    Result: for each page, the weight of the story's core that it holds, over the median page's.
    All get 1 where they are too few to judge, or have no core.
    Method: a term weighs the share of the other pages that have it, and nothing below a quarter.
    Reference: the cluster centroid of Radev, Jing and Budzikowska (2000), less the page itself.
    """
    if len(pages) < _FEWEST_TO_JUDGE:
        return [1.0] * len(pages)
    counts = Counter(term for terms in pages for term in terms)
    shares = {term: (count - 1) / (len(pages) - 1) for term, count in counts.items()}
    held = [math.fsum(shares[term] for term in terms if shares[term] >= _CORE) for terms in pages]
    usual = statistics.median(held)
    return [each / usual if usual else 1.0 for each in held]


def places(times: Sequence[tuple[float, float]]) -> list[int]:
    """Rank reports whose times may be known only to the day.

    Input: the earliest and the latest moment at which each may have appeared.
    Result: each one's place, from 1. Several share a place where the times cannot tell.
    Method: one more than the number of reports that were certainly earlier, which is standard
    competition ranking ("1224") on an interval order.
    """
    ends = sorted(end for _, end in times)
    return [1 + bisect_left(ends, start) for start, _ in times]
