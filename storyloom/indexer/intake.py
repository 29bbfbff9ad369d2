"""From inputs to clean pages, with a report of what was refused or skipped. Stores nothing."""

import re
import zlib
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from io import BufferedReader
from itertools import groupby, repeat
from typing import Any, NamedTuple

from storyloom.config import Config
from storyloom.errors import InputError
from storyloom.indexer.cleaning import PageCleaner, Written
from storyloom.indexer.columns import Columns, Fields
from storyloom.indexer.date_order import DateColumn
from storyloom.indexer.gaps import Gaps
from storyloom.indexer.records import (
    BadRecord,
    DateOrder,
    Deferred,
    Item,
    Outright,
    Reader,
    Reading,
    ReadOptions,
    Record,
    Skipped,
)
from storyloom.indexer.report import MAX_KEPT_PROBLEMS, IndexReport, Problem, Watcher
from storyloom.indexer.sources import Source, expand
from storyloom.model import Page
from storyloom.runtime.encodings import decode
from storyloom.runtime.workers import WorkerPool, read_ahead

_DEFAULT_READER = "csv"  # the one format that cannot be recognised by its content
_SNIFFED_BYTES = 4096
_DEFERRED_BYTES = 4_000_000  # in each task that is sent to a worker
_BYTES_PER_CHARACTER = 20  # parsing this much HTML costs about as much as analysing a character
_READ_ERRORS = (OSError, EOFError, zlib.error, UnicodeError, InputError)
_PAGE_MARKS = ("title", "text", "url")
_NO_HEADLINE = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|[合总總小共][计計]|汇总|`)?[`:：]*", re.I
)
Sourced = tuple[str | None, Outright]


class Entry(NamedTuple):
    page: Page
    line: int | None
    written: Written | None  # if the id is a hash of the content


class Intake:
    def __init__(
        self, config: Config, pool: WorkerPool, watcher: Watcher, options: ReadOptions
    ) -> None:
        self._config, self._pool, self._watcher, self._options = config, pool, watcher, options
        self._cleaner, self._columns = PageCleaner(config), Columns(options.columns)
        self.report = IndexReport()
        self._unread: deque[Source] = deque()
        self._bytes_read = self._bytes_in_all = 0

    def from_paths(self, names: Iterable[str], readers: Mapping[str, Reader]) -> Generator[Entry]:
        wanted = self._options.format
        if wanted and wanted not in readers:
            raise InputError(f"no format is named {wanted!r}; there are: {', '.join(readers)}")
        by_suffix = {suffix: reader for reader in readers.values() for suffix in reader.suffixes}
        for name in names:
            sources, unreadable = expand(name, partial(_has_reader, by_suffix, readers))
            if not sources:
                self.refuse(name, None, f"no file here ends in {', '.join(by_suffix)}")
            self._unread += sources
            self._bytes_in_all += sum(source.size for source in sources)
            self.report.skip("files that no reader takes", unreadable)

        def items() -> Iterator[tuple[str, Item]]:
            while self._unread:
                source = self._unread[0]
                reader = readers[wanted] if wanted else by_suffix.get(source.suffix)
                yield from zip(repeat(source.shown), self._read(source, reader, readers))
                self._bytes_read += self._unread.popleft().size

        return self._entries(_resolved(items(), self._pool), are_files=True)

    def from_records(
        self, records: Iterable[Mapping[str, Any] | Record], source: str | None
    ) -> Iterator[Entry]:
        return self._entries(
            (source, _as_record(fields, line)) for line, fields in enumerate(records, 1)
        )

    def progress(self) -> tuple[int, int]:
        """The bytes read, and the bytes in all."""
        current = self._unread[0].bytes_read if self._unread else 0
        return self._bytes_read + current, self._bytes_in_all

    def refuse(self, source: str | None, line: int | None, cause: str) -> None:
        problem = Problem(source or "records", line, cause)
        self.report.failed += 1
        if self.report.failed <= MAX_KEPT_PROBLEMS:
            self.report.problems.append(problem)
        self._watcher.problem(problem)

    def _read(
        self, source: Source, reader: Reader | None, readers: Mapping[str, Reader]
    ) -> Iterator[Item]:
        try:
            with source.open(self._config.index.allowed_networks) as stream:
                if not stream.peek():
                    yield Skipped("empty files")
                    return
                claimant = None if self._options.format else _claimant(stream, readers)
                reader = claimant or reader or _recognise(stream, readers)
                yield from reader.read(stream, Reading(self._options, source.url))
        except Exception as error:
            yield _failure(error, f"reader `{reader.name}`" if reader else "reading")

    def _entries(self, items: Iterable[Sourced], are_files: bool = False) -> Generator[Entry]:
        waived = [field for field, name in self._options.columns.items() if not name]
        for (source, part), group in groupby(items, _place):
            place, gaps = f"{source}, sheet {part}" if part else source, Gaps(waived)
            try:
                for fields, line, order in self._sorted(group, place):
                    if entry := self._clean(fields, line, source, place, order):
                        if are_files and not fields.plain:
                            gaps.note(entry.page, fields)
                        yield entry
            finally:  # a dry run stops early
                for warning in gaps.warnings():
                    self._warn(place, None, warning)

    def _sorted(
        self, items: Iterable[Sourced], place: str | None
    ) -> Iterator[tuple[Fields, int | None, DateOrder | None]]:
        """The fields of one table's or file's records, each with its line and order of dates."""
        dates: DateColumn[tuple[Fields, int | None]] = DateColumn()
        order = self._options.date_order
        for _, item in items:
            if isinstance(item, Record):
                fields = self._columns.sort(item)
                written = fields.known.get("published")
                if item.kind == "row" and _is_remark(fields):
                    self.report.skip("rows that are totals or notes")
                elif order or not dates.holds((fields, item.line), written, item.line):
                    yield fields, item.line, order
            elif isinstance(item, BadRecord):
                self.refuse(place, item.line, item.cause)
            else:
                self.report.skip(item.reason)
        for fields, line in dates.release():
            # A table can be read again with --date-order; a feed's entry is offered once.
            if not fields.plain and (cause := dates.objection(fields.known.get("published"))):
                self.refuse(place, line, cause)
            else:
                yield fields, line, dates.order

    def _clean(
        self,
        fields: Fields,
        line: int | None,
        source: str | None,
        place: str | None,
        order: DateOrder | None,
    ) -> Entry | None:
        try:
            page, warning, written = self._cleaner.clean(fields, source, order)
        except InputError as error:
            self.refuse(place, line, str(error))
            return None
        if warning:
            self._warn(place, line, warning)
        return Entry(page, line, written)

    def _warn(self, place: str | None, line: int | None, warning: str) -> None:
        problem = Problem(place or "records", line, warning)
        if len(self.report.warnings) < MAX_KEPT_PROBLEMS:
            self.report.warnings.append(problem)
        self._watcher.warning(problem)


