from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyloom.errors import InputError
from storyloom.indexer.dates import read_published
from storyloom.model import Page

SHANGHAI = ZoneInfo("Asia/Shanghai")


@pytest.mark.parametrize(
    "written",
    ["2021-03-24", "2021/3/24", "20210324", "2021年3月24日", "March 24, 2021", "24 Mar 2021",
     "24.03.2021", "3/24/2021", "Wednesday, March 24th, 2021", "24-Mar-21"],
)  # fmt: skip
def test_a_bare_day_stays_one(written):
    assert read_published(written, SHANGHAI) == "2021-03-24"


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2021-03-24T10:05:00.000Z", "10:05:00+00:00"),
        ("2021-03-24T10:05:00-05:00", "10:05:00-05:00"),
        ("2021-03-24 10:05", "10:05:00+08:00"),
        ("2021年3月24日 下午3:05", "15:05:00+08:00"),
        ("Wed, 24 Mar 2021 10:05:00 EDT", "10:05:00-04:00"),
        ("March 24, 2021 at 12:05 a.m. GMT+2", "00:05:00+02:00"),
        (1616580300, "10:05:00+00:00"),
        ("1616580300000", "10:05:00+00:00"),
    ],
)
def test_a_time_keeps_its_offset_or_takes_the_zone(written, expected):
    assert read_published(written, SHANGHAI) == f"2021-03-24T{expected}"


@pytest.mark.parametrize(
    ("written", "cause"),
    [("03/04/2021", "either way"), ("2021-02-30", "range"), ("soon", "not a date"),
     ("2021-03", "not a date"), ("2021-03-24 10:05 CST", "ambiguous"), (2021, "not a date")],
)  # fmt: skip
def test_nothing_is_guessed(written, cause):
    with pytest.raises(InputError, match=cause):
        read_published(written, UTC)


@given(
    st.text("0123456789-/.:+ TZ年月日marchpgt,", max_size=30)
    | st.datetimes().map(datetime.isoformat)
)
def test_any_text_is_refused_or_gives_a_usable_time(written):
    with suppress(InputError):
        published = read_published(written, SHANGHAI)
        assert read_published(published, UTC) == published
        assert Page("p", published=published).day(SHANGHAI)
