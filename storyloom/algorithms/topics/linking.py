"""Link stories by average similarity, so that a topic cannot drift from one thing to the next."""

import numpy as np
from numpy.typing import NDArray

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.linkage import average_linkage
from storyloom.algorithms.matrices import (
    Floats,
    Indices,
    Matrix,
    as_pairs,
    distinct_pairs,
    dots,
    heaviest,
    heaviest_of_product,
    mean_days,
    membership,
    nearest,
    only,
    unit_rows,
    with_values,
)
from storyloom.algorithms.weighting import inverse_frequency, term_vectors

_TITLE_WEIGHT = 0.6
_STORY_TERMS, _TOPIC_TERMS, _SEARCH_TERMS, _CANDIDATES = 80, 300, 20, 12
# Events come back after years, so time weakens a link only so far.
_FADING_SHARE, _FADE_DAYS = 0.35, 30
# Each round looks for neighbours afresh, among the topics so far. The surest links come first.
_ROUNDS = (1.5, 1.0, 1.0)


class StoryVectors:
    """`stories` numbers each row of the corpus by its story, from 0 up."""

    def __init__(self, corpus: Corpus, stories: Indices) -> None:
        members = membership(stories)
        whole = corpus.whole_counts
        # By stories, or the words of a much reported one would count for little.
        idf = inverse_frequency(members @ whole)

        def summed(counts: Matrix) -> Matrix:
            pages = term_vectors(counts, idf, corpus.sites, flattening=1)
            return unit_rows(heaviest_of_product(members, pages, _STORY_TERMS))

        self.all = unit_rows(summed(whole) + np.float32(_TITLE_WEIGHT) * summed(corpus.title))
        keys = set(corpus.entity_keys)
        is_name = np.array(
            [corpus.spelling(column).casefold() in keys for column in range(len(corpus.terms))],
            np.bool_,
        )
        self.names = unit_rows(only(self.all, is_name[self.all.indices]))
        self.words = unit_rows(only(self.all, ~is_name[self.all.indices]))
        self.days = mean_days(members, corpus.days)


def link_stories(
    vectors: StoryVectors,
    labels: Indices,
    weights: Floats,
    active: NDArray[np.bool_],
    threshold: float,
) -> Indices:
    """Merge the groups of stories in `labels`. `weights` says how many stories each stands for.

    Only a group with an `active` story looks for others to join. Returns each story's topic, from
    0 up. The method is average linkage (Sokal and Michener, 1958) down to `threshold`, on the
    likeness of names and of other words, weakened by time.
    """
    for factor in _ROUNDS:
        members = membership(labels)
        sizes = members @ weights
        shares = with_values(members, (weights / sizes[labels])[members.indices])
        days = mean_days(members, vectors.days)
        means, names, words = (
            heaviest_of_product(shares, part, _TOPIC_TERMS)
            for part in (vectors.all, vectors.names, vectors.words)
        )
        rows = np.flatnonzero(members @ active)
        found = nearest(heaviest(means, _SEARCH_TERMS), days, rows, _CANDIDATES, np.ones(1))
        first, second = distinct_pairs(*as_pairs(rows, found), len(sizes))
        # One famous name is not enough: the names and the rest must both agree.
        both = np.sqrt(dots(names, first, names, second) * dots(words, first, words, second))
        gaps = np.nan_to_num(np.abs(days[first] - days[second]), nan=_FADE_DAYS)
        fade = 1 - _FADING_SHARE * (1 - np.exp(-gaps / _FADE_DAYS))
        similarity = (both + dots(means, first, means, second)) / 2 * fade
        labels = average_linkage(first, second, similarity, sizes, threshold * factor)[labels]
    return labels
