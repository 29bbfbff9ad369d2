"""The paper's formulas, on numbers that can be worked by hand."""

from math import exp, log, sqrt

import numpy as np
import pytest
from scipy import sparse

from storyloom.algorithms.matrices import membership
from storyloom.algorithms.stories import tlfic
from storyloom.algorithms.stories.settings import TlficSettings
from storyloom.algorithms.weighting import inverse_frequency


def matrix(*rows):
    return sparse.csr_array(np.array(rows, np.float32))


def test_formula_3_1_with_200_phantom_pages():
    counts = matrix([3, 1], [0, 2], [0, 1])
    weights = tlfic.keyword_weights(counts, inverse_frequency(counts)).toarray()
    common = log(203 / 3)
    assert weights == pytest.approx(
        np.array([[3 * log(203), common], [0, 2 * common], [0, common]])
    )


def test_formula_3_2_is_the_cosine_of_the_centroids():
    pages = matrix([1, 0, 0], [0, 1, 0], [0, 0.6, 0.8])
    first, second = tlfic.centroids_of(membership(np.array([0, 0, 1])), pages).toarray()
    assert first @ second == pytest.approx(0.6 / sqrt(2))


def test_formula_3_3_falls_by_e_in_a_week_and_spares_the_undated():
    found = tlfic.temporal_similarity(
        np.array([5, 12, 1.5, np.nan]), np.full(4, 5), TlficSettings()
    )
    assert found == pytest.approx([1, exp(-1), exp(-0.5), 1])


def test_formula_3_4_is_their_product():
    pages, days = matrix([1, 0], [0.6, 0.8], [0, 1]), np.array([0.0, 14, 14])
    found = tlfic.page_similarity(
        pages, days, np.array([0, 1, 0]), np.array([1, 2, 2]), TlficSettings()
    )
    assert found == pytest.approx([0.6 * exp(-2), 0.8, 0])
