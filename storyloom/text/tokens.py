"""Search tokens, joined by spaces so that any engine's whitespace tokenizer can take them.

A run of Chinese becomes its overlapping character pairs, between its first and last character:
`A股市场` is `a 股 股市 市场 场`. Any substring is then a phrase of these tokens, whatever a
segmenter would have made of it, and no phrase reaches across punctuation by accident.
"""

import numpy as np

from storyloom.text.scripts import (
    FOLDED_INVISIBLE,
    UNSPACED_RUN,
    code_points,
    fold,
    from_code_points,
)
from storyloom.text.words import WORD, Memo, stem

_stems = Memo(lambda piece: " ".join(map(stem, WORD.findall(piece))))


def index_tokens(text: str) -> tuple[str, str]:
    """The tokens for phrases, and the text's Chinese characters, to find a lone one by."""
    folded = fold(text).replace(FOLDED_INVISIBLE, "")
    parts = [folded] if folded.isascii() else UNSPACED_RUN.split(folded)
    runs = parts[1::2]
    parts[::2] = [
        _stems[part] if len(part) < 8 else " ".join(map(_stems.__getitem__, part.split()))
        for part in parts[::2]
    ]
    if runs:
        parts[1::2] = _character_pairs(runs)
    return " ".join(parts), "".join(runs)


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
