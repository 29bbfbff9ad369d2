"""Answer only to known names.

A web page can point its own domain at this server's address (DNS rebinding), and the browser then
lets it read the replies. Such a request still carries that domain in `Host`.
"""

import re
from functools import lru_cache
from ipaddress import ip_address

from flask import request

from storyloom.config import ServerSettings
from storyloom.errors import InputError

_PORT = re.compile(r":\d*$")
# Nobody can register these, but a neighbour on the network can answer for them.
_NETWORK_DOMAINS = (".local", ".internal", ".home.arpa")


def check_host(settings: ServerSettings) -> None:
    host = request.environ.get("HTTP_HOST", "localhost")  # a browser always sends one
    if not _is_known(host, settings.host, settings.allowed_hosts):
        raise InputError(
            f"this server does not answer to the name {_name(host)!r}: "
            "add it to `server.allowed_hosts`"
        )


@lru_cache(maxsize=32)
def _is_known(host: str, listening: str, allowed: tuple[str, ...]) -> bool:
    name = _name(host)
    known = [".localhost", listening.lower(), *map(_name, allowed)]
    if not _is_loopback(listening):  # then the neighbours can connect in any case
        known += [*_NETWORK_DOMAINS, name.partition(".")[0]]
    return _is_address(name) or any(
        each in ("*", name) or (each.startswith(".") and f".{name}".endswith(each))
        for each in known
    )


def _name(host: str) -> str:
    return _PORT.sub("", host).strip("[]").removesuffix(".").lower()


def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _is_loopback(host: str) -> bool:
    return ip_address(host).is_loopback if _is_address(host) else host == "localhost"
