"""A linear-chain conditional random field on hashed features, for names in any language.

A language turns a text into `Tokens`: a row of numbers for each token (its word, its shape, ...).
A feature is the hash of up to three such numbers from nearby tokens, as a template lists them.
Decoding is Viterbi's algorithm on whole numbers. `scripts/fit_names.py` fits the weights.

Lafferty, McCallum and Pereira (2001), "Conditional random fields".
"""

import zlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from storyloom.model import EntityKind
from storyloom.runtime.compiling import compiled

KINDS: tuple[EntityKind, ...] = get_args(EntityKind)
# Tag 0 is outside any name. Any other is 1 + 4 * its place in the name + the name's kind.
SINGLE, LAST, FIRST, MIDDLE = range(4)
TAGS = 1 + 4 * len(KINDS)
PLACE_OF_TAG = np.r_[-1, np.repeat(range(4), len(KINDS))]
_IS_FIRST, _IS_LAST = (np.isin(PLACE_OF_TAG, (SINGLE, edge)) for edge in (FIRST, LAST))
_KIND = np.array([None, *KINDS * 4], object)
SLOTS = 1 << 22
IMPOSSIBLE = -(1 << 24)
_PARTS = 3
# Plain Python tags about this many tokens in the time that Numba takes to load.
_TOKENS_WITHOUT_NUMBA = 1500

Numbers = NDArray[Any]
# The (offset from the token, column of its row) of each number that goes into one feature.
Template = Sequence[tuple[int, int]]


class Tokens(NamedTuple):
    attributes: NDArray[np.uint32]  # a row for each token
    starts: Numbers  # offsets in the text
    ends: Numbers
    candidates: NDArray[np.int64]  # the tokens that can be in a name, ascending


class Span(NamedTuple):
    start: int
    end: int
    kind: EntityKind


def hashed(text: str) -> int:
    """A string as an attribute, the same in every process."""
    return zlib.crc32(text.encode("utf-8", "replace"))


def template_table(templates: Sequence[Template]) -> NDArray[np.int64]:
    return np.array([[*each, *[(0, -1)] * (_PARTS - len(each))] for each in templates], np.int64)


class Crf:
    """`weights` has a row for each of `slots`; `transitions[a, b]` scores tag b after tag a."""

    def __init__(
        self, templates: Numbers, slots: Numbers, weights: Numbers, transitions: Numbers
    ) -> None:
        self._templates, self._transitions = templates, transitions
        self._weights = np.vstack([np.zeros((1, TAGS), np.int8), weights])
        self._rows = np.zeros(SLOTS, np.int32)
        self._rows[slots] = np.arange(1, len(slots) + 1)
        self._tagged = 0

    def spans(self, tokens: Tokens) -> list[Span]:
        """The names among the tokens, in order, as offsets in the text."""
        at = tokens.candidates
        self._tagged += len(at)
        slots_of, tags_of = feature_slots, _best_tags
        if self._tagged > _TOKENS_WITHOUT_NUMBA:
            slots_of, tags_of = _compiled(slots_of), _compiled(tags_of)
        slots = slots_of(tokens.attributes, at, self._templates)
        tags = tags_of(self._rows.take(slots), at, self._weights, self._transitions)
        last = _IS_LAST[tags]
        starts, ends = tokens.starts[at[_IS_FIRST[tags]]], tokens.ends[at[last]]
        return list(map(Span, starts.tolist(), ends.tolist(), _KIND[tags[last]].tolist()))


@cache
def load_crf(language: str) -> Crf:
    path = files("storyloom.text").joinpath("data", f"names-{language}.npz")
    with path.open("rb") as file, np.load(file) as stored:
        return Crf(**stored)


_compiled = cache(compiled)


def feature_slots(attributes: Numbers, at: Numbers, templates: Numbers) -> Numbers:
    """The slot of each feature of each of the tokens `at`."""
    slots = np.empty((len(at), len(templates)), np.int32)
    for n in range(len(at)):
        for feature in range(len(templates)):
            code = (feature + 1) * 0x9E3779B
            for part in range(_PARTS):
                column = templates[feature, part, 1]
                if column < 0:
                    break
                token = at[n] + templates[feature, part, 0]
                value = int(attributes[token, column]) if 0 <= token < len(attributes) else 1 << 31
                code = ((code ^ value) * 0x5BD1E995) & 0xFFFFFFFF
                code ^= code >> 15
            slots[n, feature] = code & (SLOTS - 1)
    return slots


def _best_tags(rows: Numbers, at: Numbers, weights: Numbers, transitions: Numbers) -> Numbers:
    """Each run of neighbouring candidates is decoded alone, between two outside tags."""
    tags = np.zeros(len(at), np.int64)
    scores = np.zeros((len(at), TAGS), np.int64)
    # A loop of its own, in which the processor can fetch many weights at once.
    for n in range(len(at)):
        for feature in range(rows.shape[1]):
            row = rows[n, feature]
            for tag in range(TAGS):
                scores[n, tag] += weights[row, tag]
    first = 0
    for n in range(len(at)):
        for tag in range(TAGS):
            best = transitions[0, tag]
            if n > first:
                best += scores[n - 1, 0]
                for before in range(1, TAGS):
                    best = max(best, scores[n - 1, before] + transitions[before, tag])
            scores[n, tag] += best
        if n + 1 == len(at) or at[n + 1] > at[n] + 1:
            following = 0
            for m in range(n, first - 1, -1):
                for tag in range(1, TAGS):
                    rival = scores[m, tags[m]] + transitions[tags[m], following]
                    if scores[m, tag] + transitions[tag, following] > rival:
                        tags[m] = tag
                following = tags[m]
            first = n + 1
    return tags
