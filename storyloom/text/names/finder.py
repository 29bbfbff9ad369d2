"""From the names tagged in a page to its entities."""

import re
from bisect import bisect, bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter

from storyloom.model import Entity, EntityKind
from storyloom.text.lexicon import ENTITY_TAGS, Lexicon
from storyloom.text.names import chinese, english
from storyloom.text.names.crf import Span, load_crf
from storyloom.text.scripts import UNSPACED, UNSPACED_RUN, fold, has_unspaced, simplify
from storyloom.text.words import LETTER, Memo

_MOST_ENTITIES = 20
_LONGEST_NAME = 80
_START, _END = itemgetter(0), itemgetter(1)
_NAME_PARTS = re.compile(r"[\s·•‧・．]+")
_WORD = re.compile(rf"{LETTER}+")
# What stands between Chinese characters and marks, from its first letter.
_LATIN_PIECE = re.compile(rf"[A-Za-zÀ-ž][^{UNSPACED}\u3000-\u303f\uff00-\uffef“”]*")
# The bracket after a Chinese name, as in 昂山素季（Aung San Suu Kyi）.
_GLOSS = re.compile(r"[”」』》]?\s?[(（]\s?([A-Z][A-Za-zÀ-ž][A-Za-zÀ-ž0-9 .&'’-]{0,60})[)）,，]")
# What follows the outlet that a Chinese report cites, as in 据路透社3日报道.
_CITING = re.compile(
    r"[》”」]?(?:新闻|新聞)?(?:今[天日]|[\d月日]+|[周週星期].{1,2}?|的)?"
    r"(?:[报報][道导導]|引述|援引|消息|[记記]者|[汇彙]整)"
)


class NameFinder:
    def __init__(self, lexicon: Lexicon) -> None:
        self._usual = Memo(
            lambda written: lexicon.usual_names.get((name := simplify(written)).lower(), name)
        )
        self._is_name, self._is_chinese_name = Memo(english.can_be_name), Memo(chinese.can_be_name)
        self._unsegmented = lexicon.unsegmented
        self._chinese_entries = {
            word: ENTITY_TAGS.get(entry.tag)
            for word, entry in lexicon.words.items()
            if UNSPACED_RUN.search(word)
        }
        # The dictionary's Latin entries by their first word, the longest first.
        self._entries: dict[str, list[tuple[str, EntityKind | None]]] = defaultdict(list)
        for entry in sorted(lexicon.words, key=len, reverse=True):
            if not UNSPACED_RUN.search(entry) and (first := _WORD.match(entry)):
                kind = ENTITY_TAGS.get(lexicon.words[entry].tag)
                self._entries[fold(first[0])].append((entry, kind))

    def chinese(self, texts: Mapping[str, Sequence[tuple[str, str]]]) -> dict[str, list[Span]]:
        """The Chinese names in simplified texts, given the segmenter's words and tags for each."""
        if not texts:
            return {}
        tagged = load_crf("zh").spans(chinese.tokens_of_words(texts.values()))
        names, entries = {}, self._chinese_entries
        for (text, words), spans in zip(texts.items(), tagged, strict=True):
            listed, end = [], 0
            for word, _ in words:
                end += len(word)
                if word in entries:
                    listed.append((end - len(word), end, entries[word]))
            for match in self._unsegmented.finditer(text) if self._unsegmented else ():
                listed.append((*match.span(), entries[match[0]]))
            names[text] = overridden(_accepted(text, spans, self._is_chinese_name), listed)
        return names

    def english(self, texts: Iterable[str]) -> dict[str, list[Span]]:
        """The names in English texts, and in the Latin pieces of Chinese texts."""
        pieces = {text: _latin_pieces(text) for text in texts}
        names = self._english(list({piece for each in pieces.values() for _, piece in each}))
        return {
            text: names.get(text)
            or [Span(at + a, at + b, kind) for at, piece in each for a, b, kind in names[piece]]
            for text, each in pieces.items()
        }

    def _english(self, texts: list[str]) -> dict[str, list[Span]]:
        tagged = load_crf("en").spans(english.tokens(texts)) if texts else []
        return {
            text: overridden(
                _accepted(text, spans, self._is_name), self._listed(text) if self._entries else ()
            )
            for text, spans in zip(texts, tagged, strict=True)
        }

    def _listed(self, text: str) -> Iterator[tuple[int, int, EntityKind | None]]:
        end = 0
        for word in _WORD.finditer(text):
            start = word.start()
            for entry, kind in self._entries.get(fold(word[0]), ()) if start >= end else ():
                written = text[start : start + len(entry)]
                # "Apple" does not match "apple", nor "WHO" the "Who" of a headline.
                alike = written.isupper() or not (entry.isupper() or written.islower())
                same = written == entry or (alike and fold(written) == fold(entry))
                if same and not _WORD.match(text, start + len(entry)):
                    end = start + len(entry)
                    yield start, end, kind
                    break

    def entities(self, parts: Iterable[tuple[str, Sequence[Span]]]) -> list[Entity]:
        """The most mentioned first. `parts` are the title and then the text, with their names."""
        found: dict[str, Entity] = {}
        in_text: dict[str, int] = {}  # the order of first mentions
        best: dict[str, tuple[bool, bool, int]] = {}
        for part, (text, spans) in enumerate(parts):
            glosses: dict[str, str] = {}
            cited: set[str] = set()
            if spans and has_unspaced(text):
                spans = list(_without_glosses(text, spans, glosses))
                cited = {text[start:end] for start, end, _ in spans if _CITING.match(text, end)}
            mentions = Counter([(text[start:end], kind) for start, end, kind in spans])
            for (written, kind), count in mentions.items():
                if len(written) > _LONGEST_NAME:
                    continue
                name = self._usual[written]
                key = name.casefold()
                if (entity := found.get(key)) is None:
                    entity = found[key] = Entity(name, kind, 0)
                # Capitals throughout, and a headline's, say little of a name's spelling and kind.
                trust = not written.isupper(), part > 0, count
                if key not in best or trust > best[key]:
                    best[key], entity.name, entity.kind = trust, name, kind
                    entity.written = None if written == name else written
                entity.count += count
                entity.gloss = entity.gloss or glosses.get(written)
                entity.cited |= written in cited
                if part:
                    in_text.setdefault(key, len(in_text))
        _join_surnames(found, in_text)
        return sorted(found.values(), key=lambda entity: -entity.count)[:_MOST_ENTITIES]


