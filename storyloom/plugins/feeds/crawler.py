"""Polite fetching: a pause between requests to a host, robots.txt, Crawl-delay and Retry-After."""

import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct
from protego import Protego
from urllib3 import BaseHTTPResponse

from storyloom.errors import InputError
from storyloom.indexer.fetch_errors import FetchError, ForbiddenError
from storyloom.indexer.fetching import USER_AGENT, Fetcher
from storyloom.indexer.streams import read_whole, unpacked
from storyloom.indexer.urls import origin_of
from storyloom.plugins.feeds.subscriptions import FeedsSettings
from storyloom.runtime.encodings import decode
from storyloom.text.sites import host_of

_ROBOTS_BYTES = 512_000  # RFC 9309 asks for at least 500 KiB to be read
_ROBOTS_SECONDS = 3600
_LONGEST_CRAWL_DELAY = 86_400
_TOO_MANY_REQUESTS, _DEFAULT_RETRY_AFTER = 429, 600


class Fetched(NamedTuple):
    url: str
    status: int
    headers: Mapping[str, str]
    content: bytes

    def text(self) -> str:
        return decode(self.content, content_type=self.headers.get("Content-Type", ""))


class Server(Struct):
    """What is kept about one origin between rounds. Times are seconds since the epoch."""

    robots: str = ""
    robots_expire: float = 0
    next_article: float = 0  # the earliest time that Crawl-delay and Retry-After allow

    def check_open(self, until: float) -> None:
        if self.next_article > max(until, time.time()):
            raise PostponedError(self.next_article)


class PostponedError(Exception):
    """The article cannot be fetched before `until`. `refused` if the server answered so."""

    def __init__(self, until: float, *, refused: bool = False) -> None:
        super().__init__()
        self.until, self.refused = until, refused


class Crawler:
    """One round of polling, shared by its threads. `servers` is by origin, and is updated."""

    def __init__(
        self, settings: FeedsSettings, allowed_networks: tuple[str, ...], servers: dict[str, Server]
    ) -> None:
        timeout = settings.timeout_seconds
        self._fetcher = Fetcher(allowed_networks, timeout, timeout)
        self._pause, self._servers = settings.host_pause_seconds, servers
        self._lock = threading.Lock()
        self._next_requests: dict[str | None, float] = {}  # by host
        self._robots: dict[str, Protego | InputError] = {}
        self._robots_locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def feed(self, url: str, trusted: bool, headers: Mapping[str, str]) -> Fetched:
        """robots.txt does not apply, since the operator asked for the feed."""
        with self._fetcher.open(url, trusted=trusted, headers=headers, before=self._wait) as reply:
            return _fetched(*reply)

    def article(self, url: str, until: float) -> Fetched:
        """Raises `PostponedError` if the request may not start by `until`."""
        visited: set[str] = set()
        server = Server()

        def before(url: str) -> None:
            nonlocal server
            origin = origin_of(url)
            server = self._servers.setdefault(origin, Server())
            # A redirect within a server is the same visit. Were it delayed too, a long Crawl-delay
            # would stop every round at the redirect.
            first = origin not in visited
            if first:
                server.check_open(until)  # ahead of robots.txt, which Retry-After covers too
            rules = self._rules(origin, server)
            if not rules.can_fetch(url, USER_AGENT):
                raise ForbiddenError("robots.txt forbids it")
            if first:
                self._wait_for_article(url, server, rules.crawl_delay(USER_AGENT) or 0, until)
            else:
                self._wait(url)
            visited.add(origin)

        if time.time() > until:
            raise PostponedError(until)
        try:
            with self._fetcher.open(url, trusted=False, before=before) as (url, response):
                if "html" not in response.headers.get("Content-Type", "html").lower():
                    raise ForbiddenError("it is not a web page")
                return _fetched(url, response)
        except FetchError as error:
            if not (error.retry_after or error.status == _TOO_MANY_REQUESTS):
                raise
            resume = time.time() + (error.retry_after or _DEFAULT_RETRY_AFTER)
            with self._lock:
                server.next_article = max(server.next_article, resume)
            raise PostponedError(resume, refused=True) from None

    def _wait(self, url: str) -> None:
        with self._lock:
            turn = self._reserve(url, 0)
        _sleep_until(turn)

    def _wait_for_article(self, url: str, server: Server, delay: float, until: float) -> None:
        with self._lock:
            server.check_open(until)
            turn = self._reserve(url, server.next_article)
            server.next_article = turn + min(_LONGEST_CRAWL_DELAY, delay)
        _sleep_until(turn)

    def _reserve(self, url: str, earliest: float) -> float:
        """The time of our next request to the URL's host. Hold the lock."""
        host = host_of(url)
        turn = max(time.time(), earliest, self._next_requests.get(host, 0))
        self._next_requests[host] = turn + self._pause
        return turn

    def _rules(self, origin: str, server: Server) -> Protego:
        with self._lock:
            lock = self._robots_locks[origin]
        with lock:
            if origin not in self._robots:
                self._robots[origin] = self._read_rules(origin, server)
        rules = self._robots[origin]
        if isinstance(rules, InputError):
            raise rules
        return rules

    def _read_rules(self, origin: str, server: Server) -> Protego | InputError:
        """As in RFC 9309, no file allows everything, and a failing server allows nothing."""
        if server.robots_expire < time.time():
            url = f"{origin}/robots.txt"
            try:
                with self._fetcher.open(url, trusted=False, before=self._wait) as reply:
                    server.robots = decode(_fetched(*reply).content[:_ROBOTS_BYTES])
            except FetchError as error:
                if not error.status or error.status >= 500 or error.status == _TOO_MANY_REQUESTS:
                    return FetchError(f"robots.txt: {error}", error.status, error.retry_after)
                server.robots = ""
            except InputError as error:
                return FetchError(f"robots.txt: {error}")
            server.robots_expire = time.time() + _ROBOTS_SECONDS
        return Protego.parse(server.robots)


def _sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.time()))


def _fetched(url: str, response: BaseHTTPResponse) -> Fetched:
    return Fetched(url, response.status, response.headers, read_whole(unpacked(response)))
