"""Timelines as SVG. Sizes are attributes, since the security policy forbids inline styles."""

from calendar import monthrange
from collections.abc import Callable, Sequence
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from markupsafe import Markup, escape

from storyloom.search.results import MonthCount
from storyloom.server.web.wording import Wording

Step: TypeAlias = Literal["day", "week", "month", "year"]
_LONGEST_SPAN: dict[Step, int] = {"day": 62, "week": 400, "month": 2200}
_FEWEST_SLOTS, _HEIGHT, _LOWEST_BAR = 14, 72, 2
_LONG_TICK, _SHORT_TICK = 30, 21  # percent of the width that a date needs on a phone
_SPARK_SLOTS, _FEWEST_SPARK_SLOTS, _SPARK_WIDTH, _SPARK_HEIGHT = 24, 8, 120, 28
_MARK_ROWS, _MARK_SIZE, _MARK_ROOM = 3, 22, 6.5


class Bin(NamedTuple):
    slot: int
    first: str
    last: str


@lru_cache(maxsize=40_000)
def _ordinal(day: str) -> int:
    return date.fromisoformat(day).toordinal()


@lru_cache(maxsize=40_000)
def _bin(name: str, step: Step) -> Bin:
    day = date.fromisoformat(name)
    if step == "day":
        return Bin(day.toordinal(), name, name)
    if step == "week":
        monday = day.toordinal() - day.weekday()
        sunday = date.fromordinal(min(monday + 6, date.max.toordinal()))
        return Bin(monday // 7, date.fromordinal(monday).isoformat(), sunday.isoformat())
    if step == "month":
        length = monthrange(day.year, day.month)[1]
        return Bin(day.year * 12 + day.month, f"{name[:7]}-01", f"{name[:7]}-{length}")
    return Bin(day.year, f"{name[:4]}-01-01", f"{name[:4]}-12-31")


class Histogram:
    """Bars by day, week, month or year, whichever makes about sixty at most."""

    def __init__(self, timeline: Sequence[MonthCount], words: Wording) -> None:
        first, last = timeline[0].days[0].day, timeline[-1].days[-1].day
        span = _ordinal(last) - _ordinal(first)
        fitting = (step for step, longest in _LONGEST_SPAN.items() if span < longest)
        self._step: Step = next(fitting, "year")
        self._words, self._counts = words, dict[Bin, int]()
        for month in timeline:
            for day in month.days:
                key = _bin(day.day, self._step)
                self._counts[key] = self._counts.get(key, 0) + day.count
        self._start = _bin(first, self._step).slot
        self._width = 100 / max(_bin(last, self._step).slot - self._start + 1, _FEWEST_SLOTS)

    def svg(self, link: Callable[[str, str], str], marks: Sequence[str | None] = ()) -> Markup:
        """`link` gives the address of a bar's days; `marks` are days to number above the bars."""
        top, numbers = self._marks(marks)
        floor, highest = top + _HEIGHT, max(self._counts.values())
        words, width, parts = self._words, self._width, []
        sizes = f'width="{width * 0.84:.2f}%"', f'width="{width:.2f}%" height="{_HEIGHT}"'
        for (slot, first, last), count in self._counts.items():
            x = f'x="{(slot - self._start) * width:.2f}%"'
            height = max(count * _HEIGHT // highest, _LOWEST_BAR)
            reports = words.ngettext("%(n)s report", "%(n)s reports", count)
            parts.append(
                f'<a href="{link(first, last)}"><title>{words.days(first, last)} · {reports}'
                f'</title><rect class="slot" {x} y="{top}" {sizes[1]}/>'
                f'<rect {x} y="{floor - height}" {sizes[0]} height="{height}"/></a>'
            )
        label = words.gettext("Reports over time; choose a bar to see only its days")
        return Markup(
            f'<svg class="histogram" height="{floor + 22}" role="group" aria-label="{label}">'
            f'{"".join(parts)}<line x2="100%" y1="{floor + 0.5}" y2="{floor + 0.5}"/>'
            f"{self._ticks(floor + 17)}{numbers}</svg>"
        )

    def _ticks(self, y: int) -> str:
        style = {"month": "short month", "year": "year"}.get(self._step, "day in year")
        ticks: list[str] = []
        free, year = 0.0, ""
        for slot, first, _ in self._counts:
            x = (slot - self._start) * self._width
            named = "day" if style == "day in year" and first[:4] != year else style
            room = _LONG_TICK if named == "day" else _SHORT_TICK
            if free <= x <= 104 - room:
                ticks.append(f'<text x="{x:.1f}%" y="{y}">{self._words.date(first, named)}</text>')
                free, year = x + room, first[:4]
        return f'<g aria-hidden="true">{"".join(ticks)}</g>'

    def _marks(self, days: Sequence[str | None]) -> tuple[int, str]:
        """The height that they need, and the marks, which step up where they would overlap."""
        taken, placed = [-100.0] * _MARK_ROWS, []
        for number, day in enumerate(days, 1):
            if day:
                x = (_bin(day, self._step).slot - self._start + 0.42) * self._width
                free = (row for row, last in enumerate(taken) if x - last >= _MARK_ROOM)
                row = next(free, taken.index(min(taken)))
                taken[row] = x
                placed.append((number, f"{x:.2f}%", row))
        top = max((_MARK_SIZE * (row + 1) + 4 for *_, row in placed), default=0)
        return top, "".join(
            f'<a class="mark" href="#milestone-{number}"><circle cx="{x}" cy="{y}" r="10"/>'
            f'<text x="{x}" y="{y + 4}">{number}</text></a>'
            for number, x, row in placed
            for y in [top - _MARK_SIZE * row - 14]
        )


def range_link(address: str) -> Callable[[str, str], str]:
    """For `Histogram.svg`: the address, which has no dates of its own, with a bar's."""
    start = f"{escape(address)}{'&amp;' if '?' in address else '?'}"
    return lambda first, last: f"{start}from={first}&amp;to={last}"


def sparkline(timeline: Sequence[MonthCount]) -> Markup:
    """The shape of one story's coverage. The card beside it gives the dates in words."""
    if not timeline:
        return Markup()
    start = _ordinal(timeline[0].days[0].day)
    span = _ordinal(timeline[-1].days[-1].day) - start + 1
    per_slot = -(-span // _SPARK_SLOTS)
    counts: dict[int, int] = {}
    for month in timeline:
        for day in month.days:
            slot = (_ordinal(day.day) - start) // per_slot
            counts[slot] = counts.get(slot, 0) + day.count
    width = _SPARK_WIDTH // max(-(-span // per_slot), _FEWEST_SPARK_SLOTS)
    highest = max(3, *counts.values())
    bars = "".join(
        f"M{slot * width} {_SPARK_HEIGHT}v-{max(count * _SPARK_HEIGHT // highest, _LOWEST_BAR)}"
        f"h{width - 1}V{_SPARK_HEIGHT}"
        for slot, count in counts.items()
    )
    return Markup(
        f'<svg class="spark" viewBox="0 0 {_SPARK_WIDTH} {_SPARK_HEIGHT}" aria-hidden="true">'
        f'<path d="{bars}"/></svg>'
    )
