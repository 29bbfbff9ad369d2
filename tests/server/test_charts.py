"""The histogram's bars and marks, for any days."""

import re
from collections import Counter
from datetime import date
from itertools import combinations
from math import dist
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from storyloom.search.timeline import build_timeline
from storyloom.server.web.charts import Histogram
from storyloom.server.web.wording import Wording

_PIXELS = {"wide": 600, "narrow": 288}  # the least that each drawing gets
any_days = st.one_of(
    st.lists(st.dates(date(2021, 1, 1), date(2021, 1, 9)), min_size=1, max_size=30),
    st.lists(st.dates(date(2020, 6, 1), date(2021, 6, 1)), min_size=1, max_size=30),
    st.lists(st.dates(), min_size=1, max_size=30),
)


def drawings(days, marks=()):
    chart = Histogram(build_timeline(Counter(day.toordinal() for day in days)), Wording("en", ()))
    svg = chart.svg(lambda first, last: f"{first}/{last}", [str(day) for day in marks])
    return {each.get("class").split()[1]: each for each in ElementTree.fromstring(f"<a>{svg}</a>")}


@given(any_days)
def test_each_bar_counts_the_days_that_it_links_to(days):
    for drawing in drawings(days).values():
        total = 0
        for bar in drawing.findall("a"):
            first, last = map(date.fromisoformat, bar.get("href").split("/"))
            count = int(re.search(r"· (\d+)", bar.findtext("title"))[1])
            assert min(days) <= first <= last <= max(days)
            assert count == sum(first <= day <= last for day in days)
            total += count
        assert total == len(days)


@given(any_days, any_days)
def test_no_mark_hides_another_or_leaves_the_chart(days, marks):
    for name, drawing in drawings(days, marks).items():
        centres = [
            (float(circle.get("cx")[:-1]) * _PIXELS[name] / 100, float(circle.get("cy")))
            for circle in drawing.iter("circle")
        ]
        assert len(centres) == len(marks)
        assert all(11 <= x <= _PIXELS[name] - 11 for x, _ in centres)
        assert all(dist(*pair) >= 22 for pair in combinations(centres, 2))
