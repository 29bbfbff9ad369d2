"""Snippets and highlights, found in folded text and cut from the original."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from storyloom.runtime.deadline import check_deadline
from storyloom.search.marking import Match, PhraseFinder
from storyloom.search.results import Span
from storyloom.store.matching import Phrase
from storyloom.text.marks import page_marks
from storyloom.text.scripts import FOLDED_INVISIBLE, INVISIBLE, fold, visible

# The search for the best passage ends after so many matches, or at one with so many phrases.
_MOST_MATCHES, _ENOUGH_PHRASES = 300, 6
_PASSAGE_MATCHES = 20
_SIGNS = re.compile("[+#＋＃]{1,2}")
_SENTENCE_END = re.compile(r"[。！？\n]\s*|[.!?]\s+")


class Highlighter:
    def __init__(self, phrases: Sequence[Phrase], length: int) -> None:
        self._finder = PhraseFinder(phrases) if phrases else None
        self._marks = [set(phrase.marks) for phrase in phrases]
        self._has_marks = any(self._marks)
        self._enough = min(len(phrases), _ENOUGH_PHRASES)
        self._length, self._lead_in = length, length // 3

    def spans(self, text: str) -> list[Span]:
        return _joined([match[:2] for match in islice(self._matches(text), _MOST_MATCHES)])

    def snippet(self, text: str) -> tuple[str, list[Span]]:
        if len(text) <= self._length:
            return _one_line(text), self.spans(text)
        matches = self._matches(text)
        anchor, seen = self._best_passage(matches)
        start, end = self._window(text, anchor)
        seen += takewhile(lambda match: match.start < end, matches)
        before, after = "…" if start else "", "…" if end < len(text) else ""
        shift = len(before) - start
        spans = [(a + shift, min(b, end) + shift) for a, b, _ in seen if start <= a < end]
        return before + _one_line(text[start:end]) + after, _joined(spans)

    def _matches(self, text: str) -> Iterator[Match]:
        check_deadline()
        if not self._finder:
            return iter(())
        folded = fold(text)
        if FOLDED_INVISIBLE in folded:
            return _in_original(text, self._matches(visible(text)))
        matches = self._finder.matches(folded)
        return self._with_marks(text, matches) if self._has_marks else matches

    def _with_marks(self, text: str, matches: Iterator[Match]) -> Iterator[Match]:
        """For `C++` not every C, and for `U.S.` not every "us"."""
        for match in matches:
            if marks := self._marks[match.phrase]:
                signs = _SIGNS.match(text, match.end)
                match = match._replace(end=signs.end()) if signs else match
            if not marks or marks.issubset(page_marks(text[match.start : match.end])):
                yield match

    def _best_passage(self, matches: Iterator[Match]) -> tuple[int, list[Match]]:
        """Where the first passage with the most different phrases starts, and the matches read."""
        seen: list[Match] = []
        anchor = most = 0
        for match in islice(matches, _MOST_MATCHES):
            seen.append(match)
            reach = min(match.start, match.end - self._length + self._lead_in)
            passage = [each for each in seen[-_PASSAGE_MATCHES:] if each.start >= reach]
            if (phrases := len({each.phrase for each in passage})) > most:
                anchor, most = min(passage).start, phrases
            if most >= self._enough:
                break
        return anchor, seen

    def _window(self, text: str, anchor: int) -> Span:
        """The text around the anchor, from the start of its sentence if that is near."""
        start = max(0, anchor - self._lead_in)
        if start:
            ends = list(_SENTENCE_END.finditer(text, start, anchor))
            start = ends[-1].end() if ends else text.find(" ", start, anchor) + 1 or start
        end = start + self._length
        if end >= len(text):
            return start, len(text)
        space = text.rfind(" ", end - 15, end + 1) if text[end].isascii() else -1
        return start, space if space > anchor else end


def _one_line(text: str) -> str:
    return text.replace("\n", " ").replace("\r", " ").replace("\t", " ")


def _in_original(text: str, matches: Iterator[Match]) -> Iterator[Match]:
    """From places in the visible text."""
    places, hidden = [], [0]
    for run in INVISIBLE.finditer(text):
        places.append(run.start() - hidden[-1])
        hidden.append(hidden[-1] + len(run[0]))
    for start, end, phrase in matches:
        before, within = bisect_right(places, start), bisect_left(places, end)
        yield Match(start + hidden[before], end + hidden[within], phrase)


def _joined(spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
