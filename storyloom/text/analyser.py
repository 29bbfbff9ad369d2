"""From pages to their terms and entities."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain

from storyloom.config import TextSettings
from storyloom.model import Analysis, Page
from storyloom.text.lexicon import load_lexicon
from storyloom.text.names.finder import NameFinder, overridden
from storyloom.text.scripts import fold, has_unspaced, simplify
from storyloom.text.segmenter import load_segmenter
from storyloom.text.sketch import sketch
from storyloom.text.words import WORD, Memo, stem, stop_words

# Lengths in Chinese characters; text with spaces takes three times as many to say as much.
_SHORTEST_LEAD, _LONGEST_LEAD, _LONGEST_BODY = 120, 250, 1000
_SPACED_FACTOR = 3
_LONGEST_TITLE = _LONGEST_LEAD * _SPACED_FACTOR
_STEMMED = ("en", "zh")  # Latin words in Chinese news are English
# Nouns, verbs, abbreviations, set phrases, and the tags that the tagger gives to unknown words.
_CONTENT_TAG = re.compile(r"[nvjlix]|tg|an|eng")
_CAPITAL = re.compile("[A-Z]")
_BREAK = re.compile(r"[\s。，！？；、]")


class TextAnalyser:
    def __init__(self, settings: TextSettings) -> None:
        self._settings = settings
        lexicon = load_lexicon(settings)
        self._usual_names = lexicon.usual_names
        self._tags = {word: entry.tag for word, entry in lexicon.words.items()}
        self._names = NameFinder(lexicon)
        self._is_content = Memo(lambda tag: _CONTENT_TAG.match(tag) is not None)
        self._stemmed = Memo(lambda piece: self._terms(piece, stemmed=True))
        self._plain = Memo(lambda piece: self._terms(piece, stemmed=False))
        self._spellings = Memo(self._stems_and_words)
        self._phrases = _phrase_pattern(self._usual_names)

    def __call__(self, pages: Sequence[Page]) -> list[Analysis]:
        """Each step takes all the pages, which is far quicker than taking each page through all."""
        written = [(page.title[:_LONGEST_TITLE], *_lead_and_body(page)) for page in pages]
        simple = [tuple(map(simplify, parts)) for parts in written]
        tagged = {
            text: load_segmenter(self._settings).tag(text)
            for parts in simple
            for text in parts[:2]
            if has_unspaced(text)
        }
        chinese = self._names.chinese(tagged)
        openings = [
            (title, lead + body if page.lang == "en" else lead)
            for page, (title, lead, body) in zip(pages, written, strict=True)
        ]
        latin = [
            [text for text in texts if page.lang in _STEMMED and _CAPITAL.search(text)]
            for page, texts in zip(pages, openings, strict=True)
        ]
        english = self._names.english(chain.from_iterable(latin))
        analyses = [
            self._analysis(page.lang, parts, tagged)
            for page, parts in zip(pages, simple, strict=True)
        ]
        for analysis, texts, parts, own in zip(analyses, openings, simple, latin, strict=True):
            names = [chinese.get(part, []) for part in parts[:2]]
            analysis.entities = self._names.entities(
                (text, overridden(english[text], spans) if text in own else spans)
                for text, spans in zip(texts, names, strict=True)
            )
        for page, analysis in zip(pages, analyses, strict=True):
            analysis.sketch = sketch(page.text)
        return analyses

    def _analysis(
        self, lang: str, parts: Sequence[str], tagged: Mapping[str, list[tuple[str, str]]]
    ) -> Analysis:
        """The terms of a title, a lead and a body."""
        terms = self._stemmed if lang in _STEMMED else self._plain
        head = [
            self._keywords(tagged[text]) if text in tagged else self._words(text)
            for text in parts[:2]
        ]
        title, lead, body = (
            " ".join(filter(None, map(terms.__getitem__, words)))
            for words in (*head, self._words(parts[2]))
        )
        written = reversed(head[0] + head[1]) if lang == "en" else ()
        spellings = dict(chain.from_iterable(map(self._spellings.__getitem__, written)))
        return Analysis(title, lead, body, spellings=spellings)

    def _words(self, text: str) -> list[str]:
        if has_unspaced(text):
            return load_segmenter(self._settings).cut(text)
        if self._phrases:
            text = self._phrases.sub(lambda match: self._usual_names[match[0].lower()], text)
        return text.split()

    def _keywords(self, tagged: list[tuple[str, str]]) -> list[str]:
        """The words that can be keywords."""
        is_content, listed = self._is_content, self._tags.get
        return [
            word
            for word, guess in tagged
            if len(word) > 1 and (is_content[listed(word, guess)] or word.isascii())
        ]

    def _terms(self, piece: str, stemmed: bool) -> str:
        """The terms of one segmented word, or of what stands between two spaces."""
        if has_unspaced(piece):
            keep = len(piece) > 1 and piece not in stop_words()
            return self._usual_names.get(piece.lower(), piece).lower() if keep else ""
        terms: list[str] = []
        for word in WORD.findall(fold(piece)):
            if len(word) > 1 and not (stemmed and word in stop_words() and piece != "US"):
                usual = self._usual_names.get(word, word).lower().split()
                terms += map(stem, usual) if stemmed else usual
        return " ".join(terms)

    def _stems_and_words(self, piece: str) -> tuple[tuple[str, str], ...]:
        words = WORD.findall(fold(piece)) if self._stemmed[piece] else []
        return tuple((term, word) for word in words if (term := stem(word)) != word)


def _phrase_pattern(usual_names: dict[str, str]) -> re.Pattern[str] | None:
    """Matches the synonyms of several words, which no look-up of one word would find."""
    phrases = [name for name in usual_names if " " in name and name.isascii()]
    choices = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
    return re.compile(rf"\b(?:{choices})\b", re.IGNORECASE | re.ASCII) if phrases else None


def _lead_and_body(page: Page) -> tuple[str, str]:
    """The first paragraph, with the next ones if it is only a caption or byline, and the rest."""
    factor = 1 if page.lang in ("zh", "ja") else _SPACED_FACTOR
    text, longest = page.text, _LONGEST_LEAD * factor
    end = text.find("\n", _SHORTEST_LEAD * factor, longest)
    if end < 0:
        pause = _BREAK.search(text, longest, longest + 30)
        end = pause.start() if pause else longest + 30
    return text[:end], text[end : end + _LONGEST_BODY * factor]


@cache
def load_analyser(settings: TextSettings) -> TextAnalyser:
    return TextAnalyser(settings)
