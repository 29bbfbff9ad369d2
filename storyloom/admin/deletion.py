"""Delete pages so that nothing of them stays in view."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from storyloom.config import Config
from storyloom.core.blocklist import AGE_KEY, BARS_SHELF, Bar, bar_keys
from storyloom.model import GROUP_KINDS, PageState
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


def chosen_pages(store: Store, config: Config, choice: Choice) -> list[PageState]:
    if choice.ids:
        return store.states(Among("id", set(choice.ids)))
    parts: list[Condition] = []
    if choice.sites:
        parts.append(AnyOf(tuple(Tag("site", site) for site in _sites(config, choice.sites))))
    if day := choice.first_kept_day(config):
        parts.append(Days(date.min, date.fromordinal(max(day.toordinal() - 1, 1))))
    store.publish()
    return store.states(Among("id", list(store.matching_ids(AllOf(tuple(parts))))))


def _sites(config: Config, sites: Sequence[str]) -> list[str]:
    return list(map(SiteNamer(config.site_aliases), sites))


def bar(store: Store, config: Config, choice: Choice, pages: Sequence[PageState]) -> None:
    kind: Bar = "blocked" if choice.block else "deleted"
    day = choice.first_kept_day(config)
    if day and not choice.sites:
        cutoff = int(datetime.combine(day, time(), config.zone).timestamp())
        update_record(store, BARS_SHELF, f"{AGE_KEY}={kind}", int, partial(max, cutoff))
        return
    # Deleting a site's pages does not stop its new ones, unless it is blocked.
    sites = _sites(config, choice.sites) if choice.block and not day else []
    keys = bar_keys([] if sites else choice.ids or [page.id for page in pages], sites)
    kept = store.records(BARS_SHELF, keys) if kind == "deleted" else {}
    records = {(BARS_SHELF, key): msgspec.json.encode(kind) for key in keys if key not in kept}
    store.commit(Outcome("delete", records=dict(records)))


def lift_bars(
    store: Store, config: Config, ids: Sequence[str], sites: Sequence[str], ages: bool
) -> int:
    keys = bar_keys(ids, _sites(config, sites))
    keys += [f"{AGE_KEY}=deleted", f"{AGE_KEY}=blocked"] if ages else []
    found = store.records(BARS_SHELF, keys)
    store.commit(Outcome("unblock", records={(BARS_SHELF, key): None for key in found}))
    return len(found)


def remove(store: Store, pages: Sequence[PageState]) -> int:
    """Labels go with the pages, since they may quote them. The next run makes new ones."""
    with store.writing():
        deleted = store.delete([page.id for page in pages])
        labels = {(str(kind), getattr(page, kind)): None for kind in GROUP_KINDS for page in pages}
        store.commit(Outcome("delete", records=dict(labels)))
    return deleted
