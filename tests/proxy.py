"""In front of a test's OpenSearch: records requests and injects faults."""

import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, self.headers.get("Authorization")))
        answer = self.server.fault(self.path, body, self._forward)
        if answer is None:  # as if the server were gone
            self.close_connection = True
            return
        status, reply = answer
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def _forward(self, body):
        headers = {
            name: self.headers[name] for name in ("Accept", "Content-Type") if name in self.headers
        }
        connection = HTTPConnection(self.server.target, timeout=120)
        try:
            connection.request(self.command, self.path, body or None, headers)
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    do_GET = do_POST = do_PUT = do_DELETE = _relay

    def log_message(self, *_):
        pass


def no_fault(path, body, forward):
    return forward(body)


class Proxy(ThreadingHTTPServer):
    block_on_close = False

    def __init__(self, target, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.fault, self.seen = urlsplit(target).netloc, no_fault, []
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        pass  # clients are killed on purpose

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()
