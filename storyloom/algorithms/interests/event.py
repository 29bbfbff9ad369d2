"""One event as the paper's hierarchy: sites publish pages, and pages use keywords."""

from array import array
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from scipy import sparse

from storyloom.algorithms.corpus import Vocabulary
from storyloom.algorithms.interests.boilerplate import (
    in_boilerplate,
    usual_spellings,
    without_house_style,
)
from storyloom.algorithms.matrices import (
    Floats,
    Indices,
    Matrix,
    incidence,
    membership,
    number_each,
    unit_rows,
    with_values,
)
from storyloom.algorithms.weighting import inverse_frequency, page_counts
from storyloom.model import AnalysedPage, StoredPage
from storyloom.text.keywords import is_filler

_TITLE_REPEATS = 2
_MOST_KEYWORDS = 5000
# A word that most pages use names the event, not a side of it.
_LARGEST_PAGE_SHARE = 0.6


class Event(Struct):
    """Reprints are one page here, which belongs to several sites."""

    copies: list[Sequence[AnalysedPage]]  # for each page one copy a site, the original first
    sites: list[str]
    keywords: list[str]  # as they are written
    counts: Matrix  # pages x keywords; no row is empty
    published: Matrix  # sites x pages, ones; no row or column is empty
    terms: list[str]  # the keywords as analyses have them
    writers: Indices  # for each page a number for its original's site
    stories: Indices  # for each page a number for its story
    former: Indices  # each page's sub-topic in the last fit, or -1

    @property
    def vectors(self) -> Matrix:
        """Pages x keywords, as TF-IDF of unit length."""
        counts = self.counts
        weights = (1 + np.log(counts.data)) * inverse_frequency(counts)[counts.indices]
        return unit_rows(with_values(counts, weights))

    def by_story(self, scores: Floats) -> Indices:
        """For each page, the column of `scores` in which its whole story scores most."""
        best: Indices = (membership(self.stories) @ scores).argmax(axis=1)[self.stories]
        return best

    def part(self, rows: Indices) -> Self:
        """Just these pages and their sites, with the same keywords."""
        published = self.published[:, rows]
        sites = np.flatnonzero(np.diff(published.indptr))
        return type(self)(
            [self.copies[row] for row in rows],
            [self.sites[site] for site in sites],
            self.keywords,
            self.counts[rows],
            published[sites],
            self.terms,
            self.writers[rows],
            self.stories[rows],
            self.former[rows],
        )


class Model(Struct):
    """What every method finds. Each row of a matrix sums to 1."""

    subtopics: Floats  # sub-topics x keywords
    pages: Floats  # pages x sub-topics
    interests: Floats  # sites x sub-topics
    page_communities: Indices | None = None
    site_communities: Indices | None = None

    def keep(self, order: Indices) -> None:
        """Just these sub-topics, in this order."""
        self.subtopics = self.subtopics[order]
        self.pages, self.interests = shares(self.pages[:, order]), shares(self.interests[:, order])


def shares(weights: Floats) -> Floats:
    """Rows scaled to sum to 1; a row of zeros becomes even."""
    weights = np.asarray(weights, np.float64) + 1e-12
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def merge_reprints(pages: Sequence[StoredPage]) -> list[list[StoredPage]]:
    """In order of time, then id, so that no result depends on the order of `pages`."""
    merged: dict[str, dict[str | None, StoredPage]] = {}
    for stored in sorted(pages, key=_arrival):
        merged.setdefault(stored.state.reprint_of, {}).setdefault(stored.page.site, stored)
    return [list(by_site.values()) for by_site in merged.values()]


def _arrival(stored: StoredPage) -> tuple[bool, int, str]:
    return stored.state.time is None, stored.state.time or 0, stored.state.id


def build_event(
    copies: Sequence[Sequence[AnalysedPage]], stories: Sequence[Hashable] | None = None
) -> Event:
    """Each of `copies` is a page with its reprints, and `stories` names each one's story.

    By default each is a story of its own. Pages left with no keyword are dropped.
    """
    sites = sorted({str(stored.page.site) for page in copies for stored in page})
    numbers = {site: number for number, site in enumerate(sites)}
    site_rows, page_rows = np.array(
        [(numbers[str(copy.page.site)], row) for row, page in enumerate(copies) for copy in page]
    ).T
    originals = [page[0] for page in copies]
    writers = np.array([numbers[str(stored.page.site)] for stored in originals])
    counts, terms = _count_terms(originals, writers)
    if counts.nnz:
        counts = without_house_style(counts, writers, terms, sites)
    columns = _keyword_columns(counts, terms)
    spellings = _spellings(originals)
    terms = [terms[column] for column in columns]
    event = Event(
        list(copies),
        sites,
        [spellings.get(term, term) for term in terms],
        counts[:, columns],
        incidence(site_rows, page_rows, (len(sites), len(copies))),
        terms,
        writers,
        number_each(stories or range(len(copies)))[1],
        np.full(len(copies), -1),
    )
    return event.part(np.flatnonzero(np.diff(event.counts.indptr)))


def _count_terms(pages: Sequence[AnalysedPage], sites: Indices) -> tuple[Matrix, list[str]]:
    vocabulary, numbers, lengths = Vocabulary(), array("i"), []
    for stored in pages:
        analysis = stored.analysis
        text = f"{analysis.title} " * _TITLE_REPEATS + f"{analysis.lead} {analysis.body}"
        numbers.extend(map(vocabulary.__getitem__, page_terms := text.split()))
        lengths.append(len(page_terms))
    terms, renumbered = vocabulary.sorted()
    words = usual_spellings(terms)[renumbered][np.asarray(numbers)]
    rows = np.repeat(np.arange(len(pages), dtype=np.int32), lengths)
    kept = ~in_boilerplate(words, rows, sites)
    entries = np.ones(kept.sum(), np.float32), (rows[kept], words[kept])
    return sparse.csr_array(entries, shape=(len(pages), len(terms))), terms


def _keyword_columns(counts: Matrix, terms: Sequence[str]) -> Indices:
    pages, total = page_counts(counts), counts.shape[0]
    is_word = np.array([not is_filler(term) for term in terms], np.bool_)
    usable = np.flatnonzero(is_word & (pages > 1) & (pages <= _LARGEST_PAGE_SHARE * total))
    return np.sort(usable[np.argsort(-pages[usable], kind="stable")[:_MOST_KEYWORDS]])


def _spellings(pages: Sequence[AnalysedPage]) -> dict[str, str]:
    """How most titles and leads write each stem."""
    forms = Counter(
        (term, stored.analysis.spellings.get(term, term))
        for stored in pages
        if stored.page.lang == "en"
        for term in stored.analysis.keywords
    )
    return dict(form for form, _ in reversed(forms.most_common()))
