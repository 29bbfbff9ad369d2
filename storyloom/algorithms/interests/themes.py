"""Themes: a few sub-topics of one search's hits, which leave out the hits that fit none."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from storyloom.algorithms.interests.clusters import cluster_pages
from storyloom.algorithms.interests.event import Event, Model, build_event, merge_reprints, shares
from storyloom.algorithms.interests.labels import Description, describe, keyword_uses
from storyloom.algorithms.matrices import Indices, membership, only, row_numbers
from storyloom.model import StoredPage

FEWEST_THEMES, MOST_THEMES = 5, 15
_FEWEST_PAGES = 2
_LEAST_LIKENESS = 0.12  # a page's cosine with the rest of its theme


class Theme(NamedTuple):
    label: str
    keywords: list[str]
    originals: set[str]  # the `reprint_of` of its pages


def find_themes(pages: Sequence[StoredPage], granularity: float | None = None) -> list[Theme]:
    """The themes of pages that are already in stories, the largest first.

    `granularity` chooses their number between the fewest and the most. By default that is the root
    of the number of pages. Pages with little in common give fewer.
    """
    if len({stored.state.reprint_of for stored in pages}) <= _FEWEST_PAGES:
        return []
    event = _event(pages)
    if (size := len(event.copies)) < _FEWEST_PAGES:
        return []
    wanted = float(np.clip(size**0.5, FEWEST_THEMES + 1, MOST_THEMES))
    if granularity is not None:
        wanted = FEWEST_THEMES + granularity * (MOST_THEMES - FEWEST_THEMES)
    labels = cluster_pages(event, min(round(wanted), size // _FEWEST_PAGES), seed=0).argmax(axis=1)
    event, labels = _kept(event, labels, _likeness(event, labels) >= _LEAST_LIKENESS)
    if not len(labels):
        return []
    described = _described(event, labels)
    # A reader must see why a page is under its label.
    mentions = np.array([each.mentioned for each in described])[labels, np.arange(len(labels))]
    fits = _fitting(event, labels, mentions)
    themes = [
        Theme(
            each.label,
            [event.keywords[column] for column in each.keywords],
            {event.copies[row][0].page.id for row in np.flatnonzero(fits & (labels == number))},
        )
        for number, each in enumerate(described)
    ]
    return sorted(
        (each for each in themes if each.originals), key=lambda each: -len(each.originals)
    )


def _event(pages: Sequence[StoredPage]) -> Event:
    """One page for each set of reprints, under the id of the set."""
    firsts = [copies[0] for copies in merge_reprints(pages)]
    # Pages of no known site are not all of one, whose shared words would pass for its house style.
    named = [
        replace(each.page, id=each.state.reprint_of, site=each.page.site or f"#{number}")
        for number, each in enumerate(firsts)
    ]
    # A story stays whole, unless it is so large that too few themes would be left.
    sizes = Counter(each.state.story for each in firsts)
    largest = max(_FEWEST_PAGES, len(firsts) / FEWEST_THEMES)
    units = [
        (each.state.story, each.state.id if sizes[each.state.story] > largest else "")
        for each in firsts
    ]
    copies = [[replace(each, page=page)] for each, page in zip(firsts, named, strict=True)]
    return build_event(copies, units)


def _likeness(event: Event, labels: Indices) -> NDArray[np.float64]:
    """Each page's cosine with the sum of the other pages of its cluster."""
    vectors = event.vectors
    sums = membership(labels) @ vectors
    with_all = (vectors @ sums.T).toarray()[np.arange(len(labels)), labels]
    rest = sums.power(2).sum(axis=1)[labels] - 2 * with_all + 1
    likeness: NDArray[np.float64] = (with_all - 1) / np.sqrt(np.maximum(rest, 1))
    return likeness


def _fitting(event: Event, labels: Indices, passes: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The pages of stories of which at least half pass, in the clusters that keep enough."""
    votes = np.bincount(event.stories, np.where(passes, 1, -1))
    fits: NDArray[np.bool_] = votes[event.stories] >= 0
    fits &= np.bincount(labels, fits)[labels] >= _FEWEST_PAGES
    return fits


def _kept(event: Event, labels: Indices, passes: NDArray[np.bool_]) -> tuple[Event, Indices]:
    rows = np.flatnonzero(_fitting(event, labels, passes))
    return event.part(rows), np.unique(labels[rows], return_inverse=True)[1]


def _described(event: Event, labels: Indices) -> list[Description]:
    """In words that a cluster's headlines share, if any. Snippets are full of chance words."""
    pages, counts = np.eye(labels.max() + 1)[labels], event.counts
    headlines = keyword_uses(event, [copies[0].analysis.title for copies in event.copies])
    shared = (headlines.multiply(counts > 0).T @ pages).T >= _FEWEST_PAGES
    shared[~shared.any(axis=1)] = True
    event = replace(event, counts=only(counts, shared[labels[row_numbers(counts)], counts.indices]))
    keywords = shares((event.counts.T @ pages).T)
    return describe(event, Model(keywords, pages, shares(event.published @ pages)))
