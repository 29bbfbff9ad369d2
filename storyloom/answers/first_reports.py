"""Who had it first: each site's first report on a story."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import islice

from storyloom.algorithms.timelines.precedence import closeness, places
from storyloom.answers.reports import Report
from storyloom.model import BARE_DAY_LENGTH, Page
from storyloom.search.results import FirstReport

# The `closeness` that a page needs to be on the story, to be its first page, and to be so on the
# day before the happening.
_CLOSE, _CLOSE_AS_FIRST, _CLOSE_ON_THE_EVE = 0.4, 0.7, 0.9
_VOTERS, _FLASH_LENGTH = 60, 80
# A day begins this long before the configured zone's in zones to the east.
_ZONES_AHEAD = timedelta(hours=9)


def story_closeness(reports: Sequence[Report]) -> dict[Report, float]:
    """By headline and lead; or by the headline alone, if that is all that a news flash has.

    A set of copies counts once, or its words would pass for the story's.
    """
    texts = {each.stored.state.reprint_of: each for each in reversed(reports)}
    whole = closeness([each.keywords for each in texts.values()])
    headlines = closeness([set(each.stored.analysis.title.split()) for each in texts.values()])
    by_text = {
        original: max(close, headline if len(report.text) < _FLASH_LENGTH else 0)
        for (original, report), close, headline in zip(texts.items(), whole, headlines, strict=True)
    }
    return {each: by_text[each.stored.state.reprint_of] for each in reports}


def on_the_story(close: Mapping[Report, float], zone: tzinfo) -> list[Report]:
    """A story's pages, oldest first, less those that tell something else or precede it."""
    votes = Counter(each.lead_day for each in islice(close, _VOTERS) if each.lead_day)
    enough = max(2, max(votes.values(), default=0) / 2)
    happened = min((day for day, count in votes.items() if count >= enough), default=0)

    def can_be_first(report: Report) -> bool:
        moment = report.stored.page.moment(zone)
        early = happened - (moment + _ZONES_AHEAD).toordinal() if moment else 0
        return early <= 1 and close[report] >= (
            _CLOSE_ON_THE_EVE if early == 1 else _CLOSE_AS_FIRST
        )

    first = next(filter(can_be_first, close), None)
    start = first.stored.state.order[0] if first else -math.inf
    return [each for each in close if each.stored.state.order[0] >= start and close[each] >= _CLOSE]


def first_reports(reports: Sequence[Report], zone: tzinfo) -> list[FirstReport]:
    """In order of place, and equals by site. A page with no site or no date cannot be placed."""
    firsts: dict[str, tuple[tuple[float, float], str, Report]] = {}
    for report in reports:
        page = report.stored.page
        if page.site and page.published:
            entry = _interval(page, page.published, zone), page.published, report
            if page.site not in firsts or entry[0] < firsts[page.site][0]:
                firsts[page.site] = entry
    entries = [firsts[site] for site in sorted(firsts)]
    ranks = places([interval for interval, _, _ in entries])
    sharing = Counter(ranks)
    found = [
        FirstReport(
            place, sharing[place] > 1, published, each.quotable.stored.headline, each.source
        )
        for place, (_, published, each) in zip(ranks, entries, strict=True)
    ]
    return sorted(found, key=lambda each: each.place)


def _interval(page: Page, published: str, zone: tzinfo) -> tuple[float, float]:
    if len(published) > BARE_DAY_LENGTH:
        return (page.time or 0,) * 2
    day = date.fromisoformat(published)
    start, end = (datetime.combine(day, clock, zone) for clock in (time.min, time.max))
    return start.timestamp(), end.timestamp()
