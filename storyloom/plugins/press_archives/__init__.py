"""Readers for downloads from the press archives Factiva and Nexis."""

import re

from storyloom.plugins import Reader, hookimpl
from storyloom.plugins.press_archives.nexis import is_nexis, read_nexis
from storyloom.runtime.lazy import lazy

_FACTIVA = re.compile(
    rb"""<ppsArticleResponse\b|<div class=["']article [a-z]{2,4}Article["']""", re.IGNORECASE
)


@hookimpl
def register_readers() -> list[Reader]:
    return [
        Reader("factiva", (), lazy(f"{__name__}.factiva", "read_factiva"), claims=_FACTIVA.search),
        Reader("nexis", (), read_nexis, claims=is_nexis),
    ]
