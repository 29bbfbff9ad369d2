"""Find the days that a text speaks of: "on Tuesday", "March 27", "yesterday", "3月27日", "周二"."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import NamedTuple

_MONTHS = "January February March April May June July August September October November December"
_MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_CHINESE_WEEKDAYS = dict(zip("一二三四五六日天", (0, 1, 2, 3, 4, 5, 6, 6), strict=True))
_MONTH = rf"(?:{_MONTHS.replace(' ', '|')}|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.?)"
_ORDINAL = r"\d\d?(?:st|nd|rd|th)?\b"
_YEAR = r"(?:,? (?P<year>[12]\d{3})\b)?"
_ENGLISH = re.compile(
    r"\b(?:"
    rf"(?:(?P<month>{_MONTH}) (?P<day>{_ORDINAL})(?![,.:]\d)"
    rf"|(?P<day_first>{_ORDINAL}) (?:of )?(?P<month_last>{_MONTH})(?![a-z])){_YEAR}"
    rf"|(?P<weekday>{'|'.join(_WEEKDAYS)})\b(?!,? \(?(?:{_MONTH} \d|{_ORDINAL} {_MONTH}))"
    r"|(?P<word>(?<!USA )[Tt]o(?:day|night|morrow)|[Yy]esterday|[Ll]ast night)\b)"
)
# Every English mention has one of these, which are found ten times faster than the mention.
_CLUES = [re.compile(clue) for clue in ("day", "night", "morrow", "|".join(_MONTH_NUMBERS))]
_BEFORE_CLUE, _AFTER_CLUE = len("22nd of "), len("day, (September 22nd, 2021)")
_NUMBER = r"(?:\d\d?|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])"
_NO_DATE_FOLLOWS = r"(?![早晚上中下午凌晨间間]{0,2} ?[(（]?(?:\d\d?月)?\d\d?[日号號)）])"
# The look-ahead lets the scan pass over most characters at once.
_CHINESE = re.compile(
    r"(?=[\d一二三四五六七八九十去今昨前明本上周週星])(?:"
    rf"(?:(?P<year>[12]\d{{3}}|去|今|明) ?年 ?)?(?P<month>{_NUMBER}|本|上个?) ?月 ?"
    rf"(?P<day>{_NUMBER}) ?[日号號]"
    r"|(?<![\d.第近连連续續])(?P<bare_day>\d\d?)日(?![内內元圆圓均线線游遊])"
    rf"|(?:[周週]|星期)(?P<weekday>[一二三四五六日]|(?<=期)天)(?![次度个個]){_NO_DATE_FOLLOWS}"
    rf"|(?P<word>(?<![如至当當迄])今[天日早晨晚]|昨[天日晚夜]|(?<![之此目日])前天|(?<![说說表声聲])明天)"
    rf"{_NO_DATE_FOLLOWS})"
)
_OFFSETS = {"yesterday": -1, "last night": -1, "tomorrow": 1, "昨": -1, "前": -2, "明": 1}
_YEARS_AWAY = {"去": -1, "今": 0, "明": 1}
_AHEAD = re.compile(
    r"(?:\b(?:will|next|due|scheduled|expected|set|plans?|planned)\b[^.,;]{0,45}"
    r"|(?:[将將][于於在]?|[定订訂][于於]|预计|預計|预定|預定)[^，。]{0,4}|下个?)$"
)
_LAST_WEEK = re.compile(r"(?:\b[Ll]ast |上[个個]?)$")
_CUE_LENGTH = 55
# A date with no year, or no month, is the nearest that is at most this many days ahead.
_AHEAD_IN_YEAR, _AHEAD_IN_MONTH = 182, 7


class DayMention(NamedTuple):
    position: int
    day: int  # as `date.toordinal`


def day_mentions(text: str, written: date | None, chinese: bool) -> Iterator[DayMention]:
    """Each day that `text` names, as seen from the day on which it was `written`.

    With no such day, only dates that have their year count.
    """
    for match in _CHINESE.finditer(text) if chinese else _english_matches(text):
        parts, start = match.groupdict(), match.start()
        month = parts["month"] or parts.get("month_last")
        if month:
            day = _date(parts["year"], month, parts["day"] or parts["day_first"], written)
        elif written is None:
            continue
        elif word := parts["word"]:
            day = written.toordinal() + _OFFSETS.get(word[0] if chinese else word.lower(), 0)
        else:
            before = text[max(start - _CUE_LENGTH, 0) : start]
            if weekday := parts["weekday"]:
                day = _weekday(weekday, written, before)
            else:
                day = _day_of_month(int(parts["bare_day"]), written, bool(_AHEAD.search(before)))
        if day and 1 <= day <= date.max.toordinal():
            yield DayMention(start, day)


def _english_matches(text: str) -> Iterator[re.Match[str]]:
    done = 0
    for at in sorted(found.start() for clue in _CLUES for found in clue.finditer(text)):
        match = _ENGLISH.search(text, max(done, at - _BEFORE_CLUE), at + _AFTER_CLUE)
        if match and match.start() <= at:
            done = match.end()
            yield match


def _number(written: str) -> int:
    if written[0].isdigit():
        return int(written.rstrip("stndrh"))
    tens, ten, units = written.rpartition("十")
    digit = "〇一二三四五六七八九".index
    return (digit(tens or "一") * 10 if ten else 0) + digit(units or "〇")


def _ordinal(year: int, month: int, day: int) -> int | None:
    try:
        return date(year, month, day).toordinal()
    except ValueError:
        return None


def _in_month(written: date, months_away: int, day: int) -> int | None:
    year, month = divmod(written.year * 12 + written.month - 1 + months_away, 12)
    return _ordinal(year, month + 1, day)


def _latest(days: list[int | None], limit: int) -> int | None:
    return max((day for day in days if day and day <= limit), default=None)


@lru_cache(maxsize=20_000)
def _date(year: str | None, month: str, day: str, written: date | None) -> int | None:
    if month[0] in "本上":
        return _in_month(written, -(month != "本"), _number(day)) if written else None
    numbers = _MONTH_NUMBERS.get(month[:3]) or _number(month), _number(day)
    if year and year.isdigit():
        return _ordinal(int(year), *numbers)
    if written is None:
        return None
    if year:
        return _ordinal(written.year + _YEARS_AWAY[year], *numbers)
    near = [_ordinal(written.year + away, *numbers) for away in (-1, 0, 1)]
    return _latest(near, written.toordinal() + _AHEAD_IN_YEAR)


@lru_cache(maxsize=20_000)
def _day_of_month(day: int, written: date, ahead: bool) -> int | None:
    near = [_in_month(written, away, day) for away in (-1, 0, 1)]
    return _latest(near, written.toordinal() + (27 if ahead else _AHEAD_IN_MONTH))


def _weekday(name: str, written: date, before: str) -> int:
    number = _CHINESE_WEEKDAYS[name] if len(name) == 1 else _WEEKDAYS.index(name)
    today, back = written.toordinal(), (written.weekday() - number) % 7
    if _LAST_WEEK.search(before):
        # 上周二 is the Tuesday of the week before; "last Tuesday" is the latest one.
        return today - (written.weekday() + 7 - number if len(name) == 1 else back or 7)
    if before.endswith(("下", "下个")):
        return today - written.weekday() + 7 + number
    # A writer east of the clock is already in tomorrow.
    return today + -back % 7 if back == 6 or _AHEAD.search(before) else today - back
