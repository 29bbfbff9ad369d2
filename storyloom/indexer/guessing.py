"""Find a field among a record's values, however they nest, by name and by what they look like."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from storyloom.indexer.dates import find_date, possible_orders
from storyloom.indexer.field_names import NO_HINT, USUAL, Path, rank

_DEEPEST = 6
_PAGE_URL = re.compile(r"https?://[^/\s]+/+[^/\s]\S*", re.IGNORECASE)
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|svg|mp[34])(?:$|\?)", re.IGNORECASE)
_STARTS_WITH_DAY = re.compile(r"\d{4}[-/年]\d\d?[-/月]\d|\w{3},? \w+ \w+ \d")
_YEAR = re.compile(r"(?:19|20)\d\d")
_LANGUAGE = re.compile(r"[a-zA-Z]{2,12}(?:[-_]\w{2,4})*")
_SENTENCE_END = re.compile(r"[。！？]|[a-z][.!?](?:\s|<|$)")
_SHORTEST_PROSE, _LONGEST_DATE, _LONGEST_NAME = 200, 60, 100
Leaves = dict[Path, Any]


class Guess(NamedTuple):
    path: Path
    value: Any
    grade: int  # the first number of its `rank`


def leaves_of(fields: Mapping[str, Any], above: Path = ()) -> Leaves:
    """Each value that is no object, by its keys. Paragraphs and a list of one count as a value."""
    found: Leaves = {}
    for name, value in fields.items():
        path = (*above, str(name))
        if isinstance(value, list) and len(value) == 1 and not isinstance(value[0], dict):
            value = value[0]
        if isinstance(value, dict):
            found |= leaves_of(value, path) if len(path) < _DEEPEST else {}
        elif isinstance(value, list):
            parts = [_paragraph(part) for part in value]
            found[path] = [part for part in parts if isinstance(part, str)]
        else:
            found[path] = value
    return found


def _paragraph(part: object) -> object:
    if isinstance(part, dict) and part.keys().isdisjoint(("title", "headline", "id")):
        return part.get("text")
    return part


def guess(field: str, leaves: Leaves, worst: int = NO_HINT) -> Guess | None:
    """The best-named value that could be the field's."""
    for grade, path in candidates(field, tuple(leaves)):
        if path[-1] == "domain" and "." not in str(leaves[path]):  # a subject, such as "sport"
            continue
        if grade <= worst and looks_like(field, leaves[path], grade):
            return Guess(path, leaves[path], grade)
    return None


@lru_cache(5000)
def candidates(field: str, paths: tuple[Path, ...]) -> list[tuple[int, Path]]:
    ranked = [(found, path) for path in paths if (found := rank(field, path))]
    return [(found[0], path) for found, path in sorted(ranked, key=lambda each: each[0])]


def looks_like(field: str, value: object, grade: int = NO_HINT) -> bool:
    """The less a name says, the more the value must."""
    if field == "published":
        return _is_date(value, grade)
    if field == "text" and isinstance(value, list) and grade != NO_HINT:
        value = "\n".join(value)
    if not isinstance(value, str) or not (value := value.strip()):
        return False
    if field == "url":
        return bool(_PAGE_URL.fullmatch(value)) and not _PICTURE.search(value)
    if field == "lang":
        return bool(_LANGUAGE.fullmatch(value))
    if field == "site":
        return len(value) < _LONGEST_NAME
    if grade == USUAL:
        return True
    if grade == NO_HINT:
        return len(value.encode(errors="ignore")) >= _SHORTEST_PROSE and bool(
            _SENTENCE_END.search(value)
        )
    # Not a code, such as the `content_type` "text/html".
    return value.count(" ") > (field == "text") or (not value.isascii() and len(value) > 4)


def _is_date(value: object, grade: int) -> bool:
    if isinstance(value, date):
        return True
    if not isinstance(value, str | int | float) or len(text := str(value)) > _LONGEST_DATE:
        return False
    if grade == NO_HINT and not _STARTS_WITH_DAY.match(text):
        return False
    is_worded = grade != NO_HINT and " " in text and _YEAR.search(text)
    return bool(is_worded or possible_orders(text) or (find_date(text) or "") > "1990")


def value_at(value: Any, path: str) -> Iterator[Any]:
    """The value at a dotted path such as `authors.0.name`, if there is one."""
    if not path:
        yield value
    elif isinstance(value, list):
        place, _, rest = path.partition(".")
        if place.isdecimal() and int(place) < len(value):
            yield from value_at(value[int(place)], rest)
        elif parts := [part for item in value for part in value_at(item, path)]:
            yield parts[0] if len(parts) == 1 else parts
    elif isinstance(value, Mapping):
        for name in value:  # a key may hold dots itself
            if f"{path}.".lower().startswith(f"{name}.".lower()):
                yield from value_at(value[name], path[len(str(name)) + 1 :])
