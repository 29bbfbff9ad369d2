"""Who had it first: each site's first report on a story."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import compress

from storyloom.algorithms.timelines.precedence import closeness, places
from storyloom.answers.reports import Report
from storyloom.model import BARE_DAY_LENGTH, Page
from storyloom.search.results import FirstReport

# The `closeness` that a page needs; and that needed if it is of the day before the happening.
_CLOSE, _CLOSE_ON_THE_EVE = 0.4, 0.9
_VOTERS = 60
# A day begins this long before the configured zone's in zones to the east.
_ZONES_AHEAD = timedelta(hours=9)


def on_the_story(reports: Sequence[Report], zone: tzinfo) -> list[Report]:
    """A story's pages, less those that tell something else or are older than the happening."""
    votes = Counter(each.lead_day for each in reports[:_VOTERS] if each.lead_day)
    enough = max(2, max(votes.values(), default=0) / 2)
    happened = min((day for day, count in votes.items() if count >= enough), default=0)

    def belongs(report: Report, close: float) -> bool:
        moment = report.stored.page.moment(zone)
        early = happened - (moment + _ZONES_AHEAD).toordinal() if moment else 0
        return early <= 1 and close >= (_CLOSE_ON_THE_EVE if early == 1 else _CLOSE)

    return list(compress(reports, map(belongs, reports, closeness([r.keywords for r in reports]))))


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
