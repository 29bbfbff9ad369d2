"""Files, folders, URLs and standard input as streams of bytes."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from pathlib import Path, PurePosixPath
from typing import Any

from storyloom.indexer.streams import unpacked
from storyloom.indexer.urls import is_web_url, without_password

_TIMEOUT_SECONDS = 30


class Source:
    def __init__(self, name: str) -> None:
        self.name = name
        self.url: str | None = name if is_web_url(name) else None
        # Unlike Path's methods, those of os.path take a name of any length.
        self.is_file = not self.url and name != "-" and os.path.isfile(name)  # noqa: PTH113
        self._raw: Any = None
        self.size = Path(name).stat().st_size if self.is_file else 0

    @property
    def suffix(self) -> str:
        path = self.name.partition("?")[0] if self.url else self.name
        return PurePosixPath(path.lower().removesuffix(".gz")).suffix

    @property
    def shown(self) -> str:
        """The name for messages and for the store: valid text, with no password in it."""
        return without_password(self.name).encode(errors="replace").decode()

    @property
    def bytes_read(self) -> int:
        if self._raw is None or not self.is_file:
            return 0
        return self.size if self._raw.closed else int(self._raw.tell())

    @contextmanager
    def open(self, allowed_networks: Sequence[str] = ()) -> Iterator[BufferedReader]:
        with ExitStack() as stack:
            if self.url:
                from storyloom.indexer.fetching import Fetcher

                fetcher = Fetcher(allowed_networks, _TIMEOUT_SECONDS, deadline=None)
                self.url, self._raw = stack.enter_context(fetcher.open(self.name, trusted=True))
            elif self.name == "-":
                self._raw = stack.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))
            else:
                self._raw = stack.enter_context(Path(self.name).open("rb"))
            yield unpacked(self._raw)


def expand(name: str, has_reader: Callable[[Source], bool]) -> tuple[list[Source], int]:
    """The sources that a name stands for, and how many files in a folder no reader takes."""
    if not os.path.isdir(name):  # noqa: PTH112
        return [Source(name)], 0
    files = [Source(str(path)) for path in _files(Path(name))]
    readable = [source for source in files if not source.is_file or has_reader(source)]
    return readable, len(files) - len(readable)


def _files(folder: Path) -> Iterator[Path]:
    """All but hidden files, Excel's lock files and what a browser saves beside a page."""
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        yield folder  # opening it will report the cause
        return
    beside_pages = {f"{path.stem}_files" for path in paths if path.suffix in (".html", ".htm")}
    for path in paths:
        if path.name.startswith((".", "~$")) or path.name in beside_pages:
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _files(path)
