"""Counts by day, arranged by month."""

from collections.abc import Mapping
from datetime import date
from functools import lru_cache

from storyloom.search.results import DayCount, MonthCount


@lru_cache(maxsize=40_000)
def _day_name(ordinal: int) -> str:
    return date.fromordinal(ordinal).isoformat()


def build_timeline(days: Mapping[int, int]) -> list[MonthCount]:
    months: list[MonthCount] = []
    for ordinal in sorted(days):
        day = DayCount(_day_name(ordinal), days[ordinal])
        if not months or not day.day.startswith(months[-1].month):
            months.append(MonthCount(day.day[:7], 0, []))
        months[-1].count += day.count
        months[-1].days.append(day)
    return months
