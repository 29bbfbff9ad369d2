"""What the name tagger sees of English text."""

import re
from enum import IntEnum, auto
from functools import cache
from math import log2
from struct import Struct

import numpy as np

from storyloom.text.names.crf import OUTSIDE, Template, Tokens, hashed, offsets, stacked
from storyloom.text.scripts import fold
from storyloom.text.words import LETTER, Memo, bundled_text, stem, stop_words, word_set

FINE_CLASSES = 8  # in each broad class of words
_TOKEN = re.compile(
    r"(?:[A-Za-z]\.){2,}|(?:[A-Z]\.)+[A-Z]\b|[A-Z]\.(?!\w)"
    r"|(?:Mrs?|Ms|[DJS]r|[SMFL]t|Sens?|Reps?|Gov|Gen|Col|Sgt|Capt|Rev|Prof)\."
    rf"|'[sS]\b|{LETTER}+(?:(?:&|'(?!(?i:s|ll|[rv]e|d|m)\b)){LETTER}+)*"
    r"|\s+|.|^$"
)
_MARKS = str.maketrans("’‘“”—‑", "''\"\"–-")
# Words in lower case that stand between the words of a name, and those that can also begin one.
_LINKS = frozenset(("of", "for", "and", "the", "on", "in", "&", "'s", "'", "do", "y", "e"))
_PARTICLE = re.compile("de[lnr]?|della|la|d[aiu]|dos|v[ao]n|bin|ibn|[ae]l")
_REPEATS = re.compile(r"(?<=x)x+|(?<=d)d+|(?<=X{5})X+")
_LISTS = (
    "given-names",
    "roles",
    "place-words",
    "organisation-words",
    "not-names",
    "places",
    "peoples",
)
_PEOPLES = 1 << _LISTS.index("peoples")  # the one list whose plurals count too
_NO_NAME = _PEOPLES | 1 << _LISTS.index("roles") | 1 << _LISTS.index("not-names")


class Column(IntEnum):
    """A token's attributes. The first two only place it in the text."""

    SPACE = 0  # 1 if a space follows it
    LENGTH = auto()
    ROLE = auto()
    WORD = auto()  # in lower case
    SHAPE = auto()
    PREFIX = auto()
    SHORT_SUFFIX = auto()
    SUFFIX = auto()
    BROAD = auto()  # the word's class, as it is written
    FINE = auto()
    LOWER_BROAD = auto()  # the class of its lower-case form
    LOWER_FINE = auto()
    CAPITAL_ODDS = auto()  # how much commoner it is with a capital than without
    LISTED = auto()
    CAPITALS = auto()  # whether its line is in Title Case, where a capital says little


_OTHER, _LINK, _CAPITALISED, _LOWER_CASE, _NEW_LINE = range(5)
C = Column
_ROW, _PLACE, _SPACED = Struct(f"={len(C)}I"), Struct("=3I"), Struct("=I").pack(1)
TEMPLATES: list[Template] = [
    *([(0, column)] for column in Column if column >= C.WORD),
    *(
        [(side, column)]
        for side in (-1, 1)
        for column in (C.WORD, C.BROAD, C.FINE, C.LOWER_FINE, C.LISTED)
    ),
    *([(side, column)] for side in (-2, 2) for column in (C.WORD, C.BROAD)),
    [(-1, C.WORD), (0, C.WORD)],
    [(0, C.WORD), (1, C.WORD)],
    [(0, C.WORD), (0, C.SHAPE)],
    [(-1, C.SHAPE), (0, C.SHAPE), (1, C.SHAPE)],
    [(-2, C.SHAPE), (-1, C.WORD), (0, C.SHAPE)],
    [(0, C.SHAPE), (1, C.WORD), (2, C.SHAPE)],
    [(-1, C.BROAD), (0, C.BROAD)],
    [(0, C.BROAD), (1, C.BROAD)],
    [(-1, C.BROAD), (0, C.WORD), (1, C.SHAPE)],
    [(-1, C.SHAPE), (0, C.WORD), (1, C.BROAD)],
    [(0, C.CAPITALS), (0, C.CAPITAL_ODDS), (0, C.SHAPE)],
    [(0, C.CAPITALS), (0, C.CAPITAL_ODDS), (-1, C.SHAPE)],
    [(0, C.CAPITALS), (0, C.CAPITAL_ODDS), (1, C.SHAPE)],
    [(0, C.CAPITALS), (0, C.CAPITAL_ODDS), (-1, C.CAPITAL_ODDS)],
    [(0, C.CAPITALS), (0, C.CAPITAL_ODDS), (1, C.CAPITAL_ODDS)],
    [(0, C.CAPITALS), (0, C.LOWER_BROAD)],
    [(0, C.CAPITALS), (-1, C.SHAPE), (1, C.SHAPE)],
    [(-1, C.SHAPE), (0, C.CAPITAL_ODDS), (1, C.SHAPE)],
    [(-2, C.SHAPE), (-1, C.SHAPE), (0, C.SHAPE)],
    [(0, C.SHAPE), (1, C.SHAPE), (2, C.SHAPE)],
    [(-1, C.LISTED), (0, C.SHAPE)],
    # A word such as "Ministry" or "Agency" further along the run of capitals.
    [(-3, C.LISTED), (-1, C.ROLE), (0, C.ROLE)],
    [(-2, C.LISTED), (-1, C.ROLE), (0, C.ROLE)],
    [(2, C.LISTED), (1, C.ROLE), (0, C.ROLE)],
    [(3, C.LISTED), (1, C.ROLE), (2, C.ROLE)],
]


