"""RSS, Atom and JSON Feed."""

import json
import re
from collections.abc import Iterator, Mapping
from io import BufferedReader, BytesIO
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from storyloom.errors import InputError
from storyloom.indexer.dates import credible_time, read_published
from storyloom.indexer.entries import FeedEntry, identify
from storyloom.indexer.markup import without_entities, without_markup
from storyloom.indexer.other_formats import refuse_other_format
from storyloom.indexer.records import BadRecord, Item, Reading, Skipped
from storyloom.indexer.streams import read_whole
from storyloom.indexer.urls import is_web_url, web_link
from storyloom.runtime.encodings import decode
from storyloom.text.sites import host_of

_ENTITY_DEFINITION = re.compile(r"<!ENTITY[^>]*>?")
_XML_DECLARATION = re.compile(r"^\s*<\?xml\s[^>]*>")
_FEED_END = re.compile(r"</(?:\w+:)?(?:rss|feed|RDF|channel)\s*>")
_MEDIA_PREFIX = re.compile(r"""xmlns:(\w+)=["']https?://search\.yahoo\.com/mrss""")
_CAPTION = re.compile(r"<figcaption\b[^<]*+(?:<(?!/?figcaption)[^<]*+)*+</figcaption>")


class ParsedFeed(NamedTuple):
    title: str
    entries: list[FeedEntry]
    cut_short: bool = False
    unpublished: int = 0  # the items of a WordPress export that are no public posts


class NotAFeedError(InputError):
    def __init__(self) -> None:
        super().__init__("it is not an RSS, Atom or JSON feed")


def read_feed(stream: BufferedReader, reading: Reading) -> Iterator[Item]:
    refuse_other_format(stream.peek())
    feed = parse_feed(decode(read_whole(stream), reading.options.encoding), reading.url)
    yield from _records(feed.entries)
    yield from [Skipped("drafts, attachments and other items that are no posts")] * feed.unpublished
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
    # feedparser would take a picture's title and caption for the entry's.
    prefixes = "|".join({"media", *_MEDIA_PREFIX.findall(text[:10_000])})
    text = re.sub(rf"(</?)(?:{prefixes}):(description|title)\b", r"\1media\2", text)
    # A stream, since feedparser would open a string as a URL or a file.
    parsed = feedparser.parse(
        BytesIO(text.strip().encode()), sanitize_html=False, resolve_relative_uris=False
    )
    if not parsed.get("version"):
        raise NotAFeedError
    base = url or web_link(parsed.feed.get("link"), None)
    cut_short = bool(parsed.bozo) and not _FEED_END.search(text)
    # feedparser's own mapping makes up absent keys from others.
    items = [dict(item) for item in (parsed.entries[:-1] if cut_short else parsed.entries)]
    public = [item for item in items if _is_public(item)]
    entries = [_xml_entry(item, base, parsed.version.startswith("atom")) for item in public]
    _credit_publishers(entries, public)
    title = without_markup(parsed.feed.get("title", ""), one_line=True)
    return ParsedFeed(title, entries, cut_short, len(items) - len(public))


def _is_public(item: Mapping[str, Any]) -> bool:
    kind = item.get("wp_post_type", "post")
    is_part = kind in ("attachment", "nav_menu_item", "revision", "custom_css")
    return (
        item.get("wp_status", "publish") == "publish"
        and not (is_part or kind.startswith(("wp_", "acf-")) or item.get("wp_post_password"))
        and item.get("app_draft") != "yes"
    )


def _credit_publishers(entries: list[FeedEntry], items: list[dict[str, Any]]) -> None:
    """An aggregator's links all lead to itself, and each entry's `source` names the publisher."""
    sources = [item.get("source") or {"title": item.get("news_source")} for item in items]
    one_host = len({host_of(entry.link) for entry in entries if entry.link}) == 1
    several = len({source.get("title") for source in sources} - {None}) > 1
    for entry, source in zip(entries, sources, strict=True):
        name, address = _string(source.get("title")), web_link(source.get("href"), None)
        suffix = next(
            (end for mark in "-–—|" if entry.title.endswith(end := f" {mark} {name}")), ""
        )
        # In other feeds `source` is the address of a feed, perhaps at a feed service.
        is_home = address and not urlsplit(address).path.strip("/")
        if (name or address) and (suffix or (one_host and (several or is_home))):
            entry.site = host_of(address) if address else name
            entry.title = entry.title.removesuffix(suffix)
            if entry.text.removeprefix(entry.title).strip() in ("", name):
                entry.text = ""


def _xml_entry(entry: dict[str, Any], base: str | None, is_atom: bool) -> FeedEntry:
    guid, link = entry.get("id", ""), entry.get("feedburner_origlink") or entry.get("link")
    if link == guid and not is_web_url(guid):
        link = None  # feedparser takes any GUID for a link
    bodies = [part.get("value", "") for part in entry.get("content", ())]
    pictures = [*entry.get("media_thumbnail", ()), *entry.get("media_content", ())]
    pictures += [each for each in entry.get("links", ()) if "image" in each.get("type", "")]
    texts = [without_markup(_CAPTION.sub("", body)) for body in (*bodies, entry.get("summary", ""))]
    is_plain = is_atom and entry.get("title_detail", {}).get("type") == "text/plain"
    title = _string(entry.get("title") or entry.get("mediatitle"))
    return _entry(
        guid=guid,
        link=web_link(link, base),
        title=without_entities(title) if is_plain else without_markup(title),
        # A video has no text but its description.
        text=max(texts, key=len) or without_markup(_string(entry.get("mediadescription"))),
        published=_date(*map(entry.get, ("published", "wp_post_date", "created", "updated"))),
        author=entry.get("author"),
        tags=[tag.get("term") for tag in entry.get("tags", ())],
        image=web_link(pictures[0].get("url") or pictures[0].get("href"), base) if pictures else "",
    )


def _date(*values: object) -> str | None:
    """The first sound date, else the first as it is written, which indexing will warn of."""
    written = list(filter(None, map(_string, values)))
    sound = (read_published(each, None) for each in written if credible_time(each))
    return next(sound, written[0] if written else None)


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
        title=without_markup(_string(item.get("title"))),
        text=_string(item.get("content_text"))
        or without_markup(_string(item.get("content_html")))
        or _string(item.get("summary")),
        published=_date(item.get("date_published"), item.get("date_modified")),
        author=", ".join(filter(None, names)),
        tags=item["tags"] if isinstance(item.get("tags"), list) else [],
        image=web_link(item.get("image"), base),
    )


def _entry(
    *, guid: str, link: str | None, title: str, text: str, published: str | None, **meta: Any
) -> FeedEntry:
    meta["tags"] = list(dict.fromkeys(filter(None, map(_string, meta["tags"]))))
    headline = " ".join(title.split())
    extras = {name: value for name, value in meta.items() if value}
    return FeedEntry(guid.strip(), link, headline, text, published, extras)


def _string(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""
