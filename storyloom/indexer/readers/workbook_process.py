"""The script that parses a workbook, in a process of its own with limits on memory and time.

Calamine allocates every cell of the rectangle that a sheet's values span, so a file of 5 KB can
ask for gigabytes, and a failed allocation aborts the process. This script imports nothing of
Storyloom, so that it starts quickly. It reads the workbook from standard input and writes pickles:
all sheet names with those chosen, then each (sheet, line, cells). A string is an error message.
"""

import pickle
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time, timedelta
from io import BytesIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

OUT_OF_MEMORY = 3  # an exit status
_MOST_LEADING_CELLS = 1_000_000


def unsound(cause: object) -> str:
    return f"not a sound workbook ({cause}); for text, give --format csv"


def _messages(content: bytes, wanted: list[str]) -> Iterator[object]:
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(content))
        chosen = wanted or [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        yield book.sheet_names, chosen
        for name in chosen:
            yield from _rows(book.get_sheet_by_name(name, load_merged_cells=False))
    except PasswordError:
        yield "the workbook has a password; save it without one"
    except CalamineError as error:
        yield unsound(error)


def _rows(sheet: CalamineSheet) -> Iterator[tuple[str, int, list[object]]]:
    if sheet.start is None:
        return
    # `iter_rows` copies one row at a time, but also builds each empty row above the first value.
    above = sheet.start[0]
    many_above = above * sheet.width > _MOST_LEADING_CELLS
    rows = (
        enumerate(sheet.to_python(), above + 1) if many_above else enumerate(sheet.iter_rows(), 1)
    )
    for line, cells in rows:
        if cells.count("") < len(cells):
            values = [cell if isinstance(cell, str) else _value(cell) for cell in cells]
            yield sheet.name, line, values


def _value(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(cell) if isinstance(cell, timedelta) else cell


def main(most_bytes: str, most_seconds: str, *wanted: str) -> None:
    for kind, most in (
        (resource.RLIMIT_DATA, int(most_bytes)),
        (resource.RLIMIT_CPU, int(most_seconds)),
        (resource.RLIMIT_CORE, 0),
    ):
        with suppress(ValueError):  # a lower limit is in force, or the system has no such limit
            resource.setrlimit(kind, (most, most))
    try:
        for message in _messages(sys.stdin.buffer.read(), list(wanted)):
            sys.stdout.buffer.write(pickle.dumps(message))
    except MemoryError:
        sys.exit(OUT_OF_MEMORY)


if __name__ == "__main__":
    main(*sys.argv[1:])
