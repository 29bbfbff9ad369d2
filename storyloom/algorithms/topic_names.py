"""Name a topic by the words that its stories keep using."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.matrices import (
    Indices,
    membership,
    number_each,
    present,
    ranked_columns,
    with_values,
)
from storyloom.model import Span
from storyloom.text.keywords import Keyword, PhraseFinder
from storyloom.text.language import script_of
from storyloom.text.scripts import UNSPACED_RUN, fold

_CANDIDATE_TERMS, _CANDIDATES = 20, 8
_LEAD_WEIGHT = 0.3
# A partner scores by the headlines that it shares with the best phrase, and more by standing
# beside it. Those further down the list, and those of the same kind, score less.
_ADJACENT_WEIGHT, _RANK_DECAY, _SAME_KIND = 3, 0.82, 0.5
_LEAST_SCORE, _LEAST_SCORE_AFTER_PHRASE, _LEAST_SCORE_OF_NAMES = 0.04, 0.3, 0.25
_WHOLE_CHINESE_PHRASE = 4
_NOT_NOUN = 0.3
_BEFORE_NOUN = re.compile(r"(?:\b(?:the|an?|his|her|its|their|of|on|over|for|in)|['’]s) $")
_AFTER_NOUN = re.compile(r"[.,;:\n]| (?:of|in|on|at|to|for|from|and|as|that|is|was|has|after)\b")
_AND = {"simplified": "与", "traditional": "與", None: " and "}


def lasting_terms(corpus: Corpus, rows: Indices, labels: Indices) -> Iterator[list[str]]:
    """For each topic that `labels` numbers, the terms in two of its stories' headlines, best first.

    A story weighs as the root of its size, so that no one day names the topic.
    """
    stories = number_each(corpus.states[row].story for row in rows.tolist())[1]
    uses = present(corpus.title[rows]) + _LEAD_WEIGHT * present(corpus.lead[rows])
    per_page = np.bincount(stories)[stories] ** -0.5
    sums = (membership(labels).multiply(per_page).tocsr() @ uses).tocsr()
    topics = labels[np.unique(stories, return_index=True)[1]]
    headlined = membership(topics) @ present(membership(stories) @ corpus.title[rows])
    sums = sums.multiply(headlined > 1).tocsr()
    weights = with_values(sums, sums.data * (corpus.idf * corpus.is_telling)[sums.indices])
    for columns in ranked_columns(weights, _CANDIDATE_TERMS):
        yield [corpus.terms[column] for column in columns]


def topic_name(finder: PhraseFinder, former: str = "") -> str:
    """The best phrase with its best partner: mostly who or where, and what. Empty if there is none.

    The `former` name stays for as long as it is made of the topic's best phrases.
    """
    places = [(phrase, _in_headlines(finder, phrase)) for phrase in islice(finder, _CANDIDATES)]
    places = [(phrase, spans) for phrase, spans in places if spans]
    if not places:
        return ""
    if former and _is_made_of(former, [*(phrase.text for phrase, _ in places), *_AND.values()]):
        return former
    (first, own), others = places[0], places[1:]
    is_whole = " " in first.text or (
        not first.text.isascii() and len(first.text) >= _WHOLE_CHINESE_PHRASE
    )
    least = _LEAST_SCORE_AFTER_PHRASE if is_whole and not first.is_name else _LEAST_SCORE
    name = first.text if is_whole or first.is_name else ""
    for rank, (phrase, spans) in enumerate(others):
        pairs = [(own[line], spans[line]) for line in own.keys() & spans.keys()]
        gaps = [max(a[0] - b[1], b[0] - a[1]) for a, b in pairs]
        if len(pairs) < 2 or min(gaps) < 0:  # words that overlap say one thing
            continue
        adjacent = [pair for pair, gap in zip(pairs, gaps, strict=True) if gap <= 1]
        score = (len(pairs) + _ADJACENT_WEIGHT * len(adjacent)) / len(own) * _RANK_DECAY**rank
        score *= _SAME_KIND if phrase.is_name == first.is_name else 1
        score *= 1 if may_be_noun(finder.text, phrase) else _NOT_NOUN
        if score > max(least, _LEAST_SCORE_OF_NAMES * (first.is_name and phrase.is_name)):
            least, name = score, _paired(first, phrase, pairs, adjacent)
    return name[0].upper() + name[1:] if name.partition(" ")[0].islower() else name


def _in_headlines(finder: PhraseFinder, phrase: Keyword) -> dict[int, Span]:
    """By the place at which each headline starts."""
    spans = [span for span in phrase.spans if span[0] < finder.prose_start]
    return {finder.text.rfind("\n", 0, span[0]): span for span in reversed(spans)}


def may_be_noun(text: str, phrase: Keyword) -> bool:
    """A lone English word must once stand as a noun does. "Warns" or "presidential" never do."""
    if phrase.is_name or " " in phrase.text or not phrase.text.isascii():
        return True
    return any(
        text[start:end] == phrase.text
        and _BEFORE_NOUN.search(text, max(0, start - 8), start)
        and _AFTER_NOUN.match(text, end)
        for start, end in phrase.spans
    )


def _is_made_of(name: str, parts: list[str]) -> bool:
    rest = fold(name)
    for part in sorted(parts, key=len, reverse=True):
        rest = rest.replace(fold(part), "")
    return not rest.strip()


def _paired(
    first: Keyword,
    second: Keyword,
    pairs: list[tuple[Span, Span]],
    adjacent: list[tuple[Span, Span]],
) -> str:
    """A name comes before a common word. Else they come as most headlines have them."""
    go_together = len(adjacent) * 2 >= len(pairs)
    order = adjacent if go_together else pairs
    if first.is_name != second.is_name and not go_together:
        is_in_order = first.is_name
    else:
        is_in_order = 2 * sum(a < b for a, b in order) >= len(order)
    left, right = (first.text, second.text) if is_in_order else (second.text, first.text)
    if first.is_name and second.is_name:
        return left + _AND[script_of(left + right)] + right
    return left + right if UNSPACED_RUN.search(left[-1] + right[0]) else f"{left} {right}"
