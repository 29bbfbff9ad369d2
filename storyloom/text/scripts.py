"""Fold the many ways of writing a character into one."""

import codecs
import re
import sys
import unicodedata
from functools import cache

import numpy as np
import opencc
from numpy.typing import NDArray

# Han and kana: scripts that put no space between words.
UNSPACED = "\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003ffff"
# Not "+": `re` scans several times faster for a pattern that opens with a plain set.
UNSPACED_RUN = re.compile(f"([{UNSPACED}][{UNSPACED}]*)")
_BYTES_BELOW_UNSPACED = bytes(range(UNSPACED[0].encode()[0]))
# Soft hyphens, joiners, spaces of no width, direction marks and variation selectors.
_UNSEEN = (
    *(range(code, code + 1) for code in (0xAD, 0x34F, 0x61C, 0x180E, 0xFEFF)),
    *(range(0x200B, 0x2010), range(0x202A, 0x202F), range(0x2060, 0x206A)),
    *(range(0xFE00, 0xFE10), range(0xE0100, 0xE01F0)),
)
INVISIBLE = re.compile(f"[{''.join(f'{each[0]:c}-{each[-1]:c}' for each in _UNSEEN)}]+")
FOLDED_INVISIBLE = "\u200b"  # they all fold to this, which is far quicker to look for

_HAN_BLOCKS = ((0x3400, 0xA000), (0x20000, 0x32400))
_ALPHABETS = (range(0x600), range(0x1E00, 0x2000), range(0xF900, 0xFB00), range(0xFF00, 0xFF5F))
_ACCENTED_LATIN = re.compile("[a-z][\u0300-\u036f]+")
# Regional variants that OpenCC's t2s leaves apart, or joins only inside certain words.
_VARIANTS = dict(
    zip("著藉甦瞭衞敍枱痺簷睪钜’‘ς", "着借苏了卫叙台痹檐睾巨''σ", strict=True),
)


@cache
def _converter() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def has_unspaced(text: str) -> bool:
    if text.isascii():
        return False
    # English with a curly quote is not ASCII, and deleting bytes rules it out sooner than a search.
    is_far = text.encode("utf-8", "replace").translate(None, _BYTES_BELOW_UNSPACED)
    return bool(is_far and UNSPACED_RUN.search(text))


def simplify(text: str) -> str:
    """Traditional to simplified, word by word (乾隆 stays, 乾燥 changes): for segmenting."""
    return text if text.isascii() else _converter().convert(text)


def visible(text: str) -> str:
    """Without the characters that a reader cannot see, which would split words."""
    return (
        INVISIBLE.sub("", text) if not text.isascii() and FOLDED_INVISIBLE in fold(text) else text
    )


# Looking the codec up by its name would take as long as folding a headline.
def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(codecs.utf_32_le_encode(text, "replace")[0], np.uint32)


def from_code_points(codes: NDArray[np.uint32]) -> str:
    return codecs.utf_32_le_decode(codes.tobytes())[0]


def fold(text: str) -> str:
    """Fold script, case, accents and width, for matching.

    Each character maps to exactly one, whatever its neighbours. So offsets hold in the original
    text, and a substring of a text folds to a substring of the folded text.
    """
    if text.isascii():
        return text.lower()
    return from_code_points(_table().take(code_points(text)))


@cache
def _table() -> NDArray[np.uint32]:
    table = np.arange(sys.maxunicode + 1, dtype=np.uint32)
    for start, end in _HAN_BLOCKS:
        separated = np.full(2 * (end - start), ord("\n"), np.uint32)
        separated[::2] = table[start:end]
        table[start:end] = code_points(simplify(from_code_points(separated)))[::2]
    for block in _ALPHABETS:
        table[block] = [ord(_plain(chr(code))) for code in block]
    for variant, usual in _VARIANTS.items():
        table[ord(variant)] = ord(usual)
    for block in _UNSEEN:
        table[block] = ord(FOLDED_INVISIBLE)
    # A character can map to one that maps on; follow such chains to their end.
    for _ in range(2):
        table[:0x10000] = table[table[:0x10000]]
    return table


def _plain(character: str) -> str:
    decomposed = unicodedata.normalize("NFKD", character).lower()
    if len(decomposed) == 1 or _ACCENTED_LATIN.fullmatch(decomposed):
        return decomposed[0]
    return character.lower()[0]
