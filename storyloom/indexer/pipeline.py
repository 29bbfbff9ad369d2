"""Stream records into the store in batches, analysing only the pages that changed."""

import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from http.client import HTTPException
from typing import Any, NamedTuple

from storyloom.config import Config
from storyloom.errors import InputError
from storyloom.indexer.analysis import Analyser, AnalysisPool
from storyloom.indexer.cleaning import PageCleaner
from storyloom.indexer.records import BadRecord, Reader, Record
from storyloom.indexer.report import MAX_KEPT_PROBLEMS, IndexReport, Problem, Watcher
from storyloom.indexer.sources import Source, expand
from storyloom.model import AnalysedPage, Analysis, Page
from storyloom.store.protocol import Store, page_digest

_BATCH_PAGES, _BATCH_CHARACTERS = 2000, 600_000
_PAGES_BETWEEN_PUBLISHING = 200_000
_DEFAULT_READER = "jsonl"


class Entry(NamedTuple):
    page: Page
    line: int | None


class Batch(NamedTuple):
    entries: list[Entry]
    existing: set[str]
    analyses: Callable[[], list[Analysis | str]]


class Indexer:
    """One indexing run."""

    def __init__(
        self, store: Store, config: Config, analysers: Sequence[Analyser], watcher: Watcher
    ) -> None:
        self._store, self._watcher = store, watcher
        self._clean = PageCleaner(config)
        self._pool = AnalysisPool(analysers, config.index.workers)
        self._report = IndexReport()
        self._sources: list[Source] = []
        self._waiting: deque[Batch] = deque()
        self._in_flight: Counter[str] = Counter()
        self._unpublished = 0

    def index_paths(self, names: Iterable[str], readers: Mapping[str, Reader]) -> IndexReport:
        by_suffix = {suffix: reader for reader in readers.values() for suffix in reader.suffixes}
        for name in names:
            sources, unreadable = expand(name, by_suffix)
            if not sources:
                self._refuse(name, None, f"no file here ends in {', '.join(by_suffix)}")
            self._sources += sources
            self._report.skip("files that no reader takes", unreadable)
        return self._index(
            entry
            for source in self._sources
            for entry in self._entries(
                _read(source, by_suffix.get(source.suffix, readers[_DEFAULT_READER])), source.shown
            )
        )

    def index_records(self, records: Iterable[Mapping[str, Any]]) -> IndexReport:
        numbered = (
            Record(fields, line)
            if isinstance(fields, Mapping)
            else BadRecord("not a mapping", line)
            for line, fields in enumerate(records, 1)
        )
        return self._index(self._entries(numbered, None))

    def _entries(
        self, records: Iterable[Record | BadRecord], source: str | None
    ) -> Iterator[Entry]:
        for record in records:
            try:
                if isinstance(record, BadRecord):
                    raise InputError(record.cause)
                yield Entry(self._clean(record.fields, source), record.line)
            except InputError as error:
                self._refuse(source, record.line, str(error))

    def _refuse(self, source: str | None, line: int | None, cause: str) -> None:
        problem = Problem(source or "records", line, cause)
        self._report.failed += 1
        if self._report.failed <= MAX_KEPT_PROBLEMS:
            self._report.problems.append(problem)
        self._watcher.problem(problem)

    def _index(self, entries: Iterable[Entry]) -> IndexReport:
        with self._store.writing(), self._pool:
            for batch in _batches(entries):
                self._start(batch)
                while len(self._waiting) > self._pool.workers + 1:
                    self._finish(self._waiting.popleft())
                self._show_progress()
            while self._waiting:
                self._finish(self._waiting.popleft())
            self._show_progress()
        return self._report

    def _start(self, entries: list[Entry]) -> None:
        latest = {entry.page.id: entry for entry in entries}
        self._report.skip("replaced by a later record with the same id", len(entries) - len(latest))
        digests = self._store.digests(latest)
        # The store cannot yet tell whether a page differs from one that is still on its way.
        on_their_way = {page for page in latest if page in self._in_flight}
        changed = [
            entry
            for page, entry in latest.items()
            if page in on_their_way
            or page not in digests
            or digests[page] != page_digest(entry.page)
        ]
        self._report.unchanged += len(latest) - len(changed)
        if changed:
            pages = [entry.page for entry in changed]
            self._in_flight.update(page.id for page in pages)
            self._waiting.append(
                Batch(changed, on_their_way | digests.keys(), self._pool.submit(pages))
            )

    def _finish(self, batch: Batch) -> None:
        analysed = []
        for (page, line), analysis in zip(batch.entries, batch.analyses(), strict=True):
            if isinstance(analysis, str):
                self._refuse(page.source, line, analysis)
            else:
                analysed.append(AnalysedPage(page, analysis))
        self._store.put(analysed)
        self._in_flight -= Counter(entry.page.id for entry in batch.entries)
        updated = sum(item.page.id in batch.existing for item in analysed)
        self._report.updated += updated
        self._report.added += len(analysed) - updated
        self._unpublished += len(analysed)
        if self._unpublished >= _PAGES_BETWEEN_PUBLISHING:
            self._store.publish()
            self._unpublished = 0

    def _show_progress(self) -> None:
        report = self._report
        self._watcher.progress(
            report.added + report.updated + report.unchanged,
            sum(source.bytes_read for source in self._sources),
            sum(source.size for source in self._sources),
        )


def _read(source: Source, reader: Reader) -> Iterator[Record | BadRecord]:
    try:
        with source.open() as stream:
            yield from reader.read(stream)
    except (OSError, EOFError, zlib.error, HTTPException, UnicodeError, InputError) as error:
        yield BadRecord(f"cannot read it: {getattr(error, 'strerror', None) or error}")
    except Exception as error:
        yield BadRecord(f"reader `{reader.name}` failed: {error!r}")


def _batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    characters = 0
    for entry in entries:
        batch.append(entry)
        page = entry.page
        characters += len(page.text) + (len(repr(page.meta)) if page.meta else 0)
        if len(batch) >= _BATCH_PAGES or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
