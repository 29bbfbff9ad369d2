"""Pages with no id or URL keep the id that release 0.1.0 gave them.

That release hashed the site after aliases and the time with its assumed offset, and did not record
those settings. So its pages are listed once by what no setting changes (clock time, title and
text), and the first record that matches one takes its id for good.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC
from itertools import islice
from pathlib import PurePath

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from storyloom.errors import InputError
from storyloom.indexer.cleaning import UNUSED_DATE, Written, content_id
from storyloom.indexer.dates import clock_time, read_published
from storyloom.indexer.intake import Entry
from storyloom.indexer.urls import short_hash
from storyloom.model import Page
from storyloom.store.protocol import Outcome, Store
from storyloom.store.records import raw_record

_SHELF, _LISTED = "index.released-ids", "listed"
_PAGES_AT_ONCE = 5000


class Released(Struct, array_like=True):
    id: str
    site: str | None
    published: str | None
    origin: str  # a hash of the file's name and the extra fields
    taken_by: str | None = None  # the id that its record would have today


_decode = msgspec.json.Decoder(list[Released]).decode


def with_released_ids(store: Store, entries: Sequence[Entry]) -> list[Entry]:
    """The same entries, each with the id under which its page is stored already, if it is."""
    result = list(entries)
    if not (any(entry.written for entry in entries) and _has_released_pages(store)):
        return result
    rows: defaultdict[str, list[tuple[int, Page, Written]]] = defaultdict(list)
    for row, (page, _, written) in enumerate(entries):
        if written:
            rows[_key(page, written.published)].append((row, page, written))
    changed = {}
    for key, data in store.records(_SHELF, rows).items():
        candidates = _decode(data)
        # Equal sites pair first, so that a reprint on another site cannot take the original's id.
        for same_site in (True, False):
            for _, page, written in rows[key]:
                _take(candidates, page, written, same_site)
        # A record whose own id went to another gets a new one, so that neither is overwritten.
        ids = {each.id: short_hash(each.id) for each in candidates if each.taken_by}
        ids |= {each.taken_by: each.id for each in candidates if each.taken_by}
        for row, page, _ in rows[key]:
            result[row] = result[row]._replace(page=replace(page, id=ids.get(page.id, page.id)))
        if candidates != _decode(data):
            changed[key] = candidates
    _save(store, changed)
    return result


def blockable(entry: Entry) -> list[Page]:
    """The page under each id by which it may have been blocked: a deleted page is not listed."""
    page = entry.page
    released = entry.written and content_id(page.site, page.published, page.title, page.text)
    return [page, replace(page, id=released)] if released and released != page.id else [page]


def _take(candidates: list[Released], page: Page, written: Written, same_site: bool) -> None:
    if any(each.taken_by == page.id for each in candidates):
        return
    fitting = [
        each
        for each in candidates
        if not each.taken_by
        and written.published in (each.published, clock_time(each.published))
        # After an alias was changed or removed, only the file still links the two names.
        and (each.site in (page.site, written.site) if same_site else each.origin == _origin(page))
    ]
    if fitting:
        best = max(fitting, key=lambda each: (each.site == page.site) + (each.id == page.id))
        best.taken_by = page.id


def _has_released_pages(store: Store) -> bool:
    """The first call lists them, before any page is stored under today's kind of id."""
    if listed := raw_record(store, _SHELF, _LISTED):
        return listed == b"true"
    pairs = filter(None, (_released(stored.page) for stored in store.scan()))
    any_found = False
    while found := list(islice(pairs, _PAGES_AT_ONCE)):
        any_found = True
        stored = store.records(_SHELF, {key for key, _ in found})
        lists = {key: _decode(data) for key, data in stored.items()}
        for key, released in found:
            if all(each.id != released.id for each in lists.setdefault(key, [])):
                lists[key].append(released)
        _save(store, lists)
    store.swap(_SHELF, _LISTED, None, msgspec.json.encode(any_found))
    return any_found


def _released(page: Page) -> tuple[str, Released] | None:
    published = page.published
    if UNUSED_DATE in page.meta:  # its id hashed a future date that the page does not keep
        with suppress(InputError):
            published = read_published(page.meta[UNUSED_DATE], UTC)
    elif page.id != content_id(page.site, published, page.title, page.text):
        return None
    return _key(page, published), Released(page.id, page.site, published, _origin(page))


def _key(page: Page, published: str | None) -> str:
    return content_id(None, clock_time(published), page.title, page.text)


def _origin(page: Page) -> str:
    return short_hash(f"{PurePath(page.source or '').name}\n{sorted(page.meta.items())}")


def _save(store: Store, lists: dict[str, list[Released]]) -> None:
    if lists:
        records = {(_SHELF, key): msgspec.json.encode(each) for key, each in lists.items()}
        store.commit(Outcome("index", records=dict(records)))
