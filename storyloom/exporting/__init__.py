"""Every match of a search as a file: JSON Lines, CSV or xlsx."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, TypeAlias

import msgspec

from storyloom.errors import InputError
from storyloom.exporting.spreadsheets import csv_bytes, xlsx_bytes
from storyloom.search.request import Filters

if TYPE_CHECKING:
    from storyloom.search.searcher import Searcher

__all__ = ["MEDIA_TYPES", "Format", "Subject", "csv_bytes", "export"]

Subject: TypeAlias = Literal["pages", "stories"]
Format: TypeAlias = Literal["jsonl", "csv", "xlsx"]
MEDIA_TYPES: dict[Format, str] = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def export(
    searcher: "Searcher", what: Subject, filters: Filters, form: Format, *, sources: bool = True
) -> Iterator[bytes]:
    """The file in pieces. Bad arguments raise here, before the first piece is asked for.

    Without `sources`, pages do not tell the paths that they were read from.
    """
    from storyloom.exporting.rows import page_rows, story_rows
    from storyloom.exporting.tables import page_table, story_table

    if what not in ("pages", "stories") or form not in MEDIA_TYPES:
        raise InputError(f"export pages or stories, as one of: {', '.join(MEDIA_TYPES)}")
    condition = searcher.parser.parse(filters).condition
    store, zone = searcher.store, searcher.config.zone
    pages, stories = page_rows(store, condition, sources), story_rows(store, condition, zone)
    if form == "jsonl":
        encode = msgspec.json.Encoder().encode
        return (encode(row) + b"\n" for row in (pages if what == "pages" else stories))
    table = page_table(pages, zone) if what == "pages" else story_table(stories)
    return csv_bytes(table) if form == "csv" else xlsx_bytes(table, what, zone)
