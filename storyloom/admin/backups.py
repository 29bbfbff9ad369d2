"""A backup is gzipped JSON Lines: a header, pages with their groups, pending work, records and
a count."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from storyloom.admin.reindexing import reanalysed
from storyloom.core.analysis_version import note_analysers, used_analysers
from storyloom.errors import InputError
from storyloom.exporting.files import replacing
from storyloom.indexer.repeats import REPEATS_SHELF, relearn
from storyloom.jobs.host import PluginHost
from storyloom.jobs.runner import VERSIONS_SHELF, Runner
from storyloom.model import Analysis, Page, PageState, StoredPage
from storyloom.store.lease import leased
from storyloom.store.protocol import CLUSTERING_JOB, Among, Fence, Outcome, Store

BACKUP_VERSION = 2
_LONGEST_LINE = 200_000_000
_RECORDS_AT_ONCE = 20_000
# These shelves describe one installation's processes, not the news.
_LOCAL_SHELVES = {
    REPEATS_SHELF,
    "job.analysers",
    "job.blocked",
    "job.leases",
    "job.log",
    "job.sessions",
    "job.tasks",
}


class Header(Struct, tag="storyloom-backup"):
    version: int


class SavedPage(Struct, tag="page", gc=False):
    page: Page
    story: str
    topic: str
    reprint_of: str


class SavedPending(Struct, tag="pending"):
    """The pages that a job had yet to handle."""

    job: str
    pages: list[str]


class SavedRecord(Struct, tag="record", gc=False):
    shelf: str
    key: str
    value: Raw


class Contents(Struct, tag="end"):
    pages: int = 0
    records: int = 0


Line = Header | SavedPage | SavedPending | SavedRecord | Contents


@contextmanager
def _jobs_held(loom: PluginHost, jobs: Iterable[str]) -> Iterator[dict[str, Fence]]:
    """So that pages and the records of their groups agree."""
    seconds = loom.config.schedule.lease_seconds
    with ExitStack() as held:
        yield {job: held.enter_context(leased(loom.store, job, seconds)) for job in sorted(jobs)}


def _page_jobs(loom: PluginHost) -> list[str]:
    return [name for name, job in loom.registry.jobs.items() if not job.is_source]


def _moving_jobs(loom: PluginHost) -> list[str]:
    return [name for name, job in loom.registry.jobs.items() if job.moves_pages]


def write_backup(loom: PluginHost, path: Path) -> Contents:
    """An older file of that name stays until the new one is whole."""
    if not loom.store.count() and _holds_pages(path):
        raise InputError(
            f"{loom.config.store_name} holds no pages, but {path} does: to replace it, remove it"
        )
    contents, encode = Contents(), msgspec.json.Encoder().encode
    with (
        _jobs_held(loom, _moving_jobs(loom)),
        replacing(path, private=True) as raw,
        gzip.GzipFile("", "wb", 1, raw) as file,
    ):
        file.writelines(encode(line) + b"\n" for line in _lines(loom, contents))
    return contents


def _holds_pages(path: Path) -> bool:
    with suppress(InputError):
        return path.is_file() and SavedPage in map(type, islice(_read(path), 2))
    return False


def _lines(loom: PluginHost, contents: Contents) -> Iterator[Line]:
    store = loom.store
    yield Header(BACKUP_VERSION)
    for stored in store.scan():
        contents.pages += 1
        yield SavedPage(
            stored.page, stored.state.story, stored.state.topic, stored.state.reprint_of
        )
    # After the pages, so that one which was added meanwhile is listed.
    yield from (SavedPending(job, _pending(store, job)) for job in _page_jobs(loom))
    caches = {shelf for job in loom.registry.jobs.values() for shelf in job.caches}
    for shelf in sorted({*store.shelves()} - _LOCAL_SHELVES - caches):
        for key, value in store.records(shelf).items():
            contents.records += 1
            yield SavedRecord(shelf, key, Raw(value))
    yield contents


def _pending(store: Store, job: str) -> list[str]:
    """A backup has no tombstones, so the rest of a deleted page's topic waits in its place."""
    states = store.pending(job)
    rest = store.states(Among("topic", {state.topic for state in states if state.deleted}))
    return sorted({state.id for state in (*states, *rest) if not state.deleted})


