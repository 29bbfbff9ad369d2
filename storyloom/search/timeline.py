"""Counts by day, arranged by month."""

from bisect import bisect
from collections.abc import Mapping
from datetime import date
from functools import lru_cache

from storyloom.search.results import DayCount, MonthCount


@lru_cache(maxsize=40_000)
def _day_name(ordinal: int) -> str:
    return date.fromordinal(ordinal).isoformat()


def build_timeline(days: Mapping[int, int]) -> list[MonthCount]:
    ordinals = sorted(days)
    names, counts = list(map(_day_name, ordinals)), list(map(days.__getitem__, ordinals))
    entries = list(map(DayCount, names, counts))
    months, start = [], 0
    while start < len(names):
        month = names[start][:7]
        end = bisect(names, f"{month}-31", start)
        months.append(MonthCount(month, sum(counts[start:end]), entries[start:end]))
        start = end
    return months
