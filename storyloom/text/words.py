"""Words of the scripts that use spaces, and their stems."""

import re
import threading
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import TypeVar

import Stemmer

from storyloom.text.scripts import UNSPACED

# Combining marks, which `\w` leaves out although they are parts of words.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0e3a\u0e47-\u0e4e"
LETTER = rf"[^\W_{UNSPACED}]"
WORD = re.compile(rf"(?:[a-z]\.){{2,}}|{LETTER}+(?:[{_MARKS}]+{LETTER}*)*")
MAX_WORD_LENGTH = 64
_DOTS_AND_ACCENTS = re.compile("[.\u0300-\u036f]")
_MEMO_ENTRIES = 200_000

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()  # a Stemmer keeps state between calls

T = TypeVar("T")


class Memo(dict[str, T]):
    """A bounded cache whose hits cost one C-level lookup, half of what `lru_cache` takes."""

    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute

    def __missing__(self, key: str) -> T:
        value = self._compute(key)
        if len(self) >= _MEMO_ENTRIES:
            self.clear()
        if len(key) <= MAX_WORD_LENGTH:
            self[key] = value
        return value


def _stem(word: str) -> str:
    word = _DOTS_AND_ACCENTS.sub("", word)[:MAX_WORD_LENGTH]
    if not word.isascii():
        return word
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


#: The index form of a folded word. `u.s.` is `us`; only ASCII words are stemmed.
stem: Callable[[str], str] = Memo(_stem).__getitem__


def bundled_text(name: str) -> str:
    return files("storyloom.text").joinpath("data", name).read_text("utf-8")


def entries(text: str) -> list[tuple[int, str]]:
    """The numbered lines of a word list, less comments and empty ones."""
    lines = enumerate((line.strip() for line in text.splitlines()), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


@cache
def word_set(name: str) -> frozenset[str]:
    return frozenset(word for _, line in entries(bundled_text(name)) for word in line.split())


def stop_words() -> frozenset[str]:
    return word_set("stop-words.txt")


def is_common_word(word: str) -> bool:
    """Whether it is everyday English, in any form."""
    return word in stop_words() or stem(word) in word_set("english-common.txt")
