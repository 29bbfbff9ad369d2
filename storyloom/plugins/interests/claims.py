"""What may be said of a site: that it pushes a sub-topic, or that it passes one over."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from storyloom.plugins.interests.records import Mined
from storyloom.plugins.interests.results import (
    FEWEST_PAGES,
    Gap,
    Outlier,
    Outliers,
    Overview,
    SiteInterests,
    SkippedStory,
)
from storyloom.plugins.interests.views import evidence, pages_on
from storyloom.store.groups import read_groups
from storyloom.store.matching import InGroup, Tag
from storyloom.store.protocol import Among, Store

# The share of events in which chance may give a claim, for each of the two kinds.
_FALSE_CLAIMS = 0.05
# Counted in stories, the evidence is a part of that in pages, so its bar is this much lower.
_STORY_LENIENCE = 10
_OUTLIER_PAGES, _OUTLIER_RATIO, _OUTLIER_EVIDENCE = 3, 2, 5
# "Next to nothing" is this part of what the others' rate would give, and of the site's own pages.
_GAP_RATIO, _GAP_SHARE = 0.25, 0.05
_EXPECTED_PAGES, _MOST_SKIPPED = 3, 50


def others_share(overview: Overview, row: SiteInterests, place: int) -> float:
    pages = overview.subtopics[place].pages - row.counts[place]
    return pages / (overview.pages - row.pages)


class _Tally:
    """Things of the sites, by the place of their sub-topic."""

    def __init__(self, cells: Counter[tuple[str, int]]) -> None:
        self._cells = cells
        self._sites = Counter(site for site, _ in cells.elements())
        self._places = Counter(place for _, place in cells.elements())

    def chance(self, site: str, place: int, *, or_more: bool) -> float:
        """Fisher's exact test: that a blind draw gives the site so many, or else more or fewer."""
        count, drawn, marked = self._cells[site, place], self._sites[site], self._places[place]
        rest = self._sites.total() - marked
        fewest, most = max(0, drawn - rest), min(drawn, marked)
        all_ways = _log_ways(marked + rest, drawn)
        return sum(
            math.exp(_log_ways(marked, hits) + _log_ways(rest, drawn - hits) - all_ways)
            for hits in (range(count, most + 1) if or_more else range(fewest, count + 1))
        )


def _log_ways(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


class Claims:
    def __init__(self, store: Store, mined: Mined) -> None:
        self._store, self._mined, self._overview = store, mined, mined.overview
        self._judged = [row for row in mined.overview.sites if row.pages >= FEWEST_PAGES]
        self._places = range(len(mined.ids))

    def listed(self) -> Outliers:
        leads = [lead for row in self._judged for lead in self._outliers(row)]
        leads.sort(key=lambda lead: lead[0])
        gaps = [gap for row in self._judged for gap in self.gaps(row)]
        return Outliers([lead for _, lead in leads], gaps, **self._mined.view)

    def gaps(self, row: SiteInterests) -> Iterator[Gap]:
        """The sub-topics on which the site has next to nothing, even in passing."""
        if not self._overview.map:  # 0.1.0 did not store what each page mentions
            return
        for place in self._places:
            expected, count = self._expected(row, place), row.counts[place]
            most = min(_GAP_RATIO * expected, _GAP_SHARE * row.pages)
            if expected < _EXPECTED_PAGES or count > most:
                continue
            if self._chance(row, place, or_more=False) * self._possible_gaps >= _FALSE_CLAIMS:
                continue
            pages = [page for page in self._mined.pages if place in (page.place, *page.mentions)]
            own = sum(page.site == row.site for page in pages)
            usual = (len(pages) - own) / (self._overview.pages - row.pages) * row.pages
            most = min(_GAP_RATIO * usual, _GAP_SHARE * row.pages)
            if own <= most:
                skipped, elsewhere = self._skipped(row.site, place)
                if skipped and own + elsewhere <= most:
                    yield Gap(*self._figures(row, place), skipped)

    def _outliers(self, row: SiteInterests) -> Iterator[tuple[float, Outlier]]:
        for place in self._places:
            if row.counts[place] >= max(
                _OUTLIER_PAGES, _OUTLIER_RATIO * self._expected(row, place)
            ):
                chance = self._chance(row, place, or_more=True)
                # Of many cells some stand out by luck, so the bar rises with their number.
                if chance * len(self._judged) * len(self._places) < _FALSE_CLAIMS:
                    pages = pages_on(self._mined.pages, place)
                    own = [page for page in pages if page.site == row.site]
                    shown = evidence(self._store, own[:_OUTLIER_EVIDENCE], place)
                    yield chance, Outlier(*self._figures(row, place), shown)

    def _figures(self, row: SiteInterests, place: int) -> tuple[str, int, int, int, float, float]:
        count, others = row.counts[place], others_share(self._overview, row, place)
        return row.site, self._mined.ids[place], row.pages, count, count / row.pages, others

    def _expected(self, row: SiteInterests, place: int) -> float:
        return others_share(self._overview, row, place) * row.pages

    @cached_property
    def _possible_gaps(self) -> int:
        cells = ((row, place) for row in self._judged for place in self._places)
        return sum(self._expected(*cell) >= _EXPECTED_PAGES for cell in cells)

    @cached_property
    def _tallies(self) -> tuple[_Tally, _Tally]:
        """Of pages and of stories: ten pages on one story are one choice of the site's, not ten."""
        pages = self._mined.pages
        stories = {
            (page.site, page.place, page.id if page.story < 0 else page.story) for page in pages
        }
        return (
            _Tally(Counter((page.site, page.place) for page in pages)),
            _Tally(Counter((site, place) for site, place, _ in stories)),
        )

    def _chance(self, row: SiteInterests, place: int, *, or_more: bool) -> float:
        pages, stories = (each.chance(row.site, place, or_more=or_more) for each in self._tallies)
        return max(pages, stories / _STORY_LENIENCE)

    def _skipped(self, site: str, place: int) -> tuple[list[SkippedStory], int]:
        """The sub-topic's stories that the site has no page in, and the number of those that it
        has only outside the event: in another language, say, or in words that the query lacks.
        """
        stories: defaultdict[int, dict[str, str]] = defaultdict(dict)
        for page in pages_on(self._mined.pages, place):
            stories[page.story].setdefault(page.site, page.id)
        unseen = sorted((pages for pages in stories.values() if site not in pages), key=len)[::-1]
        sizes = {next(iter(pages.values())): len(pages) for pages in unseen[:_MOST_SKIPPED]}
        found = {each.state.story: each for each in self._store.scan(Among("id", sizes))}
        counts = self._store.counts(Tag("site", site), [InGroup("story", each) for each in found])
        groups = read_groups(self._store, "story", found)
        skipped = [
            SkippedStory(
                story,
                groups[story].label if story in groups else page.headline,
                sizes[page.page.id],
            )
            for (story, page), count in zip(found.items(), counts, strict=True)
            if not count
        ]
        return sorted(skipped, key=lambda each: (-each.sites, each.id)), len(found) - len(skipped)
