"""Saved searches, and the queue of what their webhooks are yet to be sent."""

import base64
import secrets
import time
from collections import Counter
from datetime import UTC, datetime
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct

from storyloom.plugins import (
    Core,
    Filters,
    InputError,
    NotFoundError,
    Shelf,
    Store,
    check_request,
    filter_values,
    filters_of,
)
from storyloom.plugins.changes.matching import matching_stories

MOST_SEARCHES = 500
SECRET_PREFIX = "whsec_"


class NewSearch(Filters, kw_only=True):
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    webhook: (
        Annotated[str, Meta(max_length=2000, examples=["https://hooks.example/news"])] | None
    ) = None


class SavedSearch(Struct):
    """`webhook` is only the scheme and host, as the rest of such an address is often a secret."""

    id: str
    name: str
    filters: Filters
    webhook: str | None
    created: datetime
    delivered: int = 0
    given_up: int = 0
    waiting: int = 0
    last_success: datetime | None = None
    error: str | None = None
    secret: str | None = None  # only in the reply that saves the search


class StoredSearch(Struct):
    shown: SavedSearch
    url: str | None
    secret: str
    trusted: bool  # the operator's own address, which may be private


class Delivery(Struct):
    """It names a story and holds nothing of it: the body is made when it is sent."""

    search: str
    event: Literal["story.matched", "stories.too_many", "test"]
    queued: float
    story: str | None = None
    attempts: int = 0
    due: float = 0


def search_shelf(store: Store) -> Shelf[StoredSearch]:
    return Shelf(store, "changes.searches", StoredSearch)


def queue_shelf(store: Store) -> Shelf[Delivery]:
    """By delivery id."""
    return Shelf(store, "changes.queue", Delivery)


def announced_shelf(store: Store, search: str) -> Shelf[str]:
    """For each story that has matched, its delivery id, or "" if it was no news."""
    return Shelf(store, f"changes.announced.{search}", str)


def random_delivery_id() -> str:
    return f"msg_{secrets.token_hex(12)}"


class Searches:
    """`Storyloom.searches`. A search is named by its id or its name."""

    def __init__(self, loom: Core) -> None:
        self._loom, self._store = loom, loom.store
        self._searches, self._queue = search_shelf(loom.store), queue_shelf(loom.store)

    def all(self) -> list[SavedSearch]:
        found = [stored.shown for stored in self._searches.read().values()]
        waiting = Counter(each.search for each in self._queue.read().values()) if found else {}
        for search in found:
            search.waiting = waiting.get(search.id, 0)
        return sorted(found, key=lambda search: search.created)

    def get(self, search: str) -> SavedSearch:
        for each in self.all():
            if search in (each.id, each.name):
                return each
        raise NotFoundError(f"no saved search has the id or name {search!r}")

    def add(
        self, name: str, q: str = "", *, webhook: str | None = None, **filters: Any
    ) -> SavedSearch:
        """The filters are those of `search`. Only this result has the webhook's `secret`."""
        values = filter_values(q, **filters) | {"name": name, "webhook": webhook}
        return self.save(check_request(values, NewSearch), trusted=True)

    def save(self, wanted: NewSearch, *, trusted: bool) -> SavedSearch:
        name, url = " ".join(wanted.name.split()), (wanted.webhook or "").strip() or None
        others = self.all()
        if not name or any(name == other.name for other in others):
            raise InputError("`name` must be one that no other saved search has")
        if len(others) >= MOST_SEARCHES:
            raise InputError(f"there are {MOST_SEARCHES} saved searches already: remove one")
        filters, origin = Filters(**filters_of(wanted)), url and _origin(url)
        matching_stories(self._loom, filters, [], 0)  # refuses filters that cannot be used
        shown = SavedSearch(secrets.token_hex(6), name, filters, origin, datetime.now(UTC))
        secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
        self._searches.write({shown.id: StoredSearch(shown, url, secret, trusted)})
        shown.secret = url and secret
        return shown

    def remove(self, search: str) -> SavedSearch:
        """What its webhook was yet to be sent is dropped."""
        found = self.get(search)
        self._searches.write({found.id: None})
        queue = self._queue.read()
        self._queue.write({key: None for key in queue if queue[key].search == found.id})
        announced_shelf(self._store, found.id).clear()
        return found

    def test(self, search: str) -> SavedSearch:
        """Queue a delivery of the type `test`, for the `webhooks` job to send."""
        found = self.get(search)
        if not found.webhook:
            raise InputError(f"the saved search {found.name!r} has no webhook")
        self._queue.write({random_delivery_id(): Delivery(found.id, "test", time.time())})
        return self.get(found.id)

    def warnings(self) -> list[str]:
        return [f"saved search {each.name!r}: {each.error}" for each in self.all() if each.error]


def _origin(url: str) -> str:
    """No message may quote the address."""
    try:
        parts = urlsplit(url)
        _ = parts.port  # raises if it is no number
        if parts.scheme in ("http", "https") and parts.hostname and len(url.split()) == 1:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    except ValueError:
        pass
    raise InputError("`webhook` is not an http(s) URL")


def note_outcome(store: Store, search: str, error: str | None, given_up: bool = False) -> None:
    """No error is a delivery that succeeded."""

    def change(stored: StoredSearch | None) -> StoredSearch | None:
        if stored:
            stored.shown.error = error
            stored.shown.given_up += given_up
            if not error:
                stored.shown.delivered += 1
                stored.shown.last_success = datetime.now(UTC)
        return stored

    search_shelf(store).update(search, change)
