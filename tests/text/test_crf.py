import random

import numpy as np
import pytest

from scripts.crf_training import Recipe, fit
from storyloom.text.names import crf
from storyloom.text.names.crf import Crf, Span, Tokens
from storyloom.text.scripts import code_points

TEMPLATES = [[(0, 0)], [(-1, 0)], [(1, 0)], [(-1, 0), (0, 0)]]


def tokens(texts):
    table, bounds = crf.stacked([code_points(text).tobytes() for text in texts], 1)
    inside = table[:, 0] != crf.OUTSIDE
    candidates = np.flatnonzero(inside & (table[:, 0] != ord(".")))
    return Tokens(table, bounds, *crf.offsets(bounds, inside), candidates)


def example(rng):
    """A run of p is a person and a run of q a place."""
    text, names = "", []
    for _ in range(rng.randrange(6)):
        letter, size = rng.choice("pq"), rng.randint(1, 4)
        names.append(Span(len(text), len(text) + size, "person" if letter == "p" else "place"))
        text += letter * size + rng.choice([".", "a", "a.b", "ba"])
    return text, names


@pytest.fixture(scope="module")
def weights():
    rng = random.Random(1)
    examples = [example(rng) for _ in range(300)]
    return fit([(tokens([text]), names) for text, names in examples], TEMPLATES, Recipe())


def test_a_fitted_model_tags_new_texts_alone_and_together(weights):
    model, rng = Crf(**weights), random.Random(2)
    texts, names = zip(*(example(rng) for _ in range(200)), strict=True)
    assert model.spans(tokens(texts)) == list(names)
    assert [model.spans(tokens([text]))[0] for text in texts] == list(names)
