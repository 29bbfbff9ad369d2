"""RSS, Atom and JSON Feed."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from io import BufferedReader, BytesIO
from typing import Any, NamedTuple

from storyloom.errors import InputError
from storyloom.indexer.dates import find_date
from storyloom.indexer.entries import FeedEntry, identify
from storyloom.indexer.markup import without_markup
from storyloom.indexer.records import BadRecord, Item, Reading, Skipped
from storyloom.indexer.streams import decode, read_whole
from storyloom.indexer.urls import is_web_url, web_link

_ENTITY_DEFINITION = re.compile(r"<!ENTITY[^>]*>?")
_XML_DECLARATION = re.compile(r"^\s*<\?xml\s[^>]*>")
_FEED_END = re.compile(r"</(?:\w+:)?(?:rss|feed|RDF|channel)\s*>")


class ParsedFeed(NamedTuple):
    title: str
    entries: list[FeedEntry]
    cut_short: bool = False


class NotAFeedError(InputError):
    def __init__(self) -> None:
        super().__init__("it is not an RSS, Atom or JSON feed")


def read_feed(stream: BufferedReader, reading: Reading) -> Iterator[Item]:
    feed = parse_feed(decode(read_whole(stream), reading.options.encoding), reading.url)
    yield from _records(feed.entries)
    if feed.cut_short:
        yield BadRecord("the feed is cut short")


def json_feed_records(document: Mapping[str, Any], url: str | None) -> Iterator[Item]:
    return _records(_json_feed(document, url).entries)


def _records(entries: list[FeedEntry]) -> Iterator[Item]:
    identified = identify(entries, [])
    yield from (entry.record(trace.page) for entry, trace, _ in identified)
    yield from [Skipped("empty or repeated feed entries")] * (len(entries) - len(identified))


def parse_feed(text: str, url: str | None) -> ParsedFeed:
    if not text.lstrip().startswith("{"):
        return _xml_feed(text, url)
    try:
        return _json_feed(json.loads(text, strict=False), url)
    except (ValueError, RecursionError):
        raise NotAFeedError from None


def _xml_feed(text: str, url: str | None) -> ParsedFeed:
    import feedparser

    # Defined entities can multiply a small file many times over, and no news feed needs them.
    text = _ENTITY_DEFINITION.sub("", _XML_DECLARATION.sub("", text))
    # A stream, since feedparser would open a string as a URL or a file.
    parsed = feedparser.parse(
        BytesIO(text.strip().encode()), sanitize_html=False, resolve_relative_uris=False
    )
    if not parsed.get("version"):
        raise NotAFeedError
    base = url or web_link(parsed.feed.get("link"), None)
    entries = [_xml_entry(entry, base) for entry in parsed.entries]
    cut_short = bool(parsed.bozo) and not _FEED_END.search(text)
    title = without_markup(parsed.feed.get("title", ""), one_line=True)
    return ParsedFeed(title, entries[:-1] if cut_short else entries, cut_short)


def _xml_entry(parsed: Any, base: str | None) -> FeedEntry:
    entry = dict(parsed)  # feedparser's own mapping makes up absent keys from others
    guid, link = entry.get("id", ""), entry.get("feedburner_origlink") or entry.get("link")
    if link == guid and not is_web_url(guid):
        link = None  # feedparser takes any GUID for a link
    bodies = [part.get("value", "") for part in entry.get("content", ())]
    pictures = [*entry.get("media_thumbnail", ()), *entry.get("media_content", ())]
    pictures += [each for each in entry.get("links", ()) if "image" in each.get("type", "")]
    return _entry(
        guid=guid,
        link=web_link(link, base),
        title=entry.get("title"),
        text=max((without_markup(body) for body in (*bodies, entry.get("summary", ""))), key=len),
        published=_xml_date(entry),
        author=entry.get("author"),
        tags=[tag.get("term") for tag in entry.get("tags", ())],
        image=web_link(pictures[0].get("url") or pictures[0].get("href"), base) if pictures else "",
    )


def _xml_date(entry: Mapping[str, Any]) -> str | None:
    for name in ("published", "created", "updated"):
        # Our own reading comes first: feedparser's drops the offset, or assumes UTC for none.
        if found := find_date(entry.get(name) or ""):
            return found
        if (parts := entry.get(f"{name}_parsed")) and 1990 < parts.tm_year < 9000:
            return datetime(*parts[:5], tzinfo=UTC).isoformat()  # type: ignore[misc]
    return None


def _json_feed(document: Mapping[str, Any], url: str | None) -> ParsedFeed:
    if not isinstance(document.get("items"), list):
        raise NotAFeedError
    base = url or web_link(document.get("home_page_url"), None)
    items = [item if isinstance(item, dict) else {} for item in document["items"]]
    return ParsedFeed(_string(document.get("title")), [_json_entry(item, base) for item in items])


def _json_entry(item: Mapping[str, Any], base: str | None) -> FeedEntry:
    authors = item["authors"] if isinstance(item.get("authors"), list) else [item.get("author")]
    names = [_string(author.get("name")) for author in authors if isinstance(author, dict)]
    return _entry(
        guid=str(item.get("id") or ""),
        link=web_link(item.get("url") or item.get("external_url"), base),
        title=item.get("title"),
        text=_string(item.get("content_text"))
        or without_markup(_string(item.get("content_html")))
        or _string(item.get("summary")),
        published=find_date(_string(item.get("date_published") or item.get("date_modified"))),
        author=", ".join(filter(None, names)),
        tags=item["tags"] if isinstance(item.get("tags"), list) else [],
        image=web_link(item.get("image"), base),
    )


def _entry(
    *, guid: str, link: str | None, title: object, text: str, published: str | None, **meta: Any
) -> FeedEntry:
    meta["tags"] = list(dict.fromkeys(filter(None, map(_string, meta["tags"]))))
    headline = " ".join(without_markup(_string(title)).split())
    extras = {name: value for name, value in meta.items() if value}
    return FeedEntry(guid.strip(), link, headline, text, published, extras)


def _string(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""
