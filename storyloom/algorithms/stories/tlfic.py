"""TLFIC, the time-enhanced clustering of Zhao, Li and Jin, kept sparse and windowed in time.

A set of clusters is a matrix with a row for each and a column for each page. Until the last step
they may overlap.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.matrices import (
    Floats,
    Indices,
    Matrix,
    as_pairs,
    best_per_group,
    components,
    dots,
    heaviest,
    heaviest_of_product,
    incidence,
    membership,
    nearest,
    only,
    row_numbers,
    unit_rows,
    with_values,
)
from storyloom.algorithms.stories.settings import TlficSettings
from storyloom.algorithms.weighting import inverse_frequency, page_counts

Days = NDArray[np.float64]
_ENTITIES_PER_PAGE, _KEYWORDS_PER_PAGE = 4, 8
_FEWEST_KEYWORDS = 3
_CENTROID_TERMS, _CENTROID_NEIGHBOURS = 24, 6
# In refinement a page meets this many of the cluster's next pages, in order of time.
_REFINEMENT_WINDOW = 24
# A pair's pages are split where they pause for this many decay lengths.
_PAUSE = 2


def cluster(corpus: Corpus, rows: Indices, settings: TlficSettings) -> Indices:
    """Group pages into stories by their <entity, keyword> pairs and their times.

    `rows` are the pages of `corpus` to group; the others only add to the document frequencies.
    Returns a label for each of `rows`. Equal labels are one story.

    The pages of each pair are a cluster. Clusters with like centroids merge, split into the parts
    that similar pages hold together, and merge again. docs/stories.md lists the departures from
    Zhao, Li and Jin, "A Time-Enhanced Topic Clustering Approach for News Web Search".
    """
    counts = (2 * corpus.title + corpus.lead)[rows]
    weights = keyword_weights(counts, corpus.idf)
    # Where most pages are about one thing, all of its words are light: such a page keeps them all.
    heavy = weights.data >= settings.keyword_weight
    heavy |= (np.diff(only(weights, heavy).indptr) < _FEWEST_KEYWORDS)[row_numbers(weights)]
    vectors, days = unit_rows(only(weights, heavy)), corpus.days[rows]
    entities = corpus.entities[rows]
    clusters, pairs = _initial_clusters(
        _frequent(entities, inverse_frequency(corpus.entities), _ENTITIES_PER_PAGE, settings),
        _frequent(only(counts, heavy), corpus.idf, _KEYWORDS_PER_PAGE, settings),
        days,
        settings,
    )
    clusters = _merge(clusters, vectors, days, settings, pairs)
    clusters = _refine(clusters, vectors, days, settings)
    return _nearest_cluster(_merge(clusters, vectors, days, settings), vectors)


def keyword_weights(counts: Matrix, idf: Floats) -> Matrix:
    """Formula 3.1: term frequency x inverse document frequency."""
    return with_values(counts, counts.data * idf[counts.indices])


def centroids_of(clusters: Matrix, vectors: Matrix) -> Matrix:
    """Of unit length, so that the product of two is the cosine of formula 3.2."""
    return unit_rows(heaviest_of_product(clusters, vectors, _CENTROID_TERMS))


def page_similarity(
    vectors: Matrix, days: Days, first: Indices, second: Indices, settings: TlficSettings
) -> Floats:
    """Formula 3.4: the cosine of the keywords x the nearness in time."""
    nearness = temporal_similarity(days[first], days[second], settings)
    return dots(vectors, first, vectors, second) * nearness


def _frequent(counts: Matrix, idf: Floats, most: int, settings: TlficSettings) -> Matrix:
    """Each page's weightiest columns, among those that it repeats enough and shares with a page."""
    shared = page_counts(counts) > 1
    counts = only(counts, (counts.data >= settings.pair_count) & shared[counts.indices])
    return heaviest(keyword_weights(counts, idf), most)


