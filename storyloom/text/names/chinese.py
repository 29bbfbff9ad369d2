"""What the name tagger sees of Chinese text: each character, and the word that it stands in.

The segmenter's words are only evidence, because it cuts unknown names wrongly (赵婷夺/奖).
"""

import re
from collections.abc import Iterable
from enum import IntEnum, auto
from functools import cache
from struct import Struct

import numpy as np

from storyloom.config import TextSettings
from storyloom.text.names.crf import OUTSIDE, Template, Tokens, hashed, offsets, stacked
from storyloom.text.scripts import UNSPACED, simplify
from storyloom.text.segmenter import load_segmenter
from storyloom.text.words import Memo, bundled_text

FINE_CLASSES = 8  # in each broad class of words
_LONG_WORD = 4
# Brackets, dots and hyphens are not here: 同仁堂（集团）有限公司, 埃隆·马斯克.
_NEVER_IN_NAME = re.compile(r"[\s，。、；：！？“”‘’「」『』《》【】,;:!?\"%／]")
_NAME = re.compile(rf"(?=.*[{UNSPACED}])(?!.*[ぁ-ヺ])\w.*[\w)）]")
_DOTS = "•‧・∙．"


class Column(IntEnum):
    """A character's attributes."""

    CHARACTER = 0
    CANDIDATE = auto()
    OWN_CLASS = auto()  # the class of the character as a word by itself
    PLACE = auto()  # the word's length, and whether the character is its first and its last
    WORD = auto()
    TAG = auto()
    ENDING = auto()  # the word's last character, as 县 or 局
    BROAD = auto()  # the word's class
    FINE = auto()


C = Column
_ROW = Struct(f"={len(Column)}I")
TEMPLATES: list[Template] = [
    *([(offset, C.CHARACTER)] for offset in (-1, 0, 1)),
    *([(offset, C.CHARACTER), (offset + 1, C.CHARACTER)] for offset in (-2, -1, 0, 1)),
    *([(0, column), (0, C.PLACE)] for column in (C.WORD, C.TAG, C.ENDING, C.BROAD, C.FINE)),
    *([(side, column)] for side in (-1, 1) for column in (C.WORD, C.FINE)),
    *([(side, C.BROAD), (0, C.TAG), (0, C.PLACE)] for side in (-1, 1)),
    *([(offset, C.FINE)] for offset in (-2, 2)),
    [(3, C.BROAD)],
    [(0, C.OWN_CLASS)],
    [(-1, C.PLACE), (0, C.PLACE), (1, C.PLACE)],
]


def tokens(texts: list[str]) -> Tokens:
    return tokens_of_words(map(load_segmenter(TextSettings()).tag, map(simplify, texts)))


def tokens_of_words(texts: Iterable[Iterable[tuple[str, str]]]) -> Tokens:
    """Each of `texts` is a whole simplified text as the segmenter tags it."""
    rows = [b"".join(map(_word_rows.__getitem__, map(" ".join, words))) for words in texts]
    table, bounds = stacked(rows, len(Column))
    marks = table[:, C.CANDIDATE].copy()
    return Tokens(table, bounds, *offsets(bounds, marks != OUTSIDE), np.flatnonzero(marks == 1))


def can_be_name(text: str) -> bool:
    """False for a lone character, half a bracket, Japanese, and what has no Chinese in it."""
    opened, closed = (sum(map(text.count, brackets)) for brackets in ("(（", ")）"))
    return opened == closed and _NAME.fullmatch(text) is not None


def _rows(word_and_tag: str) -> bytes:
    word, _, tag = word_and_tag.rpartition(" ")
    classes, last = _word_classes(), len(word) - 1
    fine = classes.get(word, 1 << 16)
    shared = *map(hashed, (word, tag, word[-1:])), fine // FINE_CLASSES, fine
    size = 4 * min(len(word), _LONG_WORD)
    return b"".join(
        [
            _ROW.pack(*_characters[character], size + 2 * (n == last) + (n == 0), *shared)
            for n, character in enumerate(word)
        ]
    )


def _character(character: str) -> tuple[int, bool, int]:
    code = ord("·" if character in _DOTS else character)
    return code, not _NEVER_IN_NAME.match(character), _word_classes().get(character, 1 << 16)


@cache
def _word_classes() -> dict[str, int]:
    lines = bundled_text("chinese-word-classes.txt").split("\n")[1:]
    return {word: number for number, line in enumerate(lines) for word in line.split()}


_word_rows, _characters = Memo(_rows), Memo(_character)
