"""The other copies of a report, which "also at 2 sites" unfolds."""

from collections.abc import Iterable

from storyloom.model import Page
from storyloom.search.results import Hit
from storyloom.store.protocol import Among, Store

_LISTED = 20


def copies_of(store: Store, hits: Iterable[Hit]) -> dict[str, list[Page]]:
    """By a hit's id, the earliest other pages with its text."""
    originals = {hit.id: hit.reprint_of or hit.id for hit in hits if hit.reprints}
    if not originals:
        return {}
    sets: dict[str, list[str]] = {original: [] for original in originals.values()}
    for state in sorted(store.states(Among("reprint_of", sets)), key=lambda state: state.order):
        sets[state.reprint_of].append(state.id)
    listed = {
        hit: [page for page in sets[original] if page != hit][:_LISTED]
        for hit, original in originals.items()
    }
    wanted = Among("id", {page for ids in listed.values() for page in ids})
    pages = {stored.page.id: stored.page for stored in store.scan(wanted)}
    return {hit: [pages[page] for page in ids if page in pages] for hit, ids in listed.items()}
