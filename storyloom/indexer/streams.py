"""Bytes with limits on them, and streams of bytes as text."""

import gzip
import io
from typing import Any

from storyloom.errors import InputError
from storyloom.indexer.other_formats import refuse_other_format
from storyloom.runtime.encodings import decode, encoding_of

HEAD_BYTES = 1 << 20
MAX_DOCUMENT_BYTES = 16_000_000
# Text compresses about five to one. The ratio is checked only for output beyond the allowance.
MAX_EXPANSION, _EXPANSION_ALLOWANCE = 200, 64_000_000
_GZIP_MAGIC = b"\x1f\x8b"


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


def open_text(stream: io.BufferedReader, encoding: str | None) -> tuple[io.TextIOWrapper, str]:
    """The stream as text, and a preview of its head. See `misdecoded` for bytes that do not fit."""
    refuse_other_format(head := stream.peek())
    encoding = encoding or encoding_of(head)
    return io.TextIOWrapper(stream, encoding, "surrogateescape"), decode(head, encoding)


def misdecoded(piece: str, text: io.TextIOWrapper) -> str | None:
    """What is wrong with a piece of `text`, if it holds bytes that its encoding lacks."""
    try:
        piece.encode()
    except UnicodeEncodeError:
        return f"not {text.encoding.upper()}: save the file as UTF-8, or give --encoding"
    return None
