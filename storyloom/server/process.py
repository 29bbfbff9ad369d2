"""Serve the app with Gunicorn."""

import gc
import socket
from collections.abc import Callable

from flask import Flask
from gunicorn.app.base import BaseApplication

from storyloom.api import Storyloom
from storyloom.config import Config, ServerSettings
from storyloom.errors import ConfigError
from storyloom.indexer.analysis import usable_cores
from storyloom.server.app import create_app


class _Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, config: Config, options: dict[str, object]) -> None:
        self._config, self._options = config, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            if name in self.cfg.settings:  # older releases have no control socket to turn off
                self.cfg.set(name, value)

    def load(self) -> Flask:
        """Runs in each worker, after the fork: no connection or lock may cross one."""
        loom = Storyloom(config=self._config)
        loom.search("预热词典 warm", size=1)  # so that no caller waits for the dictionaries
        app = create_app(loom)
        gc.freeze()  # what is loaded by now stays, so the collector need not keep walking it
        return app


def serve(config: Config, announce: Callable[[str], None]) -> None:
    """Run until a signal ends it. `announce` gets the URL once connections are taken."""
    with Storyloom(config=config) as loom:
        create_app(loom)  # a bad store or plugin is one clear error here, not a crash per worker
    listener = _listen(config.server)
    host, port = listener.getsockname()[:2]
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": config.server.workers or usable_cores(),
        "worker_class": "gthread",
        "threads": config.server.threads,
        "limit_request_line": 8190,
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
