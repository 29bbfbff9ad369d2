"""Poll feeds side by side, index what each brings as it arrives, and set its next poll."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import UTC, datetime, timedelta
from functools import partial
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from storyloom.core.blocklist import unblock_count
from storyloom.errors import InputError
from storyloom.indexer.entries import FeedEntry
from storyloom.indexer.fetch_errors import FetchError
from storyloom.indexer.report import IndexReport
from storyloom.plugins.feeds.articles import Seen
from storyloom.plugins.feeds.crawler import Crawler, Server
from storyloom.plugins.feeds.health import PollResult
from storyloom.plugins.feeds.subscriptions import ENTRIES_SHELF, Feed, PollReport, Subscriptions
from storyloom.plugins.feeds.visit import Visit, read_entries
from storyloom.store.protocol import Among, Store
from storyloom.store.records import decoded

_SERVERS_SHELF = "sources.feed-servers"
_THREADS = 32
_LONGEST_BACK_OFF = timedelta(hours=6)
_decode_seen = msgspec.json.Decoder(list[Seen]).decode
logger = logging.getLogger(__name__)


def poll(feeds: Subscriptions, wanted: Sequence[Feed], force: bool) -> PollReport:
    store, settings, now = feeds.loom.store, feeds.settings, datetime.now(UTC)
    saved = store.records(_SERVERS_SHELF)
    servers = {origin: decoded(data, Server) for origin, data in saved.items()}
    crawler = Crawler(settings, feeds.loom.config.index.allowed_networks, servers)
    memories = store.records(ENTRIES_SHELF, [feed.id for feed in wanted])
    to_poll = {feed.id for feed in wanted if force or feed.poll_is_due(now)}
    unblocks = unblock_count(store)

    def look(feed: Feed) -> Visit:
        known = _decode_seen(memories.get(feed.id, b"[]"))
        if feed.id not in to_poll:
            visit = Visit(feed, known)
        elif feed.unblocks == unblocks:
            visit = read_entries(feed, known, crawler)
        else:
            visit = _read_again(store, replace(feed, unblocks=unblocks), known, crawler)
        if feed.full_text:
            visit.fetch_articles(crawler, settings.article_seconds, partial(_stored_entry, store))
        return visit

    report = PollReport(len(to_poll))
    threads = ThreadPoolExecutor(_THREADS)
    try:
        visits = {threads.submit(look, feed): feed for feed in _in_turn(wanted)}
        for future in as_completed(visits):
            feed = visits.pop(future)
            try:
                result = future.result()
            except Exception as error:  # a parser that fails on one feed must not stop the others
                cause = str(error) if isinstance(error, InputError) else repr(error)
                report.errors[feed.shown_url] = cause = cause[:300]
                logger.debug("feed %s failed", feed.shown_url, exc_info=True)
                _note_failure(feeds, feed, cause, error)
            else:
                indexed = _index(feeds, result)
                report.pages.include(indexed)
                result.feed.result = _result(store, result, indexed)
                if problems := list(result.feed.result.problems(result.feed.entries)):
                    report.incomplete[feed.shown_url] = problems
                _note_success(feeds, result, memories.get(feed.id))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    _save_servers(store, servers, saved)
    return report


def _read_again(store: Store, feed: Feed, known: list[Seen], crawler: Crawler) -> Visit:
    """After an unblock, entries that were refused or deleted are offered once more."""
    pages = {seen.trace.page for seen in known}
    absent = pages - store.digests(pages).keys()
    known = [
        Seen(seen.trace, seen.published) if seen.trace.page in absent else seen for seen in known
    ]
    visit = read_entries(replace(feed, validators={}), known, crawler)
    visit.changed |= absent & visit.entries.keys()
    return visit


def _stored_entry(store: Store, page_id: str) -> FeedEntry | None:
    for stored in store.scan(Among("id", [page_id])):
        page = stored.page
        return FeedEntry("", page.url, page.title, page.text, page.published, page.meta, page.site)
    return None


def _save_servers(store: Store, servers: dict[str, Server], saved: dict[str, bytes]) -> None:
    """Write those that changed, and forget those with nothing left in force."""
    for origin, server in servers.items():
        in_force = max(server.robots_expire, server.next_article) > time.time()
        data = msgspec.json.encode(server) if in_force else None
        if data != saved.get(origin):
            store.swap(_SERVERS_SHELF, origin, saved.get(origin), data)


def _in_turn(feeds: Sequence[Feed]) -> list[Feed]:
    """Healthy feeds first, with hosts interleaved so that one host cannot occupy every thread."""
    counts: Counter[str | None] = Counter()

    def place(feed: Feed) -> tuple[bool, int]:
        host = urlsplit(feed.url).hostname
        counts[host] += 1
        return feed.failures > 0, counts[host]

    return sorted(feeds, key=place)


def _index(feeds: Subscriptions, result: Visit) -> IndexReport:
    # Another feed may have brought the same article, perhaps in full.
    summaries = result.summaries()
    present = feeds.loom.store.digests(result.new & {each.fields["id"] for each in summaries})
    records = result.articles + [each for each in summaries if each.fields["id"] not in present]
    records += result.amendments(partial(_stored_entry, feeds.loom.store))
    report = feeds.loom.add(records, source=result.feed.shown_url) if records else IndexReport()
    report.unchanged += len(present)
    for problem in (*report.problems, *report.warnings):
        logger.warning("%s", problem)
    return report


def _result(store: Store, visit: Visit, indexed: IndexReport) -> PollResult:
    """Counts what the store holds, since an entry that is refused is offered only once."""
    feed, entries = visit.feed, [seen for seen in visit.seen if seen.trace.recent]
    stored = store.digests({seen.trace.page for seen in entries})
    causes = dict.fromkeys([*indexed.skipped, *(problem.cause for problem in indexed.problems)])
    cause = "; ".join(causes)[:300] or feed.result.left_out or "empty, repeated or deleted"
    lacking = [
        seen for seen in entries if feed.full_text and not seen.whole and seen.trace.page in stored
    ]
    failures = [seen.failure or "the cause was not recorded" for seen in lacking if seen.tries]
    return PollResult(
        stored=len(stored),
        left_out=cause if len(stored) < feed.entries else None,
        cut_short=feed.result.cut_short,
        articles_waiting=sum(bool(seen.queued) and not seen.tries for seen in lacking),
        articles_failed=len(failures),
        article_error=max(failures, key=failures.count, default=None),
    )


def _note_success(feeds: Subscriptions, result: Visit, memory: bytes | None) -> None:
    """This comes after the pages are stored, so a crash repeats a poll and loses nothing."""
    learnt, now = result.feed, _now()
    resume = datetime.fromtimestamp(result.resume, UTC) if result.resume else None

    def changed(feed: Feed | None) -> Feed | None:
        if feed is None or feed.full_text != learnt.full_text:  # removed or changed meanwhile
            return feed
        if not result.polled:
            return replace(feed, next_articles=resume, result=learnt.result)
        return replace(
            learnt,
            url=feed.url,
            every_minutes=feed.every_minutes,
            trusted=feed.trusted,
            last_success=now,
            next_poll=now + _interval(feeds, feed),
            next_articles=resume,
            failures=0,
            error=None,
        )

    if (seen := msgspec.json.encode(result.seen)) != memory:
        feeds.loom.store.swap(ENTRIES_SHELF, learnt.id, memory, seen)
    if feeds.change(learnt.id, changed) is None:
        feeds.forget_entries(learnt.id)


def _note_failure(feeds: Subscriptions, polled: Feed, cause: str, error: Exception) -> None:
    asked = error.retry_after if isinstance(error, FetchError) else 0

    def changed(feed: Feed | None) -> Feed | None:
        if feed is None or feed.url != polled.url:  # removed, or given a password, meanwhile
            return feed
        interval = _interval(feeds, feed)
        back_off = min(interval * 2 ** min(feed.failures, 10), max(interval, _LONGEST_BACK_OFF))
        return replace(
            feed,
            failures=feed.failures + 1,
            error=cause,
            next_poll=_now() + max(back_off, timedelta(seconds=round(asked))),
            next_articles=None,
            # The site may have moved its feed, so ask its page again.
            found_at=None,
            validators={} if feed.found_at else feed.validators,
        )

    feeds.change(polled.id, changed)


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _interval(feeds: Subscriptions, feed: Feed) -> timedelta:
    return timedelta(minutes=feed.every_minutes or feeds.settings.every_minutes)
