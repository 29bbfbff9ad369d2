import random

import numpy as np
import pytest

from scripts.crf_training import Recipe, fit
from storyloom.text.names import crf
from storyloom.text.names.crf import Crf, Span, Tokens
from storyloom.text.scripts import code_points

TEMPLATES = [[(0, 0)], [(-1, 0)], [(1, 0)], [(-1, 0), (0, 0)]]


def tokens(text):
    at = np.arange(len(text))
    codes = code_points(text)
    return Tokens(codes.reshape(-1, 1), at, at + 1, np.flatnonzero(codes != ord(".")))


def example(rng):
    """A run of p is a person and a run of q a place."""
    text, names = "", []
    for _ in range(rng.randrange(6)):
        letter, size = rng.choice("pq"), rng.randint(1, 4)
        names.append(Span(len(text), len(text) + size, "person" if letter == "p" else "place"))
        text += letter * size + rng.choice([".", "a", "a.b", "ba"])
    return tokens(text), names


@pytest.fixture(scope="module")
def weights():
    rng = random.Random(1)
    return fit([example(rng) for _ in range(300)], TEMPLATES, Recipe())


@pytest.mark.parametrize("limit", [-1, 10**9], ids=["compiled", "plain Python"])
def test_a_fitted_model_tags_new_text(weights, monkeypatch, limit):
    monkeypatch.setattr(crf, "_TOKENS_WITHOUT_NUMBA", limit)
    model, rng = Crf(**weights), random.Random(2)
    for _ in range(30):
        text, names = example(rng)
        assert model.spans(text) == names
