"""Results as the data frames of pandas, Polars or Arrow."""

from collections.abc import Iterable, Sequence
from datetime import date, tzinfo
from importlib.util import find_spec
from typing import Any, Literal
from zoneinfo import ZoneInfo

import msgspec

from storyloom.errors import InputError
from storyloom.model import Page
from storyloom.search.results import Hit, ResultGroup

LIBRARIES = ("pandas", "polars", "pyarrow")
_LISTS = ("groups", "stories", "pages", "milestones", "changes")  # where results keep their rows
_FOR_DISPLAY = {"hits", "timeline", "highlights", "title_highlights"}


def to_frame(
    result: msgspec.Struct | Iterable[msgspec.Struct], *, hits: bool = False, library: str = ""
) -> Any:
    """A row for each story or page that a result lists; with `hits`, for each hit of its stories.

    `library` is "pandas", "polars" or "pyarrow", and by default the first that is installed.
    """
    items, zone = _listed(result), ZoneInfo(getattr(result, "time_zone", "UTC"))
    if not hits:
        rows = [_row(item, zone) for item in items]
        empty = (Hit if hasattr(result, "pages") else ResultGroup).__struct_fields__
    elif all(isinstance(item, ResultGroup) for item in items):
        rows = [
            _row(hit, zone) | {"story_label": group.label} for group in items for hit in group.hits
        ]
        empty = (*Hit.__struct_fields__, "story_label")
    else:
        raise InputError("`hits` needs a result that lists stories with their hits")
    return make_frame(rows, [name for name in empty if name not in _FOR_DISPLAY], library)


def installed_library() -> str | None:
    return next(filter(find_spec, LIBRARIES), None)


def make_frame(rows: list[dict[str, Any]], if_empty: Sequence[str], library: str) -> Any:
    """`if_empty` names the columns of a frame with no rows."""
    import narwhals as nw

    library = library or installed_library() or LIBRARIES[0]
    if library not in LIBRARIES:
        raise InputError(f"`library` must be one of {', '.join(LIBRARIES)}, not {library!r}")
    if not find_spec(library):
        raise InputError(f"this data frame needs {library}: pip install {library}")
    names = dict.fromkeys(name for row in rows for name in row) or if_empty
    columns = {name: _column([row.get(name) for row in rows]) for name in names}
    return nw.from_dict(columns, backend=library).to_native()


def _listed(result: Any) -> list[Any]:
    for name in _LISTS:
        if isinstance(items := getattr(result, name, None), list):
            return items
    if isinstance(result, Iterable):
        items = list(result)
        if all(isinstance(item, msgspec.Struct) for item in items):
            return items
    raise InputError(f"this {type(result).__name__} lists no stories or pages")


def _row(item: msgspec.Struct, zone: tzinfo) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name, value in msgspec.structs.asdict(item).items():
        if name == "meta":
            row |= {f"meta.{key}": each for key, each in value.items()}
        elif name == "sites":
            row[name] = [getattr(each, "site", each) for each in value]
        elif name == "published":
            row[name] = Page("", published=value).moment(zone)
        elif name in ("first", "last", "day") and isinstance(value, str):
            row[name] = date.fromisoformat(value)
        elif name not in _FOR_DISPLAY and value is not msgspec.UNSET:
            row[name] = value
    return row


def _column(values: list[Any]) -> list[Any]:
    """Polars and Arrow need one type in a column, so mixed and nested values become JSON text."""
    kinds = {_kind(value) for value in values if value is not None}
    if kinds == {int, float}:
        return [None if value is None else float(value) for value in values]
    if len(kinds) < 2 and "nested" not in kinds:
        return values
    return [
        value if value is None or isinstance(value, str) else msgspec.json.encode(value).decode()
        for value in values
    ]


def _kind(value: object) -> type | Literal["nested"]:
    is_words = isinstance(value, list) and all(isinstance(each, str) for each in value)
    return type(value) if is_words or isinstance(value, str | int | float | date) else "nested"
