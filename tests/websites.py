"""Small web sites on loopback, and the documents that they serve."""

import os
import select
import socket
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from unittest.mock import patch

PARAGRAPHS = (
    "Dock workers went back to the harbour on Monday, after nine days of talks with the owners.",
    "The port said that the first ships would be unloaded by the evening, and the rest by Friday.",
)


def article(title="Harbour strike ends after nine days", head="", body=""):
    text = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)
    return (
        f"<!doctype html><html><head><title>{title} | The Daily Tide</title>{head}</head><body>"
        f"<nav><a href='/'>Home</a></nav><h1>{title}</h1>{body}<div>{text}</div>"
        "<footer><p>All rights reserved, by the owners of this invented newspaper.</p></footer>"
    )


def rss(*items):
    def element(item):
        return "".join(f"<{name}>{escape(value)}</{name}>" for name, value in item.items())

    entries = "".join(f"<item>{element(item)}</item>" for item in items)
    channel = f"<channel><title>Tide</title>{entries}</channel>"
    return f'<?xml version="1.0"?><rss version="2.0">{channel}</rss>'


class Asked(NamedTuple):
    path: str
    headers: object
    time: float


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(Asked(self.path, self.headers, time.monotonic()))
        answer = self.server.routes.get(self.path, (404, {}, ""))
        with suppress(ConnectionError, ssl.SSLError):
            answer = answer(self) if callable(answer) else answer
            if answer is not None:
                self.answer(*(answer if isinstance(answer, tuple) else (200, {}, answer)))

    do_POST = do_GET

    def do_CONNECT(self):
        """Tunnel to the website that is the route for this host and port."""
        self.server.asked.append(Asked(self.path, self.headers, time.monotonic()))
        if self.path not in self.server.routes:
            self.answer(407, {}, "")
            return
        target = socket.create_connection(self.server.routes[self.path].server_address)
        self.answer(200, {}, "")
        other = {target: self.connection, self.connection: target}
        with target, suppress(ConnectionError):
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def answer(self, status, headers, body):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Website(ThreadingHTTPServer):
    """A route is a body, a (status, headers, body), or a function of the request that gives one."""

    def __init__(self, certificate):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            certificate.configure_cert(context)
            self.socket = context.wrap_socket(self.socket, server_side=True)
            self.url = f"https://localhost:{self.server_port}"
        self.routes, self.asked = {}, []

    @property
    def paths(self):
        return [request.path for request in self.asked]


@contextmanager
def website(certificate=None):
    """With a certificate from trustme, it speaks HTTPS. It can also serve as a proxy."""
    with patch.dict(os.environ, no_proxy="*"), Website(certificate) as site:
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()


def redirect(location):
    return 302, {"Location": location}, ""
