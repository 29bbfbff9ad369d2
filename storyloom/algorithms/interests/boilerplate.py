"""Find the words that say who wrote a page rather than what it is about."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from storyloom.algorithms.matrices import (
    Indices,
    Matrix,
    heaviest,
    incidence,
    membership,
    only,
    row_numbers,
    unit_rows,
    with_values,
)
from storyloom.algorithms.weighting import inverse_frequency, term_vectors
from storyloom.text.scripts import fold
from storyloom.text.words import Memo

_FEWEST_USES = 3
_RUN_LENGTH, _RUN_SHARE_OF_SITE, _SITE_SHARE_OF_RUN = 4, 0.2, 0.8
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_COUNTERPARTS, _COMPARED_WORDS, _BLOCK = 5, 60, 500
_COUNTERPART_LIKENESS, _HOUSE_STYLE_RATIO, _HOUSE_STYLE_SHARE = 0.4, 4, 0.08
# British stems and their American forms. A pair is joined only if an event has both.
_BRITISH_STEMS = [
    (re.compile(pattern), american)
    for pattern, american in (
        (r"(?<=\w{3})our(?=$|hood|it)", "or"),
        (r"(?<=\w{3})is$", "iz"),
        (r"(?<=\w{4})is$", ""),
        (r"(?<=\w{3})enc$", "ens"),
        (r"(?<=\w{2})tr$", "ter"),
        (r"(?<=\w{4})mm$", "m"),
        (r"(?<=\w{3})ys$", "yz"),
    )
]
_american_forms = Memo(
    lambda term: [
        pattern.sub(american, term)
        for pattern, american in reversed(_BRITISH_STEMS)
        if term.isascii() and pattern.search(term)
    ]
)


def usual_spellings(terms: Sequence[str]) -> Indices:
    """For each term, the index of the one that it counts as."""
    places = {term: place for place, term in enumerate(terms)}
    usual = np.arange(len(terms), dtype=np.int32)
    for place, term in enumerate(terms):
        for form in _american_forms[term]:
            usual[place] = places.get(form, usual[place])
    return usual


def in_boilerplate(words: Indices, pages: Indices, sites: Indices) -> NDArray[np.bool_]:
    """Mark the runs of words that one site repeats from page to page, and others hardly use.

    `words` is all the text in order, `pages` is each word's page and `sites` each page's site.
    """
    marked = np.zeros(len(words), np.bool_)
    starts = np.flatnonzero(pages[_RUN_LENGTH - 1 :] == pages[: 1 - _RUN_LENGTH])
    hashes = np.zeros(len(starts), np.uint64)
    for step in range(_RUN_LENGTH):
        hashes = (hashes + words[starts + step].astype(np.uint64)) * _HASH_FACTOR
    _, runs, repeats = np.unique(hashes, return_inverse=True, return_counts=True)
    repeated = repeats[runs] >= _FEWEST_USES
    starts, runs = starts[repeated], runs[repeated]
    if not len(starts):
        return marked
    by_site = membership(sites) @ incidence(pages[starts], runs, (len(sites), len(repeats)))
    by_site.sort_indices()
    site = sites[pages[starts]]
    uses = by_site[site, runs]
    is_own = uses >= _SITE_SHARE_OF_RUN * by_site.sum(axis=0)[runs]
    is_usual = uses >= np.maximum(_FEWEST_USES, _RUN_SHARE_OF_SITE * np.bincount(sites)[site])
    for step in range(_RUN_LENGTH):
        marked[starts[is_own & is_usual] + step] = True
    return marked


def without_house_style(
    counts: Matrix, sites: Indices, terms: Sequence[str], site_names: Sequence[str]
) -> Matrix:
    """Drop from a site's pages its name, and its words that others do without on the same subject.

    A page on a subject that no other site covers is no evidence, so such a subject keeps its words.
    """
    present = with_values(counts, np.ones(counts.nnz))
    counterparts = _counterparts(counts, sites)
    compared = membership(sites).multiply(np.diff(counterparts.indptr) > 0).tocsr()
    uses, expected = compared @ present, compared @ counterparts @ present
    site, column = sites[row_numbers(counts)], counts.indices
    for matrix in (uses, expected):
        matrix.sort_indices()
    fewest = np.maximum(_FEWEST_USES, _HOUSE_STYLE_SHARE * compared.sum(axis=1))
    is_house_style = uses[site, column] >= np.maximum(
        fewest[site], _HOUSE_STYLE_RATIO * expected[site, column]
    )
    names = _own_names(terms, site_names)
    return only(counts, ~is_house_style & (names[site, column] == 0))


def _counterparts(counts: Matrix, sites: Indices) -> Matrix:
    """For each page, the most similar pages of other sites, with weights that sum to 1."""
    vectors = term_vectors(counts, inverse_frequency(counts), sites + 1)
    vectors = unit_rows(heaviest(vectors, _COMPARED_WORDS))
    transposed, count = vectors.T.tocsr(), min(_COUNTERPARTS, len(sites))
    pages, others = [], []
    for start in range(0, len(sites), _BLOCK):
        rows = np.arange(start, min(start + _BLOCK, len(sites)))
        likeness = (vectors[rows] @ transposed).toarray()
        likeness[rows - start, rows] = 0
        nearest_of_all = likeness.max(axis=1)
        likeness[sites[rows, None] == sites] = 0
        best = np.argpartition(-likeness, count - 1, axis=1)[:, :count]
        is_covered = likeness.max(axis=1) > _COUNTERPART_LIKENESS * nearest_of_all
        found = (np.take_along_axis(likeness, best, axis=1) > 0) & is_covered[:, None]
        pages.append(np.repeat(rows, found.sum(axis=1)))
        others.append(best[found])
    links = incidence(np.concatenate(pages), np.concatenate(others), (len(sites), len(sites)))
    return with_values(links, 1 / np.diff(links.indptr)[row_numbers(links)])


def _own_names(terms: Sequence[str], site_names: Sequence[str]) -> Matrix:
    """Sites x terms: the terms that begin a site's name or one of its words."""
    places = {term: place for place, term in enumerate(terms)}
    pairs = [
        (site, places[word[:end]])
        for site, name in enumerate(site_names)
        for word in fold(name).split(".")[0].split()
        # A stem may lack a word's last letters; 新华网 signs as 新华社 and 新华.
        for end in range(max(2, len(word) - 2), len(word) + 1)
        if word[:end] in places
    ]
    sites, columns = np.array(pairs, np.int32).reshape(-1, 2).T
    return incidence(sites, columns, (len(site_names), len(terms)))
