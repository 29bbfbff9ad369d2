"""Analyse the stored pages again."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from storyloom.core.analysis_version import note_analysers, used_analysers
from storyloom.core.base import Core
from storyloom.errors import PluginError
from storyloom.indexer.analysis import AnalysisPool
from storyloom.indexer.repeats import relearn
from storyloom.jobs.runner import VERSIONS_SHELF
from storyloom.model import StoredPage
from storyloom.runtime.workers import read_ahead
from storyloom.store.lease import leased
from storyloom.store.protocol import REINDEX_LEASE, Outcome

_BATCH_PAGES, _PROGRESS_SECONDS = 500, 0.5


def reanalysed(loom: Core, pages: Iterable[StoredPage]) -> Iterator[list[StoredPage]]:
    """The same pages in batches, each with a new analysis, and in the present `time_zone`."""
    zone = loom.config.zone
    rest = (stored.in_zone(zone) for stored in pages)
    with AnalysisPool(loom.analysers, loom.config.index.workers, loom.store) as pool:
        batches = iter(lambda: list(islice(rest, _BATCH_PAGES)), [])
        started = ((batch, pool.analyse([stored.page for stored in batch])) for batch in batches)
        for batch, analyses in read_ahead(started, pool.workers + 1):
            for stored, analysis in zip(batch, analyses(), strict=True):
                if isinstance(analysis, str):
                    raise PluginError(f"page {stored.page.id!r}: {analysis}")
                stored.analysis = analysis
            yield batch


def reindex(loom: Core, progress: Callable[[int], None]) -> int:
    store = loom.store

    def reanalyse(pages: Iterable[StoredPage]) -> Iterator[list[StoredPage]]:
        done, told = 0, time.monotonic()
        for batch in reanalysed(loom, pages):
            yield batch
            done += len(batch)
            if time.monotonic() - told > _PROGRESS_SECONDS:
                progress(done)
                told = time.monotonic()

    with leased(store, REINDEX_LEASE, loom.config.schedule.lease_seconds) as fence:
        before = used_analysers(store)
        relearn(store, (stored.page for stored in store.scan()))
        pages = store.rebuild(reanalyse, fence)
        # With its version gone, each job's next run is a full one.
        versions = {(VERSIONS_SHELF, job): None for job in store.records(VERSIONS_SHELF)}
        store.commit(Outcome(REINDEX_LEASE, records=dict(versions)))
        note_analysers(store, loom.analysers, replaced=before)
    return pages
