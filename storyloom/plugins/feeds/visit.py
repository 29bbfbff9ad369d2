"""One poll of one feed: what is new in it. Touches no store."""

import logging
import time
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from storyloom.errors import InputError
from storyloom.indexer.entries import FeedEntry, Trace, identify
from storyloom.indexer.fetch_errors import FetchError, ForbiddenError
from storyloom.indexer.html.page import extract, feed_links
from storyloom.indexer.readers.feed import NotAFeedError, ParsedFeed, parse_feed
from storyloom.indexer.records import Record
from storyloom.indexer.streams import decode
from storyloom.indexer.urls import without_password
from storyloom.plugins.feeds.crawler import Crawler, Fetched, NoTimeError
from storyloom.plugins.feeds.subscriptions import Feed

MOST_TRIES = 3
_REMEMBERED_AFTER_LEAVING = 1000
_NOT_MODIFIED = 304
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
logger = logging.getLogger(__name__)


class Seen(Struct, array_like=True):
    trace: Trace
    published: str | None  # as first seen, since some feeds date every entry "now"
    whole: bool = False  # whether its page has the article's text
    tries: int = 0


class Visit(Struct):
    feed: Feed  # with what the poll learnt
    seen: list[Seen] | None = None  # None if the feed has not changed
    records: list[Record] = []
    first_glimpses: set[str] = set()  # new entries' pages, of which we have only the feed's text
    unfinished: bool = False  # whether articles wait for the next round


def visit(feed: Feed, known: list[Seen], crawler: Crawler, article_seconds: float) -> Visit:
    fetched, parsed, found_at = _download(feed, crawler)
    if parsed is None:
        return Visit(feed)
    validators = {
        condition: fetched.headers[name]
        for name, condition in _VALIDATORS.items()
        if fetched.headers.get(name, "\0").isprintable()
    }
    title = parsed.title[:200].encode(errors="replace").decode() or feed.title
    learnt = replace(feed, title=title, found_at=found_at, entries=len(parsed.entries))
    result = Visit(learnt, [])
    before = {seen.trace.page: seen for seen in known}
    until = time.monotonic() + article_seconds
    current = []
    for entry, trace, earlier in identify(parsed.entries, [seen.trace for seen in known]):
        old = before.pop(trace.page) if earlier else Seen(trace, None)
        seen = replace(old, trace=trace, published=old.published or entry.published)
        retitled = earlier is None or earlier.title != trace.title
        changed = retitled or old.trace.text != trace.text or seen.published != old.published
        if feed.full_text and entry.link and (retitled or _wants_article(seen)):
            try:
                article = _article(entry, seen, crawler, until)
            except NoTimeError:
                article, result.unfinished = None, True
            if article:
                result.records.append(article.record(trace.page))
        # The feed's summary must never replace the article.
        if changed and not seen.whole:
            result.records.append(replace(entry, published=seen.published).record(trace.page))
            if earlier is None:
                result.first_glimpses.add(trace.page)
        current.append(seen)
    gone = [replace(old, trace=replace(old.trace, recent=False)) for old in before.values()]
    result.seen = current + gone[:_REMEMBERED_AFTER_LEAVING]
    # A "not modified" answer would hide the entries whose articles are still to be fetched.
    waiting = feed.full_text and any(seen.trace.link and _wants_article(seen) for seen in current)
    learnt.validators = {} if waiting else validators
    return result


def _wants_article(seen: Seen) -> bool:
    return not seen.whole and seen.tries < MOST_TRIES


def _download(feed: Feed, crawler: Crawler) -> tuple[Fetched, ParsedFeed | None, str | None]:
    """The reply, the feed in it unless unchanged, and its URL if a web page announced it."""

    def fetch(found_at: str | None) -> Fetched:
        own = found_at is None or _server(found_at) == _server(feed.url)
        return crawler.feed(found_at or feed.url, feed.trusted and own, feed.validators)

    found_at = feed.found_at
    fetched = fetch(found_at)
    if fetched.status == _NOT_MODIFIED:
        return fetched, None, found_at
    text = decode(fetched.content)
    try:
        parsed = parse_feed(text, fetched.url)
    except NotAFeedError:
        if found_at or not (links := feed_links(text, fetched.url)):
            raise
        found_at = without_password(links[0])
        fetched = fetch(found_at)
        parsed = parse_feed(decode(fetched.content), fetched.url)
    if parsed.cut_short and not parsed.entries:
        raise InputError("the feed is cut short")
    return fetched, parsed, found_at


def _server(url: str) -> tuple[str, str]:
    return urlsplit(without_password(url))[:2]


def _article(entry: FeedEntry, seen: Seen, crawler: Crawler, until: float) -> FeedEntry | None:
    """The entry with its article's text. How that went is noted in `seen`."""
    try:
        fetched = crawler.article(entry.link or "", until)
        page, _ = extract(decode(fetched.content), fetched.url)
    except InputError as error:
        status = error.status if isinstance(error, FetchError) else None
        final = isinstance(error, ForbiddenError) or status in (401, 403, 404, 410)
        seen.tries = MOST_TRIES if final else seen.tries + 1
        logger.warning("kept the feed's text for %r: %r", entry.link, str(error))
        return None
    seen.whole, seen.published = True, seen.published or page["published"]
    extras = {name: page[name] for name in ("author", "image") if name in page}
    return replace(
        entry,
        title=entry.title or page["title"],
        text=max(entry.text, page["text"], key=len),  # a paywall may show less than the feed
        published=seen.published,
        meta=extras | entry.meta,
    )
