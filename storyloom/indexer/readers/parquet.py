"""Parquet, through the optional PyArrow."""

import shutil
from collections.abc import Iterator
from io import BufferedReader
from tempfile import TemporaryFile

from storyloom.errors import InputError
from storyloom.indexer.columns import Columns
from storyloom.indexer.nesting import once_mapped
from storyloom.indexer.records import Item, Reading, Record

_ROWS_AT_ONCE = 1000


def read_parquet(stream: BufferedReader, reading: Reading) -> Iterator[Item]:
    return once_mapped(_rows(stream), Columns(reading.options.columns))


def _rows(stream: BufferedReader) -> Iterator[Item]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise InputError("Parquet needs `pip install 'storyloom[parquet]'`") from None
    with TemporaryFile() as copy:  # the format is read from its end, which a stream cannot do
        shutil.copyfileobj(stream, copy)
        try:
            batches = parquet.ParquetFile(copy).iter_batches(_ROWS_AT_ONCE)
            rows = (row for batch in batches for row in batch.to_pylist())
            yield from (Record(row, line) for line, row in enumerate(rows, 1))
        except ArrowException as error:
            raise InputError(f"it is not sound Parquet: {error}") from None
