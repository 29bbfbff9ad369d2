"""A linear-chain conditional random field on hashed features, for names in any language.

A language turns texts into `Tokens`: a row of numbers for each token (its word, its shape, ...).
A feature is the hash of up to three such numbers from nearby tokens, as a template lists them.
Decoding is Viterbi's algorithm on whole numbers, for many texts at once, so that NumPy does the
work and no process waits for a compiler. `scripts/fit_names.py` fits the weights.

Lafferty, McCallum and Pereira (2001), "Conditional random fields".
"""

import zlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from storyloom.model import EntityKind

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
#: Every attribute of the rows between texts. There are as many of those as a template can reach.
OUTSIDE, _REACH = 1 << 31, 3
_TOKENS_IN_CACHE = 512

Numbers = NDArray[Any]
# The (offset from the token, column of its row) of each number that goes into one feature.
Template = Sequence[tuple[int, int]]


class Tokens(NamedTuple):
    attributes: NDArray[np.uint32]  # a row for each token
    bounds: Numbers  # the row at which each text begins, and the number of rows
    starts: Numbers  # each token's offsets in its own text
    ends: Numbers
    candidates: Numbers  # the tokens that can be in a name, ascending


class Span(NamedTuple):
    start: int
    end: int
    kind: EntityKind


def hashed(text: str) -> int:
    """A string as an attribute, the same in every process."""
    return zlib.crc32(text.encode("utf-8", "replace"))


def stacked(texts: Sequence[bytes], columns: int) -> tuple[NDArray[np.uint32], Numbers]:
    """The `attributes` and `bounds` of texts, each given as its packed rows."""
    gap = np.full(_REACH * columns, OUTSIDE, np.uint32).tobytes()
    table = np.frombuffer(bytearray(gap).join([b"", *texts, b""]), np.uint32).reshape(-1, columns)
    bounds = np.cumsum([0, *(len(rows) // (4 * columns) + _REACH for rows in texts)])
    bounds[-1] = len(table)
    return table, bounds


def offsets(
    bounds: Numbers, lengths: Numbers, spaces: Numbers | int = 0
) -> tuple[Numbers, Numbers]:
    """The `starts` and `ends` of tokens of these lengths, with so many spaces after each."""
    steps = lengths + spaces
    starts = np.cumsum(steps, dtype=np.int64) - steps
    starts -= np.repeat(starts[bounds[:-1]], np.diff(bounds))
    return starts, starts + lengths


def template_table(templates: Sequence[Template]) -> NDArray[np.int64]:
    return np.array([[*each, *[(0, -1)] * (_PARTS - len(each))] for each in templates], np.int64)


class Crf:
    """`weights` has a row for each of `slots`; `transitions[a, b]` scores tag b after tag a."""

    def __init__(
        self, templates: Numbers, slots: Numbers, weights: Numbers, transitions: Numbers
    ) -> None:
        self._templates, self._transitions = templates, transitions.astype(np.int32)
        # Only differences decide, so tag 0 needs no column, and a row is a quick 32 bytes to copy.
        self._weights = np.zeros((len(slots) + 1, TAGS - 1), np.int16)
        np.subtract(weights[:, 1:], weights[:, :1], self._weights[1:], dtype=np.int16)
        self._rows = np.zeros(SLOTS, np.int32)
        self._rows[slots] = np.arange(1, len(slots) + 1)

    def spans(self, tokens: Tokens) -> list[list[Span]]:
        """The names of each text, in order."""
        at = tokens.candidates
        tags = _best_tags(self._scores(tokens), at, self._transitions)
        first, is_last = at[_IS_FIRST[tags]], _IS_LAST[tags]
        parts = tokens.starts[first], tokens.ends[at[is_last]], _KIND[tags[is_last]]
        spans = list(map(Span._make, zip(*(part.tolist() for part in parts), strict=True)))
        return [spans[a:b] for a, b in pairwise(first.searchsorted(tokens.bounds).tolist())]

    def _scores(self, tokens: Tokens) -> Numbers:
        """A row for each candidate, a column for each tag."""
        scores = np.zeros((len(tokens.candidates), TAGS), np.int16)
        for start in range(0, len(scores), _TOKENS_IN_CACHE):
            block = slice(start, start + _TOKENS_IN_CACHE)
            slots = feature_slots(tokens.attributes, tokens.candidates[block], self._templates)
            scores[block, 1:] = self._weights.take(self._rows.take(slots), 0).sum(0, np.int16)
        return scores


@cache
def load_crf(language: str) -> Crf:
    path = files("storyloom.text").joinpath("data", f"names-{language}.npz")
    with path.open("rb") as file, np.load(file) as stored:
        return Crf(**stored)


def feature_slots(attributes: Numbers, at: Numbers, templates: Numbers) -> Numbers:
    """A row for each template, with its slot for each of the tokens `at`."""
    width = attributes.shape[1]
    seeds = np.arange(1, len(templates) + 1, dtype=np.uint32) * np.uint32(0x9E3779B)
    codes = np.repeat(seeds[:, None], len(at), 1)
    for offset, column in templates.transpose(1, 2, 0):
        used = np.flatnonzero(column >= 0)
        mixed = attributes.take((offset * width + column)[used, None] + at * width)
        mixed ^= codes[used]
        mixed *= np.uint32(0x5BD1E995)
        mixed ^= mixed >> 15
        codes[used] = mixed
    return codes & (SLOTS - 1)


def _best_tags(scores: Numbers, at: Numbers, transitions: Numbers) -> Numbers:
    """Each run of neighbouring candidates is decoded alone, between two outside tags.

    All runs advance together, the longest first, so those that reach a step are a leading slice.
    """
    firsts = np.flatnonzero(np.diff(at, prepend=-2) > 1)
    lengths = np.diff(firsts, append=len(at))
    firsts = firsts[np.argsort(-lengths)]
    reaching = (len(firsts) - np.cumsum(np.bincount(lengths)))[:-1].tolist()
    totals: list[Numbers] = []  # for each step, the best score of each tag in each run
    for step, runs in enumerate(reaching):
        total = scores.take(firsts[:runs] + step, 0).T.astype(np.int32, order="C")
        if step:
            total += (totals[-1][:, None, :runs] + transitions[:, :, None]).max(0)
        else:
            total += transitions[0][:, None]
        totals.append(total)
    tags, following = np.zeros(len(at), np.intp), np.zeros(len(firsts), np.intp)
    for step, runs in reversed(list(enumerate(reaching))):
        following[:runs] = (totals[step].T + transitions.T.take(following[:runs], 0)).argmax(1)
        tags[firsts[:runs] + step] = following[:runs]
    return tags
