"""Link stories by average similarity, so that a topic cannot drift from one thing to the next."""

import numpy as np
from numpy.typing import NDArray

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.linkage import average_linkage, cores_of, subdivide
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
# A story's likeness to its published topic counts this many times.
_STAYING_FACTOR = 1.25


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


class _Groups:
    """Groups of stories, numbered by `labels`, as the means of their vectors."""

    def __init__(self, vectors: StoryVectors, labels: Indices, weights: Floats) -> None:
        members = membership(labels)
        self.sizes = members @ weights
        shares = with_values(members, (weights / self.sizes[labels])[members.indices])
        self._days = mean_days(members, vectors.days)
        self._all, self._names, self._words = (
            heaviest_of_product(shares, part, _TOPIC_TERMS)
            for part in (vectors.all, vectors.names, vectors.words)
        )

    def neighbours(self, rows: Indices) -> tuple[Indices, Indices]:
        terms = heaviest(self._all, _SEARCH_TERMS)
        return as_pairs(rows, nearest(terms, self._days, rows, _CANDIDATES, np.ones(1)))

    def similarity(self, first: Indices, second: Indices) -> Floats:
        whole, names, words = (
            dots(part, first, part, second) for part in (self._all, self._names, self._words)
        )
        gaps = np.nan_to_num(np.abs(self._days[first] - self._days[second]), nan=_FADE_DAYS)
        fade = 1 - _FADING_SHARE * (1 - np.exp(-gaps / _FADE_DAYS))
        # One famous name is not enough: the names and the rest must both agree.
        similarity: Floats = (np.sqrt(names * words) + whole) / 2 * fade
        return similarity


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
        groups = _Groups(vectors, labels, weights)
        pairs = groups.neighbours(np.unique(labels[active]))
        first, second = distinct_pairs(*pairs, len(groups.sizes))
        similarity = groups.similarity(first, second)
        merges = average_linkage(first, second, similarity, groups.sizes, threshold * factor)
        labels = merges[labels]
    return labels


def revise_topics(
    vectors: StoryVectors,
    published: Indices,
    weights: Floats,
    changed: NDArray[np.bool_],
    threshold: float,
) -> Indices:
    """Like `link_stories`, but from the `published` topics, in which a new story is alone.

    New stories join topics, as do `changed` ones that have become unlike their own. The stories of
    the topics so reached are then linked afresh, which cuts each topic into a core and other parts.
    A part stays unless it is far too unlike the core, or far more like another topic.
    """
    each = np.arange(len(published))

    def apart(labels: Indices, loose: NDArray[np.bool_]) -> Indices:
        return subdivide(labels, np.where(loose, each, -1))

    def leaving(labels: Indices, parts: Indices) -> NDArray[np.bool_]:
        groups = _Groups(vectors, parts, weights)
        topics, cores = cores_of(labels, parts, groups.sizes)
        others = np.flatnonzero(cores != np.arange(len(cores)))
        first, second = groups.neighbours(others)
        elsewhere = groups.similarity(first, second) * (topics[first] != topics[second])
        best = np.full(len(cores), threshold)
        np.maximum.at(best, first, elsewhere)
        leaves = np.zeros(len(cores), np.bool_)
        leaves[others] = _STAYING_FACTOR * groups.similarity(others, cores[others]) < best[others]
        return leaves[parts]

    loose = changed & (np.bincount(published)[published] == 1)
    loose |= changed & leaving(published, apart(published, changed))
    if not loose.any():
        return published
    labels = link_stories(vectors, apart(published, loose), weights, loose, threshold)
    reached = np.isin(labels, labels[loose])
    afresh = link_stories(vectors, apart(labels, reached), weights, reached, threshold)
    parts = subdivide(labels, afresh)
    if not (loose := leaving(labels, parts)).any():
        return labels
    labels = subdivide(labels, np.where(loose, parts, -1))
    return link_stories(vectors, labels, weights, loose, threshold)
