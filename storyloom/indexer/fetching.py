"""HTTP requests that no link or redirect can turn against the machine's own network."""

import socket
import ssl
import threading
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from ipaddress import IPv6Address, ip_address, ip_network
from typing import NamedTuple
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

from storyloom.errors import InputError
from storyloom.indexer.urls import without_password

USER_AGENT = "Storyloom"
MAX_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
_PORTS = {"http": 80, "https": 443}
_URL_MARKS = "%/:?#[]@!$&'()*+,;=~"
_NAT64 = ip_network("64:ff9b::/96")
Endpoint = tuple[str, int]
_tls = cache(ssl.create_default_context)


class FetchError(InputError):
    """No usable answer came. `status` is None if there was none at all."""

    def __init__(self, cause: str, status: int | None = None, retry_after: str = "") -> None:
        super().__init__(cause)
        self.status, self.retry_after = status, retry_after


class ForbiddenError(InputError):
    """We must not make this request, so trying again is no use."""


class Reply(NamedTuple):
    url: str  # after redirects
    response: HTTPResponse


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
        before: Callable[[str], None] | None = None,
    ) -> Iterator[Reply]:
        """A 2xx or 304 reply. `before` hears of each URL ahead of its request.

        A trusted URL is the operator's own choice. It may be private, and may redirect within
        its own server.
        """
        own: set[Endpoint] = set()
        expired = threading.Event()
        try:
            for hop in range(MAX_REDIRECTS + 1):
                parts = urlsplit(url)
                addresses = self._addresses(parts, own, trusted and not hop)
                if before:
                    before(url)
                with ExitStack() as stack:
                    response = self._request(parts, addresses, headers or {}, stack, expired)
                    if response.status in _REDIRECTS and response.getheader("Location"):
                        written = response.headers["Location"].encode("latin-1")
                        url = urljoin(url, quote(written, _URL_MARKS))
                        continue
                    _check_status(response)
                    yield Reply(without_password(url), response)
                    if expired.is_set() or (response.length and not response.peek(1)):
                        raise FetchError("the answer was cut short")
                    return
            raise FetchError(f"over {MAX_REDIRECTS} redirects")
        except (OSError, HTTPException, ValueError, EOFError, FetchError) as error:
            if expired.is_set() or isinstance(error, TimeoutError):
                raise FetchError("timed out") from None
            if isinstance(error, FetchError):
                raise
            raise FetchError(getattr(error, "strerror", None) or str(error)[:200]) from None

    def _addresses(self, parts: SplitResult, own: set[Endpoint], trusted: bool) -> list[Endpoint]:
        """Where we may connect. The name is looked up once, so it cannot change after the check."""
        if parts.scheme not in _PORTS or not parts.hostname:
            raise ForbiddenError(f"{without_password(parts.geturl())[:100]!r} is no http(s) URL")
        port = parts.port or _PORTS[parts.scheme]
        try:
            found = [(address, port) for address in resolve(parts.hostname, port)]
        except socket.gaierror:
            if _proxy(parts):  # behind a proxy, outside names are often the proxy's to look up
                return []
            raise
        if trusted:
            own.update(found)
        if not all(endpoint in own or self._permits(endpoint[0]) for endpoint in found):
            raise ForbiddenError(
                f"{parts.hostname} is a private address; `index.allowed_networks` can allow it"
            )
        return found

    def _permits(self, written: str) -> bool:
        address = ip_address(written)
        if isinstance(address, IPv6Address):
            inner = ip_address(address.packed[-4:]) if address in _NAT64 else None
            address = address.ipv4_mapped or address.sixtofour or inner or address
        public = address.is_global and not (address.is_multicast or address.is_reserved)
        return public or any(address in network for network in self._allowed)

    def _request(
        self,
        parts: SplitResult,
        addresses: list[Endpoint],
        headers: Mapping[str, str],
        stack: ExitStack,
        expired: threading.Event,
    ) -> HTTPResponse:
        host = (parts.hostname or "").encode("idna").decode()
        port, proxy = parts.port or _PORTS[parts.scheme], _proxy(parts)
        sent = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "gzip", **headers}
        sent |= _credentials("Authorization", parts)
        target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), _URL_MARKS)
        secure = parts.scheme == "https"
        connection = (
            HTTPSConnection(host, port, context=_tls()) if secure else HTTPConnection(host, port)
        )
        if proxy:
            addresses = [(proxy.hostname or "", proxy.port or 80)]
            if secure:
                connection.set_tunnel(host, port, _credentials("Proxy-Authorization", proxy))
            else:
                target = f"http://{parts.netloc.rpartition('@')[2]}{target}"
                sent |= _credentials("Proxy-Authorization", proxy)
        connected = stack.enter_context(self._connect(addresses))
        if self._deadline:
            # A server that drips bytes never trips the socket's own time-out.
            timer = threading.Timer(self._deadline, _cut, (connected, expired))
            timer.daemon = True
            timer.start()
            stack.callback(timer.cancel)
        connection._create_connection = lambda *_: connected.dup()  # type: ignore[attr-defined]
        stack.enter_context(closing(connection)).request("GET", target, headers=sent)
        return stack.enter_context(connection.getresponse())

    def _connect(self, addresses: list[Endpoint]) -> socket.socket:
        for address in addresses[:-1][:2]:
            with suppress(OSError):
                return socket.create_connection(address, self._timeout)
        return socket.create_connection(addresses[-1], self._timeout)


def _check_status(response: HTTPResponse) -> None:
    if response.status >= 300 and response.status != 304:
        cause = f"HTTP {response.status} {response.reason[:60]}".strip()
        raise FetchError(cause, response.status, response.getheader("Retry-After", ""))


def _proxy(parts: SplitResult) -> SplitResult | None:
    proxy = getproxies().get(parts.scheme)
    if not proxy or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return urlsplit(proxy if "//" in proxy else f"//{proxy}")


def _credentials(header: str, parts: SplitResult) -> dict[str, str]:
    if parts.username is None:
        return {}
    pair = unquote(f"{parts.username}:{parts.password or ''}")
    return {header: f"Basic {b64encode(pair.encode()).decode()}"}


def _cut(connected: socket.socket, expired: threading.Event) -> None:
    expired.set()
    with suppress(OSError):
        connected.shutdown(socket.SHUT_RDWR)
