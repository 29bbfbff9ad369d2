"""A backup is gzipped JSON Lines: a header, pages with their groups, records, and a count."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from storyloom.admin.reindexing import reanalysed
from storyloom.core.analysis_version import note_analysers
from storyloom.errors import InputError
from storyloom.exporting.files import replacing
from storyloom.jobs.host import PluginHost
from storyloom.jobs.runner import VERSIONS_SHELF
from storyloom.model import Analysis, Page, PageState, StoredPage
from storyloom.store.lease import leased
from storyloom.store.protocol import Outcome, Store

BACKUP_VERSION = 1
_LONGEST_LINE = 200_000_000
_RECORDS_AT_ONCE = 20_000
# These shelves describe one installation's processes, not the news.
_LOCAL_SHELVES = "job."


class Header(Struct, tag="storyloom-backup"):
    version: int


class SavedPage(Struct, tag="page", gc=False):
    page: Page
    story: str
    topic: str
    reprint_of: str


class SavedRecord(Struct, tag="record", gc=False):
    shelf: str
    key: str
    value: Raw


class Contents(Struct, tag="end"):
    pages: int = 0
    records: int = 0


Line = Header | SavedPage | SavedRecord | Contents


@contextmanager
def _jobs_held(loom: PluginHost) -> Iterator[None]:
    """So that pages and the records of their groups agree."""
    with ExitStack() as held:
        for name in sorted(name for name, job in loom.registry.jobs.items() if job.moves_pages):
            held.enter_context(leased(loom.store, name, loom.config.schedule.lease_seconds))
        yield


def _shelves(store: Store) -> list[str]:
    return [shelf for shelf in store.shelves() if not shelf.startswith(_LOCAL_SHELVES)]


def write_backup(loom: PluginHost, path: Path) -> Contents:
    """An older file of that name stays until the new one is whole."""
    contents, encode = Contents(), msgspec.json.Encoder().encode
    with _jobs_held(loom), replacing(path) as raw, gzip.GzipFile("", "wb", 1, raw) as file:
        file.writelines(encode(line) + b"\n" for line in _lines(loom.store, contents))
    return contents


def _lines(store: Store, contents: Contents) -> Iterator[Line]:
    yield Header(BACKUP_VERSION)
    for stored in store.scan():
        contents.pages += 1
        yield SavedPage(
            stored.page, stored.state.story, stored.state.topic, stored.state.reprint_of
        )
    for shelf in _shelves(store):
        for key, value in store.records(shelf).items():
            contents.records += 1
            yield SavedRecord(shelf, key, Raw(value))
    yield contents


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
    with _jobs_held(loom), store.writing():
        note_analysers(store, loom.analysers)
        extra_pages = {state.id for state in store.states()}
        extra_records = {
            (shelf, key)
            for shelf in (*_shelves(store), VERSIONS_SHELF)
            for key in store.records(shelf)
        }
        for batch in reanalysed(
            loom, (_stored(line) for line in _read(path) if isinstance(line, SavedPage))
        ):
            store.put(batch)
            extra_pages.difference_update(stored.page.id for stored in batch)
        records = (line for line in _read(path) if isinstance(line, SavedRecord))
        while values := {
            (line.shelf, line.key): bytes(line.value) for line in islice(records, _RECORDS_AT_ONCE)
        }:
            store.commit(Outcome("restore", records=dict(values)))
            extra_records.difference_update(values)
        store.delete(extra_pages)
        store.commit(Outcome("restore", records=dict.fromkeys(extra_records)))
    return contents


def _stored(line: SavedPage) -> StoredPage:
    state = PageState(line.page.id, 0, line.page.time, line.story, line.topic, line.reprint_of)
    return StoredPage(line.page, Analysis(), state)
