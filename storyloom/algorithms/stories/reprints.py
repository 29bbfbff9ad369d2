"""Find the pages whose text is nearly an earlier page's."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.matrices import (
    Floats,
    Indices,
    Matrix,
    distinct_pairs,
    dots,
    only,
    present,
    unit_rows,
    with_values,
)
from storyloom.model import BARE_DAY_LENGTH, Origin, Reprints

_SAME_TEXT, _SAME_AS_ORIGINAL, _BAND = 0.68, 0.55, 3
# Daily reports share a template, but not their figures.
_SAME_NUMBERS, _SAME_NUMBERS_ON_ONE_SITE = 0.75, 0.95
# Pages that share only a site's notice have titles that the other page never mentions.
_TITLE_IN_OTHER = 0.3
_HEADLINE_TERMS, _HEADLINE_DAYS = 5, 2
_LISTED, _PAIRS_AT_ONCE = 50, 100_000


def find_originals(corpus: Corpus, rows: Indices) -> Indices:
    """For each of `rows`, the index into `rows` of its earliest copy, which may be itself.

    Candidates share a band of their MinHash sketches (Broder, 1997). They are copies if most of
    the sketch agrees, and their figures and titles do too.
    """
    sketches = corpus.sketches[rows]

    def agreement(first: Indices, second: Indices) -> Floats:
        shares: Floats = (sketches[first] == sketches[second]).mean(axis=1)
        return shares

    own = np.arange(len(rows))
    originals = own.copy()
    pairs = _sharing_a_band(sketches)
    for start in range(0, len(pairs[0]), _PAIRS_AT_ONCE):
        first, second = (side[start : start + _PAIRS_AT_ONCE] for side in pairs)
        alike = agreement(first, second) >= _SAME_TEXT
        first, second = first[alike], second[alike]
        alike = _same_facts(corpus, rows[first], rows[second])
        np.minimum.at(originals, second[alike], first[alike])
    while (originals[originals] != originals).any():
        originals = originals[originals]
    # A copy of a copy of a copy may have nothing left of the first.
    originals = np.where(agreement(own, originals) >= _SAME_AS_ORIGINAL, originals, own)
    for index, original in _equal_headlines(corpus, rows):
        originals[index] = original
    return originals


def _sharing_a_band(sketches: NDArray[np.uint16]) -> tuple[Indices, Indices]:
    """Each page with the first and the last before it in its buckets, so pairs stay few."""
    sketched = np.flatnonzero(sketches[:, 0]).astype(np.int32)
    firsts, seconds = [], []
    for start in range(0, sketches.shape[1], _BAND):
        keys = sketches[sketched, start : start + _BAND].astype(np.int64) @ (
            1 << 16 * np.arange(_BAND)
        )
        order = np.argsort(keys, kind="stable")
        pages, opens = sketched[order], np.diff(keys[order], prepend=-1) != 0
        later = np.flatnonzero(~opens)
        firsts += [pages[later - 1], pages[opens][np.cumsum(opens)[later] - 1]]
        seconds += [pages[later]] * 2
    return distinct_pairs(np.concatenate(firsts), np.concatenate(seconds), len(sketches))


def _same_facts(corpus: Corpus, first: Indices, second: Indices) -> NDArray[np.bool_]:
    involved, places = np.unique(np.r_[first, second], return_inverse=True)
    one, other = places[: len(first)], places[len(first) :]
    title = corpus.title[involved]
    terms = present(title + corpus.lead[involved] + corpus.body[involved])
    numbers = only(terms, corpus.is_number[terms.indices])
    counts = np.diff(numbers.indptr)
    one_site = (corpus.sites[first] == corpus.sites[second]) & (corpus.sites[first] > 0)
    needed = np.where(one_site, _SAME_NUMBERS_ON_ONE_SITE, _SAME_NUMBERS)
    agree: NDArray[np.bool_] = dots(numbers, one, numbers, other) >= needed * np.minimum(
        counts[one], counts[other]
    )
    weights: Matrix = unit_rows(with_values(title, corpus.idf[title.indices])).power(2)
    untitled = np.diff(title.indptr) == 0
    for page, copy in ((one, other), (other, one)):
        agree &= untitled[page] | (dots(weights, page, terms, copy) >= _TITLE_IN_OTHER)
    return agree


def _equal_headlines(corpus: Corpus, rows: Indices) -> Iterator[tuple[int, int]]:
    """Pages with no text are copies if other sites had their whole headline just before."""
    bare = np.diff(corpus.lead.indptr)[rows] == 0
    long = np.diff(corpus.title.indptr)[rows] >= _HEADLINE_TERMS
    seen: dict[str, int] = {}
    for index in np.flatnonzero(bare & long).tolist():
        headline = corpus.headlines[rows[index]].casefold()
        original = seen.setdefault(headline, index)
        row, earlier = rows[index], rows[original]
        if abs(corpus.days[row] - corpus.days[earlier]) > _HEADLINE_DAYS:
            seen[headline] = index
        elif corpus.sites[row] != corpus.sites[earlier]:
            yield index, original


def describe_reprints(corpus: Corpus, rows: Indices, originals: Indices) -> dict[str, Reprints]:
    sets: defaultdict[int, list[int]] = defaultdict(list)
    copied = np.bincount(originals, minlength=len(rows))[originals] > 1
    for row, original in zip(rows[copied].tolist(), rows[originals[copied]].tolist(), strict=True):
        sets[original].append(row)
    records = {}
    for original, members in sets.items():
        sites = list(
            dict.fromkeys(filter(None, (corpus.site_names[corpus.sites[row]] for row in members)))
        )
        earliest = [
            Origin(
                corpus.states[row].id,
                corpus.site_names[corpus.sites[row]] or None,
                corpus.published[row],
            )
            for row in members
            if _as_early(corpus, row, original)
        ]
        records[corpus.states[original].id] = Reprints(
            len(members), len(sites), sites[:_LISTED], earliest[:_LISTED]
        )
    return records


def _as_early(corpus: Corpus, row: int, original: int) -> bool:
    one, other = corpus.published[row], corpus.published[original]
    if one is None or other is None:
        return True
    if BARE_DAY_LENGTH in (len(one), len(other)):
        return one[:BARE_DAY_LENGTH] == other[:BARE_DAY_LENGTH]
    return corpus.states[row].time == corpus.states[original].time
