"""How much a term says about a page, judged from the pages at hand."""

import numpy as np

from storyloom.algorithms import kernels
from storyloom.algorithms.matrices import Floats, Indices, Matrix, arrays, unit_rows, with_values

# With few pages every word looks common, so frequencies count as if among this many more.
_UNSEEN_PAGES, _UNSEEN_SITE_PAGES = 200, 20
# A site may use a term in this many pages before it counts as that site's boilerplate.
_BOILERPLATE_ALLOWANCE, _BOILERPLATE_SLOPE = 2, 1.3
# Plain IDF lets one odd word outweigh the several fairly rare ones that name an event.
_FLATTENING = 0.6


def page_counts(counts: Matrix) -> Indices:
    """The number of pages that have each column."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def inverse_frequency(counts: Matrix) -> Floats:
    pages: int = counts.shape[0] + _UNSEEN_PAGES
    by_count = np.log(pages / np.maximum(np.arange(pages), 1)).astype(np.float32)
    return by_count[page_counts(counts)]


def term_vectors(
    counts: Matrix, idf: Floats, sites: Indices, flattening: float = _FLATTENING
) -> Matrix:
    """TF-IDF rows of unit length. `sites` numbers each row's site, with 0 for none.

    A term that a site puts in many of its pages (its name, a byline, a footer) counts there as a
    common word, however rare it is elsewhere.
    """
    # Each step takes the name of the last, which frees an array as long as the counts.
    weight = np.empty(counts.nnz, np.float32)
    by_site = np.argsort(sites, kind="stable").astype(np.int32)
    kernels.count_by_group(arrays(counts), counts.shape[1], by_site, sites.astype(np.int32), weight)
    pages = np.where(sites > 0, np.bincount(sites)[sites] + _UNSEEN_SITE_PAGES, 1e30)
    weight = np.maximum(weight - _BOILERPLATE_ALLOWANCE, 1e-3)
    weight = np.repeat(pages.astype(np.float32), np.diff(counts.indptr)) / weight
    weight = _BOILERPLATE_SLOPE * np.log(weight)
    weight = np.minimum(1, weight / idf[counts.indices])
    weight *= (idf**flattening)[counts.indices]
    weight *= 1 + np.log(counts.data)
    return unit_rows(with_values(counts, weight))
