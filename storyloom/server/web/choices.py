"""The sites and months that the results page offers.

Each list is counted without its own filter, so that the others stay on offer once one is chosen.
"""

from calendar import monthrange
from collections.abc import Sequence
from datetime import date
from itertools import groupby
from typing import Literal, NamedTuple

from msgspec.structs import replace

from storyloom.search.request import SearchRequest
from storyloom.search.results import MonthCount, SearchResult, SiteCount
from storyloom.search.searcher import Searcher

_SITES, _MONTHS = 10, 14


class Period(NamedTuple):
    unit: Literal["year", "month"]
    first: str
    last: str
    reports: int


def site_choices(searcher: Searcher, query: SearchRequest, result: SearchResult) -> list[SiteCount]:
    if query.site:
        result = searcher.search(replace(_counts_only(query), site=[], facets=True))
    sites = result.facets.sites
    return sites[:_SITES] + [each for each in sites[_SITES:] if each.site in query.site]


def period_choices(searcher: Searcher, query: SearchRequest, result: SearchResult) -> list[Period]:
    """Newest first. Of a long span the years, and the months of the year that is in view."""
    months = result.timeline
    if query.from_day or query.to_day:
        months = searcher.search(replace(_counts_only(query), from_day=None, to_day=None)).timeline
    if len(months) <= _MONTHS:
        return _months(months[::-1]) if len(months) > 1 else []
    in_view = (result.timeline or months)[-1].month[:4]
    periods = []
    for year, run in groupby(reversed(months), lambda month: month.month[:4]):
        its_months = list(run)
        count = sum(month.count for month in its_months)
        periods.append(Period("year", f"{year}-01-01", f"{year}-12-31", count))
        periods += _months(its_months) if year == in_view else []
    return periods


def _counts_only(query: SearchRequest) -> SearchRequest:
    return replace(query, sort="size", page=1, size=1, hits=0, facets=False)


def _months(months: Sequence[MonthCount]) -> list[Period]:
    firsts = [(date.fromisoformat(f"{each.month}-01"), each.count) for each in months]
    return [
        Period("month", str(day), str(day.replace(day=monthrange(day.year, day.month)[1])), count)
        for day, count in firsts
    ]
