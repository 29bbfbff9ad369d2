"""Tell a page's language, as far as the analysis depends on it."""

import re
from itertools import chain

from storyloom.model import Script
from storyloom.text.scripts import UNSPACED_RUN, fold, simplify
from storyloom.text.words import WORD, Memo, stem, word_set

_KANA = re.compile("[\u3041-\u30fa]")
_HANGUL = re.compile("[\uac00-\ud7a3]")
_OTHER_EUROPEAN = word_set("european-function-words.txt")
_SAMPLE_LENGTH = 200
_words = Memo(WORD.findall)
_is_foreign = Memo(lambda word: word in _OTHER_EUROPEAN or not word.isascii())


def detect_language(text: str) -> str:
    """`zh`, `en`, `ja` or `ko`, else `und`."""
    sample = text[:_SAMPLE_LENGTH]
    unspaced = "".join(UNSPACED_RUN.findall(sample))
    if len(unspaced) * 3 > len(sample) and not _KANA.search(unspaced):
        return "zh"
    words = list(chain.from_iterable(map(_words.__getitem__, fold(sample).split())))
    if unspaced and len(unspaced) >= len(words):
        return "ja" if len(_KANA.findall(unspaced)) * 5 > len(unspaced) else "zh"
    if not sample.isascii() and len(_HANGUL.findall(sample)) > len(words):
        return "ko"
    foreign = sum(map(_is_foreign.__getitem__, words))
    if not foreign:
        return "en" if words else "und"
    common = word_set("english-common.txt")
    # Headlines are mostly names, so Latin text is English unless its small words say otherwise.
    english = sum(word not in _OTHER_EUROPEAN and stem(word) in common for word in words[:40])
    return "en" if words and foreign * 2 <= english else "und"


def script_of(text: str) -> Script | None:
    """None without Chinese. Text that both scripts write alike counts as simplified."""
    if text.isascii() or not (chinese := " ".join(UNSPACED_RUN.findall(text))):
        return None
    return "simplified" if simplify(chinese) == chinese else "traditional"
