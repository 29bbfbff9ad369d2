"""Snippets and highlights, found in folded text and cut from the original."""

import re
from collections.abc import Iterator, Sequence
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
_LINE_BREAKS = re.compile(r"[\n\r\t]")


class Highlighter:
    def __init__(self, phrases: Sequence[Phrase], length: int) -> None:
        self._patterns = [(phrase, re.compile(_pattern(phrase.tokens))) for phrase in phrases]
        self._length = length

    def spans(self, text: str) -> list[Span]:
        return _joined([span for span, _ in self._matches(text)])

    def snippet(self, text: str) -> tuple[str, list[Span]]:
        matches = self._matches(text)
        start, end = self._window(text, matches)
        before, after = "…" if start else "", "…" if end < len(text) else ""
        shift = len(before) - start
        spans = [(a + shift, min(b, end) + shift) for (a, b), _ in matches if start <= a < end]
        return before + _LINE_BREAKS.sub(" ", text[start:end]) + after, _joined(spans)

    def _matches(self, text: str) -> list[tuple[Span, Phrase]]:
        folded = fold(text) if self._patterns else ""
        return sorted(
            (
                (span, phrase)
                for phrase, pattern in self._patterns
                for span in islice(_occurrences(phrase, pattern, folded), _MOST_MATCHES)
            ),
            key=lambda match: match[0],
        )

    def _window(self, text: str, matches: list[tuple[Span, Phrase]]) -> Span:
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
            if most == len(self._patterns):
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


def _occurrences(phrase: Phrase, pattern: re.Pattern[str], folded: str) -> Iterator[Span]:
    exact = UNSPACED_RUN.fullmatch(pattern.pattern)
    for match in pattern.finditer(folded):
        start = match.start()
        inside_word = start and _LETTER.match(folded, start - 1) and _LETTER.match(folded, start)
        if exact or (not inside_word and phrase_tokens(match[0]) == phrase.tokens):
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
