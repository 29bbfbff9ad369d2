"""CSV, TSV and the like."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from io import BufferedReader, StringIO, TextIOWrapper
from itertools import islice

from storyloom.errors import InputError
from storyloom.indexer.columns import Columns
from storyloom.indexer.readers.table import HEADER_ROWS, Row, find_header, no_header, table_records
from storyloom.indexer.records import BadRecord, Item, Reading
from storyloom.indexer.streams import misdecoded, open_text

MAX_LINE_LENGTH = 16_000_000
_SEPARATORS = ",\t;|，"
_NO_SEPARATOR = "\x1f"
_PREVIEW_CHARACTERS = 100_000


def read_delimited(stream: BufferedReader, reading: Reading) -> Iterator[Item]:
    text, head = open_text(stream, reading.options.encoding)
    if not head.strip():
        return
    if "\0\0\0" in head[:1000]:
        raise InputError("it is not text, nor any other format that is known")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    columns = Columns(reading.options.columns)
    previews = {separator: _preview(head, separator) for separator in _SEPARATORS}
    headers = [
        (header, separator)
        for separator, rows in previews.items()
        if (header := find_header(rows, columns))
    ]
    if not headers:
        raise no_header((row for rows in previews.values() for row in rows[:5]), columns)
    header, separator = max(
        headers, key=lambda found: (found[0].known, -found[0].line, len(found[0].names))
    )
    if len(header.names) == 1:  # in a list of headlines, commas are not quoted
        separator = _NO_SEPARATOR
    rows = _rows(_lines(text), separator, len(header.names))
    yield from table_records(header, _decoded(rows, text), columns)


def _preview(head: str, separator: str) -> list[Row]:
    rows = _rows(StringIO(head[:_PREVIEW_CHARACTERS], newline=None), separator, None)
    return [row for row in islice(rows, HEADER_ROWS) if not isinstance(row, BadRecord)]


def _lines(text: TextIOWrapper) -> Iterator[str]:
    while line := text.readline(MAX_LINE_LENGTH):
        if len(line) == MAX_LINE_LENGTH:
            raise InputError(f"a line is over {MAX_LINE_LENGTH:,} characters")
        yield line


def _rows(lines: Iterable[str], separator: str, width: int | None) -> Iterator[Row | BadRecord]:
    """A stray quote makes at most its own line fail, and the rows after it are still read."""
    unread, again = iter(lines), deque[str]()
    taken: list[str] = []

    def supply() -> Iterator[str]:
        while line := again.popleft() if again else next(unread, ""):
            taken.append(line)
            yield line

    number = 1
    while True:
        try:
            for cells in csv.reader(
                supply(), delimiter=separator, skipinitialspace=True, strict=True
            ):
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            # Many programs write tabs and never quote, so a headline may just begin with a quote.
            cells = taken[0].rstrip("\n").split(separator)
            if width is None or (len(cells) == width and taken[0].count('"') % 2 == 0):
                yield number, [_unquoted(cell) for cell in cells]
            else:
                yield BadRecord('a quote is not closed; inside quotes, write " as ""', number)
            number += 1
            taken.clear()


def _unquoted(cell: str) -> str:
    bare = cell.strip()
    return bare[1:-1] if len(bare) > 1 and bare[0] == bare[-1] == '"' else cell


def _decoded(rows: Iterable[Row | BadRecord], text: TextIOWrapper) -> Iterator[Row | BadRecord]:
    for row in rows:
        if not isinstance(row, BadRecord) and (cause := misdecoded("".join(row[1]), text)):
            yield BadRecord(cause, row[0])
        else:
            yield row
