"""Which pages may not come back: the deleted, the blocked and the expired."""

import time
from collections.abc import Sequence
from typing import Literal, TypeAlias

import msgspec

from storyloom.config import Config
from storyloom.model import SECONDS_PER_DAY, Page
from storyloom.store.protocol import Store

BARS_SHELF = "bars"
AGE_KEY = "before"
# A deleted page is kept out of polls. A blocked one is kept out however it arrives.
Bar: TypeAlias = Literal["deleted", "blocked"]


def bar_keys(ids: Sequence[str], sites: Sequence[str]) -> list[str]:
    return [f"id={page}" for page in ids] + [f"site={site}" for site in sites]


def retention_cutoff(config: Config) -> int | None:
    days = config.index.retention_days
    return int(time.time()) - days * SECONDS_PER_DAY if days else None


def refusals(
    store: Store, config: Config, pages: Sequence[Page], *, from_source: bool
) -> dict[str, str]:
    """The reason for each page that is to be left out."""
    sites = list({page.site for page in pages if page.site})
    keys = [
        *bar_keys([page.id for page in pages], sites),
        f"{AGE_KEY}=deleted",
        f"{AGE_KEY}=blocked",
    ]
    bars = {key: msgspec.json.decode(data) for key, data in store.records(BARS_SHELF, keys).items()}
    in_force = ("deleted", "blocked") if from_source else ("blocked",)
    cutoffs = {bar: bars.get(f"{AGE_KEY}={bar}") for bar in in_force}
    cutoffs["older than `index.retention_days`"] = retention_cutoff(config)
    reasons = {}
    for page in pages if bars or config.index.retention_days else ():
        found = [
            bars[key] for key in bar_keys([page.id], [page.site or ""]) if bars.get(key) in in_force
        ]
        if (published := page.time) is not None:
            found += [
                why for why, cutoff in cutoffs.items() if cutoff is not None and published < cutoff
            ]
        if found:
            reasons[page.id] = found[0]
    return reasons
