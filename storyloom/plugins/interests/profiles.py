"""One site across events: what it takes up, what it passes over, and who is like it."""

from collections import defaultdict
from collections.abc import Sequence

from storyloom.plugins.interests.claims import Claims, others_share
from storyloom.plugins.interests.records import Mined
from storyloom.plugins.interests.results import (
    Overview,
    Side,
    SimilarSite,
    SiteInterests,
    SiteProfile,
    TopicProfile,
)
from storyloom.store.protocol import Store

_DOUBT_PAGES, _MOST_SIMILAR = 3, 20


def site_profile(
    store: Store, site: str, events: Sequence[tuple[str, Mined]], problem: str = ""
) -> SiteProfile:
    """`events` come with their labels. `problem` is what to say if the site is in none."""
    covered = [
        (label, mined, row)
        for label, mined in events
        for row in mined.overview.sites
        if row.site == site
    ]
    topics = [
        TopicProfile(mined.overview.topic, label, row.pages, _sides(store, mined, row))
        for label, mined, row in covered
    ]
    similar = similar_sites(site, [mined.overview for _, mined in events])
    return SiteProfile(site, None if topics else problem, topics, similar)


def _sides(store: Store, mined: Mined, row: SiteInterests) -> list[Side]:
    skipped = {gap.subtopic: gap.skipped for gap in Claims(store, mined).gaps(row)}
    sides = [
        Side(
            subtopic.id,
            subtopic.label,
            row.interests[place],
            row.counts[place],
            others_share(mined.overview, row, place),
            subtopic.id in skipped,
            skipped.get(subtopic.id, []),
        )
        for place, subtopic in enumerate(mined.overview.subtopics)
    ]
    return sorted(sides, key=lambda side: (-side.pages, -side.interest))


def similar_sites(site: str, events: Sequence[Overview]) -> list[SimilarSite]:
    """An event counts for as many pages as the smaller of the two sites has in it."""
    shared: defaultdict[str, list[tuple[float, int, int]]] = defaultdict(list)
    for overview, row in ((each, row) for each in events for row in each.sites if row.site == site):
        for other in overview.sites:
            if other is not row:
                overlap = sum(map(min, row.interests, other.interests))
                shared[other.site].append((overlap, min(row.pages, other.pages), other.pages))
    similar = []
    for name, meetings in shared.items():
        overlaps, weights, pages = zip(*meetings, strict=True)
        agreed = sum(overlap * weight for overlap, weight in zip(overlaps, weights, strict=True))
        mean, score = (round(agreed / (sum(weights) + doubt), 4) for doubt in (0, _DOUBT_PAGES))
        similar.append(SimilarSite(name, len(meetings), sum(pages), mean, score))
    return sorted(similar, key=lambda other: (-other.score, other.site))[:_MOST_SIMILAR]
