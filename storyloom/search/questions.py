"""Cut an everyday question to its subject.

Word lists say what may go. The stored pages settle the doubtful words: "news" goes from
"Ukraine news" and stays in "Fox News", because pages write the latter as one name.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from msgspec import Struct

from storyloom.config import TextSettings
from storyloom.search.collection import Collection
from storyloom.text.lexicon import ENTITY_TAGS
from storyloom.text.scripts import UNSPACED_RUN, fold, simplify
from storyloom.text.segmenter import load_segmenter
from storyloom.text.words import bundled_text, entries, is_common_word, stop_words

_MOST_WORDS = 40
_LISTED = ("asking", "filler", "news", "weak")
_OPERATOR = re.compile(r"[|()（）]|\b(?:OR|NOT)\b")
_CONTRACTION = re.compile(r"(?:n't|'(?:s|m|d|re|ve|ll))$")
_END_MARKS = ",:;!?.…"
_BEFORE_SUBJECT = frozenset(
    ("about", "on", "with", "around", "regarding", "concerning", "through", "关于")
)
# Parts of speech that name nothing: pronouns, prepositions, conjunctions, adverbs and particles.
_FUNCTION_TAG = re.compile(r"[rpcuy].?|d")
# Two words are one name if this share of one's pages has both in a row; less will do if several
# headlines have them too.
_NAME_SHARE, _HEADLINE_SHARE, _SEVERAL = 0.2, 0.03, 3


class Word(Struct):
    start: int
    end: int
    text: str
    role: str  # as in question-words.txt, or "subject"


@cache
def _roles() -> dict[str, str]:
    roles = dict.fromkeys(stop_words(), "filler")
    for _, line in entries(bundled_text("question-words.txt")):
        role, _, words = line.partition(":")
        roles |= dict.fromkeys(words.split(), role)
    return roles


@cache
def _chinese(*roles: str) -> re.Pattern[str]:
    words = [word for word, role in _roles().items() if role in roles and not word.isascii()]
    return re.compile("|".join(sorted(words, key=len, reverse=True)))


class Questions:
    def __init__(self, collection: Collection, settings: TextSettings) -> None:
        self._collection, self._settings = collection, settings

    def subject(self, text: str) -> str | None:
        """None if the text is no question, or has no subject."""
        has_mark = text.rstrip().endswith(("?", "？"))
        if _OPERATOR.search(text) or not (has_mark or _may_ask(text)):
            return None
        words = list(self._words(text))
        asks = has_mark or any(word.role in ("asking", "news") for word in words)
        if not asks or len(words) > _MOST_WORDS:
            return None
        self._cut_lead_in(words)
        self._keep_names_whole(text, words)
        if not any(word.role == "subject" for word in words):
            return None
        return _without(text, [word for word in words if word.role != "subject"])

    def answerable(self, subject: str) -> str:
        """Without the common words that the pages hardly write beside the subject's names."""
        words = [word for word in self._words(subject) if word.role == "subject"]
        common = [word for word in words if self._is_common(word.text)]
        if len(common) == len(words) or self._is_reported(subject):
            return subject
        for word in list(common):
            if self._is_reported(_without(subject, [each for each in common if each is not word])):
                common.remove(word)
        return _without(subject, common)

    def _is_reported(self, query: str) -> bool:
        return self._collection.pages(query) >= _SEVERAL or self._collection.headlines(query) > 0

    def _words(self, text: str) -> Iterator[Word]:
        # Capitals mark a name only if some word goes without them.
        capitals_tell = any(word.islower() for word in text.split())
        for term in self._collection.parser.text_terms(text):
            start = term.start
            if term.quoted or term.field:
                yield Word(start, start + len(term.text), term.text, "subject")
                continue
            for piece in self._pieces(term.text):
                capital = piece[0].isupper() and (len(piece) <= 3 or not piece.isupper())
                role = _role(piece, is_name=capitals_tell and start > 0 and capital)
                if role == "subject" and self._is_function_word(piece):
                    role = "weak"
                yield Word(start, start := start + len(piece), piece, role)

    def _pieces(self, text: str) -> Iterator[str]:
        for part in filter(None, UNSPACED_RUN.split(text)):
            if not UNSPACED_RUN.match(part):
                yield part
                continue
            words = load_segmenter(self._settings).cut_known(simplify(part))
            ends, start = list(accumulate(map(len, words))), 0
            while start < len(part):  # a listed word stays whole, though the dictionary lacks it
                listed = _chinese(*_LISTED).match(fold(part), start)
                end = listed.end() if listed and listed.end() in ends else ends[bisect(ends, start)]
                yield part[start:end]
                start = end

    def _tags(self, word: str) -> list[str]:
        return [tag for _, tag in load_segmenter(self._settings).tag(simplify(word))]

    def _is_function_word(self, word: str) -> bool:
        return bool(UNSPACED_RUN.match(word)) and all(
            map(_FUNCTION_TAG.fullmatch, self._tags(word))
        )

    def _is_common(self, word: str) -> bool:
        if not UNSPACED_RUN.fullmatch(word):
            return word.islower() and is_common_word(word)
        return len(word) > 1 and ENTITY_TAGS.keys().isdisjoint(self._tags(word))

    def _cut_lead_in(self, words: list[Word]) -> None:
        """Unlisted wordings, as in "the scoop on X", unless a headline has them with X."""
        subject = [word for word in words if word.role == "subject"]
        turn = next((word for word in words if fold(word.text) in _BEFORE_SUBJECT), None)
        lead_in = [word for word in subject if turn and word.start < turn.start]
        if (
            0 < len(lead_in) < len(subject)
            and all(
                self._is_common(word.text if word.start else fold(word.text)) for word in lead_in
            )
            and not self._collection.headlines(" ".join(word.text for word in subject))
        ):
            for word in lead_in:
                word.role = "filler"

    def _keep_names_whole(self, text: str, words: list[Word]) -> None:
        """Let each stretch of the subject grow over the doubtful words at its ends."""
        for ordered in (words, words[::-1]):
            stretch: list[Word] = []
            for word in ordered:
                if stretch and word.role in ("weak", "news") and self._joins(text, stretch, word):
                    word.role = "subject"
                stretch = [*stretch, word] if word.role == "subject" else []
        for before, word, after in zip(words, words[1:], words[2:], strict=False):
            # "Bank of America"; and a lone character inside a name that no dictionary knows.
            inside = word.text == "of" or len(before.text) == len(word.text) == len(after.text) == 1
            if inside and before.role == after.role == "subject":
                word.role = "subject"

    def _joins(self, text: str, stretch: list[Word], word: Word) -> bool:
        def phrase(words: list[Word]) -> str:
            written = text[min(each.start for each in words) : max(each.end for each in words)]
            return '"{}"'.format(written.replace('"', " "))

        near = stretch[-2:] if len(stretch[-1].text) == 1 else stretch[-1:]
        both = phrase([*near, word])
        share = self._collection.pages(both) / (self._collection.pages(phrase(near)) or 1)
        return share >= _NAME_SHARE or (
            share >= _HEADLINE_SHARE and self._collection.headlines(both) >= _SEVERAL
        )


def _may_ask(text: str) -> bool:
    """A quick test, which spares other queries the segmenter."""
    folded = fold(text)
    words = re.findall("[a-z]+", folded)
    return any(_roles().get(word) in ("asking", "news") for word in words) or bool(
        _chinese("asking", "news").search(folded)
    )


def _role(piece: str, is_name: bool) -> str:
    word = _CONTRACTION.sub("", fold(piece).strip(_END_MARKS))
    if not word or word == "i":
        return _roles().get(word, "filler")
    if is_name:
        return "subject"
    if role := _roles().get(word):
        return role
    # The dictionary has words that are only listed ones in a row, such as 什么样.
    if _chinese(*_LISTED).sub("", word):
        return "subject"
    return "asking" if _chinese("asking").search(word) else "weak"


def _without(text: str, words: list[Word]) -> str:
    for word in reversed(words):
        text = f"{text[: word.start]} {text[word.end :]}"
    return " ".join(re.sub(r"[?!,？！，。、；]|(?<=[a-z]{2})\.\s*$", " ", text).split())
