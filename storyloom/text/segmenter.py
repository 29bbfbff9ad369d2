"""Chinese words and their part-of-speech tags, by jieba's dictionary."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from storyloom.config import TextSettings
from storyloom.errors import ConfigError
from storyloom.text.lexicon import load_lexicon
from storyloom.text.scripts import UNSPACED_RUN


class Segmenter(NamedTuple):
    """All take simplified text. Cutting is about twice as fast as tagging."""

    cut: Callable[[str], list[str]]
    tag: Callable[[str], list[tuple[str, str]]]
    cut_known: Callable[[str], list[str]]  # what the dictionary lacks falls into characters


@cache
def load_segmenter(settings: TextSettings) -> Segmenter:
    engine, segmenter = _jieba() if settings.segmenter == "jieba" else _rjieba(settings)
    lexicon = load_lexicon(settings)
    frequencies = dict.fromkeys(lexicon.usual_names, None) | {
        word: entry.frequency for word, entry in lexicon.words.items()
    }
    for word, frequency in frequencies.items():
        if " " not in word and UNSPACED_RUN.search(word):
            engine.add_word(word, frequency, None)
    return segmenter


def _rjieba(settings: TextSettings) -> tuple[Any, Segmenter]:
    import rjieba  # loads the dictionary, 0.2 s

    # Importing built one engine; a second costs as much again, so only other words get one.
    engine: Any = rjieba if settings == TextSettings() else rjieba.Jieba()
    return engine, Segmenter(engine.cut, engine.tag, lambda text: engine.cut(text, False))


def _jieba() -> tuple[Any, Segmenter]:
    try:
        import jieba.posseg
    except ImportError:
        raise ConfigError('`text.segmenter = "jieba"` needs `pip install jieba`') from None
    jieba.setLogLevel(logging.WARNING)
    engine = jieba.Tokenizer()
    tagger = jieba.posseg.POSTokenizer(engine)
    return engine, Segmenter(
        engine.lcut,
        lambda text: [(pair.word, pair.flag) for pair in tagger.cut(text)],
        lambda text: engine.lcut(text, HMM=False),
    )
