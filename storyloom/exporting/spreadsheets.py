"""Rows of cells as files that Excel opens correctly, and in which no text becomes a formula."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, tzinfo
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

MAX_CELL_LENGTH = 32_767  # Excel's, in UTF-16 units
SHEET_ROWS = 1_048_576
_PIECE_BYTES = 1 << 16
_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\ufeff]*[=+\-@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(?:\.\d+)?")
_LARGEST_EXACT = 10**15  # Excel keeps 15 digits
_FIRST_YEAR = 1901  # and has no dates before 1900, which it takes for a leap year
_WIDE_COLUMNS = {"title", "url", "text", "story_label", "topic_label", "keywords", "entities"}


def csv_bytes(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """CSV in pieces. Text that a spreadsheet would run gets an apostrophe before it."""
    piece = StringIO()
    piece.write("\ufeff")  # without it Excel reads UTF-8 as the local code page
    writer = csv.writer(piece, quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        writer.writerow(map(_csv_cell, row))
        if piece.tell() >= _PIECE_BYTES:
            yield piece.getvalue().encode()
            piece.seek(0)
            piece.truncate()
    yield piece.getvalue().encode()


def _csv_cell(value: object) -> object:
    if isinstance(value, int | float):
        return value
    text = _text(value)
    if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        text = f"'{text}"
    # Excel would spill the rest of a longer cell into the next row, where it could be a formula.
    return _fitted(text)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return "" if value is None else msgspec.json.encode(value).decode()


def _fitted(text: str) -> str:
    if len(text) <= MAX_CELL_LENGTH // 2:
        return text
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_CELL_LENGTH:
        return text
    return units[: 2 * (MAX_CELL_LENGTH - 1)].decode("utf-16-le", "ignore") + "…"


def xlsx_bytes(rows: Iterable[Sequence[object]], name: str, zone: tzinfo) -> Iterator[bytes]:
    """A workbook in pieces. The first row is the header; times are shown in `zone`."""
    from xlsxwriter import Workbook

    with TemporaryDirectory() as folder:
        path = Path(folder) / "export.xlsx"
        book = Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        _fill(book, iter(rows), name, zone)
        book.close()
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_PIECE_BYTES), b"")


def _fill(book: Any, rows: Iterator[Sequence[object]], name: str, zone: tzinfo) -> None:
    header = [_fitted(str(cell)) for cell in next(rows)]
    bold = book.add_format({"bold": True})
    day, moment = (book.add_format({"num_format": f"yyyy-mm-dd{end}"}) for end in ("", " hh:mm"))
    following: list[Sequence[object]] = []
    while not book.worksheets() or following:
        number = len(book.worksheets()) + 1
        sheet, last = book.add_worksheet(name if number == 1 else f"{name} {number}"), 0
        for column, title in enumerate(header):
            sheet.set_column(column, column, 50 if title in _WIDE_COLUMNS else 17)
            sheet.write_string(0, column, title, bold)
        for last, row in enumerate(islice(chain(following, rows), SHEET_ROWS - 1), 1):
            for column, value in enumerate(row):
                if isinstance(value, datetime) and value.year >= _FIRST_YEAR:
                    local = value.astimezone(zone).replace(tzinfo=None)
                    sheet.write_datetime(last, column, local, moment)
                elif isinstance(value, date) and value.year >= _FIRST_YEAR:
                    sheet.write_datetime(last, column, value, day)
                elif isinstance(value, int | float) and abs(value) < _LARGEST_EXACT:
                    sheet.write(last, column, value)
                elif text := _text(value):
                    sheet.write_string(last, column, _fitted(text))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, last, len(header) - 1)
        following = list(islice(rows, 1))