def _latin_pieces(text: str) -> list[tuple[int, str]]:
    if has_unspaced(text):
        return [(piece.start(), piece[0]) for piece in _LATIN_PIECE.finditer(text)]
    return [(0, text)]


def _accepted(text: str, spans: list[Span], can_be_name: Mapping[str, bool]) -> list[Span]:
    return [span for span in spans if can_be_name[text[span[0] : span[1]]]]


def _without_glosses(text: str, spans: Sequence[Span], glosses: dict[str, str]) -> Iterator[Span]:
    """A Latin name in brackets after a Chinese one is no second entity: it goes into `glosses`."""
    gloss_end = 0
    for span in spans:
        if span.start >= gloss_end:
            yield span
            if (gloss := _GLOSS.match(text, span.end)) and UNSPACED_RUN.match(text, span.end - 1):
                glosses[text[span.start : span.end]], gloss_end = gloss[1].strip(), gloss.end()


def overridden(
    tagged: Sequence[Span], listed: Iterable[tuple[int, int, EntityKind | None]]
) -> list[Span]:
    """Lay the dictionary's matches, where None is "no name", over the tagger's in order.

    A match inside a longer name leaves that name alone: "Ford" does not split "Gerald Ford".
    """
    spans = list(tagged)
    for start, end, kind in listed:
        first, last = bisect(spans, start, key=_END), bisect_left(spans, end, key=_START)
        if last - first == 1:
            before, after, _ = spans[first]
            if before <= start and end <= after and after - before > end - start:
                continue
        spans[first:last] = [Span(start, end, kind)] if kind else []
    return spans


def surname(name: str) -> str:
    """The last part of a name of several: Angela Merkel and 安格拉·默克尔 go by it. Else ""."""
    *given, last = _NAME_PARTS.split(name)
    return last if given else ""


def _join_surnames(found: dict[str, Entity], in_text: dict[str, int]) -> None:
    """Count "Merkel" as "Angela Merkel", if the text has that full name first."""
    for key, place in in_text.items():
        full = found.get(key)
        short = surname(key) if full and full.kind == "person" else ""
        if full and short in found and in_text.get(short, len(in_text)) > place:
            bare = found.pop(short)
            full.count += bare.count
            full.gloss = full.gloss or bare.gloss
