"""Speak HTTP with Waitress, so that a slow client costs a socket and never a thread.

One event loop reads each request whole before a thread sees it, and sends the reply from a buffer
after the thread is done. Large bodies and replies wait in temporary files. This module adds what
Waitress lacks: a body limit for each route, errors in JSON, and making room when it is full.

Gunicorn's threaded worker and Cheroot stall on eight unfinished headers, bodies or downloads, and
Granian on the last two.
"""

import copy
import resource
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from wsgiref.types import WSGIApplication

import msgspec
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server
from waitress.task import ErrorTask

from storyloom.server.http.replies import ErrorReply, Failure, too_large

MOST_CONNECTIONS, MOST_BUFFERED_BYTES = 500, 2_000_000_000
_FILES_EACH = 4  # the socket, the files of a body and a reply, and a share for the store
_IDLE_SECONDS, _TICK_SECONDS = 30, 0.25
_LONGEST_REQUEST_LINE = 8190


class _Refusal:
    """In the form of Waitress's own errors."""

    def __init__(self, failure: Failure) -> None:
        self.code, self.body = failure.status, failure.message

    def to_response(self, ident: str) -> tuple[str, list[tuple[str, str]], bytes]:
        body = msgspec.json.encode(ErrorReply(Failure(self.code, self.body)))
        status = f"{self.code} {HTTPStatus(self.code).phrase}"
        return status, [("Content-Type", "application/json")], body


class _Parser(HTTPRequestParser):  # type: ignore[misc]
    adj: Any

    def parse_header(self, header: bytes) -> None:
        super().parse_header(header)
        if header.find(b"\r\n") > _LONGEST_REQUEST_LINE:
            message = f"the request line is over {_LONGEST_REQUEST_LINE:,} bytes"
            self.error = _Refusal(Failure(414, message))
        if self.body_rcv is not None:
            self.adj = copy.copy(self.adj)
            path = self.path.removeprefix(self.adj.url_prefix)
            # Waitress refuses a body of this size or more.
            self.adj.max_request_body_size = self.adj.body_limit(self.command, path) + 1


class _ErrorTask(ErrorTask):  # type: ignore[misc]
    def execute(self) -> None:
        request = self.request
        failure = Failure(request.error.code, request.error.body)
        if failure.status == 413:
            failure = too_large(request.adj.max_request_body_size - 1)
        request.error, self.channel.refused = _Refusal(failure), True
        super().execute()


class _Connection(HTTPChannel):  # type: ignore[misc]
    parser_class, error_task_class = _Parser, _ErrorTask
    refused = False

    def writable(self) -> bool:
        # A thread sends its own reply. While it does, the loop would spin and keep the GIL from it.
        return super().writable() and not (self.requests and self._thread_is_sending())

    def _thread_is_sending(self) -> bool:
        if free := self.outbuf_lock.acquire(blocking=False):
            self.outbuf_lock.release()
        return not free

    def handle_close(self) -> None:
        """After a refusal, discard the rest of the request: closing now would lose the reply."""
        if self.refused:
            self.refused = self.will_close = False
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                self.no_more_requests = True
                return
        self.drop()

    def drop(self) -> None:
        super().handle_close()

    def buffered_bytes(self) -> int:
        request = self.request
        return int(self.total_outbufs_len + (request.body_bytes_received if request else 0))

    def waits_for_client(self) -> bool:
        return bool(self.total_outbufs_len or not self.requests)


class HttpServer:
    """`body_limit(method, path)` gives the most bytes that a request's body may have."""

    def __init__(
        self,
        app: WSGIApplication,
        listener: socket.socket,
        threads: int,
        prefix: str,
        body_limit: Callable[[str, str], int],
    ) -> None:
        self._sockets: dict[int, object] = {}
        self._room = _raise_file_limit(MOST_CONNECTIONS * _FILES_EACH) // _FILES_EACH
        self._server = create_server(
            app,
            self._sockets,
            sockets=[listener],
            threads=threads,
            url_prefix=prefix,
            backlog=2048,
            ident="storyloom",
            connection_limit=self._room * 2,  # never reached while some only wait for their clients
            channel_timeout=_IDLE_SECONDS,
            cleanup_interval=1,
            recv_bytes=1 << 16,
            outbuf_high_watermark=1 << 62,  # above it, a thread would wait for the client
            clear_untrusted_proxy_headers=False,
            log_socket_errors=False,
        )
        self._server.channel_class, self._server.adj.body_limit = _Connection, body_limit

    def run(self, alive: Callable[[], bool]) -> None:
        """Serve while `alive()`, which is asked every tick, then finish the requests under way."""
        connections, due = self._server.active_channels, 0.0
        while self._server.accepting or any(
            each.requests or each.total_outbufs_len for each in connections.values()
        ):
            wasyncore.poll2(_TICK_SECONDS, self._sockets)
            if time.monotonic() >= due or len(connections) > self._room:
                due = time.monotonic() + _TICK_SECONDS
                self._server.accepting = alive()
                self._make_room(list(connections.values()))

    def _make_room(self, connections: list[_Connection]) -> None:
        """Over a limit, drop the connections whose clients have been silent longest."""
        waiting = sorted(
            filter(_Connection.waits_for_client, connections), key=lambda each: each.last_activity
        )
        count, size = len(connections), sum(map(_Connection.buffered_bytes, connections))
        for connection in waiting:
            held = connection.buffered_bytes()
            if count > self._room or (held and size > MOST_BUFFERED_BYTES):
                count, size = count - 1, size - held
                connection.drop()


def _raise_file_limit(wanted: int) -> int:
    """How many of so many files this process may open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed
