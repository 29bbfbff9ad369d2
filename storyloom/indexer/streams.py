"""Bytes with limits on them, and bytes as text."""

import gzip
import io
import re
from typing import Any

from storyloom.errors import InputError

HEAD_BYTES = 1 << 20
MAX_DOCUMENT_BYTES = 16_000_000
# Text compresses about five to one. The ratio is checked only for output beyond the allowance.
MAX_EXPANSION, _EXPANSION_ALLOWANCE = 200, 64_000_000
_GZIP_MAGIC = b"\x1f\x8b"
# Most other code pages fit any bytes, so with them here one damaged byte would garble a file.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1252"),
)
_DECLARATION = re.compile(rb"""(?:<\?xml[^>]*encoding|charset) ?= ?["']?([\w-]+)""", re.IGNORECASE)


class _Filled(io.RawIOBase):
    """Fills each buffer, so that `peek` sees a whole head even of a pipe or a socket."""

    def __init__(self, stream: Any, packed: "_Filled | None" = None) -> None:
        self._stream, self._packed = stream, packed
        self._error: Exception | None = None
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view, filled = memoryview(buffer), 0
        try:
            while not self._error and (chunk := self._stream.read1(len(view) - filled)):
                view[filled : filled + len(chunk)] = chunk
                filled += len(chunk)
                self.count += len(chunk)
                if self._packed:
                    check_expansion(self._packed.count, self.count)
                if filled == len(view):
                    break
        except Exception as error:
            self._error = error  # raised once the bytes before the damage have been read
        if self._error and not filled:
            raise self._error
        return filled


def check_expansion(packed: int, unpacked_size: int) -> None:
    if unpacked_size > max(_EXPANSION_ALLOWANCE, packed * MAX_EXPANSION):
        raise InputError(f"it unpacks to over {MAX_EXPANSION} times its size")


def unpacked(stream: Any) -> io.BufferedReader:
    """The stream's content, gunzipped if need be. Its first `peek` gives up to HEAD_BYTES."""
    raw = _Filled(stream)
    content: io.BufferedReader = io.BufferedReader(raw, HEAD_BYTES)
    if content.peek()[:2] == _GZIP_MAGIC:
        return io.BufferedReader(_Filled(gzip.GzipFile(fileobj=content), raw), HEAD_BYTES)
    return content


def read_whole(stream: Any, most: int = MAX_DOCUMENT_BYTES) -> bytes:
    content = bytearray()
    while chunk := stream.read(HEAD_BYTES):
        content += chunk
        if len(content) > most:
            raise InputError(f"it is over {most // 1_000_000} MB")
    return bytes(content)


def encoding_of(content: bytes, content_type: str = "") -> str:
    """What the header or the content declares is one more candidate, since either may be wrong."""
    import chardet
    from chardet.registry import lookup_encoding

    names = _DECLARATION.findall(content_type.encode(errors="ignore") + b" " + content[:4096])
    declared = [known for name in names if (known := lookup_encoding(name.decode()))]
    # The detector weighs only the first 16 KB that it is shown.
    telling = b"\n".join([line for line in content.split(b"\n") if not line.isascii()])
    name = chardet.detect(
        telling or content[:4096],
        include_encodings=(*_ENCODINGS, *declared),
        no_match_encoding="utf-8",
        compat_names=False,
    )["encoding"]
    return "utf-8" if name is None or name == "ascii" else name


def decode(content: bytes, encoding: str | None = None, content_type: str = "") -> str:
    return content.decode(encoding or encoding_of(content, content_type), "replace").lstrip(
        "\ufeff"
    )


def open_text(stream: io.BufferedReader, encoding: str | None) -> tuple[io.TextIOWrapper, str]:
    """The stream as text, and a preview of its head. See `misdecoded` for bytes that do not fit."""
    head = stream.peek()
    encoding = encoding or encoding_of(head)
    return io.TextIOWrapper(stream, encoding, "surrogateescape"), decode(head, encoding)


def misdecoded(piece: str, text: io.TextIOWrapper) -> str | None:
    """What is wrong with a piece of `text`, if it holds bytes that its encoding lacks."""
    try:
        piece.encode()
    except UnicodeEncodeError:
        return f"not {text.encoding.upper()}: save the file as UTF-8, or give --encoding"
    return None
