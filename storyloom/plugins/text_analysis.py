"""The built-in analysis of Chinese and English, as a plugin."""

import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from storyloom.config import Config, TextSettings
from storyloom.errors import ConfigError
from storyloom.model import AnalysedPage, Analysis, Page
from storyloom.plugins import Analyser, hookimpl

# Raise this whenever a page would be analysed otherwise, so that admins are told to reindex.
ANALYSIS_VERSION = 2


def text_version(settings: TextSettings) -> str:
    """By the files' contents, which unlike their paths are the same on every machine."""
    try:
        files = [
            Path(name).read_bytes() if name else b""
            for name in (settings.dictionary, settings.synonyms)
        ]
    except OSError as error:
        raise ConfigError(f"{error.filename}: {error.strerror}") from None
    parts = [
        ANALYSIS_VERSION,
        settings.segmenter,
        settings.bundled_synonyms,
        *map(zlib.crc32, files),
    ]
    return " ".join(map(str, parts))


def _analyse_batch(
    settings: TextSettings, pages: Sequence[Page], unwrapped: Sequence[Analysis]
) -> list[Analysis]:
    from storyloom.text.analyser import load_analyser

    clean = [
        replace(news.page, title=news.clean_title, text=news.clean_text)
        for news in map(AnalysedPage, pages, unwrapped)
    ]
    return [
        replace(analysis, news=before.news, credit=before.credit)
        for analysis, before in zip(load_analyser(settings)(clean), unwrapped, strict=True)
    ]


def _analyse(settings: TextSettings, page: Page, unwrapped: Analysis) -> Analysis:
    return _analyse_batch(settings, [page], [unwrapped])[0]


@hookimpl
def register_analysers(config: Config) -> list[Analyser]:
    one, version = partial(_analyse, config.text), partial(text_version, config.text)
    return [Analyser("text", one, version, partial(_analyse_batch, config.text))]