def _read(path: Path) -> Iterator[Line]:
    decode, number = msgspec.json.Decoder(Line).decode, 0
    try:
        with gzip.open(path) as file:
            while line := file.readline(_LONGEST_LINE):
                number += 1
                yield decode(line)
    except (OSError, EOFError, zlib.error, msgspec.DecodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}, line {max(number, 1)}: not a whole backup: {cause}") from None


def check_backup(path: Path) -> Contents:
    lines, found = _read(path), Contents()
    header = last = next(lines, None)
    if not isinstance(header, Header):
        raise InputError(f"{path} is not a Storyloom backup")
    if header.version > BACKUP_VERSION:
        raise InputError(
            f"{path} has format version {header.version}: upgrade Storyloom to read it"
        )
    for last in lines:
        found.pages += isinstance(last, SavedPage)
        found.records += isinstance(last, SavedRecord)
    if last != found:
        raise InputError(f"{path} is not a whole backup: its end is missing or miscounts")
    return found


def restore_backup(loom: PluginHost, path: Path) -> Contents:
    """Make the store hold what the backup holds. What it lacks is removed last."""
    store, contents = loom.store, check_backup(path)
    with _jobs_held(loom, _page_jobs(loom)) as fences, store.writing():
        note_analysers(store, loom.analysers)
        replaced = used_analysers(store)
        extra_pages = {state.id for state in store.states()}
        shelves = {*store.shelves()} - _LOCAL_SHELVES
        extra_records = {(shelf, key) for shelf in shelves for key in store.records(shelf)}
        written, pending = set[str](), dict[str, set[str]]()
        relearn(store, (line.page for line in _read(path) if isinstance(line, SavedPage)))
        pages = (_stored(line) for line in _read(path) if isinstance(line, SavedPage))
        for batch in reanalysed(loom, pages):
            store.put(batch)
            written.update(stored.page.id for stored in batch)
        records = _records(path, pending)
        while values := dict(islice(records, _RECORDS_AT_ONCE)):
            store.commit(Outcome("restore", records=values))
            extra_records.difference_update(values)
        store.delete(extra_pages - written)
        store.commit(Outcome("restore", records=dict.fromkeys(extra_records)))
        note_analysers(store, loom.analysers, replaced)
        _mark_handled(loom, written | extra_pages, pending, fences)
    return contents


def _records(
    path: Path, pending: dict[str, set[str]]
) -> Iterator[tuple[tuple[str, str], bytes | None]]:
    """Fills `pending` on the way."""
    for line in _read(path):
        if isinstance(line, SavedPending):
            pending[line.job] = set(line.pages)
        elif isinstance(line, SavedRecord):
            yield (line.shelf, line.key), bytes(line.value)


def _mark_handled(
    loom: PluginHost, pages: set[str], pending: dict[str, set[str]], fences: dict[str, Fence]
) -> None:
    """Or the next run would group the restored pages anew."""
    store, versions = loom.store, {}
    if not pending:  # format 1 does not tell, but a job that saved groups has run
        saved, runner = {*store.shelves()}, Runner(loom, loom.registry)
        for job in _moving_jobs(loom) if saved & {"story", "topic"} else ():
            if job == CLUSTERING_JOB or "topic" in saved:
                pending[job], versions[job] = set(), runner.version(job)
    for job in pending.keys() & fences.keys():
        done = pages - pending[job]
        outcome = Outcome(job, [each for each in store.pending(job) if each.id in done])
        outcome.fence = fences[job]
        if job in versions:
            outcome.records[VERSIONS_SHELF, job] = versions[job]
        store.commit(outcome)


def _stored(line: SavedPage) -> StoredPage:
    state = PageState(line.page.id, 0, line.page.time, line.story, line.topic, line.reprint_of)
    return StoredPage(line.page, Analysis(), state)
