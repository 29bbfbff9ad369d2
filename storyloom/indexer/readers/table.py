"""From rows of cells to records: what delimited text and workbooks have in common."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from storyloom.errors import InputError
from storyloom.indexer.columns import Columns, listed
from storyloom.indexer.records import BadRecord, Record

HEADER_ROWS = 50  # the header is among this many first rows
_MOST_COLUMNS = 16_384
_CONTENT = {"title", "text"}
Row = tuple[int, Sequence[Any]]  # its line, and its cells


class Header(NamedTuple):
    known: int  # how many of its names are a page's fields
    line: int
    names: list[str]


def find_header(rows: Iterable[Row], columns: Columns) -> Header | None:
    """The first of the rows that name most fields, with a title or a text among them."""
    named, hinted = [], []
    for line, cells in rows:
        names = [str(cell).strip("\ufeff \t\n\xa0\u3000") for cell in cells[:_MOST_COLUMNS]]
        if (fields := columns.match(names, is_table=True)).keys() & _CONTENT:
            named.append(Header(len(fields), line, names))
        # A single hint may be chance, as in the headline "Rovers win title".
        elif not named and len(hints := columns.hinted(names)) > 1 and hints & _CONTENT:
            hinted.append(Header(1, line, names))
    return max(named or hinted, key=lambda header: header.known, default=None)


def no_header(rows: Iterable[Row], columns: Columns) -> InputError:
    filled = [[str(cell).strip() for cell in cells if cell != ""] for _, cells in rows]
    names = max(filled, key=len, default=[])
    columns.check_mapped(names)
    return InputError(
        f"no column is a title or a text; there are: {listed(names)}. "
        "Name one with --map title=COLUMN, or add a header row"
    )


def table_records(
    header: Header, rows: Iterable[Row | BadRecord], columns: Columns, part: str | None = None
) -> Iterator[Record | BadRecord]:
    columns.check_mapped(header.names)
    names, width = _distinct(header.names), len(header.names)
    for row in rows:
        if isinstance(row, BadRecord):
            if (row.line or 0) > header.line:
                yield row
            continue
        line, cells = row
        # Files joined with `cat` repeat their header.
        if line <= header.line or _is_blank(cells) or _repeats(cells, header.names):
            continue
        if len(cells) > width and not _is_blank(cells[width:]):
            cause = f"{len(cells)} cells under {width} names: quote a cell that holds the separator"
            yield BadRecord(cause, line, part)
        else:
            yield Record(dict(zip(names, cells, strict=False)), line, "row", part)


def _is_blank(cells: Sequence[Any]) -> bool:
    return not any(cell.strip() if isinstance(cell, str) else True for cell in cells)


def _repeats(cells: Sequence[Any], names: list[str]) -> bool:
    return (
        cells[-1] == names[-1]
        and list(cells[1:]) == names[1:]
        and (str(cells[0]).lstrip("\ufeff").strip('"') == names[0])
    )


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for number, name in enumerate(names, 1):
        seen[name] += 1
        distinct.append(name if name and seen[name] == 1 else f"{name or 'column'} {number}")
    return distinct
