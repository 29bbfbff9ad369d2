"""The server's processes: Gunicorn starts and replaces the workers, and each runs Waitress."""

import gc
import logging
import os
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from ipaddress import ip_address, ip_network
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.workers.base import Worker

from storyloom.api import Storyloom
from storyloom.config import Config, ServerSettings
from storyloom.errors import ConfigError, StoreError
from storyloom.jobs.triggers import triggers
from storyloom.runtime.logs import log_as_a_service
from storyloom.runtime.workers import usable_cores
from storyloom.scheduler import ScheduleProcess
from storyloom.server.app import create_app
from storyloom.server.connections import HttpServer
from storyloom.server.http.limits import body_limit


class _Worker(Worker):  # type: ignore[misc]
    """Gunicorn's own workers read and write in their threads, which a slow client can hold."""

    def run(self) -> None:
        logging.getLogger("waitress.queue").setLevel(
            logging.ERROR
        )  # it warns of each queued request
        prefix, limit = os.environ.get("SCRIPT_NAME", ""), partial(body_limit, self.wsgi)
        server = HttpServer(self._respond, self.sockets[0].sock, self.cfg.threads, prefix, limit)
        server.run(self._goes_on)

    def _goes_on(self) -> bool:
        self.notify()
        return bool(self.alive and self.ppid == os.getppid())

    def _respond(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        headers = self.cfg.secure_scheme_headers.items()  # X-Forwarded-Proto and its variants
        secure = any(environ.get(f"HTTP_{name}".replace("-", "_")) == on for name, on in headers)
        trusted = secure and any(
            proxy == "*" or ip_address(environ["REMOTE_ADDR"]) in ip_network(proxy)
            for proxy in self.cfg.forwarded_allow_ips
        )
        environ["wsgi.url_scheme"] = "https" if trusted else "http"
        reply: Iterable[bytes] = self.wsgi(environ, start)
        return reply


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, config: Config, options: dict[str, object]) -> None:
        self._config, self._options = config, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            if name in self.cfg.settings:  # older releases have no control socket to turn off
                self.cfg.set(name, value)

    def run(self) -> None:
        schedule = ScheduleProcess(self._config)
        enabled, master = self._config.schedule.enabled, os.getpid()

        class Master(Arbiter):  # type: ignore[misc]
            def manage_workers(self) -> None:  # called every second
                logging.getLogger("gunicorn.error").handlers = logging.getLogger().handlers[:]
                super().manage_workers()
                if enabled:
                    schedule.keep_running()

        try:
            Master(self).run()
        finally:
            if os.getpid() == master:  # forked workers also exit through this block
                schedule.stop()

    def load(self) -> Flask:
        """Runs in each worker, after the fork, since connections and locks cannot be inherited."""
        loom = Storyloom(config=self._config)
        with suppress(StoreError):
            loom.search("预热词典 warm", size=1)  # so that no caller waits for the dictionaries
        app = create_app(loom)
        gc.freeze()  # these objects live as long as the process, so the collector can skip them
        return app


def serve(config: Config, announce: Callable[[str], None]) -> None:
    """Run until a signal ends it. `announce` gets the URL once connections are taken."""
    with Storyloom(config=config) as loom:
        create_app(loom)  # a bad store or plugin is one clear error here, not a crash per worker
        triggers(loom)
        # A search index that is out of date is made anew here. A worker would be killed for it.
        with suppress(StoreError):
            loom.search(story="readiness", size=1)
    log_as_a_service(config)
    listener = _listen(config.server)
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": config.server.workers or usable_cores(),
        "worker_class": _Worker,
        "threads": config.server.threads,
        "loglevel": "warning",
        "graceful_timeout": 10,
        "control_socket_disable": True,
        "when_ready": lambda _: announce(url),
    }
    _Server(config, options).run()


def _listen(settings: ServerSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise ConfigError(
            f"cannot listen on {settings.host}:{settings.port}: {error.strerror}; try --port"
        ) from None
