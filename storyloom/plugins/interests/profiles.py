"""One site across events: what it takes up, what it passes over, and who is like it."""

from collections import defaultdict
from collections.abc import Sequence

from storyloom.plugins.interests.results import (
    Overview,
    Side,
    SimilarSite,
    SiteInterests,
    SiteProfile,
    TopicProfile,
)
from storyloom.plugins.interests.views import others_share

# A site passes over a sub-topic if the others' rate would give it this many pages on it, and it
# has at most this share of them.
_EXPECTED_PAGES, _PASSED_OVER_SHARE = 3, 0.25
_DOUBT_PAGES, _MOST_SIMILAR = 3, 20


def site_profile(site: str, events: Sequence[tuple[str, Overview]], problem: str) -> SiteProfile:
    """`events` come with their labels. `problem` is what to say if the site is in none."""
    covered = [
        (label, overview, row)
        for label, overview in events
        for row in overview.sites
        if row.site == site
    ]
    covered.sort(key=lambda event: -event[2].pages)
    topics = [
        TopicProfile(overview.topic, label, row.pages, _sides(overview, row))
        for label, overview, row in covered
    ]
    similar = _similar([(overview, row) for _, overview, row in covered])
    return SiteProfile(site, None if topics else problem, topics, similar)


def _sides(overview: Overview, row: SiteInterests) -> list[Side]:
    sides = []
    for subtopic, interest, pages in zip(
        overview.subtopics, row.interests, row.counts, strict=True
    ):
        others = others_share(overview, row, subtopic.id)
        expected = others * row.pages
        passed_over = expected >= _EXPECTED_PAGES and pages <= _PASSED_OVER_SHARE * expected
        sides.append(Side(subtopic.id, subtopic.label, interest, pages, others, passed_over))
    return sorted(sides, key=lambda side: -side.interest)


def _similar(events: Sequence[tuple[Overview, SiteInterests]]) -> list[SimilarSite]:
    """An event counts for as many pages as the smaller of the two sites has in it."""
    shared: defaultdict[str, list[tuple[float, int, int]]] = defaultdict(list)
    for overview, row in events:
        for other in overview.sites:
            if other is not row:
                overlap = sum(map(min, row.interests, other.interests))
                shared[other.site].append((overlap, min(row.pages, other.pages), other.pages))
    similar = []
    for site, meetings in shared.items():
        overlaps, weights, pages = zip(*meetings, strict=True)
        agreed = sum(overlap * weight for overlap, weight in zip(overlaps, weights, strict=True))
        mean, score = (round(agreed / (sum(weights) + doubt), 4) for doubt in (0, _DOUBT_PAGES))
        similar.append(SimilarSite(site, len(meetings), sum(pages), mean, score))
    return sorted(similar, key=lambda other: (-other.score, other.site))[:_MOST_SIMILAR]
