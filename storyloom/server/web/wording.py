"""The interface's words and dates, in each of its languages."""

import gettext
import re
from datetime import date, datetime, tzinfo
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path

from babel.dates import format_date
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from markupsafe import Markup

from storyloom.model import BARE_DAY_LENGTH

LANGUAGES = {"en": "English", "zh": "中文"}
_HAN = re.compile("[\u3400-\u9fff]")
_NO_SECONDS = re.compile(r"(?<=^\d\d:\d\d):00")
# Without `typed`, plain text that equals a cached Markup would go unescaped.
_remembered = lru_cache(maxsize=20_000, typed=True)


def translatable(message: str) -> str:
    """Mark a message for the catalogue. It is translated where it is shown."""
    return message


_DAY, _MONTH, _YEAR = translatable("d MMM y"), translatable("MMMM y"), translatable("y")
DATE_PATTERNS = {
    "day": _DAY,
    "month": _MONTH,
    "year": _YEAR,
    "day in year": translatable("d MMM"),
    "short month": translatable("MMM y"),
    "weekday": translatable("EEEE d MMMM"),
}


def language_of(text: str) -> str:
    """For the `lang` attribute, by which browsers choose a font and screen readers a voice."""
    return "zh" if _HAN.search(text) else "en"


class Wording:
    def __init__(self, language: str, folders: tuple[Path, ...]) -> None:
        self.language, self._catalogue = language, _catalogue(language, folders)
        self.gettext, self.ngettext = _remembered(self._gettext), _remembered(self._ngettext)
        self.date, self.days = _remembered(self._date), _remembered(self._days)

    def _gettext(self, message: str, **values: object) -> Markup:
        return Markup(self._catalogue.gettext(message)) % values

    def _ngettext(self, one: str, many: str, number: int) -> Markup:
        return Markup(self._catalogue.ngettext(one, many, number)) % {"n": f"{number:,}"}

    def _date(self, day: str, style: str = "day") -> Markup:
        pattern = self._catalogue.gettext(DATE_PATTERNS[style])
        day, clock = day[:BARE_DAY_LENGTH], day[BARE_DAY_LENGTH + 1 :]  # a filter may have a time
        shown = Markup(format_date(date.fromisoformat(day), pattern, self.language))
        return shown + f" {_NO_SECONDS.sub('', clock)}".rstrip()

    def _days(self, first: str | None, last: str | None) -> Markup:
        if not (first and last):
            return self.gettext("Undated")
        if first == last:
            return self.date(first)
        if first[:4] != last[:4]:
            return Markup(f"{self.date(first)} – {self.date(last)}")
        styles = ("day", "day in year") if self.language == "zh" else ("day in year", "day")
        return Markup(f"{self.date(first, styles[0])} – {self.date(last, styles[1])}")

    def moment(self, when: str | datetime | None, zone: tzinfo) -> str:
        day, clock = day_and_clock(when, zone)
        return f"{self.date(day)} {clock}".rstrip() if day else self.gettext("Undated")


def day_and_clock(when: str | datetime | None, zone: tzinfo) -> tuple[str, str]:
    """The day and the time of day in the zone. Either is empty if it is not known."""
    if isinstance(when, str) and len(when) > BARE_DAY_LENGTH:
        when = datetime.fromisoformat(when)
    if not isinstance(when, datetime):
        return when or "", ""
    local = when.astimezone(zone).isoformat()
    return local[:BARE_DAY_LENGTH], local[BARE_DAY_LENGTH + 1 : len("2021-03-24T10:05")]


@cache
def _catalogue(language: str, folders: tuple[Path, ...]) -> gettext.NullTranslations:
    """Every `LANGUAGE*.po` in the folders, compiled as it is loaded: there is no build step."""
    catalogue = gettext.NullTranslations()
    for path in (path for folder in folders for path in sorted(folder.glob(f"{language}*.po"))):
        compiled = BytesIO()
        with path.open("rb") as source:
            write_mo(compiled, read_po(source))
        compiled.seek(0)
        catalogue.add_fallback(gettext.GNUTranslations(compiled))
    return catalogue
