"""Which pages may not come back: the deleted, the blocked and the expired."""

import time
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

import msgspec

from storyloom.config import Config
from storyloom.model import SECONDS_PER_DAY, Page
from storyloom.store.protocol import Store
from storyloom.store.records import read_record

# A key is `id=…`, `site=…` or `host=…` with a `Block`, or one of AGE_KEYS with a time.
BLOCKS_SHELF = "bars"
AGE_KEYS = {"deleted": "before=deleted", "blocked": "before=blocked"}
UNBLOCKS_KEY = "unblocks"
# Pages that were deleted, by name or for their age, are kept out of polls. A blocked one is kept
# out however it arrives.
Block: TypeAlias = Literal["deleted", "deleted for its age", "blocked"]


def retention_cutoff(config: Config) -> int | None:
    days = config.index.retention_days
    return int(time.time()) - days * SECONDS_PER_DAY if days else None


def unblock_count(store: Store) -> int:
    """When this rises, a source should offer again the pages that the store lacks."""
    return read_record(store, BLOCKS_SHELF, UNBLOCKS_KEY, int)


def page_host(page: Page) -> str:
    from storyloom.text.sites import host_of

    return ((page.url and host_of(page.url)) or page.site or "").rstrip(".")


def host_keys(page: Page) -> list[str]:
    """A host stands for those below it too, and `www.` makes no difference."""
    labels = page_host(page).split(".")
    hosts = [".".join(labels[start:]) for start in range(len(labels) - 1)]
    return [f"host={host}" for host in (*hosts, f"www.{page_host(page)}")]


def _keys(page: Page) -> Iterable[str]:
    return f"id={page.id}", f"site={page.site or ''}", *host_keys(page)


def refusals(
    store: Store, config: Config, pages: Sequence[Page], *, from_source: bool
) -> dict[str, str]:
    """The reason for each page that is to be left out."""
    keys = [_keys(page) for page in pages]
    records = store.records(BLOCKS_SHELF, {*AGE_KEYS.values()}.union(*keys))
    blocks = {key: msgspec.json.decode(data) for key, data in records.items()}
    cutoffs = {
        "blocked": blocks.get(AGE_KEYS["blocked"]),
        "older than `index.retention_days`": retention_cutoff(config),
    }
    # Format 1 kept a deletion by age as a time. One in the future would refuse all news.
    if from_source and blocks.get(AGE_KEYS["deleted"], 0) < time.time():
        cutoffs["deleted"] = blocks.get(AGE_KEYS["deleted"])
    reasons: dict[str, str] = {}
    for page, own in zip(pages, keys, strict=True) if blocks or any(cutoffs.values()) else ():
        found = [blocks[key] for key in own if key in blocks]
        if (published := page.time) is not None:
            found += [why for why, end in cutoffs.items() if end is not None and published < end]
        for reason in found:
            if from_source or not reason.startswith("deleted"):
                reasons.setdefault(page.id, reason)
    return reasons
