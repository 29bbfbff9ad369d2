"""Remember, from one batch and run to the next, what each site repeats on its pages."""

from collections.abc import Iterable, Sequence
from itertools import islice

import msgspec

from storyloom.model import Page
from storyloom.store.protocol import Outcome, Store
from storyloom.store.records import decoded
from storyloom.text.wrapping.repeats import SiteRepeats

REPEATS_SHELF = "job.repeats"
_PAGES_BETWEEN_SAVING, _BATCH_PAGES = 50_000, 2000


class Repeats:
    """Of two runs at once, the later's record stays. The other's loss only delays learning."""

    def __init__(self, store: Store | None = None) -> None:
        self._store = store
        self._sites: dict[str, SiteRepeats] = {}
        self._unsaved = 0

    def learn(self, pages: Sequence[Page]) -> dict[str, frozenset[int]]:
        """Take these pages in, and give the fingerprints of what their sites repeat."""
        if self._unsaved >= _PAGES_BETWEEN_SAVING:
            self.save()
        sites = {page.site for page in pages if page.site}
        unknown = sites - self._sites.keys()
        stored = self._store.records(REPEATS_SHELF, unknown) if self._store and unknown else {}
        self._sites |= {site: decoded(stored.get(site), SiteRepeats) for site in unknown}
        for page in pages:
            if page.site:
                self._sites[page.site].learn(page)
        self._unsaved += len(pages)
        return {site: frozenset(self._sites[site].repeated) for site in sites}

    def save(self) -> None:
        if self._store and self._sites:
            encode = msgspec.json.encode
            records = {(REPEATS_SHELF, site): encode(each) for site, each in self._sites.items()}
            self._store.commit(Outcome(REPEATS_SHELF, records=dict(records)))
            self._sites, self._unsaved = {}, 0


def relearn(store: Store, pages: Iterable[Page]) -> None:
    """Replace what the store remembers by what these pages show."""
    forgotten = [(REPEATS_SHELF, site) for site in store.records(REPEATS_SHELF)]
    store.commit(Outcome(REPEATS_SHELF, records=dict.fromkeys(forgotten)))
    repeats, rest = Repeats(store), iter(pages)
    while batch := list(islice(rest, _BATCH_PAGES)):
        repeats.learn(batch)
    repeats.save()
