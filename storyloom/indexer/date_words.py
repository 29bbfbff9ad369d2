"""The words in dates: names of time zones, and months in any language. A library knows most."""

import re
from datetime import date, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

_HOURS = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "bst": 1, "hkt": 8, "jst": 9}
_HOURS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_HOURS |= dict.fromkeys(("北京时间", "北京時間", "香港時間", "台北時間"), 8)
# These follow summer time, so they are no fixed offset.
_REGIONS = {"et": "us/eastern", "ct": "us/central", "mt": "us/mountain", "pt": "us/pacific"}
_AMBIGUOUS = {"cst", "ist", "ast", "gst", "sst", "amt"}  # CST is both China's and Chicago's
_ABBREVIATION = re.compile(r"[a-z]{2,4}t|ms[kd]|wib|wita")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_LETTER = re.compile(r"[^\W\d_]")


@lru_cache(1000)
def named_zone(name: str) -> tzinfo | None:
    """The zone with this name in lower case, unless it is unknown or ambiguous."""
    if name in _HOURS:
        return timezone(timedelta(hours=_HOURS[name]))
    if "/" in (name := _REGIONS.get(name, name)):
        return ZoneInfo(key) if (key := _zone_keys().get(name)) else None
    if name in _AMBIGUOUS or not _ABBREVIATION.fullmatch(name):
        return None
    moment = _parser("en").get_date_data(f"2021-01-15 12:00 {name.upper()}").date_obj
    return timezone(moment.utcoffset()) if moment and moment.tzinfo else None


@lru_cache(20_000)
def foreign_day(text: str) -> date | None:
    """A day with its month in words, such as `24 марта 2021 г.`. One call takes about 10 ms."""
    if not (_YEAR.search(text) and _LETTER.search(text)):
        return None
    moment = _parser(None).get_date_data(text).date_obj
    return moment.date() if moment else None


@cache
def _zone_keys() -> dict[str, str]:
    return {key.lower(): key for key in available_timezones()}


@cache
def _parser(language: str | None) -> Any:
    from dateparser.date import DateDataParser

    # Otherwise it fills in missing parts from today's date, and reads "yesterday".
    settings: Any = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    return DateDataParser([language] if language else None, settings=settings)
