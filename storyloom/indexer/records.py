"""What a reader is, and what it hands to the indexer."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, BinaryIO

from msgspec import Struct


class Record(Struct):
    """A page's fields as the input has them. `line` counts from 1."""

    fields: Mapping[str, Any]
    line: int | None = None


class BadRecord(Struct):
    cause: str
    line: int | None = None


class Reader(Struct):
    """Reads one format. `read` gets the decompressed bytes, and should stream them."""

    name: str
    suffixes: tuple[str, ...]
    read: Callable[[BinaryIO], Iterator[Record | BadRecord]]
