"""Publication times as people and programs write them."""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from storyloom.errors import InputError

_MONTHS = "january february march april may june july august september october november december"
_ZONE_HOURS = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "hkt": 8, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_WEEKDAY = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s*|\(?(?:星期|周|週).\)?")
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_MONTH_NAME = r"(?P<month>[a-z]{3,9})\.?"
_DAY_FORMS = tuple(
    re.compile(rf"{form}(?!\d)(?P<rest>.*)")
    for form in (
        r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d{1,2}) ?[-/.月] ?(?P<day>\d{1,2})(?: ?[日号號])?",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_MONTH_NAME} {_DAY},? (?P<year>\d{{4}})",
        rf"{_DAY}[ -](?:of )?{_MONTH_NAME},?[ -](?P<year>\d{{4}}|\d\d)",
        r"(?P<first>\d{1,2})[-/.](?P<second>\d{1,2})[-/.](?P<year>\d{4})",
    )
)
_TIME = re.compile(
    r"[ ,t]*(?:at )?(?P<half>上午|下午|晚上)? ?(?P<hour>\d{1,2})[:时時点點](?P<minute>\d\d)分?"
    r"(?::?(?P<second>\d\d)秒?(?:[.,]\d+)?)? ?(?:(?P<meridiem>[ap])\.?m\.?)? ?"
    r"(?P<zone>[a-z]{1,4})? ?(?:(?P<sign>[+-])(?P<hours>\d{1,2}):?(?P<minutes>\d\d)?)?(?: ?\(.*\))?"
)
_EPOCH = re.compile(r"\d{9,13}(?:\.\d+)?")
_FIRST_MILLISECOND_VALUE = 10**11
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?")
_YEARS = range(1000, 9999)


def read_published(value: object, zone: tzinfo) -> str:
    """ISO 8601 in the value's own offset, else in `zone`; a bare day stays one."""
    try:
        moment = _parse(str(value).strip())
        if moment.year not in _YEARS:
            raise ValueError("the year is out of range")
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(f"`published` {str(value)[:60]!r}: {error}") from None
    if not isinstance(moment, datetime):
        return moment.isoformat()
    return moment.replace(tzinfo=moment.tzinfo or zone).isoformat()


def _parse(text: str) -> date:
    if _ISO_TIME.fullmatch(text):
        return datetime.fromisoformat(text)
    if _EPOCH.fullmatch(text):
        number = float(text)
        return datetime.fromtimestamp(
            number / (1 if number < _FIRST_MILLISECOND_VALUE else 1000), UTC
        )
    plain = " ".join(_WEEKDAY.sub("", unicodedata.normalize("NFKC", text[:100]).lower()).split())
    for form in _DAY_FORMS:
        if match := form.fullmatch(plain):
            day = _day(match.groupdict())
            return datetime.combine(day, _time(match["rest"])) if match["rest"] else day
    raise ValueError("not a date; write it as 2021-03-24 or 2021-03-24T10:05:00+08:00")


def _day(parts: dict[str, str]) -> date:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 70 else 1900
    if "first" in parts:
        month, day = sorted((int(parts["first"]), int(parts["second"])))
        if month != day <= 12:
            raise ValueError("day and month could be either way round; write it as YYYY-MM-DD")
        return date(year, month, day)
    return date(year, _month(parts["month"]), int(parts["day"]))


def _month(text: str) -> int:
    if text.isdigit():
        return int(text)
    for number, name in enumerate(_MONTHS.split(), 1):
        if name.startswith(text):
            return number
    raise ValueError(f"{text!r} is not a month")


def _time(text: str) -> time:
    if not (match := _TIME.fullmatch(text)):
        raise ValueError(f"{text.strip()!r} is not a time of day")
    hour = int(match["hour"])
    if match["meridiem"] or match["half"]:
        afternoon = match["meridiem"] == "p" or match["half"] in ("下午", "晚上")
        hour = hour % 12 + 12 * afternoon
    return time(hour, int(match["minute"]), int(match["second"] or 0), tzinfo=_zone(match))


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