def tokens(texts: list[str]) -> Tokens:
    """Candidates are the words with a capital, and the one or two linking words between them."""
    # Splitting at spaces and looking the pieces up is many times faster than a pattern.
    rows = [b"".join(map(_piece_rows.__getitem__, text.split(" "))) for text in texts]
    table, bounds = stacked(rows, len(Column))
    spaces, lengths, roles = table[:, : C.WORD].T.copy()
    named, link = roles == _CAPITALISED, roles == _LINK
    two_links = named[:-3] & link[1:-2] & link[2:-1] & named[3:]
    named[1:-1] |= named[:-2] & link[1:-1] & named[2:]
    named[1:-2] |= two_links
    named[2:-1] |= two_links
    at = np.flatnonzero(named)
    lines = np.cumsum(roles >= _NEW_LINE)
    table[at, C.CAPITALS] = np.bincount(lines, roles == _LOWER_CASE)[lines[at]] == 0
    return Tokens(table, bounds, *offsets(bounds, lengths % OUTSIDE, spaces % OUTSIDE), at)


def can_be_name(text: str) -> bool:
    """False for what the tagger takes for one now and then: "Monday", "Kenyans", "Minister"."""
    word = text.lower().rstrip(".")
    return (
        text != text.lower()
        and not (len(word) < 2 and word != "x")
        and not _lists_of(word) & _NO_NAME
    )


def _rows(piece: str) -> bytes:
    """The rows of the tokens in what stands between two spaces."""
    if piece.isascii() and piece.isalnum():
        return _SPACED + _word_rows[piece][len(_SPACED) :]
    words = _TOKEN.findall(piece if piece.isascii() else piece.translate(_MARKS))
    rows = list(map(_word_rows.__getitem__, words))
    if "-" in piece and piece != piece.lower():
        # The parts of "al-Qaeda" and "Jong-un" are candidates together.
        for n, word in enumerate(words):
            if word == "-" or (word.isalnum() and "-" in words[max(0, n - 1) : n + 2]):
                rows[n] = _PLACE.pack(0, len(word), _CAPITALISED) + rows[n][_PLACE.size :]
    rows[-1] = _SPACED + rows[-1][len(_SPACED) :]
    return b"".join(rows)


def _role(word: str) -> int:
    if word != word.lower() or _PARTICLE.fullmatch(word):
        return _CAPITALISED
    if word in _LINKS:
        return _LINK
    if "\n" in word:
        return _NEW_LINE
    return _LOWER_CASE if len(word) > 2 and word.islower() and word not in stop_words() else _OTHER


def _row(word: str) -> bytes:
    lower, classes = fold(word), _word_classes()
    small, capital = classes.get(lower), classes.get(lower.capitalize())
    written = classes.get(word) or (capital if word.isupper() else None)
    fine, lower_fine = (each[1] if each else 1 << 16 for each in (written, small))
    # Classes, not amounts: 7 to 13 by the ratio of the two forms' ranks, else where it is known.
    if small and capital:
        odds = 10 + max(-3, min(3, round(1.5 * log2((small[0] + 300) / (capital[0] + 300)))))
    else:
        odds = bool(small) + 2 * bool(capital) + 4 * (stem(lower) in word_set("english-common.txt"))
    return _ROW.pack(
        *(0, len(word), _role(word)),
        *map(hashed, (lower, _shape(word), lower[:3], lower[-2:], lower[-4:])),
        *(fine // FINE_CLASSES, fine, lower_fine // FINE_CLASSES, lower_fine),
        odds,
        _lists_of(lower.rstrip(".")),
        0,
    )


def _shape(word: str) -> str:
    """McCain is XxXx, G20 is Xd, and a long word in capitals is XXXXX."""
    if word.isascii() and word.isalpha() and word[1:].islower():
        return "x" if word[0].islower() else "Xx"
    return _REPEATS.sub("", "".join(map(_signs.__getitem__, word)))


@cache
def _word_classes() -> dict[str, tuple[int, int]]:
    """Each word's rank by frequency, and its class."""
    pairs = bundled_text("english-word-classes.txt").partition("\n")[2].replace(":", " ").split()
    return dict(zip(pairs[::2], enumerate(map(int, pairs[1::2])), strict=True))


def _lists_of(word: str) -> int:
    return _listed().get(word) or _listed().get(word.removesuffix("s"), 0) & _PEOPLES


@cache
def _listed() -> dict[str, int]:
    """A bit for each list that a word is in."""
    bits: dict[str, int] = {}
    for n, name in enumerate(_LISTS):
        for word in word_set(f"english-{name}.txt"):
            bits[word] = bits.get(word, 0) | 1 << n
    return bits


_signs = Memo(lambda c: "X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c)
_piece_rows, _word_rows = Memo(_rows), Memo(_row)
