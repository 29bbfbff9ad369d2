"""The list of feeds, each with how its polling stands."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, cast
from urllib.parse import quote, unquote, urlsplit

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from storyloom.config import Settings
from storyloom.core.base import Core
from storyloom.errors import InputError, NotFoundError
from storyloom.indexer.report import IndexReport
from storyloom.indexer.urls import origin_of, short_hash, web_link, without_password
from storyloom.plugins.feeds.health import PollResult
from storyloom.store.records import raw_record

FEEDS_JOB = "feeds"
FEEDS_SHELF, ENTRIES_SHELF = "sources.feeds", "sources.feed-entries"
MAX_MINUTES = 43_200
_LONGEST_URL = 2000
FeedState = Literal["queued", "ok", "empty", "incomplete", "failed"]


class AddressError(InputError):
    """What was given as a feed's URL is none."""


class DuplicateError(InputError):
    """Another feed has the URL."""


class FeedsSettings(Settings, frozen=True):
    every_minutes: Annotated[int, Meta(ge=1, le=MAX_MINUTES)] = 10
    timeout_seconds: Annotated[float, Meta(gt=0, le=600)] = 20.0
    host_pause_seconds: Annotated[float, Meta(ge=0, le=600)] = 1.0
    article_seconds: Annotated[float, Meta(gt=0, le=3600)] = 30.0


class Feed(Struct):
    id: str
    url: str  # with its password, if it has one: show `shown_url`
    title: str = ""
    full_text: bool = False
    every_minutes: int | None = None  # None follows the settings
    trusted: bool = True  # whether the operator chose the URL, which may then be private
    found_at: str | None = None  # the feed that `url`, a web page, announces
    entries: int = 0
    last_success: datetime | None = None
    next_poll: datetime | None = None
    next_articles: datetime | None = None  # when postponed articles are due, with no poll
    failures: int = 0  # in a row
    error: str | None = None
    validators: dict[str, str] = {}  # the headers of a conditional request
    unblocks: int = 0  # the store's `unblock_count` at the last poll
    result: PollResult = msgspec.field(default_factory=PollResult)

    @property
    def shown_url(self) -> str:
        return without_password(self.url)

    @property
    def user(self) -> str:
        return unquote(urlsplit(self.url).username or "")

    @property
    def has_password(self) -> bool:
        return self.url != self.shown_url

    @property
    def problems(self) -> list[str]:
        if self.error:
            return [f"{self.error} (failed polls in a row: {self.failures})"]
        return list(self.result.problems(self.entries))

    @property
    def state(self) -> FeedState:
        if self.next_poll is None:
            return "queued"
        if self.problems:
            return "failed" if self.error else "incomplete"
        return "ok" if self.entries else "empty"

    def poll_is_due(self, now: datetime) -> bool:
        return self.next_poll is None or self.next_poll <= now


class PollReport(Struct):
    polled: int = 0
    errors: dict[str, str] = {}  # by URL
    pages: IndexReport = msgspec.field(default_factory=IndexReport)
    incomplete: dict[str, list[str]] = {}  # the problems of feeds that answered, by URL


_decode = msgspec.json.Decoder(Feed).decode


