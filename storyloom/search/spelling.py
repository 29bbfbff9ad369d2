"""Mend typos by the collection's own words: by spelling, or in Chinese by sound and shape.

The engine finds pages with any token that the writer may have meant. A sample of those pages
shows how the word is really written, which the index's stems and character pairs do not.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, pairwise, product

from storyloom.config import TextSettings
from storyloom.search.collection import Collection
from storyloom.store.matching import AllOf, AnyOf, AnyToken, Condition
from storyloom.text.scripts import UNSPACED, fold, simplify
from storyloom.text.segmenter import load_segmenter
from storyloom.text.typos import LIKELY, alike_characters, homophones, one_edit_away
from storyloom.text.words import is_common_word, stem, stop_words

_WORD = re.compile(rf"(?<![^\W{UNSPACED}])[A-Za-z]{{4,30}}(?![^\W{UNSPACED}])|[{UNSPACED}]{{2,}}")
_LATIN_WORD = re.compile(r"\b[a-z]{3,}\b", re.ASCII)
_MOST_WORDS, _MOST_CANDIDATES = 8, 5
_MOST_TRIES = 10  # of words or stretches in one query, since each reads some pages
_LONGEST_STRETCH = 8
_SHORTEST_FOR_TWO_EDITS = 8
# A word that a page or two have may be their typo too, if another spelling is far more common.
_RARE, _FAR_MORE = 2, 50
_HEADLINE_WEIGHT = 10  # people search for what headlines name
_TWO_EDITS = 0.01

Candidates = dict[str, float]  # each with the likelihood of the slip that leads from it


class Speller:
    """For one query."""

    def __init__(self, collection: Collection, settings: TextSettings) -> None:
        self._collection, self._settings = collection, settings
        self._tries_left = _MOST_TRIES

    def respelled(self, text: str) -> str:
        mended = self._mend(text)
        # The nearest spelling may be one page's own typo, which leads on to the usual one.
        return text if mended == text else self._mend(mended)

    def _mend(self, text: str) -> str:
        places = [
            (term.start + word.start(), term.start + word.end())
            for term in self._collection.parser.text_terms(text)
            for word in _WORD.finditer(term.text)
        ]
        for start, end in reversed(places[:_MOST_WORDS]):
            mend = self._mend_latin if text[start].isascii() else self._mend_chinese
            text = mend(text, start, end) or text
        return text

    def _is_suspect(self, word: str) -> bool:
        pages = self._collection.pages(f'"{word}"')
        return not pages or (pages <= _RARE and not self._collection.headlines(f'"{word}"'))

    def _may_try(self, word: str) -> bool:
        if not (self._tries_left and self._is_suspect(word)):
            return False
        self._tries_left -= 1
        return True

    def _best(self, text: str, start: int, end: int, candidates: Candidates) -> str | None:
        """The text with the likeliest candidate in place; those that fit the rest come first."""
        collection = self._collection
        least = max(1, _FAR_MORE * collection.pages(f'"{text[start:end]}"'))
        ranked = []
        for word, likelihood in candidates.items():
            if collection.pages(f'"{word}"') >= least:
                mended = text[:start] + word + text[end:]
                judged = mended if collection.pages(mended) else f'"{word}"'
                use = collection.pages(judged) + _HEADLINE_WEIGHT * collection.headlines(judged)
                ranked.append((judged == mended, likelihood * use, mended))
        return max(ranked)[2] if ranked else None

    def _written(self, condition: Condition, pattern: re.Pattern[str]) -> Iterator[tuple[str, str]]:
        """What fits the pattern in a sample of pages: folded, and as it is written."""
        for stored in self._collection.sample(condition):
            text = f"{stored.searched_title}\n{stored.searched_text}"
            for match in pattern.finditer(fold(text)):
                yield match[0], text[match.start() : match.end()]

    def _mend_latin(self, text: str, start: int, end: int) -> str | None:
        word = text[start:end].lower()
        if is_common_word(word) or not self._may_try(word):
            return None
        edits = one_edit_away(word)
        candidates: Candidates = {}
        for likely in (True, False):  # apart, so that a common word cannot fill the sample
            stems = {stem(edit) for edit, chance in edits.items() if (chance == LIKELY) == likely}
            written = self._written(AnyToken(tuple(sorted(stems))), _LATIN_WORD)
            found = _commonest(word, (pair for pair in written if pair[0] in edits))
            candidates |= {each: edits[fold(each)] for each in found}
        if not candidates and len(word) >= _SHORTEST_FOR_TWO_EDITS:
            candidates = dict.fromkeys(self._two_edits_away(word), _TWO_EDITS)
        return self._best(text, start, end, candidates)

    def _two_edits_away(self, word: str) -> list[str]:
        from rapidfuzz.distance import OSA

        written = self._written(AnyToken((stem(word),), edits=2), _LATIN_WORD)
        return _commonest(word, (pair for pair in written if OSA.distance(word, pair[0]) == 2))

    def _mend_chinese(self, text: str, start: int, end: int) -> str | None:
        words = load_segmenter(self._settings).cut_known(simplify(text[start:end]))
        # Most pairs of characters sound like some word, so a known pair is left alone.
        if (len(words) == 1 and end - start == 2) or not self._is_suspect(text[start:end]):
            return None
        # A typo mostly leaves lone characters. If not, the query must find nothing.
        if min(map(len, words)) > 1 and self._collection.pages(text):
            return None
        for first, last in _stretches(words):
            typed = text[start + first : start + last]
            if self._may_try(typed) and (
                mended := self._best(text, start + first, start + last, self._alike(typed))
            ):
                return mended
        return None

    def _alike(self, typed: str) -> Candidates:
        """One character of a like sound or shape; else up to half of them of the same sound."""
        word = fold(typed)
        one_changed = [
            [*word[:place], "".join(alike_characters(word[place])), *word[place + 1 :]]
            for place in range(len(word))
        ]
        all_changed = [[each + homophones(each) for each in word]] if len(word) > 2 else []
        for shapes in (list(filter(all, one_changed)), all_changed):
            if not shapes:
                continue
            pattern = "|".join("".join(f"[{each}]" for each in shape) for shape in shapes)
            written = self._written(AnyOf(tuple(map(_pairs, shapes))), re.compile(pattern))
            candidates = {
                found: likelihood
                for found in _commonest(typed, (each for each in written if self._is_word(each[0])))
                if (likelihood := _slip(word, fold(found)))
            }
            if candidates:
                return candidates
        return {}

    def _is_word(self, found: str) -> bool:
        """Two characters often meet by chance, at the ends of two words."""
        return len(found) > 2 or len(load_segmenter(self._settings).cut(found)) == 1


def _commonest(typed: str, written: Iterable[tuple[str, str]]) -> list[str]:
    """The most frequent words, each in its usual spelling in the script that was typed."""
    spellings: dict[str, Counter[str]] = {}
    for folded, spelling in written:
        spellings.setdefault(folded, Counter())[spelling] += 1
    characters = set() if typed.isascii() else set(typed)
    return [
        max(counts, key=lambda each: (len(characters & set(each)), counts[each]))
        for counts in sorted(spellings.values(), key=Counter.total, reverse=True)[:_MOST_CANDIDATES]
    ]


def _pairs(shape: list[str]) -> Condition:
    """Pages that may have a word with one of these characters at each place."""
    return AllOf(tuple(AnyToken(tuple(map("".join, product(*pair)))) for pair in pairwise(shape)))


def _slip(typed: str, meant: str) -> float:
    changes = [alike_characters(a).get(b, 0) for a, b in zip(typed, meant, strict=True) if a != b]
    return min(changes) / len(changes) ** 4 if 0 < 2 * len(changes) <= len(typed) + 1 else 0


def _stretches(words: list[str]) -> list[tuple[int, int]]:
    """Where a typo may be, longest first: the whole, and lone characters with their neighbours."""
    edges = [0, *accumulate(map(len, words))]
    found = {(0, edges[-1])}
    places = range(len(words))
    for lone, run in groupby(places, lambda n: len(words[n]) == 1 and words[n] not in stop_words()):
        if lone:
            members = list(run)
            first, last = members[0], members[-1] + 1
            found |= set(product(edges[max(first - 1, 0) : first + 1], edges[last : last + 2]))
            found |= {(edges[n], edges[n + 3]) for n in range(first, last - 2)}
    fitting = [(first, last) for first, last in found if 2 <= last - first <= _LONGEST_STRETCH]
    return sorted(fitting, key=lambda span: (span[0] - span[1], span[0]))
