"""Notice when stored pages were analysed otherwise than they would be now."""

from collections.abc import Sequence
from hashlib import blake2b

import msgspec

from storyloom.indexer.analysis import Analyser
from storyloom.store.protocol import Store
from storyloom.store.records import read_record, update_record

_SHELF, _KEY = "job.analysers", "used"


def _fingerprint(analysers: Sequence[Analyser]) -> str:
    names = [analyser.name for analyser in analysers]
    versions = [analyser.version() for analyser in analysers if analyser.version]
    return blake2b(msgspec.json.encode([names, *versions]), digest_size=8).hexdigest()


def used_analysers(store: Store) -> set[str]:
    """The fingerprints of those that made the stored analyses."""
    return set(read_record(store, _SHELF, _KEY, list[str]))


def note_analysers(
    store: Store, analysers: Sequence[Analyser], replaced: set[str] | None = None
) -> None:
    """Call before writing pages, and after a reindex with the fingerprints that it `replaced`."""
    current, empty = _fingerprint(analysers), not store.count()

    def noted(used: list[str]) -> list[str]:
        return [current] if empty else sorted({*used} - (replaced or set()) | {current})

    update_record(store, _SHELF, _KEY, list[str], noted)


def analyser_warnings(store: Store, analysers: Sequence[Analyser]) -> list[str]:
    if used_analysers(store) <= {_fingerprint(analysers)}:
        return []
    return [
        "stored pages were analysed with another dictionary or analyser: run `storyloom reindex`"
    ]
