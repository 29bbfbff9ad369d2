"""What the pair model sees of two pages: their likeness, and how unusual that likeness is."""

import numpy as np
from scipy import sparse

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.matrices import (
    Floats,
    Indices,
    Matrix,
    as_pairs,
    distinct_pairs,
    dots,
    heaviest,
    heaviest_of_product,
    nearest,
    present,
    unit_rows,
    with_values,
)
from storyloom.algorithms.weighting import inverse_frequency, page_counts, term_vectors
from storyloom.text.scripts import code_points, fold

_CANDIDATES, _CLOSEST, _CONTEXT_PAGES = 36, 16, 8
_SEARCH_TERMS, _CONTEXT_TERMS = 30, 30
_FADE_DAYS, _MOST_RECURRENCE = 7, 1.3
_FADE = 0.4 + 0.6 * np.exp(-np.arange(90) / _FADE_DAYS)
_NEXT_DAY, _FAR_DAYS, _LONGEST_GAP_DAYS = 1.5, 2.5, 30
_GRAM_BITS, _LONGEST_HEADLINE = 18, 120


def ordered(one: Floats, other: Floats) -> list[Floats]:
    """A value of each of two sides, in a form that is the same whichever side comes first."""
    return [np.minimum(one, other), np.maximum(one, other)]


def time_features(
    gap: Floats, cosine: Floats, likeness: Floats, recurrence: list[Floats]
) -> list[Floats]:
    """`gap` is in days, or NaN. `cosine` is faded by it.

    Two sides of different days seem a recurring kind, as daily reports are, if their `likeness` is
    no more than the `recurrence` that each has with pages of yet other days.
    """
    days = np.nan_to_num(gap).astype(np.float32)
    usual = (np.minimum(side / (likeness + 0.01), _MOST_RECURRENCE) for side in recurrence)
    return [
        np.sqrt(cosine * np.exp(-days / _FADE_DAYS)),
        np.isnan(gap).astype(np.float32),
        *(side**2 * np.minimum(days, _NEXT_DAY) for side in usual),
    ]


class PairFeatures:
    """Prepared once for some rows of a corpus. Pages are given as indices into those rows."""

    def __init__(self, corpus: Corpus, rows: Indices) -> None:
        def own(matrix: Matrix) -> Matrix:
            return matrix if len(rows) == len(corpus) else matrix[rows]

        self.days, self.sites = corpus.days[rows], corpus.sites[rows]
        self.whole, self.head = own(corpus.whole_vectors), own(corpus.vectors)
        grams = _character_grams(corpus.headlines)
        self.grams = own(term_vectors(grams, inverse_frequency(grams), corpus.sites))
        title = own(term_vectors(corpus.title, corpus.idf, corpus.sites))
        # Their product is the share of one page's title that the other page has at all.
        self._title_shares, self._terms = with_values(title, title.data**2), present(self.whole)
        self._plain = own(term_vectors(corpus.whole_counts, corpus.idf, corpus.sites, flattening=1))
        self._rare = [own(_rarity(corpus.whole_vectors)), own(_rarity(corpus.entities))]
        self._entity_count = np.log1p(np.diff(corpus.entities.indptr)[rows], dtype=np.float32)
        blend = heaviest(unit_rows(corpus.whole_vectors + corpus.vectors), _SEARCH_TERMS)
        neighbours = nearest(blend, corpus.days, rows, _CANDIDATES, _FADE)
        self._study_neighbours(corpus, rows, neighbours[:, :_CLOSEST], blend)
        place = np.full(len(corpus) + 1, -1, np.int32)  # so that -1, for none, stays -1
        place[rows] = np.arange(len(rows))
        # The fitted sets have few pairs so far apart, so the model cannot be trusted with them.
        neighbours[np.abs(self.days[:, None] - corpus.days[neighbours]) > _LONGEST_GAP_DAYS] = -1
        self.candidates = distinct_pairs(*as_pairs(place[rows], place[neighbours]), len(rows))

    def _study_neighbours(
        self, corpus: Corpus, rows: Indices, neighbours: Indices, blend: Matrix
    ) -> None:
        whole, found = corpus.whole_vectors, neighbours >= 0
        pages, others = as_pairs(rows, neighbours)
        likeness = np.zeros(neighbours.shape, np.float32)
        likeness[found] = dots(whole, pages, whole, others)
        #: High for a page that is much like pages of other days, as a daily report is.
        far = np.abs(self.days[:, None] - corpus.days[neighbours]) > _FAR_DAYS
        self.recurrence = np.sort(likeness * far, axis=1)[:, -3:].mean(axis=1)
        self._best = likeness.max(axis=1)
        # A headline says little; with its neighbours' words it says which event it is about.
        weights = np.c_[np.maximum(self._best, 0.3), likeness[:, :_CONTEXT_PAGES]] ** 2
        members = np.c_[rows, np.maximum(neighbours[:, :_CONTEXT_PAGES], 0)].astype(np.int32)
        ends = np.arange(0, members.size + 1, members.shape[1], dtype=np.int32)
        circle = sparse.csr_array(
            (weights.ravel(), members.ravel(), ends), (len(rows), len(corpus))
        )
        self.context = unit_rows(heaviest_of_product(circle, blend, _CONTEXT_TERMS))

    def __call__(self, first: Indices, second: Indices) -> Floats:
        """A row for each feature, a column for each pair."""

        def product(matrix: Matrix) -> Floats:
            return dots(matrix, first, matrix, second)

        def each(values: Floats) -> list[Floats]:
            return ordered(values[first], values[second])

        whole = product(self.whole)
        shares, has = self._title_shares, self._terms
        covered = ordered(dots(shares, first, has, second), dots(has, first, shares, second))
        gap = np.abs(self.days[first] - self.days[second])
        features = [
            *map(np.sqrt, [whole, product(self.grams), product(self.context), *covered]),
            *(np.log1p(product(rare)) for rare in self._rare),
            *time_features(gap, product(self._plain), whole, each(self.recurrence)),
            (self.sites[first] == self.sites[second]) & (self.sites[first] > 0),
            *each(self._entity_count),
            *(whole / np.maximum(best, whole + 1e-6) for best in each(self._best)),
        ]
        return np.array(features, np.float32)


def _rarity(counts: Matrix) -> Matrix:
    """Rows whose product counts 1 for a term that only the two have, less the more have it."""
    weights = np.sqrt(2 / np.maximum(page_counts(counts), 2), dtype=np.float32)
    return with_values(counts, weights[counts.indices])


def _character_grams(headlines: list[str]) -> Matrix:
    """Hashed pairs of Chinese characters and runs of four others: they survive a wrong cut."""
    padded = [headline[:_LONGEST_HEADLINE] + "\0\0\0" for headline in headlines]
    codes = code_points(fold("".join(padded)))
    rows = np.repeat(np.arange(len(padded), dtype=np.int32), list(map(len, padded)))[:-3]
    a, b, c, d = (codes[start : len(codes) - 3 + start] for start in range(4))
    wide = (a >= 0x3400) & (a < 0xFB00)
    keep = np.where(wide, (b >= 0x3400) & (b < 0xFB00), (a > 0) & (d > 0) & (d < 0x3000))
    mix = np.uint32(0x9E3779B1)
    pairs = (a * mix + b) * mix
    hashes = np.where(wide, pairs, ((pairs + c) * mix + d) * mix) >> (32 - _GRAM_BITS)
    places = rows[keep], hashes[keep].astype(np.int32)
    return sparse.csr_array((np.ones(keep.sum(), np.float32), places), (len(padded), 2**_GRAM_BITS))
