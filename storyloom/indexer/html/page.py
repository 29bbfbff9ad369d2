"""A web page as a record."""

import re
from collections.abc import Iterator
from functools import cache, partial
from io import BufferedReader
from typing import Any
from urllib.parse import urlsplit

from storyloom.errors import InputError
from storyloom.indexer.html.body import find_body, second_opinion
from storyloom.indexer.html.bundles import bundled_articles
from storyloom.indexer.html.headline import find_headline
from storyloom.indexer.html.metadata import Metadata
from storyloom.indexer.html.published import find_published
from storyloom.indexer.html.tree import (
    Element,
    attribute,
    lines_of,
    one_line,
    parse,
    remove_unseen,
    weight,
)
from storyloom.indexer.other_formats import refuse_other_format
from storyloom.indexer.records import BadRecord, Deferred, Item, Outright, Reading, Record, Skipped
from storyloom.indexer.streams import read_whole
from storyloom.indexer.urls import is_web_url, web_link
from storyloom.runtime.encodings import decode

_SAVED_FROM = re.compile(r"<!--\s*(?:saved from url=\(\d+\)|Page saved with \w+\s+url: )(\S+)")
_FRONT_PATH = re.compile(r"/*(?:(?:index|default|home)\.\w+)?")
_AUTHOR_LINE = re.compile(r"作者\s*[:：]\s*(?!来源|來源)([\w·]{2,12})(?:\s|$)")
_BOT_CHECK = re.compile(
    r"unusual (?:traffic|activity) from your|(?:verify|confirm|prove)\w* (?:that )?you(?: a|['’])re"
    r" (?:a |not a )?(?:human|robot)|are you a (?:ro)?bot|checking (?:if the site|your browser)"
    r"|enable (?:javascript|js) and (?:cookies|disable)|complete the (?:captcha|security check)"
    r"|请完成.{0,6}验证|請完成.{0,6}驗證|当前环境异常|您的访问.{0,4}(?:频繁|异常)",
    re.IGNORECASE,
)
_SHORTEST_ARTICLE, _LONGEST_BOT_CHECK = 150, 1200
_LONGEST_NAME = 100


class BotCheckError(InputError):
    def __init__(self) -> None:
        super().__init__("the page is a check for robots, not the article")


def read_html(stream: BufferedReader, reading: Reading) -> Iterator[Item]:
    refuse_other_format(stream.peek())
    yield Deferred(read_page, read_whole(stream), (reading.url, reading.options.encoding))


def read_page(content: bytes, url: str | None, encoding: str | None = None) -> list[Outright]:
    markup = decode(content, encoding)
    if articles := bundled_articles(markup):
        return [_record(article, None) for article in articles]  # one URL would give them one id
    return [_record(markup, url)]


def _record(markup: str, url: str | None) -> Outright:
    try:
        fields, _ = extract(markup, url)
    except BotCheckError as error:
        return BadRecord(str(error))
    if not (fields["title"] or fields["text"]):
        return Skipped("web pages with no text")
    return Record(fields, kind="page")


def read_crawled_page(content: bytes, url: str, encoding: str | None = None) -> Outright:
    """Skips pages that are not articles, since a crawl also holds front pages and lists."""
    try:
        fields, is_article = extract(decode(content, encoding), url)
    except BotCheckError:
        return Skipped("checks for robots")
    except InputError as error:
        return BadRecord(f"{url[:200]}: {error}")
    return Record(fields, kind="page") if is_article else Skipped("pages that are not articles")


def extract(markup: str, url: str | None) -> tuple[dict[str, Any], bool]:
    """The page's fields, and whether it looks like an article."""
    document = parse(markup)
    metadata = Metadata(document)
    remove_unseen(document)
    if url is None and (saved := _SAVED_FROM.search(markup[:2000])):
        url = web_link(saved[1], None)
    claimed = [*metadata.canonical, *metadata.tags("ogurl"), *metadata.linked("url")]
    links = [link for written in claimed if (link := web_link(written, url))]
    address = next((link for link in links if _may_stand_for(link, url)), url)
    headline = find_headline(document, metadata)
    lines = cache(partial(lines_of, document))
    published = find_published(document, metadata, lines, headline, markup, address)
    extras = {
        "author": _author(document, metadata, lines() if "作者" in markup else []),
        "image": web_link(
            _first(metadata.tags("ogimage twitterimage"), metadata.linked("image", "url")),
            url or address,
        ),
        "site_name": _first(metadata.tags("ogsitename sitename"), metadata.linked("publisher")),
        "description": _first(metadata.tags("ogdescription description")),
    }
    is_marked = metadata.declares_article or bool(published and _is_printed(headline, lines()))
    text = find_body(document, headline)
    if is_marked:
        text = second_opinion(markup, headline, text)
    if (
        not is_marked
        and weight(text) < _LONGEST_BOT_CHECK
        and _BOT_CHECK.search(f"{headline} {text}")
    ):
        raise BotCheckError
    fields = {"url": address, "title": headline, "text": text or extras["description"]}
    if address is None:
        fields["site"] = urlsplit(links[0]).hostname if links else extras["site_name"]
    fields |= {"published": published} | {name: value for name, value in extras.items() if value}
    return fields, is_marked and weight(text) >= _SHORTEST_ARTICLE and not (url and _is_front(url))


def feed_links(markup: str, url: str) -> list[str]:
    """The feeds that a page announces."""
    kinds = re.compile(r"rss|atom|feed\+json")
    links = parse(markup).css("link[rel~=alternate i][type][href]")
    written = [
        attribute(link, "href") for link in links if kinds.search(attribute(link, "type").lower())
    ]
    return [link for href in written if (link := web_link(href, url))]


def _is_front(url: str) -> bool:
    parts = urlsplit(url)
    return not parts.query and bool(_FRONT_PATH.fullmatch(parts.path))


def _may_stand_for(canonical: str, url: str | None) -> bool:
    """On some sites every article's canonical URL is the front page, or lacks its query."""
    if _is_front(canonical):
        return False
    claimed, real = urlsplit(canonical), urlsplit(url or "")
    drops_query = real.query and not claimed.query and claimed.path == real.path
    return not (drops_query and re.search(r"/\D*\.(?:php|aspx?|jsp|do|cgi)$", claimed.path))


def _is_printed(headline: str, lines: list[str]) -> bool:
    """An index page's title is a word or two; an article's is a sentence shown in the page."""
    return weight(headline) >= 15 and any(headline[:8] in line for line in lines)


def _author(document: Element, metadata: Metadata, lines: list[str]) -> str:
    printed = document.css("[itemprop=author] [itemprop=name], [itemprop=author], [rel=author]")
    names = [
        ", ".join(metadata.linked("author")),
        *metadata.tags("author articleauthor dccreator byl"),
        *(one_line(element.text()) for element in printed[:3]),
        *(match[1] for line in lines if "作者" in line and (match := _AUTHOR_LINE.search(line))),
    ]
    usable = [name for name in names if 0 < len(name) < _LONGEST_NAME and not is_web_url(name)]
    return _first(usable).removeprefix("By ")


def _first(*lists: list[str]) -> str:
    return next((value for values in lists for value in values), "")
