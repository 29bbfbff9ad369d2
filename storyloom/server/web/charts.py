"""Timelines as SVG. Sizes are attributes, since the security policy forbids inline styles."""

from calendar import monthrange
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from math import ceil
from typing import Literal, NamedTuple

from markupsafe import Markup, escape

from storyloom.search.results import MonthCount
from storyloom.server.web.wording import Wording


class Step(NamedTuple):
    """The time that one bar covers."""

    unit: Literal["day", "month"]
    length: int


class Layout(NamedTuple):
    """The style sheet shows the one that fits the screen. Room is in percent of the width."""

    name: str
    fewest_bars: int  # fewer leave room empty, rather than grow wider
    most_bars: int
    tick_room: float
    mark_room: float


class Bin(NamedTuple):
    slot: int
    first: str
    last: str


_STEPS = (
    *(Step("day", days) for days in (1, 2, 3, 7, 14)),
    *(Step("month", months) for months in (1, 3, 6)),
    *(Step("month", 12 * years) for years in (1, 2, 5, 10, 25, 100, 1000)),
)
# Thirteen bars on a phone are each 24 pixels wide, which a finger can hit.
_LAYOUTS = Layout("wide", 14, 62, 14, 4.4), Layout("narrow", 7, 13, 23, 8.3)
_HEIGHT, _LOWEST_BAR, _BAR_SHARE = 72, 2, 0.84
_YEAR_ROOM = 1.35  # how much wider a day is with its year
_SPARK_SLOTS, _FEWEST_SPARK_SLOTS, _SPARK_WIDTH, _SPARK_HEIGHT = 24, 8, 120, 28
_MARK_SIZE, _MARK_STEM = 24, 14


@lru_cache(maxsize=40_000)
def _ordinal(day: str) -> int:
    return date.fromisoformat(day).toordinal()


@lru_cache(maxsize=80_000)
def _bin(name: str, step: Step) -> Bin:
    day, length = date.fromisoformat(name), step.length
    if step.unit == "day":
        slot = (day.toordinal() - 1) // length  # day 1 is a Monday, so weeks start on one
        first = date.fromordinal(slot * length + 1)
        last = date.fromordinal(min((slot + 1) * length, date.max.toordinal()))
    else:
        slot = (day.year * 12 + day.month - 1) // length
        year, month = divmod(slot * length, 12)
        first = date(max(year, 1), month + 1, 1)
        year, month = divmod((slot + 1) * length - 1, 12)
        last = date(year, month + 1, monthrange(year, month + 1)[1])
    return Bin(slot, first.isoformat(), last.isoformat())


class Histogram:
    """Reports over time, drawn once for wide screens and once for phones."""

    def __init__(
        self, timeline: Sequence[MonthCount], words: Wording, days: tuple[str, str] | None = None
    ) -> None:
        """`days` are the first and last to draw, for charts that share an axis."""
        days = days or (timeline[0].days[0].day, timeline[-1].days[-1].day)
        self._charts = [_Chart(timeline, words, layout, days) for layout in _LAYOUTS]

    def svg(self, link: Callable[[str, str], str], marks: Sequence[str | None] = ()) -> Markup:
        """`link` gives the address of a bar's days; `marks` are days to number above the bars."""
        return Markup("".join(chart.svg(link, marks) for chart in self._charts))


