"""What a reader is, what it is told, and what it hands to the indexer."""

from collections.abc import Callable, Iterator, Mapping
from io import BufferedReader
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from storyloom.errors import InputError

PAGE_FIELDS = ("id", "url", "site", "title", "text", "published", "lang")
DateOrder: TypeAlias = Literal["dmy", "mdy"]


class Record(Struct):
    """A page's fields as the input has them. `line` counts from 1; `part` names a sheet.

    An "object" may use the usual other names of the fields, and HTML in its text. So may a
    table's "row", whose `id` is only a row number. A "page" has our names and plain text.
    """

    fields: Mapping[str, Any]
    line: int | None = None
    kind: Literal["object", "row", "page"] = "object"
    part: str | None = None


class BadRecord(Struct):
    cause: str
    line: int | None = None
    part: str | None = None


class Skipped(Struct):
    """Something that is not meant to be a page. It is counted, and is no error."""

    reason: str


Outright: TypeAlias = Record | BadRecord | Skipped


class Deferred(Struct):
    """Slow parsing, left to a worker process: `parse(content, *arguments)`. It is pickled."""

    parse: Callable[..., Outright | list[Outright]]
    content: bytes
    arguments: tuple[Any, ...] = ()


Item: TypeAlias = Outright | Deferred


class ReadOptions(Struct, frozen=True):
    """The user's overrides for what is otherwise detected."""

    format: str | None = None  # a reader's name
    columns: dict[str, str] = {}  # the column of a page's field; "" for none
    date_order: DateOrder | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name in self.columns.keys() - PAGE_FIELDS:
            raise InputError(f"{name!r} is not a page's field; there are: {', '.join(PAGE_FIELDS)}")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"no encoding is named {self.encoding!r}") from None


class Reading(Struct, frozen=True):
    """What a reader is told about one input."""

    options: ReadOptions = ReadOptions()
    url: str | None = None  # where it was fetched from, after redirects


class Reader(Struct):
    """Reads one format. `read` gets the decompressed bytes, and should stream them.

    `recognises` gets the start of an input whose name has no known suffix, in lower case.
    `claims` gets up to the first megabyte of every input, and wins whatever the suffix is.
    """

    name: str
    suffixes: tuple[str, ...]
    read: Callable[[BufferedReader, Reading], Iterator[Item]]
    recognises: Callable[[str], object] | None = None
    claims: Callable[[bytes], object] | None = None
