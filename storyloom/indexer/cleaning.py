"""From a record's fields to a valid page."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, tzinfo
from functools import lru_cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from msgspec import UNSET

from storyloom.config import Config
from storyloom.errors import InputError
from storyloom.indexer.columns import Columns, Fields, listed
from storyloom.indexer.dates import doubt, find_date, last_credible_day, read_published, with_offset
from storyloom.indexer.markup import without_markup
from storyloom.indexer.records import DateOrder, Record
from storyloom.indexer.urls import short_hash, url_id
from storyloom.model import Page
from storyloom.text.language import detect_language
from storyloom.text.sites import SiteNamer, host_of

UNUSED_DATE = "published_as_written"  # the key in `meta`
NO_CONTENT = "a page needs a `title` or a `text` that is not empty"
MAX_ID_BYTES = 480  # Elasticsearch takes 512, and a story id may add a suffix
MAX_NESTING = 32
_LONGEST = {
    "id": MAX_ID_BYTES,
    "url": 8000,
    "site": 250,
    "title": 10_000,
    "text": 2_000_000,
    "lang": 35,
}
_NO_DATE = {"", "nan", "nat", "null", "none", "n/a", "#n/a", "na", "-", "--", "—", "无", "無"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class Written(NamedTuple):
    """A record's site and time before aliases and time zones apply."""

    site: str | None
    published: str | None


class Cleaned(NamedTuple):
    page: Page
    warning: str | None  # if part of the record could not be used
    written: Written | None  # if the id is a hash of the content


def content_id(site: str | None, published: str | None, title: str, text: str) -> str:
    return short_hash(f"{site}\n{published}\n{title}\n{text}")


class PageCleaner:
    def __init__(self, config: Config) -> None:
        self._zone = config.zone
        self._site, self._unaliased_site = SiteNamer(config.site_aliases), SiteNamer({})
        self._site_zones = {
            self._site(site): ZoneInfo(zone) for site, zone in config.site_time_zones.items()
        }
        self._last_day = last_credible_day()
        self._columns = Columns({})

    def __call__(self, fields: Mapping[str, Any], source: str | None) -> Page:
        """The caller gets no warning, so a date that cannot be read is an error here."""
        page, warning, _ = self.clean(self._columns.sort(Record(fields)), source)
        if warning:
            read_published(page.meta[UNUSED_DATE], self._zone)
        return page

    def clean(self, fields: Fields, source: str | None, order: DateOrder | None = None) -> Cleaned:
        known, meta = fields.known, fields.meta
        given = {name: _text(name, known.get(name)) for name in _LONGEST}
        title, text, url = given["title"], given["text"], given["url"]
        if not fields.plain:
            title, text = without_markup(title, one_line=True), without_markup(text)
        if not (title or text):
            found = listed([str(name) for name in (*known, *meta)])
            raise InputError(f"{NO_CONTENT}; it has {found}")
        if len(given["id"].encode()) > MAX_ID_BYTES or _CONTROL.search(given["id"]):
            raise InputError(
                f"`id` must be at most {MAX_ID_BYTES} bytes, with no control characters"
            )
        needs_host = not (given["id"] and given["site"]) or self._site_zones
        host = host_of(url) if url and needs_host else None
        host = host if host and ("." in host or "//" in url) else None  # "n/a" is no URL
        named = given["site"] or host or _text("site", fields.credit)
        site = self._site(named) or None
        site_zone, dated = self._site_zone(site, host), known.get("published")
        zone = site_zone or self._zone
        time, warning = _time(dated, zone, order)
        published = with_offset(time, zone)
        identity, written = given["id"] or (host and url_id(url)), None
        if identity and fields.shared_url and not given["id"]:
            identity = short_hash(f"{identity}\n{title or text}")
        if not identity:
            # No setting may change an id. With UTC it is the one that 0.1.0 gave by default.
            written = Written(self._unaliased_site(named) or None, time)
            identity = content_id(written.site, with_offset(time, UTC), title, text)
        if published and (cause := doubt(published, self._last_day)):
            published, warning = None, cause
        if warning:
            warning += (
                f", so it is read as {published}" if published else ", so the page is undated"
            )
            meta = {**meta, UNUSED_DATE: dated}
        page = Page(
            id=identity,
            url=url or None,
            site=site,
            title=title,
            text=text,
            published=published,
            lang=_language_code(given["lang"]) or detect_language(f"{title} {text[:200]}"),
            meta=_storable(meta, MAX_NESTING) if meta else {},
            source=source,
            zone_assumed=True if published not in (None, time) and not site_zone else UNSET,
        )
        return Cleaned(page, warning, written)

    def _site_zone(self, site: str | None, host: str | None) -> tzinfo | None:
        if zones := self._site_zones:
            return zones.get(site or "") or zones.get(self._site(host or ""))
        return None


@lru_cache(1000)
def _language_code(written: str) -> str | None:
    """The shortest code for `en-GB`, `eng` or `English`. None leaves it to detection."""
    code = re.split("[-_]", written.lower())[0]
    if len(code) < 3:
        return {"cn": "zh", "jp": "ja"}.get(code, code) if code.isascii() else None
    from babel.core import Locale, get_global

    by_name = {name.lower(): short for short, name in Locale("en").languages.items()}
    short = by_name.get(code) or get_global("language_aliases").get(code)
    return short.partition("_")[0] if short else code if code.isascii() and len(code) == 3 else None


def _time(written: object, zone: tzinfo, order: DateOrder | None) -> tuple[str | None, str | None]:
    """As much of a date as can be read, and what was wrong with it."""
    if written is None or str(written).strip().lower() in _NO_DATE:
        return None, None
    try:
        return read_published(written, zone, order), None
    except InputError as error:
        return find_date(str(written), order), str(error)


def _text(name: str, value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, list) and name == "text" and all(isinstance(part, str) for part in value):
        value = "\n".join(value)
    elif isinstance(value, float) and value.is_integer():
        value = int(value)  # a table with an empty cell turns its ids into floats
    elif isinstance(value, (bool, list, dict)):
        raise InputError(f"`{name}` must be text, not {type(value).__name__}")
    text = _valid_unicode(str(value).strip()) if value == value else ""  # NaN != NaN
    if len(text) > _LONGEST[name]:
        raise InputError(f"`{name}` is over {_LONGEST[name]:,} characters")
    return text


def _valid_unicode(text: str) -> str:
    """JSON may hold half of a surrogate pair, as when a text was cut inside an emoji."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def _storable(value: Any, depth: int) -> Any:
    if depth < 0:
        raise InputError(f"the extra fields are nested over {MAX_NESTING} levels deep")
    if isinstance(value, dict):
        return {_valid_unicode(str(key)): _storable(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_storable(item, depth - 1) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, int | float) else _valid_unicode(str(value))
