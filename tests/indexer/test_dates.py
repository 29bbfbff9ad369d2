from contextlib import suppress
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyloom.errors import InputError
from storyloom.indexer.dates import find_date, possible_orders, read_published, with_offset
from storyloom.model import Page

SHANGHAI = ZoneInfo("Asia/Shanghai")


@pytest.mark.parametrize(
    "written",
    ["2021-03-24", "2021/3/24", "20210324", "2021年3月24日", "March 24, 2021", "24 Mar 2021",
     "24.03.2021", "3/24/2021", "Wednesday, March 24th, 2021", "24-Mar-21", "3/24/21", 44279],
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
        ("2021-03-24 10:05 CST", "10:05:00+08:00"),
        ("2021年03月24日10:05", "10:05:00+08:00"),
        ("20210324100500", "10:05:00+08:00"),
        (44279.4201388889, "10:05:00+08:00"),
        (1616580300, "10:05:00+00:00"),
        ("1616580300000", "10:05:00+00:00"),
    ],
)
def test_a_time_keeps_its_offset_or_takes_the_zone(written, expected):
    assert with_offset(read_published(written, SHANGHAI), SHANGHAI) == f"2021-03-24T{expected}"


@pytest.mark.parametrize(
    ("written", "cause"),
    [("03/04/2021", "either way"), ("2021-02-30", "range"), ("soon", "not a date"),
     ("2021-03", "not a date"), ("2021-03-24 10:05 CST", "ambiguous"), (2021, "not a date"),
     ("21-03-24", "not a date")],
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


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("发布时间：2021-03-2410:05 来源", "2021-03-24T10:05:00"),
        ("Seg, 24 Set 2018 19:42:40 -0300", "2018-09-24T19:42:40-03:00"),
        ("Posted 24 March 2021, 10:05 by Staff", "2021-03-24T10:05:00"),
        ("Version 1.20.10, 44279 readers", None),
        ("44279", None),
    ],
)
def test_a_date_is_found_in_a_line(line, expected):
    assert find_date(line) == expected


@given(st.lists(st.sampled_from([*"0123 :-/.+年月日", "2021", "24", "Mar", "pm", "cst", "²", "٣"])))
def test_whatever_is_found_in_a_line_can_be_read(pieces):
    if found := find_date("".join(pieces)):
        assert read_published(found, UTC).startswith(found)


@given(st.dates(date(1970, 1, 1), date(2069, 1, 1)), st.sampled_from(["%Y", "%y"]))
def test_the_true_order_is_always_possible_and_gives_the_day(day, year):
    for order, form in (("dmy", "%d.%m."), ("mdy", "%m/%d/")):
        written = day.strftime(form + year)
        assert order in possible_orders(written)
        assert read_published(written, UTC, order) == day.isoformat()


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2021年3月24日 中午1:30", "T13:30:00"),
        ("2021年3月24日 中午11:30", "T11:30:00"),
        ("2021年3月24日 晚上8点", "T20:00:00"),
        ("2021年3月23日 晚上12:10", "T00:10:00"),
        ("2021-03-24 10:05 来源：蓝湾日报", "T10:05:00"),
        ("2021-03-24 10:05（北京时间）", "T10:05:00+08:00"),
        ("2021-03-24 (updated 2021-03-25 10:05)", ""),
        ("Published March 24, 2021 3pm ET", "T15:00:00-04:00"),
        ("March 24, 2021 Wednesday 9:20 AM GMT", "T09:20:00+00:00"),
        ("24 March 2021, 10:05 by Staff", "T10:05:00"),
        ("10:05, 24 March 2021", "T10:05:00"),
        ("Wed Mar 24 10:05:00 +0000 2021", "T10:05:00+00:00"),
        ("Wed Mar 24 10:05:00 2021", "T10:05:00"),
        ("Wed Mar 24 2021 10:05:00 GMT+0800 (China Standard Time)", "T10:05:00+08:00"),
        ("2021-03-24 10:05:00 Asia/Kolkata", "T10:05:00+05:30"),
        ("2021-03-24 10:05 SGT", "T10:05:00+08:00"),
        ("24 марта 2021 г. 10:05", "T10:05:00"),
        ("Mittwoch, 24. März 2021 um 10:05 Uhr", "T10:05:00"),
        ("24 de marzo de 2021", ""),
        ("2021년 3월 24일 오후 3:05", "T15:05:00"),
    ],
)
def test_words_in_and_around_a_date(written, expected):
    assert read_published(written, UTC) == f"2021-03-24{expected}"


@pytest.mark.parametrize(
    ("written", "kept"),
    [("soon", None), ("1970-01-01T08:00:00+08:00", None), ("0000-00-00 00:00:00", None),
     ("2021-03-24 10:05 IST", "2021-03-24T10:05:00+00:00")],
)  # fmt: skip
def test_no_page_is_lost_over_its_date(loom, written, kept):
    report = loom.add([{"title": "Strike ends", "published": written}])
    [page] = loom.export_pages()
    assert (page.published, page.meta) == (kept, {"published_as_written": written})
    assert (report.failed, len(report.warnings)) == (0, 1)
