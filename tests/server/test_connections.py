"""Slow clients and bad HTTP, against a real server on loopback."""

import json
import socket
import threading
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPResponse

import pytest

from storyloom import Storyloom
from storyloom.server import connections
from tests.newsroom import TOKEN, serving
from tests.support import Cli, eventually

HALF_A_HEADER = b"GET /healthz HTTP/1.1\r\nHost: local"
HALF_A_BODY = b"POST /api/cluster HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"
DOWNLOAD = b"GET /api/export?format=jsonl HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    """Its download is larger than the kernel's buffers."""
    folder = tmp_path_factory.mktemp("connections")
    with Storyloom(folder / "data") as loom:
        pages = ({"id": n, "title": "Ship", "note": "x" * 9000} for n in range(1, 1001))
        assert loom.add(pages).added == 1000
    with serving(folder) as http:
        http.port = int(http.url.rpartition(":")[2])
        yield http


def client(port, sent):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(60)
    connection.connect(("127.0.0.1", port))
    connection.sendall(sent)
    return connection


def answer(port, sent):
    with client(port, sent) as connection, HTTPResponse(connection) as reply:
        reply.begin()
        return reply.status, reply.read()


@pytest.mark.parametrize(
    ("sent", "count"),
    [(HALF_A_HEADER, 8), (HALF_A_BODY, 8), (HALF_A_HEADER, 2 * connections.MOST_CONNECTIONS + 9)],
)
def test_unfinished_requests_hold_up_nobody(http, sent, count):
    connections._raise_file_limit(2 * count)
    with ExitStack() as slow:
        for _ in range(count):
            slow.enter_context(client(http.port, sent))
        with closing(HTTPConnection("127.0.0.1", http.port, timeout=20)) as reader:
            reader.request("GET", "/api/search?q=ship")
            assert reader.getresponse().status == 200


def test_downloads_that_are_never_read_hold_up_nobody(http):
    with ExitStack() as unread:

        def starts():
            return unread.enter_context(client(http.port, DOWNLOAD)).recv(12).endswith(b"200")

        for _ in range(5):
            eventually(starts, 20)
        body = eventually(lambda: (reply := answer(http.port, DOWNLOAD))[0] == 200 and reply[1], 20)
        assert len(body.splitlines()) == 1000


@contextmanager
def bare_server(app):
    stop = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = connections.HttpServer(app, listener, 1, "", lambda method, path: 100)
        loop = threading.Thread(target=server.run, args=(lambda: not stop.is_set(),), daemon=True)
        loop.start()
        yield listener.getsockname()[1], stop
        stop.set()
        loop.join()


def test_unread_replies_cannot_fill_the_disk(monkeypatch):
    def app(environ, start):
        start("200 OK", [])
        return [b"x" * 20_000_000]

    monkeypatch.setattr(connections, "MOST_BUFFERED_BYTES", 25_000_000)
    with bare_server(app) as (port, stop), client(port, DOWNLOAD) as first:
        first.recv(1, socket.MSG_PEEK)
        stop.wait(0.5)
        with client(port, DOWNLOAD) as second, HTTPResponse(second) as reply:
            reply.begin()
            stop.wait(2)
            assert len(reply.read()) == 20_000_000
        assert sum(map(len, iter(lambda: first.recv(1 << 20), b""))) < 20_000_000


def test_a_request_under_way_is_finished_at_shutdown(tmp_path):
    with serving(tmp_path) as http:
        port = int(http.url.rpartition(":")[2])
        with client(port, b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n") as connection:
            with HTTPResponse(connection) as reply:
                reply.begin()
                reply.read()
            connection.sendall(DOWNLOAD)  # slow, since its process has yet to start
            http.process.terminate()
            assert connection.recv(12).endswith(b"200")
        assert http.process.wait(60) == 0


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"nonsense\r\n\r\n", 400),
        (b"GET /api/search?q=" + b"a" * 9000 + b" HTTP/1.1\r\nHost: localhost\r\n\r\n", 414),
        (HALF_A_HEADER + b"a" * 300_000, 431),
        (HALF_A_BODY.replace(b"99", b"10000001"), 413),
    ],
    ids=["malformed", "request line", "header", "body"],
)
def test_bad_http_gets_the_usual_error(http, sent, status):
    found, body = answer(http.port, sent)
    assert found == json.loads(body)["error"]["status"] == status


def test_a_chunked_body_over_the_limit_gets_413(http):
    with closing(HTTPConnection("127.0.0.1", http.port, timeout=60)) as connection:
        connection.request("POST", "/api/cluster", (b" " * 1_000_000 for _ in range(11)))
        reply = connection.getresponse()
        assert (reply.status, b"10,000,000" in reply.read()) == (413, True)


def test_a_prefix_and_the_trusted_proxies_come_from_the_environment(tmp_path):
    environment = {"SCRIPT_NAME": "/news", "FORWARDED_ALLOW_IPS": "192.0.2.1"}
    environment |= {"STORYLOOM_SERVER__ADMIN_TOKEN": TOKEN, "STORYLOOM_SERVER__WORKERS": "1"}
    with Cli(tmp_path, STORYLOOM_SCHEDULE__ENABLED="false", **environment).serving() as http:
        _, headers, page = http.send("GET", "/news/sign-in", None, {"X-Forwarded-Proto": "https"})
        assert b'href="/news/' in page
        assert "Secure" not in headers["Set-Cookie"]
