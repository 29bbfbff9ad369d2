"""Find the passages that say best what many pages say, and tell when two say the same."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

Vector: TypeAlias = dict[str, float]
REPEAT = 0.5  # the `overlap` at which two passages say the same
_RELEVANT = 0.35  # of the best passage's score


class TermSpace:
    """Weighs a term by its rarity in some `background` texts, each given as its distinct terms.

    The weight is the inverse document frequency raised to a `power`. A negative one favours the
    terms that most texts share. Vectors are dicts, since a few dozen short texts are compared
    sooner than SciPy is imported.
    """

    def __init__(self, background: Sequence[Collection[str]], power: float = 1) -> None:
        counts = Counter(term for terms in background for term in terms)
        weights = [math.log1p(len(background) / (n or 1)) for n in range(len(background) + 1)]
        weights = [(weight or 1) ** power for weight in weights]
        self._unseen = weights[0]
        self._rarity = {term: weights[count] for term, count in counts.items()}

    def vector(self, terms: Iterable[str]) -> Vector:
        """Of unit length."""
        weights = {term: self._rarity.get(term, self._unseen) for term in terms}
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}


def cosine(one: Vector, other: Vector) -> float:
    return math.fsum(one[term] * other[term] for term in one.keys() & other.keys())


def centroid(vectors: Iterable[Vector], weights: Iterable[float]) -> Vector:
    total: defaultdict[str, float] = defaultdict(float)
    for vector, weight in zip(vectors, weights, strict=True):
        for term, value in vector.items():
            total[term] += weight * value
    return total


def rank_passages(vectors: Sequence[Vector], merits: Sequence[float], centre: Vector) -> list[int]:
    """Order passages by how well each speaks for all.

    Input: each passage's unit vector and its merit as a quotation; the centroid of what was said.
    Result: the passages' indices, the best first; equals keep their order.
    Method: the cosine with the centroid, times the merit.
    Reference: Radev, Jing and Budzikowska, "Centroid-based summarization of multiple documents",
    2000.
    """
    scores = [merit * cosine(vector, centre) for vector, merit in zip(vectors, merits, strict=True)]
    return sorted(range(len(scores)), key=lambda index: -round(scores[index], 9))


def overlap(one: Vector, other: Vector) -> float:
    """The share of either passage that the other holds too, whichever is more.

    Unlike their cosine, it is high for a headline and a long sentence that contains it.
    """
    shared = one.keys() & other.keys()
    return max(math.fsum(vector[term] ** 2 for term in shared) for vector in (one, other))


def choose_passages(
    vectors: Sequence[Vector],
    merits: Sequence[float],
    centre: Vector,
    sources: Sequence[object],
    most: int,
) -> list[int]:
    """Pick a few passages that cover what all say, from different sources and with no repeat.

    Input: that of `rank_passages`, and each passage's source.
    Result: the indices of at `most` that many passages, in the order chosen.
    Method: drop the passages far from the centroid. Then take the best, lower the centroid's weight
    on its terms, drop those that repeat it or share its source, and rank the rest again.
    Reference: the re-weighting of SumBasic (Nenkova and Vanderwende, 2005).
    """
    scores = [merit * cosine(vector, centre) for vector, merit in zip(vectors, merits, strict=True)]
    least = _RELEVANT * max(scores, default=0)
    left, chosen = [n for n, score in enumerate(scores) if score >= least], list[int]()
    centre = dict(centre)
    while left and len(chosen) < most:
        best = left[rank_passages([vectors[n] for n in left], [merits[n] for n in left], centre)[0]]
        chosen.append(best)
        for term in vectors[best]:
            centre[term] /= 4
        left = [
            n
            for n in left
            if sources[n] != sources[best] and overlap(vectors[n], vectors[best]) < REPEAT
        ]
    return chosen
