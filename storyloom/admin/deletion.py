"""Delete pages so that nothing of them stays in view."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from storyloom.config import Config
from storyloom.core.blocklist import (
    AGE_KEYS,
    BLOCKS_SHELF,
    UNBLOCKS_KEY,
    Block,
    host_keys,
    page_host,
)
from storyloom.errors import InputError
from storyloom.model import GROUP_KINDS, Page, PageState
from storyloom.store.matching import AllOf, AnyOf, Condition, Days, Tag
from storyloom.store.protocol import Among, Outcome, Store
from storyloom.store.records import update_record
from storyloom.text.sites import SiteNamer


class Choice(Struct, forbid_unknown_fields=True, kw_only=True):
    """Pages by id, or else by site and age: a page must match all that is given."""

    ids: Annotated[list[str], Meta(max_length=100_000)] = []
    sites: Annotated[list[str], Meta(max_length=200)] = []
    before: date | None = None
    older_than_days: Annotated[int, Meta(ge=0, le=100_000)] | None = None
    block: bool = False

    def __post_init__(self) -> None:
        ages = (self.before is not None) + (self.older_than_days is not None)
        if bool(self.ids) == bool(self.sites or ages) or ages > 1:
            raise ValueError("give either ids, or sites, one age or both")

    def first_kept_day(self, config: Config) -> date | None:
        if self.older_than_days is None:
            return self.before
        return datetime.now(config.zone).date() - timedelta(self.older_than_days)


class Plan(Struct):
    """What a deletion would do."""

    pages: list[PageState]
    hosts: dict[str, int]  # how many of those pages each host has, most first
    blocks: list[str]  # the keys to be blocked
    first_kept_day: date | None = None  # where all earlier pages are to be blocked


def plan_deletion(store: Store, config: Config, choice: Choice) -> Plan:
    day, keys = choice.first_kept_day(config), _site_keys(config, choice.sites)
    by_age = day if choice.block and not keys else None
    if by_age and by_age > datetime.now(config.zone).date():
        raise InputError(f"{day} is in the future, so blocking it would refuse the news to come")
    ids = choice.ids or _candidates(store, keys, day)
    pages, hosts = [], Counter[str]()
    for stored in store.scan(Among("id", set(ids))):
        if not keys or _is_named(stored.page, keys):
            pages.append(stored.state)
            hosts[page_host(stored.page) or "no site"] += 1
    # Without an age a site is blocked whole; with one, only the pages that go.
    blocks = keys if keys and not day else [] if by_age else _id_keys(choice, pages)
    return Plan(pages, dict(hosts.most_common()), blocks if choice.block else [], by_age)


def _site_keys(config: Config, names: Sequence[str]) -> list[str]:
    """A host within a site means that host alone, as `spam.substack.com` does."""
    namer = SiteNamer(config.site_aliases)
    return [
        f"host={host}" if (host := namer.inner_host(name)) else f"site={namer(name)}"
        for name in names
    ]


def _id_keys(choice: Choice, pages: Sequence[PageState]) -> list[str]:
    return [f"id={page}" for page in choice.ids or [page.id for page in pages]]


def _is_named(page: Page, keys: Sequence[str]) -> bool:
    return any(key in keys for key in (f"site={page.site}", *host_keys(page)))


def _candidates(store: Store, keys: Sequence[str], day: date | None) -> list[str]:
    parts: list[Condition] = []
    # Hosts are not indexed, and a host's pages may name any site.
    if keys and all(key.startswith("site=") for key in keys):
        parts.append(AnyOf(tuple(Tag(*key.split("=", 1)) for key in keys)))
    if day:
        parts.append(Days(date.min, date.fromordinal(max(day.toordinal() - 1, 1))))
    store.publish()
    return list(store.matching_ids(AllOf(tuple(parts))))


def keep_out(store: Store, config: Config, choice: Choice, plan: Plan) -> None:
    """A deletion keeps out just the pages that it removes, so no other news is lost to it."""
    if plan.first_kept_day:
        cutoff = int(datetime.combine(plan.first_kept_day, time(), config.zone).timestamp())
        update_record(store, BLOCKS_SHELF, AGE_KEYS["blocked"], int, partial(max, cutoff))
    block: Block = "blocked"
    keys = set(plan.blocks)
    if not choice.block:
        block = "deleted" if choice.ids or choice.sites else "deleted for its age"
        keys = set(_id_keys(choice, plan.pages))
        keys -= store.records(BLOCKS_SHELF, keys).keys()  # a block must not become less
    places = ((BLOCKS_SHELF, key) for key in keys)
    store.commit(Outcome("delete", records=dict.fromkeys(places, msgspec.json.encode(block))))


def unblock(
    store: Store, config: Config, ids: Sequence[str], sites: Sequence[str], ages: bool
) -> int:
    keys = [*(f"id={page}" for page in ids), *_site_keys(config, sites)]
    if ages:
        aged = msgspec.json.encode("deleted for its age")
        keys += [key for key, block in store.records(BLOCKS_SHELF).items() if block == aged]
        keys += AGE_KEYS.values()
    if found := store.records(BLOCKS_SHELF, keys):
        store.commit(Outcome("unblock", records={(BLOCKS_SHELF, key): None for key in found}))
        update_record(store, BLOCKS_SHELF, UNBLOCKS_KEY, int, lambda count: count + 1)
    return len(found)


def remove(store: Store, pages: Sequence[PageState]) -> int:
    """Labels go with the pages, since they may quote them. The next run makes new ones."""
    with store.writing():
        deleted = store.delete([page.id for page in pages])
        labels = {(str(kind), getattr(page, kind)): None for kind in GROUP_KINDS for page in pages}
        store.commit(Outcome("delete", records=dict(labels)))
    return deleted
