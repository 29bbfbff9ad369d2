from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyloom.text.day_mentions import day_mentions

WRITTEN = date(2021, 3, 29)  # a Monday


def days(text, written=WRITTEN):
    found = day_mentions(text, written, chinese=not text.isascii())
    return [date.fromordinal(each.day).isoformat() for each in found]


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("It sank on Saturday.", "2021-03-27"),
        ("It sank on Monday.", "2021-03-29"),
        ("It sank last Monday.", "2021-03-22"),
        ("The court will rule on Friday.", "2021-04-02"),
        ("It sank yesterday.", "2021-03-28"),
        ("Last night it sank.", "2021-03-28"),
        ("It sank on March 27.", "2021-03-27"),
        ("It sank on Saturday, 27 March.", "2021-03-27"),
        ("It sank on the 22nd of September, 2019.", "2019-09-22"),
        ("It sank on Dec. 30.", "2020-12-30"),
        ("The deadline is Aug. 31.", "2021-08-31"),
        ("渡轮3月27日沉没。", "2021-03-27"),
        ("渡轮三月二十七日沉没。", "2021-03-27"),
        ("渡轮27日沉没。", "2021-03-27"),
        ("渡轮30日复航。", "2021-03-30"),
        ("渡轮将于20日复航。", "2021-04-20"),
        ("渡輪週六沉沒。", "2021-03-27"),
        ("渡轮上周一沉没。", "2021-03-22"),
        ("渡轮下周三复航。", "2021-04-07"),
        ("渡轮昨天沉没。", "2021-03-28"),
        ("渡轮今天（30日）复航。", "2021-03-30"),
        ("渡轮去年3月27日下水。", "2020-03-27"),
        ("渡轮 2019 年 9 月 2 日下水。", "2019-09-02"),
    ],
)
def test_a_day_is_seen_from_the_day_of_writing(text, day):
    assert days(text) == [day]


@pytest.mark.parametrize(
    "text",
    [
        "In March 2021 it sank.",
        "In May 3,000 left.",
        "It sank on February 30.",
        "USA Today said so.",
        "须在30日内答复，罚款500日元。",
        "如今天气转暖，每周一次。",
    ],
)
def test_what_only_looks_like_a_day_is_none(text):
    assert days(text) == []


def test_an_undated_page_names_only_whole_dates():
    assert days("On Monday, unlike March 3 and on 4 May 2020.", None) == ["2020-05-04"]


@given(st.text("今昨上本周一十年月日 0129MarchMonday,"), st.dates() | st.none(), st.booleans())
def test_any_text_gives_real_days_in_order(text, written, chinese):
    found = list(day_mentions(text, written, chinese))
    assert found == sorted(found) and all(date.fromordinal(each.day) for each in found)
