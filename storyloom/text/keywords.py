"""Turn terms into keywords for a reader: whole words and phrases, as the pages write them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from storyloom.model import AnalysedPage, Span
from storyloom.text.scripts import UNSPACED, UNSPACED_RUN, fold
from storyloom.text.words import LETTER, WORD, Memo, stem, stop_words, word_set

SHOWN_KEYWORDS = 8
_OPENING, _SPACED_FACTOR = 160, 3
_LONGEST_LEAD = 800
# A name's own spelling behind the Chinese for it, which would repeat that keyword.
_GLOSS = re.compile(rf"(?<=[{UNSPACED}」”])[(（][A-Za-z][^(){UNSPACED}（）]{{2,40}}[)）]")
_NEXT_WORD = re.compile(rf"[ -]({LETTER}+)")
_CHINESE_WORD_LENGTHS = (4, 3, 2)
# Characters that end a word, which a segmenter that does not know the word cuts off.
_SUFFIXES = frozenset("号礁罪法案节岛省市州县区镇村党军队奖棉线桥港山河湖症炎率税股债一")
_PARTICLES = frozenset("的了在是与和及将后前等中对为时已被也都就不有向到从把称说指")
# Words go together if each stands by the other in this share of its uses.
_SHARE_OF_TERM, _SHARE_OF_NEIGHBOUR = 0.6, 0.4
# What has the same neighbour in this share of its uses is a fragment.
_FRAGMENT_SHARE = 0.85
_FEWEST_USES = 3
_MOST_WORDS, _LONGEST_CHINESE_PHRASE = 3, 7
_CONTEXT = 6

_folded_terms = Memo(fold)
_is_chinese = Memo(lambda term: UNSPACED_RUN.match(term) is not None)
_joinable = Memo(lambda word: stem(word) if len(word) > 1 and word not in stop_words() else "")


class Keyword(NamedTuple):
    text: str
    term: str  # the one that it grew from
    is_name: bool
    spans: list[Span]  # of that term, in the finder's text


def opening(text: str) -> str:
    """As much of a text as its keywords are sought in."""
    if text.isascii() or not UNSPACED_RUN.search(text, 0, _OPENING):
        return text[: _OPENING * _SPACED_FACTOR]
    return _GLOSS.sub("", text[:_OPENING])


@cache
def _filler() -> frozenset[str]:
    return frozenset(map(stem, word_set("filler-words.txt")))


def is_filler(term: str) -> bool:
    return term in _filler() or term[0].isdigit()


class PhraseFinder:
    """The keywords of one page or of a group of pages, best first.

    `terms` are terms of their analyses, best first. `headlines` and `openings` are their clean
    titles and the starts of their clean texts; a dozen pages are enough. `names` are their
    entities. A term grows into a name that the pages write it in, or else over the neighbours
    that it mostly has. Copies of one sentence make no phrase.
    """

    def __init__(
        self,
        terms: Sequence[str],
        headlines: Sequence[str],
        openings: Sequence[str] = (),
        names: Sequence[str] = (),
    ) -> None:
        self._terms = terms
        above = "\n".join(["", *headlines, ""])
        #: The headlines, each on a line, and from `prose_start` on the openings.
        self.text = above + "\n".join([*openings, ""])
        self.prose_start, self._pages = len(above), len(headlines)
        self._folded = fold(self.text)
        self._names = {_folded_terms[name]: name for name in names}
        self._uses: dict[str, list[Span]] = {}

    def __iter__(self) -> Iterator[Keyword]:
        """No keyword repeats a part of an earlier one."""
        used: set[str] = set()
        chinese: list[str] = []
        for term in self._terms:
            is_chinese = _is_chinese[term]
            if term in used or is_filler(term):
                continue
            if is_chinese and _overlaps(term, chinese):
                continue
            if not (spans := self._find(term)):
                # The pages may write a synonym. A stem is no word, unless it is a name too.
                if is_chinese or term in self._names:
                    yield Keyword(self._names.get(term, term), term, term in self._names, [])
                continue
            if chinese and not is_chinese and 2 * len(spans) < self._pages:
                continue  # mostly a part of some name's own spelling
            whole, terms = self._name(term, spans) or self._phrase(term, spans, used)
            folded = self._folded[slice(*whole[0])]
            if used.isdisjoint(terms) and not _overlaps(folded, chinese):
                text = self._written(whole)
                if is_chinese:
                    chinese.append(folded)
                elif text.istitle():
                    terms += _demonyms(term)
                yield Keyword(text, term, folded in self._names or text.istitle(), spans)
            used.update(terms)

    @cached_property
    def _vocabulary(self) -> set[str]:
        return {term for term in self._terms if not is_filler(term)}

    @cached_property
    def _backwards(self) -> str:
        return self._folded[::-1]

    def _substrings(self, part: str) -> list[Span]:
        spans, end, find = [], 0, self._folded.find
        while (start := find(part, end)) >= 0:
            spans.append((start, end := start + len(part)))
        return spans

    def _find(self, term: str) -> list[Span]:
        if term not in self._uses:
            self._uses[term] = (
                self._substrings(_folded_terms[term]) if _is_chinese[term] else self._words(term)
            )
        return self._uses[term]

    def _words(self, term: str) -> list[Span]:
        folded, spans = self._folded, []
        # Stemming can rewrite a last letter ("polici"), and takes the dots out of "U.S.".
        is_rewritten = len(term) == 2 or (len(term) > 2 and term[-1] in "eil")
        for start, _ in self._substrings(term[:-1] if is_rewritten else term):
            before = folded[start - 1]
            if not (before.isascii() and before.isalnum()):
                word = WORD.match(folded, start)
                if word and stem(word[0]) == term and self.text[start : word.end()] != "us":
                    spans.append(word.span())
        return spans

    def _name(self, term: str, spans: list[Span]) -> tuple[list[Span], tuple[str, ...]] | None:
        word = self._folded[slice(*spans[0])]
        for name in self._names:
            if word in name and word != name:
                terms = tuple(stem(part) for part in WORD.findall(name))
                # English gives a name whole once a page, and then its last word.
                needed = min(len(spans), self._pages) if term in terms else len(spans)
                found = self._substrings(name) if term in terms or not word.isascii() else []
                if 2 * len(found) >= needed:
                    return found, (term, *terms)
        return None

    def _phrase(
        self, term: str, spans: list[Span], used: set[str]
    ) -> tuple[list[Span], tuple[str, ...]]:
        terms: tuple[str, ...] = (term,)
        best = spans, terms
        fewest = max(_FEWEST_USES, _SHARE_OF_TERM * len(spans))
        while self._pages > 1 and len(spans) >= fewest:
            step = self._step(spans, fewest, used, terms)
            is_cut_short = step is not None and len(terms) == _MOST_WORDS
            if len(terms) > 1 and not is_cut_short and self._stands_alone(spans):
                best = spans, terms
            if step is None or is_cut_short:
                break
            terms, spans = (*terms, step[0]), step[1]
        return best

    def _step(
        self, spans: list[Span], fewest: float, used: set[str], terms: tuple[str, ...]
    ) -> tuple[str, list[Span]] | None:
        """The neighbour that goes with these spans, and the spans that take it in."""
        for word, longer in self._neighbours(spans).items():
            if len(longer) < fewest or word in terms:
                continue
            start, end = longer[-1]
            is_bound = len(longer) >= _FRAGMENT_SHARE * len(spans)
            written = self.text[start:end]
            if word.isascii():
                # Filler may be part of a name, as in "Super Tuesday" and "COVID-19".
                is_name = "-" in written or all(part.istitle() for part in written.split())
                if is_filler(word) and not is_name:
                    continue
            elif len(written) > _LONGEST_CHINESE_PHRASE or {word, terms[0]} <= self._names.keys():
                continue
            # The rest of a name, or a last character that the segmenter cut off.
            if is_bound and (len(word) == 1 or written.split()[-1].istitle()):
                return word, longer
            is_free = len(word) > 1 and word not in used
            if is_free and len(longer) >= _SHARE_OF_NEIGHBOUR * len(self._find(word)):
                return word, longer
        return None

    def _neighbours(self, spans: list[Span]) -> dict[str, list[Span]]:
        """For each word beside one of the spans, the spans with that word taken in."""
        folded, vocabulary = self._folded, self._vocabulary
        found: dict[str, list[Span]] = {}
        for start, end in spans:
            if folded[start] < "\u3000":
                if (after := _NEXT_WORD.match(folded, end)) and (word := _joinable[after[1]]):
                    found.setdefault(word, []).append((start, after.end()))
                before = _NEXT_WORD.match(self._backwards, len(folded) - start)
                if before and (word := _joinable[before[1][::-1]]):
                    found.setdefault(word, []).append((start - len(before[0]), end))
                continue
            for length in _CHINESE_WORD_LENGTHS:
                if (word := folded[end : end + length]) in vocabulary:
                    found.setdefault(word, []).append((start, end + len(word)))
                    break
            else:
                if folded[end] in _SUFFIXES:
                    found.setdefault(folded[end], []).append((start, end + 1))
            for length in _CHINESE_WORD_LENGTHS:
                if (word := folded[start - length : start]) in vocabulary:
                    found.setdefault(word, []).append((start - length, end))
                    break
        return found

    def _stands_alone(self, spans: list[Span]) -> bool:
        """Whether the phrase is in different sentences, and no part of one longer Chinese word."""
        folded = self._folded
        if len({folded[max(0, start - _CONTEXT) : end + _CONTEXT] for start, end in spans}) < 2:
            return False
        sides = [folded[start - 1] for start, _ in spans], [folded[end] for _, end in spans]
        usual = [_commonest(side) for side in sides]
        return not any(
            _binds(character) and side.count(character) >= _FRAGMENT_SHARE * len(spans)
            for character, side in zip(usual, sides, strict=True)
        )

    def _written(self, spans: list[Span]) -> str:
        """The commonest form. Only the middle of a sentence shows whether it has capitals."""
        text = self.text
        forms = [text[start:end] for start, end in spans]
        if _is_chinese[forms[0]] or (len(forms) == 1 and not forms[0].istitle()):
            return _commonest(forms)
        lower = _commonest([form.lower() for form in forms])
        alike = [span for span, form in zip(spans, forms, strict=True) if form.lower() == lower]
        in_prose = [
            text[start:end]
            for start, end in alike
            if start > self.prose_start and text[start - 2].isalnum() and text[start - 1] != "\n"
        ]
        if in_prose:
            return _commonest(in_prose)
        written = _commonest([text[start:end] for start, end in alike])
        if written.istitle() and lower not in self._names:
            common = word_set("english-common.txt")
            return lower if all(stem(word) in common for word in WORD.findall(lower)) else written
        return written


def page_keywords(page: AnalysedPage) -> Iterator[tuple[str, int]]:
    """The keywords of a page's title and lead, the most used first, each with its count."""
    counts, names = page.analysis.keywords, [entity.name for entity in page.analysis.entities]
    terms = [term for term, _ in counts.most_common()]
    finder = PhraseFinder(terms, [page.clean_title], [page.clean_text[:_LONGEST_LEAD]], names)
    return ((keyword.text, counts[keyword.term]) for keyword in finder)


def _overlaps(word: str, shown: list[str]) -> bool:
    return any(word in other or other in word for other in shown)


def _binds(character: str) -> bool:
    return "\u4e00" <= character <= "\u9fff" and character not in _PARTICLES


def _demonyms(term: str) -> tuple[str, ...]:
    """Terms that would say again what this place or people says: Iran, Iranian."""
    return f"{term}n", f"{term}ian", f"{term}i", term.removesuffix("n"), term.removesuffix("ian")


def _commonest(forms: list[str]) -> str:
    """The first on a tie."""
    if forms.count(forms[0]) * 2 >= len(forms):
        return forms[0]
    return Counter(forms).most_common(1)[0][0]