class _Chart:
    def __init__(
        self, timeline: Sequence[MonthCount], words: Wording, layout: Layout, days: tuple[str, str]
    ) -> None:
        self._words, self._layout = words, layout
        self._first, self._last = days
        self._step = next(step for step in _STEPS if self._slots(step) <= layout.most_bars)
        self._start = _bin(self._first, self._step).slot
        self._width = 100 / max(self._slots(self._step), layout.fewest_bars)
        self._counts: dict[Bin, int] = {}
        for month in timeline:
            whole = [(month.days[0].day, month.count)] if self._step.unit == "month" else None
            for day, count in whole or [(each.day, each.count) for each in month.days]:
                key = _bin(day, self._step)
                self._counts[key] = self._counts.get(key, 0) + count

    def _slots(self, step: Step) -> int:
        return _bin(self._last, step).slot - _bin(self._first, step).slot + 1

    def _bars(self) -> Iterator[tuple[float, str, str, int]]:
        """The outer bars end where the reports do, so none leads beyond a search's dates."""
        for (slot, first, last), count in self._counts.items():
            x = (slot - self._start) * self._width
            yield x, max(first, self._first), min(last, self._last), count

    def svg(self, link: Callable[[str, str], str], marks: Sequence[str | None]) -> str:
        top, stems, numbers = self._marks(marks)
        floor, highest = top + _HEIGHT, max(self._counts.values())
        words, width, parts = self._words, self._width, []
        bar, slot = f'width="{width * _BAR_SHARE:.2f}%"', f'width="{width:.2f}%" height="{_HEIGHT}"'
        for left, first, last, count in self._bars():
            x = f'x="{left:.2f}%"'
            height = max(count * _HEIGHT // highest, _LOWEST_BAR)
            reports = words.ngettext("%(n)s report", "%(n)s reports", count)
            parts.append(
                f'<a href="{link(first, last)}"><title>{words.days(first, last)} · {reports}'
                f'</title><rect class="slot" {x} y="{top}" {slot}/>'
                f'<rect {x} y="{floor - height}" {bar} height="{height}"/></a>'
            )
        label = words.gettext("Reports over time; choose a bar to see only its days")
        return (
            f'<svg class="histogram {self._layout.name}" height="{floor + 22}" role="group" '
            f'aria-label="{label}">{stems}{"".join(parts)}'
            f'<line x2="100%" y1="{floor + 0.5}" y2="{floor + 0.5}"/>'
            f"{self._ticks(floor + 17)}{numbers}</svg>"
        )

    def _ticks(self, y: int) -> str:
        unit, length = self._step
        style = "day in year" if unit == "day" else "short month" if length < 12 else "year"
        ticks: list[str] = []
        free, year = 0.0, ""
        for x, first, *_ in self._bars():
            named = "day" if style == "day in year" and first[:4] != year else style
            room = self._layout.tick_room * (_YEAR_ROOM if named == "day" else 1)
            if free <= x <= 104 - room:
                ticks.append(f'<text x="{x:.1f}%" y="{y}">{self._words.date(first, named)}</text>')
                free, year = x + room, first[:4]
        return f'<g aria-hidden="true">{"".join(ticks)}</g>'

    def _marks(self, days: Sequence[str | None]) -> tuple[int, str, str]:
        """The height that they need, the lines that join them to their bars, and the marks."""
        bars = sorted((self._middle(day), number) for number, day in enumerate(days, 1) if day)
        room = self._layout.mark_room
        rows = ceil(len(bars) / (100 // room))
        top = rows and rows * _MARK_SIZE + _MARK_STEM
        stems, marks = [], []
        for row in range(rows):
            in_row, y = bars[row::rows], row * _MARK_SIZE + _MARK_SIZE // 2
            places = _spread([bar for bar, _ in in_row], room)
            for (bar, number), x in zip(in_row, places, strict=True):
                stems.append(
                    f'<line x1="{x:.2f}%" y1="{y}" x2="{bar:.2f}%" y2="{top}"/>'
                    f'<line x1="{bar:.2f}%" y1="{top}" x2="{bar:.2f}%" y2="{top + _HEIGHT}"/>'
                )
                marks.append(
                    f'<a class="mark" href="#milestone-{number}">'
                    f'<circle cx="{x:.2f}%" cy="{y}" r="11"/>'
                    f'<text x="{x:.2f}%" y="{y + 4}">{number}</text></a>'
                )
        return top, "".join(stems), "".join(marks)

    def _middle(self, day: str) -> float:
        """Something may have happened before its first report."""
        slot = _bin(min(max(day, self._first), self._last), self._step).slot
        return (slot - self._start + _BAR_SHARE / 2) * self._width


def _spread(places: Sequence[float], room: float) -> list[float]:
    """The sorted places, moved to stand `room` apart and between 0 and 100.

    The mean of pushing right and pushing left keeps a crowd centred on its bars.
    """
    right = _pushed_right(places, room)
    mirrored = _pushed_right([100 - place for place in reversed(places)], room)
    return [(one + 100 - other) / 2 for one, other in zip(right, reversed(mirrored), strict=True)]


def _pushed_right(places: Sequence[float], room: float) -> list[float]:
    pushed, last = [], -room / 2
    for to_come, place in zip(range(len(places) - 1, -1, -1), places, strict=True):
        last = min(max(place, last + room), 100 - room / 2 - to_come * room)
        pushed.append(last)
    return pushed


def range_link(address: str) -> Callable[[str, str], str]:
    """For `Histogram.svg`: the address, which has no dates of its own, with a bar's."""
    start = f"{escape(address)}{'&amp;' if '?' in address else '?'}"
    return lambda first, last: f"{start}from={first}&amp;to={last}"


def sparkline(timeline: Sequence[MonthCount]) -> Markup:
    """The shape of one story's coverage. The card beside it gives the dates in words."""
    if not timeline or timeline[0].days[0] == timeline[-1].days[-1]:  # one day has no shape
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