def _initial_clusters(
    entities: Matrix, keywords: Matrix, days: Days, settings: TlficSettings
) -> tuple[Matrix, Matrix]:
    """The pages of each <entity, keyword> pair, and a matrix that marks each cluster's pair."""
    # Where the tagger found no name that another page has, the best keyword stands in for one.
    nameless = np.diff(entities.indptr) == 0
    stand_ins = heaviest(only(keywords, nameless[row_numbers(keywords)]), 2)
    subjects = sparse.hstack([stand_ins, entities], format="csr")
    subject_pages = row_numbers(subjects)
    crossed = keywords[subject_pages]
    entry = row_numbers(crossed)
    pages, subject, keyword = subject_pages[entry], subjects.indices[entry], crossed.indices
    order = np.lexsort((pages, keyword, subject))
    pages, subject, keyword = pages[order], subject[order], keyword[order]
    starts = np.ones(len(pages), np.bool_)
    starts[1:] = (np.diff(subject) != 0) | (np.diff(keyword) != 0)
    starts[1:] |= np.diff(days[pages]) > _PAUSE * settings.decay_days
    labels = np.cumsum(starts) - 1
    shared = np.bincount(labels)[labels] > 1
    labels, starts = np.cumsum(starts[shared]) - 1, starts & shared
    size = int(starts.sum())
    marks = np.concatenate([subject[starts], keyword[starts]])
    pairs = incidence(np.tile(np.arange(size), 2), marks, (size, subjects.shape[1]))
    return incidence(labels, pages[shared], (size, len(days))), pairs


def temporal_similarity(first: Days, second: Days, settings: TlficSettings) -> Days:
    """Formula 3.3. An undated page is judged by its words alone."""
    gaps: Days = np.nan_to_num(np.abs(first - second))
    return np.exp(-gaps / settings.decay_days)


def _merge(
    clusters: Matrix, vectors: Matrix, days: Days, settings: TlficSettings, pairs: Matrix = None
) -> Matrix:
    """Join clusters with like centroids (formula 3.2).

    Initial clusters must have an entity or keyword in common. Refined ones must be near in time,
    or the merge would undo the refinement.
    """
    middles = clusters.indices[(clusters.indptr[:-1] + clusters.indptr[1:]) // 2]
    order = np.argsort(middles, kind="stable")
    clusters, times = clusters[order], days[middles[order]]
    centroids = centroids_of(clusters, vectors)
    everyone = np.arange(len(order))
    fade = np.exp(-np.arange(60) / settings.decay_days)
    first, second = as_pairs(
        everyone, nearest(centroids, times, everyone, _CENTROID_NEIGHBOURS, fade, reach=40)
    )
    similarity = dots(centroids, first, centroids, second)
    if pairs is None:
        similarity *= temporal_similarity(times[first], times[second], settings)
    else:
        similarity *= dots(pairs, order[first], pairs, order[second]) > 0
    alike = similarity >= settings.merge_similarity
    merged = membership(components(first[alike], second[alike], len(order))) @ clusters
    merged.sort_indices()
    return with_values(merged, np.ones(merged.nnz))


def _refine(clusters: Matrix, vectors: Matrix, days: Days, settings: TlficSettings) -> Matrix:
    """Split each cluster into the parts that similar pages hold together (formula 3.4)."""
    owner, pages = row_numbers(clusters), clusters.indices
    parts: Indices = np.arange(len(pages))
    firsts, seconds = [parts[:0]], [parts[:0]]
    for step in range(1, _REFINEMENT_WINDOW + 1):
        first = np.flatnonzero(owner[step:] == owner[:-step])
        first = first[parts[first] != parts[first + step]]
        similarity = page_similarity(vectors, days, pages[first], pages[first + step], settings)
        firsts.append(first[similarity >= settings.refine_similarity])
        seconds.append(firsts[-1] + step)
        if step in (2, _REFINEMENT_WINDOW):  # pages already joined need no more comparing
            parts = components(np.concatenate(firsts), np.concatenate(seconds), len(pages))
    refined = incidence(parts, pages, (len(pages), len(days)))
    return refined[np.flatnonzero(np.diff(refined.indptr) > 1)]


def _nearest_cluster(clusters: Matrix, vectors: Matrix) -> Indices:
    """A page in several clusters stays in the one most like it; a page in none is alone."""
    owner, pages = row_numbers(clusters), clusters.indices
    # Summed over the members, so that a story is not robbed of pages by its own fragments.
    likeness = dots(clusters @ vectors, owner, vectors, pages)
    best = best_per_group(pages, likeness)
    labels: Indices = np.arange(clusters.shape[1], dtype=np.int32) + clusters.shape[0]
    labels[pages[best]] = owner[best]
    return labels
