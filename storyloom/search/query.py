"""What a query and its filters find, as a `Condition`."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from msgspec import Struct

from storyloom.config import Config
from storyloom.errors import InputError
from storyloom.search.periods import read_bound, since, until
from storyloom.search.request import Filters
from storyloom.search.syntax import Bracket, Term, read_query
from storyloom.store.matching import (
    AllOf,
    AnyOf,
    Condition,
    InGroup,
    Not,
    Phrase,
    Tag,
    in_headline,
)
from storyloom.text.lexicon import load_lexicon
from storyloom.text.marks import query_marks
from storyloom.text.scripts import UNSPACED_RUN, fold, simplify, visible
from storyloom.text.segmenter import load_segmenter
from storyloom.text.sites import SiteNamer
from storyloom.text.tokens import phrase_tokens
from storyloom.text.words import stop_words

_FIELDS = ("site", "entity", "lang", "from", "to")
_POSSESSIVE = re.compile(r"['’]s\b")
_NUMBERED_NAME = re.compile(r"(?<![a-z0-9])([a-z]+)[-\u2010-\u2013]?(\d[a-z0-9]*)")
_LAST_DOT_MISSING = re.compile(r"(?<![a-z.])(?:[a-z]\.)+[a-z](?![a-z.])")
# Chinese this short is one word, and needs no segmenter loaded.
_LONGEST_UNSPLIT = 3


class Query(Struct):
    condition: Condition
    wanted: list[Phrase]  # to mark in snippets and to reward in titles
    preferred: list[Phrase]  # unsplit Chinese, which ranks above its words found apart


class QueryParser:
    """`entity`, `with_sites` and `with_names` give what only a store can work out."""

    def __init__(
        self,
        config: Config,
        entity: Callable[[str], Condition] = lambda name: Tag("entity", name),
        with_sites: Callable[[Condition, int], Condition] = lambda words, sites: AllOf(),
        with_names: Callable[[list[Condition]], list[Condition]] = lambda words: words,
    ) -> None:
        self._config, self._entity, self._with_sites = config, entity, with_sites
        self._with_names = with_names
        self._site = SiteNamer(config.site_aliases)
        self._meta = {name.lower(): name for name in config.index.filter_fields}

    def parse(self, filters: Filters) -> Query:
        query = Query(AllOf(), [], [])
        words, narrowing = (
            self._with_names(self._words(filters.q, query)),
            list(self._filters(filters)),
        )
        if filters.min_sites:
            # Before the other filters, so that a day or a site opens as many pages as it counted.
            narrowing.append(self._with_sites(AllOf(tuple(words)), filters.min_sites))
        query.condition = AllOf((*words, *narrowing))
        query.wanted = list(dict.fromkeys(query.wanted))
        return query

    def read(self, text: str) -> Bracket:
        return read_query(text, self._is_field)

    def text_terms(self, text: str) -> list[Term]:
        """The terms that a page's words must match: no filter, and nothing excluded."""
        return list(filter(is_text, self.read(text).wanted_terms()))

    def _is_field(self, name: str) -> bool:
        name = name.lower()
        return name == "title" or name in _FIELDS or name.removeprefix("meta.") in self._meta

    def _filters(self, filters: Filters) -> Iterator[Condition]:
        if filters.from_day:
            yield since(filters.from_day, self._config.zone)
        if filters.to_day:
            yield until(filters.to_day, self._config.zone)
        if filters.site:
            yield AnyOf(tuple(self._field("site", site) for site in filters.site))
        yield from (self._field("entity", entity) for entity in filters.entity)
        if filters.lang:
            yield self._field("lang", filters.lang)
        if filters.story:
            yield InGroup("story", filters.story)
        if filters.topic:
            yield InGroup("topic", filters.topic)
        for name, values in filters.meta.items():
            if name not in self._config.index.filter_fields:
                raise InputError(f"cannot filter on `{name}`: add it to `index.filter_fields`")
            yield AnyOf(tuple(Tag(f"meta.{name}", value) for value in values))

    def _words(self, text: str, query: Query) -> list[Condition]:
        if not visible(text).strip():
            return []
        tree = self.read(text)
        conditions = self._clauses(tree, query)
        if query.wanted:
            return conditions
        # Stop words, operators and punctuation count only where nothing else does.
        weak = [self._text(term, query, weak=True) for term in tree.wanted_terms() if is_text(term)]
        if not (weak or conditions):
            weak = [self._phrase(word, query) for word in text.split()]
        return [*conditions, *(filter(None, weak) if any(weak) or not weak else [AnyOf()])]

    def _clauses(self, bracket: Bracket, query: Query) -> list[Condition]:
        clauses: list[list[Condition]] = []
        sites: list[Condition] = []
        for nodes in bracket.clauses:
            parts = list(filter(None, (self._node(node, query) for node in nodes)))
            if parts and all(isinstance(part, Tag) and part.field == "site" for part in parts):
                sites += parts  # a page has one site, so several can only mean "any of these"
            else:
                clauses.append(parts)
        return list(filter(None, (_joined(AnyOf, parts) for parts in (*clauses, sites))))

    def _node(self, node: Term | Bracket, query: Query) -> Condition | None:
        if node.negated:
            query = Query(AllOf(), [], [])  # excluded words are neither marked nor rewarded
        condition: Condition | None
        if isinstance(node, Bracket):
            condition = _joined(AllOf, self._clauses(node, query))
        elif is_text(node):
            condition = self._text(node, query, weak=node.negated)
        elif (field := (node.field or "").lower()) in _FIELDS:
            condition = self._field(field, node.text)
        else:
            condition = Tag(f"meta.{self._meta[field.removeprefix('meta.')]}", node.text)
        return Not(condition) if condition and node.negated else condition

    def _text(self, term: Term, query: Query, weak: bool) -> Condition | None:
        """A stop word is passed over, unless `weak` words count."""
        if not (weak or term.quoted) and is_stop_word(term.text):
            return None
        words = [term.text] if term.quoted else self.split(_POSSESSIVE.sub("", term.text))
        if len(words) > 1:
            query.preferred.append(Phrase(phrase_tokens(term.text)))
        condition = _joined(AllOf, (self._phrase(word, query) for word in words))
        return in_headline(condition) if condition and term.field else condition

    def _field(self, field: str, value: str) -> Condition:
        if field == "site":
            return Tag(field, self._site(value))
        if field == "entity":
            return self._entity(value)
        if field == "lang":
            return Tag(field, re.split("[-_]", value)[0])
        bound = read_bound(value, f"{field}:{value}")
        assert bound
        return (since if field == "from" else until)(bound, self._config.zone)

    def _phrase(self, text: str, query: Query) -> Condition | None:
        if not (tokens := phrase_tokens(text)):
            return None
        marks = query_marks(text)
        spellings = [phrase_tokens(spelling) for spelling in _other_spellings(text)]
        phrases = [Phrase(each, marks) for each in (tokens, *spellings)]
        synonyms = load_lexicon(self._config.text).synonyms
        for name in (name for each in (tokens, *spellings) for name in synonyms(each)):
            if (other := phrase_tokens(name)) != tokens:
                phrases.append(Phrase(other, query_marks(name)))
        query.wanted += phrases
        return _joined(AnyOf, dict.fromkeys(phrases))

    def split(self, text: str) -> list[str]:
        """The words of text typed without spaces."""
        if len(text) <= _LONGEST_UNSPLIT or not UNSPACED_RUN.search(text):
            return [text]
        pieces: list[str] = []
        for part in UNSPACED_RUN.split(text):
            if len(part) > _LONGEST_UNSPLIT and UNSPACED_RUN.match(part):
                pieces += self._segment(part)
            elif phrase_tokens(part):
                pieces.append(part)
        # Scraps in a row are one unknown word, or a date; a particle alone says nothing.
        words: list[str] = []
        for scraps, run in groupby(pieces, lambda piece: len(piece) == 1 or piece.isdigit()):
            neighbours = list(run)
            words += ["".join(neighbours)] if scraps and text.isalnum() else neighbours
        return [word for word in words if len(word) > 1 or word not in stop_words()] or words

    def _segment(self, run: str) -> Iterator[str]:
        """Cut the simplified form, which the dictionary knows, but keep the characters typed."""
        start = 0
        for word in load_segmenter(self._config.text).cut(simplify(run)):
            yield run[start : start + len(word)]
            start += len(word)


def is_stop_word(word: str) -> bool:
    """In capitals it is a name: "US", "WHO"."""
    return word.lower() in stop_words() and word.isascii() and word[1:] == word[1:].lower()


def is_text(term: Term) -> bool:
    return term.field is None or term.field.lower() == "title"


def _other_spellings(text: str) -> list[str]:
    """`covid19` and `covid-19` for each other, and `u.s.` for `u.s`."""
    if UNSPACED_RUN.fullmatch(text):
        return []
    folded = fold(text)

    def apart(name: re.Match[str]) -> str:  # "A1" is not "a 1"
        return name[0] if name[1] in stop_words() else f"{name[1]}-{name[2]}"

    spellings = {
        _NUMBERED_NAME.sub(apart, folded),
        _NUMBERED_NAME.sub(r"\1\2", folded),
        _LAST_DOT_MISSING.sub(r"\g<0>.", folded),
    }
    return sorted(spellings - {folded})


def _joined(kind: type[AllOf | AnyOf], parts: Iterable[Condition | None]) -> Condition | None:
    present = tuple(filter(None, parts))
    return kind(present) if len(present) > 1 else next(iter(present), None)