def _is_remark(row: Fields) -> bool:
    marks = [str(value) for name in _PAGE_MARKS if (value := row.known.get(name))]
    return not marks or (len(marks) == 1 and bool(_NO_HEADLINE.fullmatch(marks[0].strip())))


def _place(item: Sourced) -> tuple[str | None, str | None]:
    return item[0], getattr(item[1], "part", None)


def _as_record(fields: object, line: int) -> Record | BadRecord:
    if isinstance(fields, Record):
        return fields
    return Record(fields, line) if isinstance(fields, Mapping) else BadRecord("not a mapping", line)


def _claimant(stream: BufferedReader, readers: Mapping[str, Reader]) -> Reader | None:
    head = stream.peek()
    return next((each for each in readers.values() if each.claims and each.claims(head)), None)


def _has_reader(suffixes: Collection[str], readers: Mapping[str, Reader], file: Source) -> bool:
    if file.suffix in suffixes:
        return True
    with suppress(*_READ_ERRORS), file.open() as stream:
        return _claimant(stream, readers) is not None
    return False


def _recognise(stream: BufferedReader, readers: Mapping[str, Reader]) -> Reader:
    start = decode(stream.peek()[:_SNIFFED_BYTES]).lstrip().lower()
    fitting = (each for each in readers.values() if each.recognises and each.recognises(start))
    return next(fitting, readers[_DEFAULT_READER])


def _failure(error: Exception, culprit: str) -> BadRecord:
    if isinstance(error, _READ_ERRORS):
        return BadRecord(f"cannot read it: {getattr(error, 'strerror', None) or error}")
    return BadRecord(f"{culprit} failed: {error!r}")


def _resolved(items: Iterable[tuple[str, Item]], pool: WorkerPool) -> Iterator[Sourced]:
    """Do the deferred work on the pool, keeping the records in order."""
    for wait in read_ahead(_started(items, pool), 2 * pool.workers):
        yield from wait()


def _started(
    items: Iterable[tuple[str, Item]], pool: WorkerPool
) -> Iterator[Callable[[], list[Sourced]]]:
    chunk: list[tuple[str, Item]] = []
    size = 0
    for source, item in items:
        # Skipped items join the chunk; otherwise each request record of a WARC file would end one.
        if isinstance(item, Deferred | Skipped):
            chunk.append((source, item))
            size += len(item.content) + _SNIFFED_BYTES if isinstance(item, Deferred) else 100
        if chunk and (size >= _DEFERRED_BYTES or isinstance(item, Record | BadRecord)):
            yield pool.submit(partial(_parse, chunk), size // _BYTES_PER_CHARACTER)
            chunk, size = [], 0
        if isinstance(item, Record | BadRecord):
            ready: list[Sourced] = [(source, item)]
            yield ready.copy
    if chunk:
        yield pool.submit(partial(_parse, chunk), size // _BYTES_PER_CHARACTER)


def _parse(chunk: list[tuple[str, Item]]) -> list[Sourced]:
    parsed: list[Sourced] = []
    for source, item in chunk:
        try:
            done = item.parse(item.content, *item.arguments) if isinstance(item, Deferred) else item
        except Exception as error:
            done = _failure(error, "parsing")
        parsed += zip(repeat(source), done if isinstance(done, list) else [done])
    return parsed
