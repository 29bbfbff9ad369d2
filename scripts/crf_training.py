"""Fit the name tagger's conditional random field: AdaGrad on the log likelihood, with dropout."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numba
import numpy as np

from storyloom.text.names import crf
from storyloom.text.names.crf import KINDS, TAGS, Numbers, Span, Template, Tokens

_PLACE = crf.PLACE_OF_TAG
_KIND = np.r_[-1, np.tile(range(len(KINDS)), 4)]
_ENDED, _STARTING = (np.isin(_PLACE, (-1, crf.SINGLE, edge)) for edge in (crf.LAST, crf.FIRST))
_ALLOWED = np.outer(_ENDED, _STARTING) | (np.outer(~_ENDED, ~_STARTING) & (_KIND[:, None] == _KIND))
# A tag's weight is the sum of three: its own, its place's and its kind's. So what is learned
# about the start of a person also counts for any start, and for any part of a person.
_SHARES = np.c_[range(TAGS), TAGS + 1 + _PLACE, TAGS + 6 + _KIND]
_COLUMNS = TAGS + 10


class Recipe(NamedTuple):
    epochs: int = 16
    rate: float = 0.1
    dropout: float = 0.3  # the share of features hidden at each step, so that no one is relied on
    smallest: float = 0.04  # a feature whose weights are all below this is left out
    eagerness: float = 0.0  # in log odds a token: above 0 finds more names, and more wrong ones


def gold_tags(tokens: Tokens, names: Sequence[Span]) -> Numbers:
    """The candidates' tags. A name takes the candidates that lie inside it."""
    at = tokens.candidates
    starts, ends, tags = tokens.starts[at], tokens.ends[at], np.zeros(len(at), np.int64)
    for start, end, kind in names:
        inside = np.flatnonzero((starts >= start) & (ends <= end))
        for run in np.split(inside, np.flatnonzero(np.diff(at[inside]) > 1) + 1):
            places = [crf.FIRST, *[crf.MIDDLE] * (len(run) - 2), crf.LAST]
            if len(run):
                tags[run] = 1 + 4 * np.array(places if len(run) > 1 else crf.SINGLE)
                tags[run] += KINDS.index(kind)
    return tags


def fit(
    examples: Sequence[tuple[Tokens, Sequence[Span]]],
    templates: Sequence[Template],
    recipe: Recipe,
) -> dict[str, Numbers]:
    """The arguments of `Crf`. The same examples give the same weights."""
    table = crf.template_table([(), *templates])  # the empty template is the bias
    every = np.vstack(
        [crf.feature_slots(each.attributes, each.candidates, table).T for each, _ in examples]
    ).astype(np.int32, order="C")
    slots, rows = np.unique(every, return_inverse=True)
    rows = rows.reshape(every.shape)
    tags = np.concatenate([gold_tags(*example) for example in examples])
    first = np.concatenate([np.diff(each.candidates, prepend=-2) > 1 for each, _ in examples])
    runs = np.array(list(pairwise([*np.flatnonzero(first), len(tags)])))

    shared, moves = np.zeros((len(slots), _COLUMNS), np.float32), np.zeros((TAGS, TAGS))
    squares = np.full_like(shared, 0.05), np.ones_like(moves)
    weights, transitions = np.zeros((len(slots), TAGS), np.float32), np.zeros_like(moves)
    random, averaged = np.random.default_rng(0), recipe.epochs // 2
    for epoch in range(recipe.epochs):
        seen = random.random(rows.shape, np.float32) >= recipe.dropout
        seen[:, 0] = True
        _epoch(random.permutation(runs), rows, seen, tags, shared, moves, *squares, recipe.rate)
        if epoch >= recipe.epochs - averaged:
            weights += sum(shared[:, column] for column in _SHARES.T) / averaged
            transitions += moves / averaged

    bias = rows[0, 0]
    weights[np.arange(len(slots)) != bias] *= 1 - recipe.dropout
    weights[bias, 1:] += recipe.eagerness
    weights -= np.median(weights, axis=1, keepdims=True)  # changes no decision, and packs better
    sizes = np.abs(weights).max(axis=1)
    kept, scale = sizes >= recipe.smallest, 127 / sizes.max()
    return {
        "templates": table,
        "slots": slots[kept],
        "weights": np.rint(weights[kept] * scale).astype(np.int8),
        "transitions": np.where(_ALLOWED, np.rint(transitions * scale), crf.IMPOSSIBLE).astype(int),
    }


@numba.njit(cache=True, fastmath=True)
def _epoch(runs, rows, seen, tags, shared, moves, shared_squares, move_squares, rate):  # type: ignore[no-untyped-def]
    odds = np.exp(moves) * _ALLOWED
    move_slope, slope = np.zeros((TAGS, TAGS)), np.zeros(_COLUMNS, np.float32)
    waiting = 0
    for start, end in runs:
        size = end - start
        # Rows 0 and size + 1 are the outside tags around the run.
        emitted = np.zeros((size + 2, TAGS))
        emitted[0, 0] = emitted[-1, 0] = 1
        for n in range(size):
            slope[:] = 0
            for feature in range(rows.shape[1]):
                if seen[start + n, feature]:
                    for column in range(_COLUMNS):
                        slope[column] += shared[rows[start + n, feature], column]
            for tag in range(TAGS):
                own, place, kind = _SHARES[tag]
                emitted[n + 1, tag] = np.exp(np.float64(slope[own] + slope[place] + slope[kind]))
        chances = _marginals(emitted, odds, move_slope)
        before = 0
        for n in range(size):
            tag = tags[start + n]
            move_slope[before, tag] -= 1
            before = tag
            if chances[n + 1, tag] > 0.999:
                continue
            chances[n + 1, tag] -= 1
            slope[:] = 0
            for tag in range(TAGS):
                for column in _SHARES[tag]:
                    slope[column] += chances[n + 1, tag]
            for feature in range(rows.shape[1]):
                if seen[start + n, feature]:
                    row = rows[start + n, feature]
                    for column in range(_COLUMNS):
                        shared_squares[row, column] += slope[column] ** 2
                        step = slope[column] / np.sqrt(shared_squares[row, column])
                        shared[row, column] -= rate * step
        move_slope[before, 0] -= 1
        waiting += size
        if waiting > 100:
            move_squares += move_slope**2
            moves -= rate * move_slope / np.sqrt(move_squares)
            odds, move_slope[:], waiting = np.exp(moves) * _ALLOWED, 0, 0


@numba.njit(cache=True, fastmath=True)
def _marginals(emitted, odds, expected_moves):  # type: ignore[no-untyped-def]
    """Forward-backward: each tag's chance at each token. Adds to `expected_moves`."""
    forward, totals = np.zeros_like(emitted), np.ones(len(emitted))
    forward[0] = emitted[0]
    for n in range(1, len(emitted)):
        for before in range(TAGS):
            for tag in range(TAGS):
                forward[n, tag] += forward[n - 1, before] * odds[before, tag] * emitted[n, tag]
        totals[n] = forward[n].sum()
        forward[n] /= totals[n]
    backward = np.zeros_like(emitted)
    backward[-1] = 1
    for n in range(len(emitted) - 1, 0, -1):
        ahead = emitted[n] * backward[n] / totals[n]
        for before in range(TAGS):
            for tag in range(TAGS):
                path = odds[before, tag] * ahead[tag]
                backward[n - 1, before] += path
                expected_moves[before, tag] += forward[n - 1, before] * path
    return forward * backward
