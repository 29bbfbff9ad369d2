"""Files, folders, URLs and standard input as streams of bytes."""

import gzip
import io
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, cast
from urllib.parse import urlsplit

_GZIP_MAGIC = b"\x1f\x8b"
_TIMEOUT_SECONDS = 30


class Source:
    def __init__(self, name: str) -> None:
        self.name = name
        self._is_url = name.lower().startswith(("http://", "https://"))
        self._is_file = not self._is_url and name != "-" and Path(name).is_file()
        self._raw: Any = None
        self.size = Path(name).stat().st_size if self._is_file else 0

    @property
    def suffix(self) -> str:
        path = self.name.partition("?")[0] if self._is_url else self.name
        return PurePosixPath(path.lower().removesuffix(".gz")).suffix

    @property
    def shown(self) -> str:
        """The name for messages and for the store: valid text, with no password in it."""
        if self._is_url and "@" in (host := urlsplit(self.name).netloc):
            return self.name.replace(host, host.rpartition("@")[2], 1)
        return self.name.encode(errors="replace").decode()

    @property
    def bytes_read(self) -> int:
        if self._raw is None or not self._is_file:
            return 0
        return self.size if self._raw.closed else int(self._raw.tell())

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with ExitStack() as stack:
            self._raw = stream = stack.enter_context(self._open_raw())
            if stream.peek(2)[:2] == _GZIP_MAGIC:
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            yield cast(BinaryIO, stream)

    def _open_raw(self) -> Any:
        if self._is_url:
            from urllib.request import urlopen

            return io.BufferedReader(urlopen(self.name, timeout=_TIMEOUT_SECONDS))
        if self.name == "-":
            return open(sys.stdin.fileno(), "rb", closefd=False)
        return Path(self.name).open("rb")


def expand(name: str, suffixes: Collection[str]) -> tuple[list[Source], int]:
    """The sources that a name stands for, and how many files in a folder no reader takes."""
    if not Path(name).is_dir():
        return [Source(name)], 0
    files = [
        Source(str(path))
        for path in sorted(Path(name).rglob("*"))
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(name).parts)
    ]
    readable = [source for source in files if source.suffix in suffixes]
    return readable, len(files) - len(readable)
