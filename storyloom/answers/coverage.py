"""A bounded sample of a search's pages, with the exact counts of all of them."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, datetime, tzinfo
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import replace

from storyloom.algorithms.timelines.days import Evidence, Mentions, Tally, typicality
from storyloom.answers.reports import Report
from storyloom.answers.results import Language
from storyloom.model import StoredPage
from storyloom.search.request import Filters, SearchRequest, filters_of
from storyloom.search.searcher import Searcher
from storyloom.search.snippets import Highlighter
from storyloom.store.matching import AllOf, Condition, Days, Found, FoundGroup, Phrase, Times
from storyloom.store.protocol import Among

_STORIES, _HITS, _PAGES = 60, 3, 200
# A longer timeline needs more to choose from.
_STORIES_PER_DAY, _PAGES_PER_DAY, _MOST_PAGES = 2, 25, 1000
# Up to this many matches, listing them all costs less than reading the sample.
_MOST_LISTED = 3000
_IN_LEAD, _IN_PASSING = 0.5, 0.15
_ECHO_DAYS = 1  # for so long, a page that gives no day is taken to retell its story
_EVERY_DAY = range(1, date.max.toordinal() + 1)
Item = TypeVar("Item")


def search_of(filters: Filters, **options: Any) -> SearchRequest:
    return SearchRequest(**filters_of(filters), **options)


class Coverage:
    """Reads enough of the pages that match `filters` for a timeline of `size` days."""

    def __init__(self, searcher: Searcher, filters: Filters, size: int) -> None:
        self._searcher, self.filters = searcher, filters
        stories = max(_STORIES, _STORIES_PER_DAY * size)
        query, self.found = searcher.find(search_of(filters, sort="size", size=stories, hits=_HITS))
        self.days = _days_allowed(query.condition, searcher.config.zone)
        pages = {hit.page.id: hit for hit in _hits(self.found)}
        wanted = min(max(_PAGES, _PAGES_PER_DAY * size), _MOST_PAGES)
        if len(pages) < self.found.total <= _MOST_LISTED:
            ids = list(searcher.store.matching_ids(query.condition))
            unread = [page for page in evenly(ids, wanted) if page not in pages]
            pages |= {each.page.id: each for each in searcher.store.scan(Among("id", unread))}
        elif len(pages) < self.found.total and (query.wanted or not self.found.has_more):
            best = searcher.find(search_of(filters, group="none", size=wanted))[1]
            pages |= {hit.page.id: hit for hit in _hits(best)}
        in_order = sorted(pages.values(), key=lambda stored: stored.state.order)
        self.reports = [Report(stored, searcher.config.zone) for stored in in_order]
        self._published = dict(self.found.days)
        self._read = [*self.reports, *self._around(wanted)]
        if query.wanted:
            _set_focus(self._read, query.wanted)
        chinese = sum(each.chinese for each in self.reports)
        self.language: Language = "zh" if 2 * chinese > len(pages) else "en"
        self.members: defaultdict[str, list[Report]] = defaultdict(list)
        for report in self.reports:
            self.members[report.story].append(report)
        self._lead_days = {
            story: Counter(each.lead_day for each in reports)
            for story, reports in self.members.items()
            if len(reports) > 1
        }
        self._groups = {group.id: group for group in self.found.groups}
        self.weights = {story: self._weight(story) for story in self.members}

    def _around(self, wanted: int) -> list[Report]:
        """Pages from just outside the dates. They show which days mattered, but are not quoted."""
        if not self.reports:
            return []
        requests = []
        if self.days.start > _EVERY_DAY.start:
            eve = date.fromordinal(self.days.start - 1)
            before = replace(self.filters, from_day=None, to_day=eve)
            requests.append(search_of(before, group="none", sort="newest", size=wanted // 4))
        if self.days.stop < _EVERY_DAY.stop:
            after = replace(self.filters, from_day=date.fromordinal(self.days.stop), to_day=None)
            requests.append(search_of(after, group="none", sort="oldest", size=wanted))
        pages = []
        for request in requests:
            found = self._searcher.find(request)[1]
            self._published |= found.days
            pages += _hits(found)
        return [Report(stored, self._searcher.config.zone) for stored in pages]

    def _weight(self, story: str) -> float:
        """The story's sites, times how far it is about the query. Further pages add a little."""
        reports = self.members[story]
        if group := self._groups.get(story):
            sites, pages = len(group.sites), group.count
        else:
            sites, pages = len({each.stored.page.site for each in reports}), len(reports)
        focus = sum(each.focus for each in reports) / len(reports)
        return focus * float(max(sites, 1) ** 0.6 * pages**0.4)

    def news_day(self, report: Report) -> int | None:
        """When a page's news happened. If it does not say, the story's other pages may."""
        if report.lead_day or not report.day:
            return report.lead_day
        said = self._lead_days.get(report.story) or Counter()
        return max(range(report.day, report.day - _ECHO_DAYS - 1, -1), key=said.__getitem__)

    def _peak(self, reports: Sequence[Report]) -> int | None:
        return Counter(map(self.news_day, reports)).most_common(1)[0][0]

    def groups(self, stories: Sequence[str]) -> dict[str, FoundGroup]:
        """These stories' matching pages, counted exactly."""
        if missing := set(stories) - self._groups.keys():
            request = search_of(self.filters, sort="size", size=len(missing), hits=0)
            found = self._searcher.find(request, missing)[1]
            self._groups |= {group.id: group for group in found.groups}
        return self._groups

    def evidence(self) -> Evidence:
        read = self._read
        typical = typicality([report.keywords for report in read])
        named: list[tuple[int, int, float, bool]] = []
        for report in read:
            firsts = {mention.day: mention.position for mention in reversed(report.mentions)}
            named += [
                (day, (report.day or day) - day, report.focus, position < len(report.lead))
                for day, position in firsts.items()
            ]
        days, lags, weights, in_lead = np.array(named, float).reshape(-1, len(Mentions._fields)).T
        return Evidence(
            _tally(list(self._published.items())),
            _tally([(each.day, each.focus * n) for each, n in zip(read, typical, strict=True)]),
            _tally([(each[0].day, self.weights[story]) for story, each in self.members.items()]),
            _tally(
                [(self._peak(each), self.weights[story]) for story, each in self.members.items()]
            ),
            Mentions(days.astype(np.int64), lags.astype(np.int64), weights, in_lead > 0),
        )


