"""Publication times as people and programs write them."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from storyloom.errors import InputError
from storyloom.indexer.date_words import foreign_day, named_zone
from storyloom.indexer.records import DateOrder
from storyloom.model import BARE_DAY_LENGTH, SECONDS_PER_DAY

_MONTHS = "january february march april may june july august september october november december"
# Web pages are searched line by line, which is too much work for the date library.
_FOREIGN_MONTHS = {"ene": 1, "fev": 2, "mrz": 3, "abr": 4, "mai": 5, "ago": 8, "set": 9}
_FOREIGN_MONTHS |= {"okt": 10, "out": 10, "dez": 12, "dic": 12}
_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s*|\(?(?:星期|周|週).\)?")
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_MONTH_NAME = r"(?P<month>[a-z]{3,9})\.?"
# With hyphens and a short year, the year might come first as well as last.
_EITHER_WAY = r"(?P<first>\d{1,2})[-/.](?P<second>\d{1,2})[-/.](?P<year>\d{4}|(?<!-)\d\d)"
_RUN_TOGETHER = r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)"
_PRINTED_FORMS = (
    r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d{1,2}) ?[-/.月] ?(?P<day>\d{1,2})(?: ?[日号號])?",
    rf"{_MONTH_NAME} {_DAY},? (?P<year>\d{{4}})",
    rf"{_DAY}\.?[ -](?:of )?{_MONTH_NAME},?[ -](?P<year>\d{{4}}|\d\d(?!:))",
    r"(?P<day>\d{1,2}) (?P<month>\d{1,2})月,? (?P<year>\d{4})",
    _EITHER_WAY,
)
# Chinese pages may print the time with no space after the day.
_DAY_END = r"(?:(?!\d)|(?<!\d)|(?<=\d\d)(?=\d\d:\d\d))"
_DAY_FORMS = tuple(re.compile(rf"{form}{_DAY_END}") for form in (*_PRINTED_FORMS, _RUN_TOGETHER))
_DAYS_IN_TEXT = tuple(re.compile(rf"(?<![\da-z]){form}{_DAY_END}") for form in _PRINTED_FORMS)
_STARTS_EITHER_WAY = re.compile(rf"(?:[^\W\d]+[.,]* )?{_EITHER_WAY}(?!\d)")
_CLOCK = (
    r"(?P<half>凌晨|清晨|早上|早晨|上午|中午|下午|傍晚|晚上|晚间|晚間|오전|오후|午前|午後)? ?"
    r"(?<![+])(?P<hour>\d{1,2})"
    r"(?:(?:[:时時点點h]|\.(?=\d\d ?[ap]\.?m\b))(?P<minute>\d\d)分?"
    r"|[时時点點](?!\d)|(?= ?[ap]\.?m\b))"
    r"(?::?(?P<second>\d\d)秒?(?:[.,]\d+)?)? ?(?:(?P<meridiem>[ap])\.?m\b\.?)? ?(?:uhr ?)?"
    r"[(\[]?(?P<zone>[a-z]+(?:/[a-z_-]+)+|[a-z]{1,5}(?![a-z])|\w\w(?:时间|時間))? ?"
    r"(?:(?P<sign>[+-])(?P<hours>\d{1,2}):?(?P<minutes>\d\d)?(?!\d))?[)\]]?"
)
_TIME = re.compile(rf"[ ,t|·@/_–—-]*(?:(?:at|um|à) )?{_CLOCK}")
_TIME_ANYWHERE = re.compile(rf"(?<![\d:]){_CLOCK}")
_AFTERNOON = ("下午", "傍晚", "晚上", "晚间", "晚間", "오후", "午後")
_EPOCH = re.compile(r"\d{9,13}(?:\.\d+)?")
_FIRST_MILLISECOND_VALUE = 10**11
_SERIAL = re.compile(r"[2-6]\d{4}(?:[.,]\d+)?")  # a spreadsheet's count of days, 1954 to 2091
_SERIAL_ZERO = datetime(1899, 12, 30)
_COMPACT_TIME = re.compile(r"\d{8}T?\d{6}(?:Z|[+-]\d{4})?")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?")
_YEARS = range(1000, 9999)
# What programs write for "no date": the zero of their clock, as seen from any zone.
_PLACEHOLDERS = {"1970-01-01", "1969-12-31", "1900-01-01", "1899-12-30", "1899-12-31"}
_PLACEHOLDERS |= {"1904-01-01", "1753-01-01", "1601-01-01", "1000-01-01"}
_MAX_DAYS_AHEAD = 7


def read_published(value: object, zone: tzinfo | None, order: DateOrder | None = None) -> str:
    """ISO 8601, with an offset only if the value names one. `zone` decides what CST means."""
    try:
        moment = _parse(str(value).strip(), zone, order)
        if moment.year not in _YEARS:
            raise ValueError("the year is out of range")
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(f"`published` {str(value)[:60]!r}: {error}") from None
    return moment.isoformat()


def last_credible_day() -> str:
    return (date.today() + timedelta(_MAX_DAYS_AHEAD)).isoformat()


def doubt(published: str, last_day: str) -> str | None:
    """Why a date in ISO 8601 is not to be believed."""
    if (day := published[:BARE_DAY_LENGTH]) in _PLACEHOLDERS:
        return f"`published` {day} is a placeholder"
    return f"`published` {day} is in the future" if day > last_day else None


def credible_time(written: str | None) -> datetime | None:
    """A date that can be read and believed, for comparing with others. UTC is assumed."""
    try:
        published = read_published(written, None)
    except InputError:
        return None
    if doubt(published, last_credible_day()):
        return None
    moment = datetime.fromisoformat(published)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def with_offset(published: str | None, zone: tzinfo) -> str | None:
    """Give a time that has no offset that of `zone`. A bare day stays one."""
    if published is None or len(published) == BARE_DAY_LENGTH:
        return published
    moment = datetime.fromisoformat(published)
    return published if moment.tzinfo else moment.replace(tzinfo=zone).isoformat()


def clock_time(published: str | None) -> str | None:
    """The same without its offset."""
    if published is None or len(published) == BARE_DAY_LENGTH:
        return published
    return datetime.fromisoformat(published).replace(tzinfo=None).isoformat()


def possible_orders(value: object) -> set[DateOrder] | None:
    """The ways round that a date such as 24/03/2021 can be read. None for any other form."""
    if not isinstance(value, str) or not (match := _STARTS_EITHER_WAY.match(value.strip())):
        return None
    months: dict[DateOrder, str] = {"mdy": match["first"], "dmy": match["second"]}
    return {order for order, month in months.items() if int(month) <= 12}


def find_date(text: str, order: DateOrder | None = None) -> str | None:
    """The first date in a line of text, as ISO 8601. It has an offset only if the line has."""
    with suppress(ValueError, OverflowError, OSError):
        moment = None if _SERIAL.fullmatch(text := text.strip()) else _machine_time(text)
        plain = _plain(text[:300])
        if not moment and (whole := _starting_day(plain)):
            clock = _TIME.fullmatch(plain, whole.end())
            if clock or whole.end() == len(plain):
                moment = _at(_day(whole.groupdict(), order), clock, None)
        if moment and moment.year in _YEARS:
            return moment.isoformat()
    found = _in_text(_plain(text[:300]), order)
    with suppress(ValueError):
        return _at(*found, None).isoformat() if found else None
    return None


def _in_text(plain: str, order: DateOrder | None) -> tuple[date, re.Match[str] | None] | None:
    matches = (match for form in _DAYS_IN_TEXT for match in form.finditer(plain))
    for match in sorted(matches, key=re.Match.start):
        with suppress(ValueError):
            day, clock = _day(match.groupdict(), order), _TIME.match(plain, match.end())
            if day.year in _YEARS and (len(match["year"]) == 4 or clock):  # 1.2.10 is a version
                return day, clock
    return None


def _starting_day(plain: str) -> re.Match[str] | None:
    return next((match for form in _DAY_FORMS if (match := form.match(plain))), None)


def _plain(text: str) -> str:
    return " ".join(_WEEKDAY.sub("", unicodedata.normalize("NFKC", text).lower()).split())


def _machine_time(text: str) -> date | None:
    if _ISO_TIME.fullmatch(text):
        return datetime.fromisoformat(text)
    if _EPOCH.fullmatch(text):
        number = float(text)
        return datetime.fromtimestamp(
            number / (1 if number < _FIRST_MILLISECOND_VALUE else 1000), UTC
        )
    if _COMPACT_TIME.fullmatch(text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:].lstrip('T')}")
    if _SERIAL.fullmatch(text):
        days = float(text.replace(",", "."))
        moment = _SERIAL_ZERO + timedelta(seconds=round(days * SECONDS_PER_DAY))
        return moment.date() if days.is_integer() else moment
    return None


def _parse(text: str, zone: tzinfo | None, order: DateOrder | None) -> date:
    if moment := _machine_time(text):
        return moment
    plain = _plain(text[:100])
    start = _starting_day(plain)
    if start and (start.groupdict().get("month") or "0").isdigit():
        day, clock = _day(start.groupdict(), order), _TIME.match(plain, start.end())
    elif found := _in_text(plain, order):
        day, clock = found
    else:
        day, clock = _around_time(text[:100], order)
    if not clock and (before := _TIME_ANYWHERE.match(plain)):  # as in "10:05, 24 March 2021"
        clock = before
    moment = _at(day, clock, zone)
    # Any other word after the time is a remark, such as "by" or "Updated".
    name = (clock["zone"] or "") if clock and not getattr(moment, "tzinfo", None) else ""
    if "/" in name or name.endswith(("时间", "時間")) or (name.upper() in text and len(name) > 2):
        raise ValueError(f"the zone {name.upper()} is unknown or ambiguous; give an offset")
    return moment


def _around_time(text: str, order: DateOrder | None) -> tuple[date, re.Match[str] | None]:
    """The day in any language, wherever the time stands. Without the time, days repeat."""
    text = unicodedata.normalize("NFKC", text).lower()
    clock = _TIME_ANYWHERE.search(text)
    rest = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
    if match := _starting_day(_plain(rest)):
        with suppress(ValueError):
            return _day(match.groupdict(), order), clock
    if day := foreign_day(rest.strip(" ,")):
        return day, clock
    raise ValueError("not a date; write it as 2021-03-24 or 2021-03-24T10:05:00+08:00")


def _day(parts: dict[str, str], order: DateOrder | None) -> date:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 70 else 1900
    if "first" not in parts:
        return date(year, _month(parts["month"]), int(parts["day"]))
    first, second = int(parts["first"]), int(parts["second"])
    if order is None and first != second and max(first, second) <= 12:
        raise ValueError("day and month could be either way round; write it as YYYY-MM-DD")
    day_first = order == "dmy" if order else first > second
    return date(year, second, first) if day_first else date(year, first, second)


def _month(text: str) -> int:
    if text.isdigit():
        return int(text)
    for number, name in enumerate(_MONTHS.split(), 1):
        if name.startswith(text):
            return number
    if text in _FOREIGN_MONTHS:
        return _FOREIGN_MONTHS[text]
    raise ValueError(f"{text!r} is not a month")


def _at(day: date, clock: re.Match[str] | None, zone: tzinfo | None) -> date:
    if clock is None:
        return day
    moment = datetime.combine(day, time()) + _since_midnight(clock)
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return moment.replace(tzinfo=timezone(offset if clock["sign"] == "+" else -offset))
    if zone and clock["zone"] == (zone.tzname(moment) or "").lower():
        return moment.replace(tzinfo=zone)  # the page's zone decides what CST or IST means
    return moment.replace(tzinfo=named_zone(clock["zone"])) if clock["zone"] else moment


def _since_midnight(clock: re.Match[str]) -> timedelta:
    hour, minute, second = (int(clock[part] or 0) for part in ("hour", "minute", "second"))
    if hour > 24 or minute > 59 or second > 60:
        raise ValueError(f"{clock[0].strip()!r} is not a time of day")
    half = clock["half"] or ""
    if half == "中午":  # from about 11:00 to 14:00
        hour += 12 * (hour < 4)
    elif hour == 12 and half.startswith("晚"):
        hour = 24
    elif (clock["meridiem"] or half) and hour <= 12:
        hour = hour % 12 + 12 * (clock["meridiem"] == "p" or half in _AFTERNOON)
    return timedelta(hours=hour, minutes=minute, seconds=second)
