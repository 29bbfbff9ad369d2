"""Spreadsheets: xlsx, and through the same library xls and ods."""

import zipfile
from collections.abc import Iterator
from datetime import date, time, timedelta
from io import BufferedReader, BytesIO
from itertools import chain, islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from storyloom.errors import InputError
from storyloom.indexer.columns import Columns, listed
from storyloom.indexer.readers.table import HEADER_ROWS, Row, find_header, no_header, table_records
from storyloom.indexer.records import Item, Reading, Skipped
from storyloom.indexer.streams import check_expansion, read_whole

MAX_BYTES, MAX_UNPACKED_BYTES = 200_000_000, 1_000_000_000


def read_workbook(stream: BufferedReader, reading: Reading) -> Iterator[Item]:
    content = read_whole(stream, MAX_BYTES)
    try:
        _check_size(content)
        with CalamineWorkbook.from_filelike(BytesIO(content)) as book:
            yield from _records(book, reading)
    except PasswordError:
        raise InputError("the workbook has a password; save it without one") from None
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"not a sound workbook ({error}); for text, give --format csv") from None


def _check_size(content: bytes) -> None:
    if content.startswith(b"PK"):
        size = sum(member.file_size for member in zipfile.ZipFile(BytesIO(content)).infolist())
        check_expansion(len(content), size)
        if size > MAX_UNPACKED_BYTES:
            raise InputError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6:,} MB; use CSV")


def _records(book: CalamineWorkbook, reading: Reading) -> Iterator[Item]:
    columns, names = Columns(reading.options.columns), _sheet_names(book, reading.options.sheet)
    unread: list[list[Row]] = []
    tables = 0
    for name in names:
        rows = _rows(book.get_sheet_by_name(name, load_merged_cells=False))
        first = list(islice(rows, HEADER_ROWS))
        if header := find_header(first, columns):
            tables += 1
            part = name if len(names) > 1 else None
            yield from table_records(header, chain(first, rows), columns, part)
        elif first:
            unread.append(first)
    if unread and not tables:
        raise no_header((row for rows in unread for row in rows[:5]), columns)
    yield from (Skipped("sheets with no title or text column") for _ in unread)


def _sheet_names(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    if wanted is None:
        return [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
    if wanted not in book.sheet_names:
        raise InputError(f"no sheet is named {wanted!r}; there are: {listed(book.sheet_names)}")
    return [wanted]


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is not None:
        for line, cells in enumerate(sheet.iter_rows(), 1):
            if cells.count("") < len(cells):
                yield line, [cell if isinstance(cell, str) else _value(cell) for cell in cells]


def _value(cell: object) -> Any:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(cell) if isinstance(cell, timedelta) else cell
