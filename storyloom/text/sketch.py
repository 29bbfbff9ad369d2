"""A short fingerprint of a text: two sketches agree in about the share that their texts do."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from storyloom.text.scripts import code_points, fold

SKETCH_BINS = 48
SKETCH_BYTES = 2 * SKETCH_BINS
_LONGEST_TEXT = 6000
# Characters in a shingle, and in the shortest text that is more than a caption: Chinese, other.
_SHINGLE, _SHORTEST_TEXT = (4, 10), (40, 100)
_MIX = np.uint32(0x9E3779B1)


@cache
def _is_letter() -> NDArray[np.bool_]:
    return np.strings.isalnum(np.arange(0x10000, dtype=np.uint32).view("U1"))


def sketch(text: str) -> bytes:
    """One-permutation MinHash over runs of letters and digits, in either script."""
    codes = code_points(fold(text[:_LONGEST_TEXT]))
    codes = codes[_is_letter().take(codes, mode="clip")]
    spaced = int(np.count_nonzero(codes >= 0x3000) * 3 < len(codes))
    if len(codes) < _SHORTEST_TEXT[spaced]:
        return b""
    hashes = codes
    for offset in range(1, _SHINGLE[spaced]):
        hashes = hashes[:-1] * _MIX + codes[offset:]
    hashes = np.sort((hashes ^ (hashes >> 15)) * _MIX)
    # Each bin keeps its first hash; an empty bin so takes the next bin's.
    firsts = hashes.searchsorted(np.arange(SKETCH_BINS, dtype=np.uint32) * (2**32 // SKETCH_BINS))
    return (hashes.take(firsts, mode="wrap") | 1).astype("<u2").tobytes()
