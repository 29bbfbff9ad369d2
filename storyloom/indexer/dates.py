"""Publication times as people and programs write them."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from storyloom.errors import InputError
from storyloom.indexer.records import DateOrder
from storyloom.model import BARE_DAY_LENGTH, SECONDS_PER_DAY

_MONTHS = "january february march april may june july august september october november december"
_ZONE_HOURS = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "hkt": 8, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
# Feeds often give RFC 822 dates with their own language's months.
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
    _EITHER_WAY,
)
# Chinese pages may print the time with no space after the day.
_DAY_END = r"(?:(?!\d)|(?<!\d)|(?<=\d\d)(?=\d\d:\d\d))"
_DAY_FORMS = tuple(
    re.compile(rf"{form}{_DAY_END}(?P<rest>.*)") for form in (*_PRINTED_FORMS, _RUN_TOGETHER)
)
_DAYS_IN_TEXT = tuple(re.compile(rf"(?<![\da-z]){form}{_DAY_END}") for form in _PRINTED_FORMS)
_STARTS_EITHER_WAY = re.compile(rf"(?:[^\W\d]+[.,]* )?{_EITHER_WAY}(?!\d)")
_TIME = re.compile(
    r"[ ,t|·-]*(?:at )?(?P<half>凌晨|早上|上午|中午|下午|晚上)? ?"
    r"(?P<hour>\d{1,2})[:时時点點](?P<minute>\d\d)分?"
    r"(?::?(?P<second>\d\d)秒?(?:[.,]\d+)?)? ?(?:(?P<meridiem>[ap])\.?m\b\.?)? ?"
    r"(?P<zone>[a-z]{1,4}(?![a-z]))? ?(?:(?P<sign>[+-])(?P<hours>\d{1,2}):?(?P<minutes>\d\d)?)?"
    r"(?: ?\(.*\)| utc)?"
)
_EPOCH = re.compile(r"\d{9,13}(?:\.\d+)?")
_FIRST_MILLISECOND_VALUE = 10**11
_SERIAL = re.compile(r"[2-6]\d{4}(?:[.,]\d+)?")  # a spreadsheet's count of days, 1954 to 2091
_SERIAL_ZERO = datetime(1899, 12, 30)
_COMPACT_TIME = re.compile(r"\d{8}T?\d{6}(?:Z|[+-]\d{4})?")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?")
_YEARS = range(1000, 9999)


def read_published(value: object, zone: tzinfo, order: DateOrder | None = None) -> str:
    """ISO 8601, with an offset only if the value names one. `zone` decides what CST means."""
    try:
        moment = _parse(str(value).strip(), zone, order)
        if moment.year not in _YEARS:
            raise ValueError("the year is out of range")
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(f"`published` {str(value)[:60]!r}: {error}") from None
    return moment.isoformat()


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
        moment = _parse(text.strip(), None, order)
        if moment.year in _YEARS and not _SERIAL.fullmatch(text.strip()):
            return moment.isoformat()
    plain = _plain(text[:300])
    matches = (match for form in _DAYS_IN_TEXT for match in form.finditer(plain))
    for match in sorted(matches, key=re.Match.start):
        with suppress(ValueError):
            moment = _day(match.groupdict(), order)
            if clock := _TIME.match(plain, match.end()):
                known = clock["sign"] or clock["zone"] in _ZONE_HOURS
                moment = datetime.combine(moment, _time(clock), _zone(clock) if known else None)
            if moment.year in _YEARS and (len(match["year"]) == 4 or clock):  # 1.2.10 is a version
                return moment.isoformat()
    return None


def _plain(text: str) -> str:
    return " ".join(_WEEKDAY.sub("", unicodedata.normalize("NFKC", text).lower()).split())


def _parse(text: str, zone: tzinfo | None, order: DateOrder | None) -> date:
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
    plain = _plain(text[:100])
    for form in _DAY_FORMS:
        if match := form.fullmatch(plain):
            day = _day(match.groupdict(), order)
            return _with_time(day, match["rest"], zone) if match["rest"] else day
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


def _with_time(day: date, text: str, zone: tzinfo | None) -> datetime:
    if not (match := _TIME.fullmatch(text)):
        raise ValueError(f"{text.strip()!r} is not a time of day")
    moment = datetime.combine(day, _time(match))
    if zone and not match["sign"] and match["zone"] == (zone.tzname(moment) or "").lower():
        return moment.replace(tzinfo=zone)  # the page's zone decides what CST or IST means
    return moment.replace(tzinfo=_zone(match))


def _time(match: re.Match[str]) -> time:
    hour = int(match["hour"])
    if (match["meridiem"] or match["half"]) and hour <= 12 and match["half"] != "中午":
        afternoon = match["meridiem"] == "p" or match["half"] in ("下午", "晚上")
        hour = hour % 12 + 12 * afternoon
    return time(hour, int(match["minute"]), int(match["second"] or 0))


def _zone(match: re.Match[str]) -> tzinfo | None:
    if match["sign"]:
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        return timezone(offset if match["sign"] == "+" else -offset)
    if match["zone"] is None:
        return None
    if match["zone"] not in _ZONE_HOURS:  # CST is both China's and Chicago's
        raise ValueError(
            f"the zone {match['zone'].upper()} is unknown or ambiguous; give an offset"
        )
    return timezone(timedelta(hours=_ZONE_HOURS[match["zone"]]))
