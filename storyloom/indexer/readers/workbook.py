"""Spreadsheets: xlsx, and through the same library xls and ods."""

import pickle
import subprocess
import sys
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing
from io import BufferedReader, BytesIO
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any, cast

from storyloom.errors import InputError
from storyloom.indexer.columns import Columns, listed
from storyloom.indexer.other_formats import refuse_other_format
from storyloom.indexer.readers import workbook_process
from storyloom.indexer.readers.table import HEADER_ROWS, Row, find_header, no_header, table_records
from storyloom.indexer.records import Item, Reading, Skipped
from storyloom.indexer.streams import check_expansion, read_whole

MAX_BYTES, MAX_UNPACKED_BYTES = 200_000_000, 1_000_000_000
# What parsing may use: a base, and more for each unpacked byte.
_BASE_MEMORY, _MEMORY_PER_BYTE = 400_000_000, 12
_BASE_CPU_SECONDS, _BYTES_PER_CPU_SECOND = 20, 500_000


def read_workbook(stream: BufferedReader, reading: Reading) -> Iterator[Item]:
    columns, wanted = Columns(reading.options.columns), reading.options.sheet
    unread: list[list[Row]] = []
    tables = 0
    with closing(_parsed(read_whole(stream, MAX_BYTES), wanted)) as messages:
        names, chosen = next(messages)
        if wanted is not None and wanted not in names:
            raise InputError(f"no sheet is named {wanted!r}; there are: {listed(names)}")
        for name, group in groupby(messages, itemgetter(0)):
            rows = ((line, cells) for _, line, cells in group)
            first = list(islice(rows, HEADER_ROWS))
            if header := find_header(first, columns):
                tables += 1
                part = name if len(chosen) > 1 else None
                yield from table_records(header, chain(first, rows), columns, part)
            else:
                unread.append(first[:5])
    if unread and not tables:
        raise no_header(chain.from_iterable(unread), columns)
    yield from (Skipped("sheets with no title or text column") for _ in unread)


def _unpacked_size(content: bytes) -> int:
    if not content.startswith(b"PK"):
        return len(content)
    try:
        members = zipfile.ZipFile(BytesIO(content)).infolist()
    except zipfile.BadZipFile as error:
        raise InputError(workbook_process.unsound(error)) from None
    if not any(member.filename.startswith(("xl/", "content.xml")) for member in members):
        refuse_other_format(content)
    size = sum(member.file_size for member in members)
    check_expansion(len(content), size)
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6:,} MB; use CSV")
    return size


def _parsed(content: bytes, sheet: str | None) -> Generator[Any, None, None]:
    """The messages of `workbook_process`."""
    size = _unpacked_size(content)
    memory = _BASE_MEMORY + _MEMORY_PER_BYTE * size
    seconds = _BASE_CPU_SECONDS + size // _BYTES_PER_CPU_SECOND
    command = [sys.executable, "-P", workbook_process.__file__, str(memory), str(seconds)]
    command += [] if sheet is None else [sheet]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:
        try:
            with cast(BytesIO, process.stdin) as stdin:
                stdin.write(content)
            while True:
                message = pickle.load(cast(BytesIO, process.stdout))
                if isinstance(message, str):
                    raise InputError(message)
                yield message
        except (EOFError, pickle.UnpicklingError, BrokenPipeError):
            status = process.wait()
        finally:
            process.kill()
    if status < 0 or status == workbook_process.OUT_OF_MEMORY:
        raise InputError(
            f"its cells need over {memory // 10**6:,} MB or {seconds:,} seconds to read; "
            "delete any value far outside the table, or save it as CSV"
        )
    if status:
        raise InputError(workbook_process.unsound("the parser failed"))