class Subscriptions:
    """The feeds of one store. A feed is named by its URL or its id."""

    def __init__(self, loom: Core) -> None:
        self.loom, self._store = loom.as_source(), loom.store

    @property
    def settings(self) -> FeedsSettings:
        return self.loom.config.job_settings(FEEDS_JOB, FeedsSettings)

    def all(self) -> list[Feed]:
        feeds = map(_decode, self._store.records(FEEDS_SHELF).values())
        return sorted(feeds, key=lambda feed: feed.shown_url)

    def due(self) -> list[Feed]:
        """Those that are due for a poll, or have postponed articles that are due."""
        now = datetime.now(UTC)
        return [
            feed
            for feed in self.all()
            if feed.poll_is_due(now) or (feed.next_articles and feed.next_articles <= now)
        ]

    def get(self, name: str) -> Feed:
        keys = [name.encode(errors="replace").decode(), _feed_id(_completed(name))]
        for data in self._store.records(FEEDS_SHELF, keys).values():
            return _decode(data)
        raise NotFoundError(f"no feed has the URL or id {without_password(name)!r}")

    def add(
        self,
        url: str,
        *,
        full_text: bool | None = None,
        every_minutes: int | None = None,
        title: str = "",
        trusted: bool = True,
    ) -> Feed:
        """Follow a feed, or a page that announces one. Of a known feed, change what is given."""
        url = checked_url(url)
        _check_minutes(every_minutes, least=1)

        def changed(old: Feed | None) -> Feed:
            feed = old or Feed(_feed_id(url), url, title[:200], trusted=trusted)
            feed.trusted |= trusted
            return _with_options(feed, _with_login(url, feed), full_text, every_minutes)

        return cast(Feed, self.change(_feed_id(url), changed))

    def edit(
        self,
        name: str,
        *,
        url: str | None = None,
        full_text: bool | None = None,
        every_minutes: int | None = None,
        user: str | None = None,
        password: str | None = None,
        trusted: bool = True,
    ) -> Feed:
        """Change what is given. 0 minutes is the usual pace, and an empty `user` needs no password.

        A new URL gives the feed a new id. Its password stays only if the server is the same.
        """
        _check_minutes(every_minutes, least=0)
        old = self.get(name)
        url = _with_login(checked_url(old.shown_url if url is None else url), old, user, password)
        feed_id = _feed_id(url)

        def changed(present: Feed | None) -> Feed:
            if feed_id == old.id:
                feed = present or self.get(name)  # which raises if it was removed meanwhile
            elif present:
                raise DuplicateError(f"{present.shown_url} is followed already")
            else:
                feed = Feed(feed_id, url, old.title, old.full_text, old.every_minutes, trusted)
            return _with_options(feed, url, full_text, every_minutes)

        feed = cast(Feed, self.change(feed_id, changed))
        if feed_id != old.id:
            entries = raw_record(self._store, ENTRIES_SHELF, old.id)
            self._store.swap(ENTRIES_SHELF, feed_id, None, entries)
            self.remove(old.id)
        return feed

    def make_due(self, names: Sequence[str] = ()) -> None:
        """Have the next run of the job poll these feeds; all by default."""
        for feed in [self.get(name) for name in names] or self.all():
            self.change(feed.id, lambda present: present and replace(present, next_poll=None))

    def remove(self, name: str) -> Feed:
        """Stop polling a feed. Its pages stay."""
        feed = self.get(name)
        self.change(feed.id, lambda _: None)
        self.forget_entries(feed.id)
        return feed

    def forget_entries(self, feed_id: str) -> None:
        entries = raw_record(self._store, ENTRIES_SHELF, feed_id)
        self._store.swap(ENTRIES_SHELF, feed_id, entries, None)

    def change(self, feed_id: str, changed: Callable[[Feed | None], Feed | None]) -> Feed | None:
        """Rewrite a feed's record, starting again if another process wrote it meanwhile."""
        while True:
            old = raw_record(self._store, FEEDS_SHELF, feed_id)
            feed = changed(_decode(old) if old else None)
            new = msgspec.json.encode(feed) if feed else None
            if self._store.swap(FEEDS_SHELF, feed_id, old, new):
                return feed

    def warnings(self) -> list[str]:
        return [f"feed {feed.shown_url}: {each}" for feed in self.all() for each in feed.problems]


def _check_minutes(minutes: int | None, least: int) -> None:
    if minutes is not None and not least <= minutes <= MAX_MINUTES:
        raise InputError(f"a feed is polled every 1 to {MAX_MINUTES:,} minutes")


def _with_options(feed: Feed, url: str, full_text: bool | None, minutes: int | None) -> Feed:
    return replace(
        feed,
        url=url,
        full_text=feed.full_text if full_text is None else full_text,
        every_minutes=feed.every_minutes if minutes is None else minutes or None,
        next_poll=None,
        validators={},
    )


def _with_login(url: str, old: Feed, user: str | None = None, password: str | None = None) -> str:
    """A URL with no login of its own gets the given one, or else the old one of that server."""
    if url != without_password(url):
        return url
    kept = urlsplit(old.url if origin_of(url) == origin_of(old.url) else url)
    name = kept.username if user is None else quote(user, safe="", errors="replace")
    secret = kept.password if password is None else quote(password, safe="", errors="replace")
    if user == "" or not (name or secret):
        return url
    return url.replace("://", f"://{name or ''}{f':{secret}' if secret else ''}@", 1)


def checked_url(written: str) -> str:
    url = _completed(written)
    if not web_link(url, None) or len(url) > _LONGEST_URL or not url.isprintable():
        raise AddressError(f"{without_password(written)[:100]!r} is not an http(s) URL")
    return url


def _completed(url: str) -> str:
    url = re.sub(r"^feed:(?=http)", "", url.strip())
    url = re.sub(r"^feed://", "http://", url)
    return f"https://{url}" if re.match(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:/|$)", url) else url


def _feed_id(url: str) -> str:
    return short_hash(without_password(url))[:12]
