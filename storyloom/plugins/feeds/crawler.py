"""Polite fetching: a pause between requests to a host, and robots.txt."""

import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from protego import Protego
from urllib3 import BaseHTTPResponse

from storyloom.errors import InputError
from storyloom.indexer.fetch_errors import FetchError, ForbiddenError
from storyloom.indexer.fetching import USER_AGENT, Fetcher
from storyloom.indexer.streams import decode, read_whole, unpacked
from storyloom.plugins.feeds.subscriptions import FeedsSettings

_ROBOTS_BYTES = 512_000  # RFC 9309 asks for at least 500 KiB to be read
_TOO_MANY_REQUESTS = 429


class Fetched(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]
    content: bytes


class NoTimeError(Exception):
    """This round has no time left for the article. The next one will take it up."""


class Crawler:
    """One round of polling. Threads share it."""

    def __init__(self, settings: FeedsSettings, allowed_networks: tuple[str, ...]) -> None:
        self._fetcher = Fetcher(
            allowed_networks, settings.timeout_seconds, settings.timeout_seconds
        )
        self._pause = settings.host_pause_seconds
        self._lock = threading.Lock()
        self._last_turns: dict[str | None, float] = {}
        self._robots: dict[str, Protego | InputError] = {}
        self._robots_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def feed(self, url: str, trusted: bool, headers: Mapping[str, str]) -> Fetched:
        """The operator asked for the feed, so robots.txt, which is for crawlers, has no say."""
        with self._fetcher.open(url, trusted=trusted, headers=headers, before=self._wait) as reply:
            return _fetched(reply)

    def article(self, url: str, until: float) -> Fetched:
        """`until` is the last moment to start, by `time.monotonic`."""

        def check_robots(url: str) -> None:
            if time.monotonic() > until:
                raise NoTimeError
            rules = self._rules(url)
            if not rules.can_fetch(url, USER_AGENT):
                raise ForbiddenError("robots.txt forbids it")
            self._wait(url, rules.crawl_delay(USER_AGENT) or 0, until)

        with self._fetcher.open(url, trusted=False, before=check_robots) as reply:
            if "html" not in reply[1].headers.get("Content-Type", "html").lower():
                raise ForbiddenError("it is not a web page")
            return _fetched(reply)

    def _wait(self, url: str, pause: float = 0, until: float = float("inf")) -> None:
        host = urlsplit(url).hostname
        with self._lock:
            now = time.monotonic()
            turn = max(now, self._last_turns.get(host, float("-inf")) + max(pause, self._pause))
            if turn > until:
                raise NoTimeError
            self._last_turns[host] = turn
        time.sleep(turn - now)

    def _rules(self, url: str) -> Protego:
        origin = "://".join(urlsplit(url)[:2])
        with self._lock:
            lock = self._robots_locks[origin]
        with lock:
            if origin not in self._robots:
                self._robots[origin] = self._read_rules(origin)
        rules = self._robots[origin]
        if isinstance(rules, InputError):
            raise rules
        return rules

    def _read_rules(self, origin: str) -> Protego | InputError:
        """As in RFC 9309, no file allows everything, and a failing server allows nothing."""
        try:
            with self._fetcher.open(
                f"{origin}/robots.txt", trusted=False, before=self._wait
            ) as reply:
                return Protego.parse(decode(_fetched(reply).content[:_ROBOTS_BYTES]))
        except InputError as error:
            status = error.status if isinstance(error, FetchError) else None
            if status and status < 500 and status != _TOO_MANY_REQUESTS:
                return Protego.parse("")
            return FetchError(f"robots.txt: {error}")


def _fetched(reply: tuple[str, BaseHTTPResponse]) -> Fetched:
    url, response = reply
    return Fetched(url, response.status, response.headers, read_whole(unpacked(response)))
