"""One round's work on one feed: its new entries, and the articles that are due. Writes nothing."""

from collections.abc import Callable
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from storyloom.errors import InputError
from storyloom.indexer.cleaning import UNUSED_DATE
from storyloom.indexer.dates import credible_time
from storyloom.indexer.entries import FeedEntry, identify
from storyloom.indexer.html.page import feed_links
from storyloom.indexer.readers.feed import NotAFeedError, ParsedFeed, parse_feed
from storyloom.indexer.records import Record
from storyloom.indexer.urls import origin_of, without_password
from storyloom.plugins.feeds.articles import MOST_TRIES, ArticleQueue, Queued, Seen
from storyloom.plugins.feeds.crawler import Crawler, Fetched
from storyloom.plugins.feeds.subscriptions import Feed

_REMEMBERED_AFTER_LEAVING = 1000
_NOT_MODIFIED = 304
_LONGEST_DRIFT = timedelta(days=7)
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class Visit(Struct):
    feed: Feed  # with what the poll learnt
    seen: list[Seen]
    polled: bool = False  # False if only articles were fetched
    entries: dict[str, FeedEntry] = {}  # by page id
    changed: set[str] = set()  # the pages whose entries are new or were edited
    amended: set[str] = set()  # those with another link or date
    new: set[str] = set()
    articles: list[Record] = []
    resume: float | None = None  # when a postponed article may be fetched

    def summaries(self) -> list[Record]:
        """Changed entries with the feed's own text, which must never replace an article's."""
        return [
            replace(self.entries[page], published=seen.published).record(page)
            for seen in self.seen
            if (page := seen.trace.page) in self.changed and not seen.whole
        ]

    def amendments(self, stored: Callable[[str], FeedEntry | None]) -> list[Record]:
        """Stored pages with their new link and date. They keep their text, and stay deleted."""
        wanted = self.amended - {each.fields["id"] for each in self.articles + self.summaries()}
        records = []
        for seen in self.seen:
            if (page := seen.trace.page) in wanted and (old := stored(page)):
                old.meta.pop(UNUSED_DATE, None)
                link = self.entries[page].link or old.link
                records.append(replace(old, link=link, published=seen.published).record(page))
        return records

    def fetch_articles(
        self, crawler: Crawler, seconds: float, stored: Callable[[str], FeedEntry | None]
    ) -> None:
        queue = ArticleQueue(self.seen, crawler, seconds)
        self.articles = list(queue.records(lambda page: self.entries.get(page) or stored(page)))
        self.resume = queue.resume


def read_entries(feed: Feed, known: list[Seen], crawler: Crawler) -> Visit:
    """Poll the feed, and queue the articles of its entries."""
    fetched, parsed, found_at = _download(feed, crawler)
    if parsed is None:
        return Visit(feed, known, polled=True)
    learnt = replace(
        feed,
        title=parsed.title[:200].encode(errors="replace").decode() or feed.title,
        found_at=found_at,
        entries=len(parsed.entries),
        validators={
            condition: fetched.headers[name]
            for name, condition in _VALIDATORS.items()
            if fetched.headers.get(name, "\0").isprintable() and not parsed.cut_short
        },
        result=replace(feed.result, cut_short=parsed.cut_short),
    )
    result = Visit(learnt, [], polled=True)
    before = {seen.trace.page: seen for seen in known}
    for entry, trace, earlier in identify(parsed.entries, [seen.trace for seen in known]):
        old = before.pop(trace.page) if earlier else Seen(trace, None)
        seen = replace(old, trace=trace, published=_date(old, entry.published, feed.last_success))
        retitled = old.trace.title != trace.title
        wanted = retitled or seen.queued or (not seen.whole and seen.tries < MOST_TRIES)
        if feed.full_text and entry.link and wanted:
            new_title = entry.title if seen.whole else ""
            seen.queued = replace(seen.queued or Queued(""), link=entry.link, new_title=new_title)
        if earlier is None:
            result.new.add(trace.page)
        if not earlier or retitled or old.trace.text != trace.text:
            result.changed.add(trace.page)
        if earlier and (old.trace.link, old.published) != (trace.link, seen.published):
            result.amended.add(trace.page)
        result.entries[trace.page] = entry
        result.seen.append(seen)
    gone = [replace(old, trace=replace(old.trace, recent=False)) for old in before.values()]
    result.seen += gone[:_REMEMBERED_AFTER_LEAVING]
    return result


def _date(old: Seen, written: str | None, last_poll: datetime | None) -> str | None:
    """A corrected date is taken, but not one that moves on with each edit or each poll."""
    kept, new = credible_time(old.published), credible_time(written)
    if not (kept and new):
        return written if new else old.published or written
    previous = credible_time(old.trace.published)
    if previous is None or new == previous:
        return old.published
    # An entry was published before the last poll saw it.
    leaps = last_poll and previous + _LONGEST_DRIFT < new < last_poll
    return written if new < kept or leaps else old.published


def _download(feed: Feed, crawler: Crawler) -> tuple[Fetched, ParsedFeed | None, str | None]:
    """The reply, the feed in it unless unchanged, and its URL if a web page announced it."""

    def fetch(found_at: str | None) -> Fetched:
        own = found_at is None or origin_of(found_at) == origin_of(feed.url)
        return crawler.feed(found_at or feed.url, feed.trusted and own, feed.validators)

    found_at = feed.found_at
    fetched = fetch(found_at)
    if fetched.status == _NOT_MODIFIED:
        return fetched, None, found_at
    text = fetched.text()
    try:
        parsed = parse_feed(text, fetched.url)
    except NotAFeedError:
        if found_at or not (links := feed_links(text, fetched.url)):
            raise
        found_at = without_password(links[0])
        fetched = fetch(found_at)
        parsed = parse_feed(fetched.text(), fetched.url)
    if parsed.cut_short and not parsed.entries:
        raise InputError("the feed is cut short")
    return fetched, parsed, found_at
