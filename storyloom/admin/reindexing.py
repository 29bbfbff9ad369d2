"""Notice when stored pages were analysed otherwise than they would be now, and redo them."""

import time
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from itertools import islice
from typing import TYPE_CHECKING

import msgspec

from storyloom.errors import PluginError
from storyloom.indexer.analysis import AnalysisPool
from storyloom.jobs.runner import VERSIONS_SHELF
from storyloom.model import StoredPage
from storyloom.plugins.text_analysis import text_version
from storyloom.runtime.workers import read_ahead
from storyloom.store.lease import leased
from storyloom.store.protocol import REINDEX_LEASE, Outcome
from storyloom.store.records import read_record, update_record

if TYPE_CHECKING:
    from storyloom.api import Storyloom

ANALYSERS_SHELF, _KEY = "job.analysers", "used"
_BATCH_PAGES, _PROGRESS_SECONDS = 500, 0.5


def _fingerprint(loom: "Storyloom") -> str:
    versions = [list(loom.registry.analysers), text_version(loom.config.text)]
    return blake2b(msgspec.json.encode(versions), digest_size=8).hexdigest()


def note_analysers(loom: "Storyloom") -> None:
    """Call before writing pages."""
    current, empty = _fingerprint(loom), not loom.store.count()
    update_record(
        loom.store,
        ANALYSERS_SHELF,
        _KEY,
        list[str],
        lambda used: [current] if empty else sorted({*used, current}),
    )


def analyser_warnings(loom: "Storyloom") -> list[str]:
    used = read_record(loom.store, ANALYSERS_SHELF, _KEY, list[str])
    if set(used) <= {_fingerprint(loom)}:
        return []
    return [
        "stored pages were analysed with another dictionary or analyser: run `storyloom reindex`"
    ]


def reanalysed(loom: "Storyloom", pages: Iterable[StoredPage]) -> Iterator[list[StoredPage]]:
    """The same pages in batches, each with a new analysis, and in the present `time_zone`."""
    zone = loom.config.zone
    rest = (stored.in_zone(zone) for stored in pages)
    with AnalysisPool(list(loom.registry.analysers.values()), loom.config.index.workers) as pool:
        batches = iter(lambda: list(islice(rest, _BATCH_PAGES)), [])
        started = ((batch, pool.analyse([stored.page for stored in batch])) for batch in batches)
        for batch, analyses in read_ahead(started, pool.workers + 1):
            for stored, analysis in zip(batch, analyses(), strict=True):
                if isinstance(analysis, str):
                    raise PluginError(f"page {stored.page.id!r}: {analysis}")
                stored.analysis = analysis
            yield batch


def reindex(loom: "Storyloom", progress: Callable[[int], None]) -> int:
    store, current = loom.store, _fingerprint(loom)

    def reanalyse(pages: Iterable[StoredPage]) -> Iterator[list[StoredPage]]:
        done, told = 0, time.monotonic()
        for batch in reanalysed(loom, pages):
            yield batch
            done += len(batch)
            if time.monotonic() - told > _PROGRESS_SECONDS:
                progress(done)
                told = time.monotonic()

    with leased(store, REINDEX_LEASE, loom.config.schedule.lease_seconds) as fence:
        before = set(read_record(store, ANALYSERS_SHELF, _KEY, list[str]))
        pages = store.rebuild(reanalyse, fence)
        # With its version gone, each job's next run is a full one.
        versions = {(VERSIONS_SHELF, job): None for job in store.records(VERSIONS_SHELF)}
        store.commit(Outcome(REINDEX_LEASE, records=dict(versions)))
        update_record(
            store,
            ANALYSERS_SHELF,
            _KEY,
            list[str],
            lambda used: sorted({*used} - before | {current}),
        )
    return pages
