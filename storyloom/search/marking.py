"""Find a query's phrases in a text, in one pass however many they are.

A text is read as symbols: the stem of each word, and each Chinese character. An Aho-Corasick
automaton follows the phrases through them. Between matches, one regular expression skips to the
next place where a phrase could start, so most of the text is never looked at in Python.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from storyloom.store.matching import Phrase
from storyloom.text.scripts import UNSPACED, UNSPACED_RUN
from storyloom.text.tokens import is_character
from storyloom.text.words import LETTER, WORD, Memo, stem

_GAP = " "  # the symbol between two runs of Chinese
_SYMBOL = re.compile(f"([{UNSPACED}])|{WORD.pattern}")
_INSIDE_WORD = re.compile(f"(?<={LETTER}){LETTER}")
# So little Chinese is found several times faster as plain substrings.
_PLAIN_LENGTH = 24
_stems = Memo(stem)


class Match(NamedTuple):
    start: int
    end: int
    phrase: int


class PhraseFinder:
    def __init__(self, phrases: Sequence[Phrase]) -> None:
        spelled = [_symbols(phrase.tokens) for phrase in phrases]
        words = ["".join(symbols) for symbols in spelled]
        together = "".join(words)
        is_plain = len(together) <= _PLAIN_LENGTH and UNSPACED_RUN.fullmatch(together)
        self._plain = words if is_plain else None
        if is_plain:
            return
        self._skip = re.compile(_starts(spelled)).search
        self._next: list[dict[str, int]] = [{}]
        # By state: the number and the length of the longest phrase that ends there.
        self._ending: dict[int, tuple[int, int]] = {}
        for number, symbols in enumerate(spelled):
            state = 0
            for symbol in symbols:
                state = self._next[state].setdefault(symbol, len(self._next))
                if state == len(self._next):
                    self._next.append({})
            self._ending[state] = number, len(symbols) - symbols.count(_GAP)
        self._fallback = [0] * len(self._next)
        waiting = deque(self._next[0].values())
        while waiting:
            parent = waiting.popleft()
            for symbol, state in self._next[parent].items():
                self._fallback[state] = shorter = self._step(self._fallback[parent], symbol)
                if shorter in self._ending:
                    self._ending.setdefault(state, self._ending[shorter])
                waiting.append(state)

    def matches(self, folded: str) -> Iterator[Match]:
        """In the order of their ends. Of those with the same end, only the longest."""
        return _substrings(self._plain, folded) if self._plain else self._followed(folded)

    def _followed(self, folded: str) -> Iterator[Match]:
        state = end = 0
        starts: list[int] = []
        in_run = False
        while place := _SYMBOL.search(folded, end) if state else self._skip(folded, end):
            start = place.start()
            found = place if state else _SYMBOL.match(folded, start)
            assert found
            if in_run and found[1] and start > end:
                state = self._step(state, _GAP)
            in_run, end = bool(found[1]), found.end()
            if state or in_run or not _INSIDE_WORD.match(folded, start):
                starts.append(start)
                state = self._step(state, found[1] or _stems[found[0]])
                if ending := self._ending.get(state):
                    yield Match(starts[-ending[1]], end, ending[0])

    def _step(self, state: int, symbol: str) -> int:
        while state and symbol not in self._next[state]:
            state = self._fallback[state]
        return self._next[state].get(symbol, 0)


def _substrings(words: list[str], folded: str) -> Iterator[Match]:
    found = []
    for number, word in enumerate(words):
        start = folded.find(word)
        while start >= 0:
            found.append(Match(start, start + len(word), number))
            start = folded.find(word, start + 1)
    if len(words) == 1:
        return iter(found)
    found.sort(key=lambda match: (match.end, -match.start))
    return iter({match.end: match for match in found}.values())


def _symbols(tokens: tuple[str, ...]) -> list[str]:
    symbols: list[str] = []
    in_run = False
    for token in tokens:
        if not UNSPACED_RUN.match(token):
            symbols.append(token)
        elif in_run:  # a pair adds its second character; a lone character ends the run
            symbols += token[1:]
            in_run = not is_character(token)
        else:
            symbols += [_GAP, *token] if symbols and is_character(symbols[-1]) else token
            in_run = len(symbols) > 1
    return symbols


def _starts(phrases: list[list[str]]) -> str:
    """A pattern that matches wherever one of the phrases starts, and at few other places."""
    rests: dict[str, set[str]] = {}
    for first, *others in phrases:
        if is_character(first):
            rest = others[0] if others and is_character(others[0]) else ""
        else:
            rest = first[1:-2]  # stemming can rewrite the last letters: "policy" is "polici"
        rests.setdefault(first[0], set()).add(re.escape(rest))
    branches = []
    # Each branch opens with a plain character, which lets the engine scan for those alone.
    for initial, endings in rests.items():
        rest = "|".join(sorted(endings))
        if initial.isascii():  # at the start of a word, which may be "u.s." or carry an accent
            branches.append(rf"{initial}(?<![a-z0-9].)(?:{rest}|[.\u0300-\u036f])")
        else:
            branches.append(f"{initial}(?:{rest})")
    return "|".join(branches) or "(?!)"
