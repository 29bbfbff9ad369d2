"""Search tokens, joined by spaces so that any engine's whitespace tokenizer can take them.

A run of Chinese becomes its overlapping character pairs, between its first and last character:
`A股市场` is `a 股 股市 市场 场`. Any substring is then a phrase of these tokens, whatever a
segmenter would have made of it, and no phrase reaches across punctuation by accident.
"""

import re
import string

import numpy as np

from storyloom.text.scripts import (
    FOLDED_INVISIBLE,
    UNSPACED_RUN,
    code_points,
    fold,
    from_code_points,
    has_unspaced,
)
from storyloom.text.words import WORD, Memo, stem

# What is in no word. A dot after a lone letter may be, as in "u.s.".
_PUNCTUATION = string.punctuation.replace(".", "").encode()
_BLANKED = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_FULL_STOP = re.compile(rb"\.(?<=[a-z]{2}\.)")


def index_tokens(text: str) -> tuple[str, str]:
    """The tokens for phrases, and the text's Chinese characters, to find a lone one by."""
    return folded_tokens(fold(text))


def folded_tokens(folded: str) -> tuple[str, str]:
    """`index_tokens`, for a caller that has folded the text."""
    folded = folded.replace(FOLDED_INVISIBLE, "")
    parts = UNSPACED_RUN.split(folded) if has_unspaced(folded) else [folded]
    runs = parts[1::2]
    parts[::2] = map(_part_stems.__getitem__, parts[::2])
    if runs:
        parts[1::2] = _character_pairs(runs)
    return " ".join(parts), "".join(runs)


def distinct_characters(characters: str) -> str:
    """Each once, with spaces between."""
    if not characters:
        return ""
    codes = np.sort(code_points(characters))
    codes = codes[np.append(True, codes[1:] != codes[:-1])]
    spaced = np.full(2 * len(codes) - 1, ord(" "), np.uint32)
    spaced[::2] = codes
    return from_code_points(spaced)


def _stems(part: str) -> str:
    # Without their punctuation, far fewer pieces are new to the memo.
    pieces = _FULL_STOP.sub(b" ", part.encode().translate(_BLANKED)).decode().split()
    return " ".join(map(_piece_stems.__getitem__, pieces))


_part_stems, _piece_stems = Memo(_stems), Memo(lambda p: " ".join(map(stem, WORD.findall(p))))


def _character_pairs(runs: list[str]) -> list[str]:
    codes = code_points("\n".join(["", *runs, ""]))
    pairs = np.empty((len(codes) - 1, 3), np.uint32)
    pairs[:, 0], pairs[:, 1], pairs[:, 2] = codes[:-1], codes[1:], ord(" ")
    return from_code_points(pairs).split("\n")[1::2]


def phrase_tokens(phrase: str) -> tuple[str, ...]:
    """The tokens that stand in a row wherever a page contains `phrase`."""
    tokens = index_tokens(phrase)[0].split()
    # In the page, a run may go on before and after the phrase, so its outer ends are dropped.
    if tokens and is_character(tokens[0]):
        del tokens[0]
    if len(tokens) > 1 and is_character(tokens[-1]):
        del tokens[-1]
    return tuple(tokens)


def is_character(token: str) -> bool:
    return len(token) == 1 and UNSPACED_RUN.match(token) is not None
