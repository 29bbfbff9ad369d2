"""Analysed pages as sparse matrices of raw counts: what every algorithm works on."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from storyloom.algorithms.entities import is_shouted
from storyloom.algorithms.matrices import Floats, Indices, Matrix
from storyloom.algorithms.weighting import inverse_frequency, term_vectors
from storyloom.model import SECONDS_PER_DAY, PageState, Script, StoredPage
from storyloom.text.keywords import is_filler, opening
from storyloom.text.language import script_of
from storyloom.text.sketch import SKETCH_BYTES


class Corpus:
    """Rows are pages in order of time, then id, with the undated last. Columns are sorted too,
    so nothing computed from a corpus depends on the order in which its pages came."""

    def __init__(self, pages: Iterable[StoredPage]) -> None:
        terms, entities, sites = Vocabulary(), Vocabulary(), Vocabulary()
        fields = {name: RowCollector(terms) for name in ("title", "lead", "body")}
        mentions = RowCollector(entities)
        states, headlines, published, site_numbers = [], [], [], []
        openings, kickers = [], []
        sketches = bytearray()
        no_site = sites[""]
        spellings: set[tuple[str, str]] = set()
        names: set[str] = set()
        for stored in pages:
            page, analysis = stored.page, stored.analysis
            states.append(stored.state)
            headlines.append(stored.headline)
            openings.append(opening(stored.clean_text))
            kickers.append(analysis.news.title != analysis.news.headline)
            published.append(page.published)
            sketches += analysis.sketch.ljust(SKETCH_BYTES, b"\0")
            site_numbers.append(sites[page.site] if page.site else no_site)
            for name, rows in fields.items():
                rows.add(getattr(analysis, name).split())
            named = [entity.name for entity in analysis.entities]
            mentions.add(map(str.casefold, named), [entity.count for entity in analysis.entities])
            names.update(named)
            spellings.update(analysis.spellings.items())
        self._spellings: dict[str, str] = {}
        for term, spelling in spellings:
            _keep_best(self._spellings, term, spelling)
        self._entity_names: dict[str, str] = {}
        for name in names:
            _keep_name(self._entity_names, name.casefold(), name)
        times = [np.inf if state.time is None else state.time for state in states]
        order = sorted(range(len(states)), key=lambda row: states[row].order)
        self.states: list[PageState] = [states[row] for row in order]
        self.headlines: list[str] = [headlines[row] for row in order]
        #: The start of each clean text, in which keywords are sought.
        self.openings: list[str] = [openings[row] for row in order]
        self.has_kicker: NDArray[np.bool_] = np.array(kickers, np.bool_)[order]
        self.published: list[str | None] = [published[row] for row in order]
        #: A row of zeros for a page with too little text.
        self.sketches = np.frombuffer(sketches, np.uint16).reshape(-1, SKETCH_BYTES // 2)[order]
        #: Days since the epoch; NaN for an undated page.
        self.days: NDArray[np.float64] = np.array(times, np.float64)[order] / SECONDS_PER_DAY
        self.days[np.isinf(self.days)] = np.nan
        self.site_names, renumbered = sites.sorted()
        #: Each page's index into `site_names`, where 0 stands for no site.
        self.sites: Indices = renumbered[site_numbers][order]
        self.terms, renumbered = terms.sorted()
        self.title, self.lead, self.body = (
            fields.pop(name).matrix(order, renumbered) for name in ("title", "lead", "body")
        )
        self.entity_keys, renumbered = entities.sorted()
        self.entities = mentions.matrix(order, renumbered)

    def __len__(self) -> int:
        return len(self.states)

    def spelling(self, column: int) -> str:
        term = self.terms[column]
        return self._spellings.get(term, term)

    def entity_name(self, column: int) -> str:
        return self._entity_names[self.entity_keys[column]]

    @cached_property
    def is_number(self) -> NDArray[np.bool_]:
        return np.array([term[0].isdigit() for term in self.terms], np.bool_)

    @cached_property
    def is_telling(self) -> NDArray[np.bool_]:
        """Whether each term may be shown as a keyword."""
        return ~np.array(list(map(is_filler, self.terms)), np.bool_)

    @cached_property
    def scripts(self) -> list[Script | None]:
        return list(map(script_of, self.headlines))

    @cached_property
    def usual_script(self) -> Script:
        return max(("simplified", "traditional"), key=self.scripts.count)

    @cached_property
    def idf(self) -> Floats:
        return inverse_frequency(self.title + self.lead + self.body)

    @cached_property
    def vectors(self) -> Matrix:
        """Each page's title and lead, as TF-IDF of unit length."""
        return term_vectors(2 * self.title + self.lead, self.idf, self.sites)

    @cached_property
    def whole_vectors(self) -> Matrix:
        """The same with the body, which counts for less."""
        return term_vectors(self.whole_counts, self.idf, self.sites)

    @property
    def whole_counts(self) -> Matrix:
        return 3 * self.title + 2 * self.lead + self.body

    @cached_property
    def entity_vectors(self) -> Matrix:
        return term_vectors(self.entities, inverse_frequency(self.entities), self.sites)

    def part(self, rows: Indices) -> "Corpus":
        """A corpus of just these rows, with the same columns."""
        part = copy(self)
        for name, member in vars(Corpus).items():
            if isinstance(member, cached_property):
                vars(part).pop(name, None)
        for name in ("states", "headlines", "openings", "published"):
            setattr(part, name, [getattr(self, name)[row] for row in rows.tolist()])
        for name in (
            "days",
            "sites",
            "sketches",
            "has_kicker",
            "title",
            "lead",
            "body",
            "entities",
        ):
            setattr(part, name, getattr(self, name)[rows])
        return part


def _keep_name(forms: dict[str, str], key: str, form: str) -> None:
    """Whichever came first: ISIS, McCain and TikTok, but Paris and not a dateline's PARIS."""

    def merit(name: str) -> tuple[bool, int, str]:
        return not is_shouted(name), sum(map(str.isupper, name)), name

    if form != (kept := forms.setdefault(key, form)):
        forms[key] = max(kept, form, key=merit)


def _keep_best(forms: dict[str, str], key: str, form: str) -> None:
    """The shortest form, and of those the one with fewest capitals, whichever came first."""
    kept = forms.setdefault(key, form)
    if form != kept and (-len(form), form) > (-len(kept), kept):
        forms[key] = form


class Vocabulary(defaultdict[str, int]):
    def __init__(self) -> None:
        super().__init__(count().__next__)

    def sorted(self) -> tuple[list[str], Indices]:
        """The words in order, and for each number given out its place among them."""
        words = sorted(self)
        renumbered = np.empty(len(words), np.int32)
        renumbered[[self[word] for word in words]] = np.arange(len(words))
        return words, renumbered


class RowCollector:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._number = vocabulary.__getitem__
        self._columns, self._counts, self._ends = array("i"), array("f"), [0]

    def add(self, words: Iterable[str], counts: Iterable[int] = ()) -> None:
        self._columns.extend(map(self._number, words))
        self._counts.extend(counts)
        self._ends.append(len(self._columns))

    def matrix(self, order: list[int], renumbered: Indices) -> Matrix:
        columns = renumbered[np.asarray(self._columns)]
        counts = np.asarray(self._counts) if self._counts else np.ones(len(columns), np.float32)
        ends = np.array(self._ends, np.int32)
        matrix = sparse.csr_array((counts, columns, ends), shape=(len(order), len(renumbered)))
        matrix.sum_duplicates()
        return matrix[np.array(order, np.int32)]
