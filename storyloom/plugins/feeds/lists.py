"""Lists of feeds: OPML, or one URL a line."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple

from storyloom.errors import InputError
from storyloom.indexer.sources import Source
from storyloom.indexer.streams import read_whole
from storyloom.runtime.encodings import decode

_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")  # unescaped, &region=1 would become ®ion=1


class Listed(NamedTuple):
    url: str
    title: str
    line: int


class _Outlines(HTMLParser):
    """Feed readers export bare ampersands and xmlurl for xmlUrl, which no XML parser takes."""

    def __init__(self) -> None:
        super().__init__()
        self.feeds: list[Listed] = []

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "outline" and (url := given.get("xmlurl")):
            title = given.get("title") or given.get("text") or ""
            self.feeds.append(Listed(url, title, self.getpos()[0]))

    handle_starttag = handle_startendtag


def read_list(source: Source, allowed_networks: tuple[str, ...] = ()) -> list[Listed]:
    try:
        with source.open(allowed_networks) as stream:
            text = decode(read_whole(stream))
    except (OSError, EOFError, InputError) as error:
        raise InputError(f"{source.shown}: {getattr(error, 'strerror', None) or error}") from None
    feeds = _outlines(text) if text.lstrip().startswith("<") else list(_lines(text))
    if not feeds:
        raise InputError(f"{source.shown} lists no feed: give OPML, or one URL a line")
    return feeds


def _outlines(text: str) -> list[Listed]:
    parser = _Outlines()
    parser.feed(_BARE_AMPERSAND.sub("&amp;", text))
    return parser.feeds


def _lines(text: str) -> Iterator[Listed]:
    for number, line in enumerate(text.splitlines(), 1):
        if (words := line.split(maxsplit=1)) and not words[0].startswith("#"):
            yield Listed(words[0], "", number)
