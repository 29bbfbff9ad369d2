"""From a page to its terms and entities."""

import re
from functools import cache
from itertools import chain

from storyloom.config import TextSettings
from storyloom.model import Analysis, Page
from storyloom.text.lexicon import load_lexicon
from storyloom.text.names.crf import Span
from storyloom.text.names.finder import NameFinder, overridden
from storyloom.text.scripts import UNSPACED_RUN, fold, simplify
from storyloom.text.segmenter import load_segmenter
from storyloom.text.sketch import sketch
from storyloom.text.words import WORD, Memo, stem, stop_words

# Lengths in Chinese characters; text with spaces takes three times as many to say as much.
_SHORTEST_LEAD, _LONGEST_LEAD, _LONGEST_BODY = 120, 250, 1000
_SPACED_FACTOR = 3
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

    def __call__(self, page: Page) -> Analysis:
        english = page.lang in ("en", "zh")  # Latin words in Chinese news are English
        terms = self._stemmed if english else self._plain
        written_title = page.title[: _LONGEST_LEAD * _SPACED_FACTOR]
        written_lead, written_body = _lead_and_body(page)
        title, lead, body = map(simplify, (written_title, written_lead, written_body))
        (title_words, title_names), (lead_words, lead_names) = map(self._tagged, (title, lead))
        head = title_words, lead_words
        opening = written_lead + written_body if page.lang == "en" else written_lead
        named = [
            (text, overridden(self._names.english(text), names))
            if english and _CAPITAL.search(text)
            else (text, names)
            for text, names in ((written_title, title_names), (opening, lead_names))
        ]
        title_terms, lead_terms, body_terms = (
            " ".join(filter(None, map(terms.__getitem__, words)))
            for words in (*head, self._words(body))
        )
        written = reversed(head[0] + head[1]) if page.lang == "en" else ()
        spellings = dict(chain.from_iterable(map(self._spellings.__getitem__, written)))
        entities = self._names.entities(named)
        return Analysis(title_terms, lead_terms, body_terms, entities, spellings, sketch(page.text))

    def _words(self, text: str) -> list[str]:
        if UNSPACED_RUN.search(text):
            return load_segmenter(self._settings).cut(text)
        if self._phrases:
            text = self._phrases.sub(lambda match: self._usual_names[match[0].lower()], text)
        return text.split()

    def _tagged(self, text: str) -> tuple[list[str], list[Span]]:
        """The words that can be keywords, and the Chinese names."""
        if not UNSPACED_RUN.search(text):
            return self._words(text), []
        tagged = load_segmenter(self._settings).tag(text)
        words = [
            word
            for word, guess in tagged
            if len(word) > 1 and (self._is_content[self._tags.get(word, guess)] or word.isascii())
        ]
        return words, self._names.chinese(text, tagged)

    def _terms(self, piece: str, stemmed: bool) -> str:
        """The terms of one segmented word, or of what stands between two spaces."""
        if UNSPACED_RUN.search(piece):
            keep = len(piece) > 1 and piece not in stop_words()
            return self._usual_names.get(piece.lower(), piece).lower() if keep else ""
        terms: list[str] = []
        for word in WORD.findall(fold(piece)):
            if len(word) > 1 and not (stemmed and word in stop_words() and piece != "US"):
                usual = self._usual_names.get(word, word).lower().split()
                terms += [stem(part) for part in usual] if stemmed else usual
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
