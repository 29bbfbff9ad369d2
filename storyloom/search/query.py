"""The query language: words, "phrases", -exclusion, OR and field:value."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from itertools import groupby

from msgspec import Struct

from storyloom.config import Config
from storyloom.errors import InputError
from storyloom.search.request import Filters
from storyloom.store.matching import AllOf, AnyOf, Condition, Days, InGroup, Not, Phrase, Tag
from storyloom.text.lexicon import load_lexicon
from storyloom.text.scripts import UNSPACED_RUN, simplify
from storyloom.text.segmenter import load_segmenter
from storyloom.text.sites import SiteNamer
from storyloom.text.tokens import phrase_tokens
from storyloom.text.words import stop_words

_QUOTES = str.maketrans(dict.fromkeys("“”„「」『』＂", '"') | dict.fromkeys("，。、；！？", " "))
_TERM = re.compile(
    r'(?P<minus>-)?(?:(?P<field>[\w.]+)[:：])?(?:"(?P<quoted>[^"]*)"?|(?P<bare>[^\s"]+))'
)
_POSSESSIVE = re.compile(r"['’]s\b")
# Chinese this short is one word, and needs no segmenter loaded.
_LONGEST_UNSPLIT = 3


class Query(Struct):
    condition: Condition
    wanted: list[Phrase]  # to mark in snippets and to reward in titles
    preferred: list[Phrase]  # unsplit Chinese, which ranks above its words found apart


class QueryParser:
    def __init__(
        self, config: Config, entity: Callable[[str], Condition] = lambda name: Tag("entity", name)
    ) -> None:
        self._config, self._entity = config, entity
        self._site = SiteNamer(config.site_aliases)

    def parse(self, filters: Filters) -> Query:
        query = Query(AllOf(), [], [])
        query.condition = AllOf((*self._clauses(filters.q, query), *self._filters(filters)))
        query.wanted = list(dict.fromkeys(query.wanted))
        return query

    def _filters(self, filters: Filters) -> Iterator[Condition]:
        if filters.from_day or filters.to_day:
            yield Days(filters.from_day or date.min, filters.to_day or date.max)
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

    def _clauses(self, text: str, query: Query) -> list[Condition]:
        clauses: list[list[Condition]] = []
        weak: list[str] = []  # stop words and punctuation, which count only where nothing else does
        sites: list[Condition] = []
        joining = False
        for term in _TERM.finditer(text.translate(_QUOTES)):
            if term[0] in ("OR", "|", "AND"):
                joining = term[0] != "AND" and bool(clauses)
                continue
            condition = self._term(term, Query(AllOf(), [], []) if term["minus"] else query)
            if condition is None:
                weak += [] if term["minus"] else [term[0]]
            elif term["minus"]:
                clauses.append([Not(condition)])
            elif joining:
                clauses[-1].append(condition)
            elif isinstance(condition, Tag) and condition.field == "site":
                # A page has one site, so several can only mean "any of these".
                if not sites:
                    clauses.append(sites)
                sites.append(condition)
            else:
                clauses.append([condition])
            joining = False
        conditions = [parts[0] if len(parts) == 1 else AnyOf(tuple(parts)) for parts in clauses]
        if text.strip() and not query.wanted and (weak or not clauses):
            phrases = [self._phrase(word, query) for word in weak or text.split()]
            return [*conditions, *(filter(None, phrases) if any(phrases) else [AnyOf()])]
        return conditions

    def _term(self, term: re.Match[str], query: Query) -> Condition | None:
        field, value = (term["field"] or "").lower(), term["quoted"] or term["bare"] or ""
        if field in ("site", "entity", "lang", "from", "to"):
            return self._field(field, value)
        for name in self._config.index.filter_fields:
            if field.removeprefix("meta.") == name.lower():
                return Tag(f"meta.{name}", value)
        written = f"{term['field']}:{value}" if field else value
        if term["quoted"] is not None:
            return self._phrase(written, query)
        # "US" and "WHO" are names, although "us" and "who" are stop words.
        if (
            written.lower() in stop_words()
            and written.isascii()
            and written[1:] == written[1:].lower()
        ):
            return self._phrase(written, query) if term["minus"] else None
        words = self._split(_POSSESSIVE.sub("", written))
        if len(words) > 1:
            query.preferred.append(Phrase(phrase_tokens(written)))
        parts = tuple(filter(None, (self._phrase(word, query) for word in words)))
        return AllOf(parts) if len(parts) > 1 else next(iter(parts), None)

    def _field(self, field: str, value: str) -> Condition:
        if field == "site":
            return Tag(field, self._site(value))
        if field == "entity":
            return self._entity(value)
        if field == "lang":
            return Tag(field, re.split("[-_]", value)[0])
        try:
            day = date.fromisoformat(value)
        except ValueError:
            raise InputError(f"`{field}:{value}` needs a day such as 2021-03-24") from None
        return Days(day, date.max) if field == "from" else Days(date.min, day)

    def _phrase(self, text: str, query: Query) -> Condition | None:
        if not (tokens := phrase_tokens(text)):
            return None
        synonyms = load_lexicon(self._config.text).synonyms(tokens)
        phrases = tuple(map(Phrase, dict.fromkeys([tokens, *map(phrase_tokens, synonyms)])))
        query.wanted += phrases
        return AnyOf(phrases) if len(phrases) > 1 else phrases[0]

    def _split(self, text: str) -> list[str]:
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
