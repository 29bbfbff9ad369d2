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
_POWERS = np.array([pow(int(_MIX), power, 2**32) for power in range(max(_SHINGLE))], np.uint32)
_BIN_STARTS = np.arange(SKETCH_BINS, dtype=np.uint32) * (2**32 // SKETCH_BINS)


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
    hashes = np.convolve(codes, _POWERS[: _SHINGLE[spaced]], "valid")  # wraps, as a hash should
    hashes ^= hashes >> 15
    hashes *= _MIX
    hashes.sort()
    # Each bin keeps its first hash; an empty bin so takes the next bin's.
    return (hashes.take(hashes.searchsorted(_BIN_STARTS), mode="wrap") | 1).astype("<u2").tobytes()