def evenly(items: list[Item], most: int) -> list[Item]:
    return items if len(items) <= most else [items[n * len(items) // most] for n in range(most)]


def _days_allowed(condition: Condition, zone: tzinfo) -> range:
    """As ordinals. The dates may stand in the filters or in the query."""
    parts = [_EVERY_DAY]
    if isinstance(condition, Days):
        parts.append(range(condition.first.toordinal(), condition.last.toordinal() + 1))
    elif isinstance(condition, Times):
        parts.append(range(_day_of(condition.first, zone), _day_of(condition.last, zone) + 1))
    elif isinstance(condition, AllOf):
        parts += [_days_allowed(part, zone) for part in condition.parts]
    return range(max(part.start for part in parts), min(part.stop for part in parts))


def _day_of(seconds: int, zone: tzinfo) -> int:
    try:
        return datetime.fromtimestamp(seconds, zone).toordinal()
    except (ValueError, OverflowError):  # an open end lies outside the calendar
        return _EVERY_DAY[0 if seconds < 0 else -1]


def _hits(found: Found) -> list[StoredPage]:
    return [hit for group in found.groups for hit in group.hits]


def _tally(entries: Sequence[tuple[int | None, float]]) -> Tally:
    days, amounts = np.array([each for each in entries if each[0]], float).reshape(-1, 2).T
    return Tally(days.astype(np.int64), amounts)


def _set_focus(reports: Sequence[Report], wanted: Sequence[Phrase]) -> None:
    """How far each page is about the query, by how much of it the headline and the lead hold."""
    highlighter, in_headline, in_either = Highlighter(wanted, 0), [], []
    for report in reports:
        text = f"{report.headline}\n{report.lead}"
        # The start of an untitled page does a headline's work.
        end = len(report.headline) or len(text) // 2
        starts = {text[a:b].lower(): a for a, b in reversed(highlighter.spans(text))}
        in_headline.append(sum(len(words) for words, start in starts.items() if start < end))
        in_either.append(sum(map(len, starts)))
    usual = statistics.median([length for length in in_either if length] or [1])
    for report, headline, either in zip(reports, in_headline, in_either, strict=True):
        report.focus = max(min(headline / usual, 1), _IN_LEAD * min(either / usual, 1), _IN_PASSING)
