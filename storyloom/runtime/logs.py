"""Logs of the long-running commands, on standard error."""

import logging

from pythonjsonlogger.json import JsonFormatter

from storyloom.config import Config


def log_as_a_service(config: Config) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        JsonFormatter(
            "%(levelname)s %(name)s %(process)s %(message)s",
            rename_fields={"levelname": "level", "name": "logger"},
            timestamp="time",
            json_ensure_ascii=False,
        )
    )
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("storyloom").setLevel(config.server.log_level.upper())
