"""Stream pages into the store in batches, analysing only those that changed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from storyloom.config import Config
from storyloom.indexer.analysis import Analyser, AnalysisPool
from storyloom.indexer.intake import Entry, Intake
from storyloom.indexer.records import Reader, ReadOptions, Record
from storyloom.indexer.released_ids import blockable, with_released_ids
from storyloom.indexer.report import IndexReport, Watcher
from storyloom.model import AnalysedPage, Analysis, Page
from storyloom.runtime.workers import read_ahead
from storyloom.store.protocol import Store, page_digest

_BATCH_PAGES, _BATCH_CHARACTERS = 2000, 600_000
_PAGES_BETWEEN_PUBLISHING = 200_000
_REPLACED = "replaced by a later record with the same id"
# Gets a batch of pages, and returns the ids to leave out, each with the reason.
Admit: TypeAlias = Callable[[Sequence[Page]], Mapping[str, str]]


class Batch(NamedTuple):
    entries: list[Entry]
    existing: set[str]
    analyses: Callable[[], list[Analysis | str]]


class Indexer:
    """One indexing run."""

    def __init__(
        self,
        store: Store,
        config: Config,
        analysers: Sequence[Analyser],
        watcher: Watcher,
        admit: Admit | None = None,
        options: ReadOptions | None = None,
    ) -> None:
        self._store, self._watcher, self._admit = store, watcher, admit
        self._pool = AnalysisPool(analysers, config.index.workers, store)
        self._intake = Intake(config, self._pool, watcher, options or ReadOptions())
        self._report = self._intake.report
        self._in_flight: Counter[str] = Counter()
        self._unpublished = 0

    def index_paths(self, names: Iterable[str], readers: Mapping[str, Reader]) -> IndexReport:
        return self._index(self._intake.from_paths(names, readers))

    def index_records(
        self, records: Iterable[Mapping[str, Any] | Record], source: str | None = None
    ) -> IndexReport:
        return self._index(self._intake.from_records(records, source))

    def _index(self, entries: Iterable[Entry]) -> IndexReport:
        with self._store.writing(), self._pool:
            for batch in read_ahead(map(self._start, _batches(entries)), self._pool.workers + 1):
                if batch:
                    self._finish(batch)
                self._show_progress()
            self._pool.repeats.save()
            self._show_progress()
        return self._report

    def _start(self, entries: list[Entry]) -> Batch | None:
        latest = self._admitted(with_released_ids(self._store, entries))
        digests = self._store.digests(latest)
        # A stored digest is out of date while an earlier batch with that id is being analysed.
        on_their_way = {page for page in latest if page in self._in_flight}
        changed = []
        for page, entry in latest.items():
            if (
                page in digests
                and page not in on_their_way
                and digests[page] == page_digest(entry.page)
            ):
                self._report.unchanged += 1
                self._watcher.page(entry.line, page, "unchanged")
            else:
                changed.append(entry)
        if not changed:
            return None
        pages = [entry.page for entry in changed]
        self._in_flight.update(page.id for page in pages)
        return Batch(changed, on_their_way | digests.keys(), self._pool.analyse(pages))

    def _admitted(self, entries: list[Entry]) -> dict[str, Entry]:
        latest: dict[str, Entry] = {}
        for entry in entries:
            if earlier := latest.get(entry.page.id):
                self._skip(earlier, _REPLACED)
            latest[entry.page.id] = entry
        if self._admit:
            pages = [(page, known) for page, entry in latest.items() for known in blockable(entry)]
            refused = self._admit([known for _, known in pages])
            for page, known in pages:
                if known.id in refused and page in latest:
                    self._skip(latest.pop(page), refused[known.id])
        return latest

    def _skip(self, entry: Entry, reason: str) -> None:
        self._report.skip(reason)
        self._watcher.page(entry.line, entry.page.id, "skipped", reason)

    def _finish(self, batch: Batch) -> None:
        analysed, lines = [], []
        for (page, line, _), analysis in zip(batch.entries, batch.analyses(), strict=True):
            if isinstance(analysis, str):
                self._intake.refuse(page.source, line, analysis)
            else:
                analysed.append(AnalysedPage(page, analysis))
                lines.append((line, page.id))
        self._store.put(analysed)
        self._in_flight -= Counter(entry.page.id for entry in batch.entries)
        for line, page_id in lines:
            existed = page_id in batch.existing
            self._report.updated += existed
            self._report.added += not existed
            self._watcher.page(line, page_id, "updated" if existed else "added")
        self._unpublished += len(analysed)
        if self._unpublished >= _PAGES_BETWEEN_PUBLISHING:
            self._store.publish()
            self._unpublished = 0

    def _show_progress(self) -> None:
        report = self._report
        self._watcher.progress(
            report.added + report.updated + report.unchanged, *self._intake.progress()
        )


def read_pages(
    config: Config,
    readers: Mapping[str, Reader],
    names: Iterable[str],
    *,
    limit: int | None = None,
    options: ReadOptions | None = None,
    watcher: Watcher | None = None,
) -> tuple[list[Page], IndexReport]:
    """The first pages as `index` would read them, with the problems so far. Stores nothing."""
    intake = Intake(config, AnalysisPool((), 1), watcher or Watcher(), options or ReadOptions())
    with closing(intake.from_paths(names, readers)) as entries:
        return [entry.page for entry in islice(entries, limit)], intake.report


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
