"""HTTP requests that no link or redirect can turn against the machine's own network."""

import socket
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from ipaddress import IPv6Address, ip_address, ip_network
from string import punctuation
from typing import Any
from urllib.parse import quote, unquote, urljoin
from urllib.request import getproxies, proxy_bypass

from urllib3 import BaseHTTPResponse, PoolManager, ProxyManager, exceptions, make_headers
from urllib3.util import Url, parse_url

from storyloom.indexer.fetch_errors import FetchError, ForbiddenError, plain_cause
from storyloom.indexer.urls import without_password

USER_AGENT = "Storyloom"
MAX_REDIRECTS = 10
_HEADERS = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "gzip"}
# The body stays packed, so that the caller's limits on unpacking apply.
_STREAM: dict[str, Any] = {"preload_content": False, "decode_content": False, "redirect": False}
_PORTS = {"http": 80, "https": 443}
_NAT64 = ip_network("64:ff9b::/96")
_tls = cache(ssl.create_default_context)


def resolve(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


class Fetcher:
    """`timeout` bounds each wait, and `deadline` a whole request with its body, in seconds."""

    def __init__(self, allowed: Sequence[str], timeout: float, deadline: float | None) -> None:
        self._allowed = [ip_network(network, strict=False) for network in allowed]
        self._timeout, self._deadline = timeout, deadline

    @contextmanager
    def open(
        self,
        url: str,
        *,
        trusted: bool,
        headers: Mapping[str, str] | None = None,
        before: Callable[[str], None] = lambda url: None,
    ) -> Iterator[tuple[str, BaseHTTPResponse]]:
        """The URL after redirects, and its 2xx or 304 reply. `before` is called ahead of each hop.

        A trusted URL is the operator's own: it may be private, and redirect within its server.
        """
        own: set[tuple[str, int]] = set()
        with _failing_plainly() as expired:
            # urllib3 would follow redirects with no address check, and read their bodies unbounded.
            for hop in range(MAX_REDIRECTS + 1):
                addresses = self._addresses(parts := parse_url(url), own, trusted and not hop)
                before(url)
                with ExitStack() as stack:
                    response = self._request(parts, addresses, headers or {}, stack, expired)
                    if location := response.get_redirect_location():
                        url = urljoin(url, quote(location, punctuation, "latin-1"))
                        continue
                    if response.status >= 300 and response.status != 304:
                        raise FetchError.of_reply(response)
                    yield without_password(url), response
                    if expired.is_set():
                        raise FetchError("timed out")
                    return
            raise FetchError(f"over {MAX_REDIRECTS} redirects")

    def post(self, url: str, body: bytes, *, trusted: bool, headers: Mapping[str, str]) -> None:
        """Raises unless the reply is a 2xx. It follows no redirect, and reads no answer."""
        with _failing_plainly() as expired, ExitStack() as stack:
            addresses = self._addresses(parts := parse_url(url), set(), trusted)
            response = self._request(parts, addresses, headers, stack, expired, body)
            if response.status >= 300:
                raise FetchError.of_reply(response)

    def _addresses(self, url: Url, own: set[tuple[str, int]], trusted: bool) -> list[str]:
        """Where we may connect. The name is looked up once, so it cannot change after the check."""
        if url.scheme not in _PORTS or not url.host:
            raise ForbiddenError(f"{without_password(url.url)[:100]!r} is no http(s) URL")
        host, port = url.host.strip("[]"), url.port or _PORTS[url.scheme]
        try:
            found = resolve(host, port)
        except socket.gaierror:
            if _proxy(url):  # behind a proxy, often only the proxy can look up outside names
                return []
            raise
        own.update((address, port) for address in found if trusted)
        if all((address, port) in own or self._permits(address) for address in found):
            return found
        raise ForbiddenError(f"{host} is a private address; `index.allowed_networks` can allow it")

    def _permits(self, written: str) -> bool:
        address = ip_address(written)
        if isinstance(address, IPv6Address):
            inner = ip_address(address.packed[-4:]) if address in _NAT64 else None
            address = address.ipv4_mapped or address.sixtofour or inner or address
        public = address.is_global and not (address.is_multicast or address.is_reserved)
        return public or any(address in network for network in self._allowed)

    def _request(
        self,
        url: Url,
        addresses: list[str],
        headers: Mapping[str, str],
        stack: ExitStack,
        expired: threading.Event,
        body: bytes | None = None,
    ) -> BaseHTTPResponse:
        sent = {"Host": url.netloc or "", **_HEADERS, **headers}
        sent |= make_headers(basic_auth=_login(url))
        method = "GET" if body is None else "POST"
        options: dict[str, Any] = {"ssl_context": _tls(), "timeout": self._timeout}

        def send(manager: PoolManager, host: str | None) -> BaseHTTPResponse:
            target = Url(url.scheme, None, host, url.port, url.path or "/", url.query).url
            pool = stack.enter_context(manager.connection_from_url(target))
            if self._deadline:
                pool.ConnectionCls = _expiring(pool.ConnectionCls, self._deadline, expired, stack)
            response = manager.request(method, target, body, headers=sent, retries=False, **_STREAM)
            stack.callback(response.close)
            return response

        if proxy := _proxy(url):
            login = make_headers(proxy_basic_auth=_login(proxy))
            return send(ProxyManager(proxy.url, proxy_headers=login, **options), url.host)
        direct = PoolManager(server_hostname=url.host, **options)
        *first, last = [f"[{address}]" if ":" in address else address for address in addresses]
        for address in first[:2]:
            with suppress(exceptions.ConnectTimeoutError):  # raised for any failure to connect
                return send(direct, address)
        return send(direct, last)


@contextmanager
def _failing_plainly() -> Iterator[threading.Event]:
    """Gives the event that a request's deadline sets."""
    expired = threading.Event()
    try:
        yield expired
    except (OSError, ValueError, EOFError, exceptions.HTTPError) as error:
        raise FetchError("timed out" if expired.is_set() else plain_cause(error)) from None


def _expiring(base: Any, seconds: float, expired: threading.Event, stack: ExitStack) -> Any:
    """A connection class with a deadline: a server that drips bytes trips no socket time-out."""

    class Expiring(base):  # type: ignore[misc]
        def connect(self) -> None:
            super().connect()
            copy = stack.enter_context(socket.socket(fileno=socket.dup(self.sock.fileno())))
            timer = threading.Timer(seconds, cut, [copy])
            timer.daemon = True
            timer.start()
            stack.callback(timer.cancel)

    def cut(connected: socket.socket) -> None:
        expired.set()
        with suppress(OSError):
            connected.shutdown(socket.SHUT_RDWR)

    return Expiring


def _proxy(url: Url) -> Url | None:
    proxy = getproxies().get(url.scheme or "")
    if not proxy or proxy_bypass(url.netloc or ""):
        return None
    return parse_url(proxy if "//" in proxy else f"http://{proxy}")


def _login(url: Url) -> str | None:
    """urllib3 encodes this as Latin-1, which gives back the URL's own bytes."""
    return url.auth and unquote(url.auth if ":" in url.auth else f"{url.auth}:", "latin-1")
