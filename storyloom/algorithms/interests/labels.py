"""Make sub-topics readable: phrases and names for a label, keywords, and a typical page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, permutations
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from storyloom.algorithms.interests.event import Event, Model
from storyloom.algorithms.matrices import (
    Floats,
    Indices,
    Matrix,
    incidence,
    membership,
    present,
    unit_rows,
)
from storyloom.algorithms.topic_names import may_be_noun
from storyloom.model import AnalysedPage
from storyloom.text.keywords import Keyword, PhraseFinder, opening
from storyloom.text.language import script_of
from storyloom.text.scripts import simplify

_SHOWN_KEYWORDS, _CANDIDATE_TERMS, _CANDIDATES, _READ_PAGES, _NAMES = 10, 30, 12, 32, 30
_LABEL_PHRASES, _LABEL_BYTES = 3, 42
_LEAD_WEIGHT = 0.4
# A phrase's merit falls down the list, and is less for a lone word, least if that is no noun.
_RANK_DECAY, _LONE_WORD, _NOT_NOUN = 0.85, 0.65, 0.2
_WHOLE_CHINESE_PHRASE, _LONGEST_PAIR = 4, 27  # characters, and bytes
# Two keywords are one phrase if they stand together in so many different sentences.
_PAIR_USES, _PAIR_SHARE, _CONTEXT = 3, 0.2, 6
_SEPARATOR = ", "


class _Phrase(NamedTuple):
    merit: float
    text: str
    terms: tuple[str, ...]


class Description(Struct):
    label: str
    keywords: Indices  # columns of the event, the most telling first
    typical: int  # a page's row
    mentioned: list[bool]  # for each page, whether it has a word of the label


def describe(event: Event, model: Model, former: Sequence[str] = ()) -> list[Description]:
    """Each sub-topic in words. A phrase of its `former` label stays while it is among the best."""
    telling, main = telling_weights(model), event.by_story(model.pages)
    pages = [copies[0] for copies in event.copies]
    titles = keyword_uses(event, [page.analysis.title for page in pages])
    uses = titles + _LEAD_WEIGHT * keyword_uses(event, [page.analysis.lead for page in pages])
    headlined = _headline_weights(event, uses, np.eye(len(telling))[main])
    likeness = (
        event.vectors @ _peaks(telling).T ** 0.5 * (unit_rows(titles) @ _peaks(headlined).T + 0.1)
    )
    scripts = Counter(script_of(page.clean_title) for page in pages)
    in_simplified = 0 < scripts["traditional"] <= scripts["simplified"]
    untitled = np.array([not page.page.title for page in pages])
    texts = [f" {page.analysis.title} {page.analysis.lead} {page.analysis.body} " for page in pages]
    descriptions = []
    for number, weights in enumerate(telling):
        rows = np.lexsort((-likeness[:, number], untitled, main != number))
        members = rows[: max((main == number).sum(), 1)]
        columns = top_columns(weights)
        ranked = [*top_columns(headlined[number], _CANDIDATE_TERMS), *columns]
        terms = list(dict.fromkeys(event.terms[column] for column in ranked))
        finder = _finder(terms, [pages[row] for row in members], in_simplified)
        phrases = _label_phrases(finder, former[number] if former else "")
        label = _SEPARATOR.join(phrase.text for phrase in phrases) or event.keywords[columns[0]]
        words = [term for phrase in phrases for term in phrase.terms] or terms[:1]
        # A Chinese word is also mentioned inside a longer one.
        words = [f" {word} " if word.isascii() else word for word in words]
        mentioned = [any(word in text for word in words) for text in texts]
        descriptions.append(Description(label, columns, int(rows[0]), mentioned))
    return descriptions


def telling_weights(model: Model) -> Floats:
    """A keyword tells if it is frequent in a sub-topic, and more so than in the others."""
    phi = model.subtopics
    weights: Floats = phi * np.log1p(phi / phi.mean(axis=0)) ** 2
    return weights


def top_columns(weights: Floats, count: int = _SHOWN_KEYWORDS) -> Indices:
    columns = np.argsort(-weights, kind="stable")[:count]
    return columns[: int((weights > weights.max() / 100).sum())]


def _peaks(weights: Floats) -> Floats:
    scaled: Floats = weights / np.maximum(weights.max(axis=1, keepdims=True), 1e-12)
    return scaled


def _headline_weights(event: Event, uses: Matrix, members: Floats) -> Floats:
    """Sub-topics x keywords: how much more each one's headlines and leads use a word than others'.

    A story weighs as the root of its size, and a word of one site counts for less than one of many.
    """
    uses = uses.multiply(present(event.counts)).tocsr()
    members = members * np.bincount(event.stories)[event.stories, None] ** -0.5
    inside, sizes = (uses.T @ members).T, members.sum(axis=0)[:, None]
    own = inside / np.maximum(sizes, 1)
    others = (inside.sum(axis=0) - inside) / np.maximum(sizes.sum() - sizes, 1)
    sites = present(membership(event.writers) @ uses).sum(axis=0)
    weights: Floats = (
        np.maximum(own - others, 0) * own / (own + others + 1e-9) * sites / (sites + 1)
    )
    return weights


def keyword_uses(event: Event, texts: Sequence[str]) -> Matrix:
    columns = {term: column for column, term in enumerate(event.terms)}
    places = [
        (row, columns[term])
        for row, text in enumerate(texts)
        for term in text.split()
        if term in columns
    ]
    rows, found = np.array(places, np.int32).reshape(-1, 2).T
    return incidence(rows, found, event.counts.shape)


def _finder(terms: list[str], pages: Sequence[AnalysedPage], in_simplified: bool) -> PhraseFinder:
    """Over pages from all of the sub-topic."""
    pages = pages[:: max(1, len(pages) // _READ_PAGES)][:_READ_PAGES]
    headlines = [page.clean_title for page in pages]
    openings = [opening(page.clean_text) for page in pages]
    if in_simplified:
        headlines, openings = list(map(simplify, headlines)), list(map(simplify, openings))
    names = Counter(entity.name for page in pages for entity in page.analysis.entities)
    return PhraseFinder(terms, headlines, openings, [name for name, _ in names.most_common(_NAMES)])


def _label_phrases(finder: PhraseFinder, former: str) -> list[_Phrase]:
    kept = former.split(_SEPARATOR)
    ranked = sorted(_phrases(finder), reverse=True)
    ranked.sort(key=lambda phrase: kept.index(phrase.text) if phrase.text in kept else len(kept))
    chosen: list[_Phrase] = []
    for phrase in ranked:
        if all(set(phrase.terms).isdisjoint(each.terms) for each in chosen):
            length = sum(len(each.text.encode()) for each in (*chosen, phrase))
            if len(chosen) == _LABEL_PHRASES or (len(chosen) > 1 and length > _LABEL_BYTES):
                break
            chosen.append(phrase)
    return chosen


def _phrases(finder: PhraseFinder) -> Iterator[_Phrase]:
    """The best keywords alone, and the pairs of them that the pages write together."""
    keywords = list(enumerate(islice(finder, _CANDIDATES)))
    for rank, keyword in keywords:
        text = keyword.text
        is_whole = " " in text or (not text.isascii() and len(text) >= _WHOLE_CHINESE_PHRASE)
        merit = _LONE_WORD if may_be_noun(finder.text, keyword) else _NOT_NOUN
        merit = 1 if is_whole or keyword.is_name else merit
        yield _Phrase(_RANK_DECAY**rank * merit, text, (keyword.term,))
    for (rank, first), (other_rank, second) in permutations(keywords, 2):
        if pair := _together(finder.text, first, second):
            merit = _RANK_DECAY ** min(rank, other_rank) + _RANK_DECAY ** max(rank, other_rank) / 2
            yield _Phrase(merit, pair, (first.term, second.term))


def _together(text: str, first: Keyword, second: Keyword) -> str | None:
    pair = first.text + " " * first.text[-1].isascii() + second.text
    if pair not in text or len(pair.encode()) > _LONGEST_PAIR:
        return None
    sentences = {
        text[max(0, found.start() - _CONTEXT) : found.end() + _CONTEXT]
        for found in re.finditer(re.escape(pair), text)
    }
    fewest = max(_PAIR_USES, _PAIR_SHARE * min(len(first.spans), len(second.spans)))
    return pair if len(sentences) >= fewest else None
