"""From a record's fields to a valid page."""

import math
import re
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from storyloom.config import Config
from storyloom.errors import InputError
from storyloom.indexer.dates import read_published
from storyloom.indexer.urls import normalise_url
from storyloom.model import Page
from storyloom.text.language import detect_language
from storyloom.text.sites import SiteNamer, host_of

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
_PAGE_FIELDS = {*_LONGEST, "published"}
# An exported row is known by having all of these; in any other record they are the caller's.
_EXPORT_FIELDS = {"story", "topic", "reprint_of", "source", "meta"}
_NO_DATE = {"", "nan", "nat", "null", "none", "n/a"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class PageCleaner:
    def __init__(self, config: Config) -> None:
        self._zone = config.zone
        self._site = SiteNamer(config.site_aliases)

    def __call__(self, fields: Mapping[str, Any], source: str | None) -> Page:
        known, meta = _separate(fields)
        given = {name: _text(name, known.get(name)) for name in _LONGEST}
        title, text, url = given["title"], given["text"], given["url"]
        if not (title or text):
            found = ", ".join(map(repr, list(fields)[:12])) or "none"
            raise InputError(f"a page needs a `title` or a `text`; its fields are {found}")
        if len(given["id"].encode()) > MAX_ID_BYTES or _CONTROL.search(given["id"]):
            raise InputError(
                f"`id` must be at most {MAX_ID_BYTES} bytes, with no control characters"
            )
        host = host_of(url) if url and not (given["id"] and given["site"]) else None
        host = host if host and ("." in host or "//" in url) else None  # "n/a" is no URL
        site = self._site(given["site"] or host or "") or None
        published = known.get("published")
        published = read_published(published, self._zone) if _is_given(published) else None
        identity = given["id"] or _hash(
            normalise_url(url) if host else f"{site}\n{published}\n{title}\n{text}"
        )
        return Page(
            id=identity,
            url=url or None,
            site=site,
            title=title,
            text=text,
            published=published,
            lang=re.split("[-_]", given["lang"].lower())[0]
            or detect_language(f"{title} {text[:200]}"),
            meta=_storable(meta, MAX_NESTING) if meta else {},
            source=source,
        )


def _hash(identity: str) -> str:
    return blake2b(identity.encode(), digest_size=10).hexdigest()


def _is_given(value: object) -> bool:
    return value is not None and str(value).strip().lower() not in _NO_DATE


def _separate(fields: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    if fields.keys() <= _PAGE_FIELDS:
        return dict(fields), {}
    known, meta = {}, {}
    for name, value in fields.items():
        usual = str(name).strip().lower()
        if name in _PAGE_FIELDS or (
            usual in _PAGE_FIELDS and usual not in fields and usual not in known
        ):
            known[usual] = value
        else:
            meta[name] = value
    nested = meta.get("meta")
    if not isinstance(nested, dict):
        return known, meta
    dropped = _EXPORT_FIELDS if _EXPORT_FIELDS - {"reprint_of"} <= meta.keys() else {"meta"}
    others = {name: value for name, value in meta.items() if name not in dropped}
    return known, nested | others if others.keys().isdisjoint(nested) else meta


def _text(name: str, value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, list) and name == "text" and all(isinstance(part, str) for part in value):
        value = "\n".join(value)
    elif isinstance(value, float) and value.is_integer():
        value = int(value)  # a table with an empty cell turns its ids into floats
    elif isinstance(value, (bool, list, dict)):
        raise InputError(f"`{name}` must be text, not {type(value).__name__}")
    text = _valid_unicode(str(value).strip()) if value == value else ""  # NaN is not itself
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
