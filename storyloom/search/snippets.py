"""Snippets and highlights, found in folded text and cut from the original."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from storyloom.search.results import Span
from storyloom.store.matching import Phrase
from storyloom.text.scripts import UNSPACED_RUN, fold
from storyloom.text.tokens import is_character, phrase_tokens
from storyloom.text.words import LETTER

_BETWEEN = r"[\W_]*"
_LETTER = re.compile(LETTER)
_MOST_MATCHES = 50
_SENTENCE_END = re.compile(r"[。！？\n]\s*|[.!?]\s+")


class Highlighter:
    def __init__(self, phrases: Sequence[Phrase], length: int) -> None:
        self._finders = list(map(_finder, phrases))
        self._length = length

    def spans(self, text: str) -> list[Span]:
        return _joined([span for span, _ in self._matches(text)])

    def snippet(self, text: str) -> tuple[str, list[Span]]:
        matches = self._matches(text)
        start, end = self._window(text, matches)
        before, after = "…" if start else "", "…" if end < len(text) else ""
        shift = len(before) - start
        spans = [(a + shift, min(b, end) + shift) for (a, b), _ in matches if start <= a < end]
        line = text[start:end].replace("\n", " ").replace("\r", " ").replace("\t", " ")
        return before + line + after, _joined(spans)

    def _matches(self, text: str) -> list[tuple[Span, int]]:
        """Each with the number of its phrase."""
        folded = fold(text) if self._finders else ""
        matches = [
            (span, phrase) for phrase, find in enumerate(self._finders) for span in find(folded)
        ]
        matches.sort()
        return matches

    def _window(self, text: str, matches: list[tuple[Span, int]]) -> Span:
        """The earliest stretch with the most different phrases, from a sentence's start if near."""
        if len(text) <= self._length:
            return 0, len(text)
        lead_in, anchor, most = self._length // 3, 0, 0
        for index, ((position, _), _) in enumerate(matches):
            reach = position + self._length - lead_in
            within = len(
                {phrase for (_, end), phrase in matches[index : index + 20] if end <= reach}
            )
            if max(within, 1) > most:
                anchor, most = position, max(within, 1)
            if most == len(self._finders):
                break
        start = max(0, anchor - lead_in)
        if start:
            ends = list(_SENTENCE_END.finditer(text, start, anchor))
            start = ends[-1].end() if ends else text.find(" ", start, anchor) + 1 or start
        end = start + self._length
        if end >= len(text):
            return start, len(text)
        space = text.rfind(" ", end - 15, end + 1) if text[end].isascii() else -1
        return start, space if space > anchor else end


def _finder(phrase: Phrase) -> Callable[[str], Iterable[Span]]:
    pattern = _pattern(phrase.tokens)
    if UNSPACED_RUN.fullmatch(pattern):
        return partial(_substrings, pattern)
    compiled = re.compile(pattern)
    return lambda folded: islice(_occurrences(phrase, compiled, folded), _MOST_MATCHES)


def _substrings(word: str, folded: str) -> list[Span]:
    """Chinese needs no pattern, which takes longer to compile than all hits take to search."""
    spans: list[Span] = []
    end = 0
    while (start := folded.find(word, end)) >= 0 and len(spans) < _MOST_MATCHES:
        spans.append((start, end := start + len(word)))
    return spans


def _occurrences(phrase: Phrase, pattern: re.Pattern[str], folded: str) -> Iterator[Span]:
    for match in pattern.finditer(folded):
        start = match.start()
        inside_word = start and _LETTER.match(folded, start - 1) and _LETTER.match(folded, start)
        if not inside_word and phrase_tokens(match[0]) == phrase.tokens:
            yield match.span()


def _pattern(tokens: tuple[str, ...]) -> str:
    """Finds at least what the tokens stand for. It starts with plain letters, which is fast."""
    pattern, open_run = "", False
    for index, token in enumerate(tokens):
        if not UNSPACED_RUN.match(token):
            pattern += (_BETWEEN if pattern else "") + _word_pattern(token)
            open_run = False
        elif index == 0:
            pattern = token
            open_run = not is_character(token)
        elif open_run:  # a pair adds its second character; a lone character ends the run
            pattern += token[1:]
            open_run = not is_character(token)
        else:
            pattern += _BETWEEN + token
            open_run = True
    return pattern


def _word_pattern(stem: str) -> str:
    if len(stem) > 4:  # stemming can rewrite the last letters: "policy" is "polici"
        return rf"{re.escape(stem[:-2])}(?:{LETTER}|[^\s\x00-\x7f\u2000-\uffff])*"
    return rf"{re.escape(stem[0])}(?:\.(?:[a-z]\.)+|(?:{LETTER}|[^\s\x00-\x7f\u2000-\uffff])*)"


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in spans:
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
