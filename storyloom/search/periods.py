"""`from` and `to`, each of which is a day or a time."""

import re
from contextlib import suppress
from datetime import date, datetime, tzinfo
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from storyloom.errors import InputError
from storyloom.store.matching import AllOf, Condition, Days, Not, Times

# In a URL an unquoted "+" arrives as a space.
_TIME = re.compile(r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[-+ ]\d\d(?::?\d\d)?)?")
_FORMS = [{"type": "string", "format": name} for name in ("date", "date-time")]
_SCHEMA = {"anyOf": [{"type": "string", "oneOf": _FORMS}, {"type": "null"}]}

# A `datetime` is a `date` too. msgspec takes no union of the two, so `read_bound` checks it.
if TYPE_CHECKING:
    Bound = date | None
else:
    Bound = Annotated[Any, Meta(extra_json_schema=_SCHEMA)]


def read_bound(value: object, name: str) -> date | None:
    """`name` is what an error calls the value."""
    if value is None or isinstance(value, date):
        return value
    if isinstance(value, str):
        with suppress(ValueError):
            if time := _TIME.fullmatch(value.upper()):
                return datetime.fromisoformat(time[1] + (time[2] or "").replace(" ", "+"))
            return date.fromisoformat(value)
    raise InputError(f"`{name}` needs a day such as 2021-03-24, or a time such as 2021-03-24T10:30")


def is_after(first: date, last: date) -> bool:
    """False where that depends on the time zone."""
    one, other = (each if isinstance(each, datetime) else None for each in (first, last))
    if one and other and bool(one.tzinfo) == bool(other.tzinfo):
        return one > other
    doubtful_days = 2 if any(each and each.tzinfo for each in (one, other)) else 0
    return first.toordinal() - last.toordinal() > doubtful_days


def since(bound: date, zone: tzinfo) -> Condition:
    if isinstance(bound, datetime):
        return Times(first=_seconds(bound, zone))
    return Days(bound, date.max)


def until(bound: date, zone: tzinfo) -> Condition:
    if isinstance(bound, datetime):
        return Times(last=_seconds(bound, zone))
    return Days(date.min, bound)


def before(bound: date, zone: tzinfo) -> Condition:
    return AllOf((until(bound, zone), Not(since(bound, zone))))


def _seconds(moment: datetime, zone: tzinfo) -> int:
    return int(moment.replace(tzinfo=moment.tzinfo or zone, microsecond=0).timestamp())
