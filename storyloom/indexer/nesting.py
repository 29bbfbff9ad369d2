"""The records in a decoded JSON value, wherever an API or a database has put them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from storyloom.indexer.columns import Columns
from storyloom.indexer.field_names import OTHER_THING, name_key
from storyloom.indexer.records import Item, Record

_WRAPPERS = frozenset(
    "articles items pages data results records docs documents news list hits posts stories entries"  # noqa: SIM905
    " rows response result".split()
)
_DEEPEST = 8
_MEMBERS_TRIED = 20
_MOST_HELD = 10_000
Object = dict[str, Any]


def records_in(value: Object, columns: Columns) -> list[Object]:
    """The pages in an object. It is one itself if it holds no others."""
    if "title" in value and isinstance(value["title"], str) and _WRAPPERS.isdisjoint(value):
        return [value]
    if "_shards" in value and isinstance(hits := value.get("hits"), dict) and not hits.get("hits"):
        return []  # an Elasticsearch search that found nothing
    return _search(value, columns, _DEEPEST) or [unwrapped(value)]


def _search(value: Object, columns: Columns, depth: int) -> list[Object]:
    if "_source" in value or not depth:
        return []
    if rows := _data_frame_rows(value, columns):
        return rows
    inner = {
        name: held
        for name, held in value.items()
        if isinstance(held, list | dict)
        and not OTHER_THING.search(name_key(name).removeprefix("search").removeprefix("feed"))
    }
    if not inner or columns.has_body(value):
        return []
    # A list may have a title of its own, but so may a page that lists other things.
    wrapped = [held for name, held in inner.items() if name.lower() in _WRAPPERS]
    if pages := _pages_among(wrapped, columns, depth):
        return pages
    keyed = [held for held in value.values() if isinstance(held, dict)]
    if (
        len(keyed) == len(value) > 1
        and keyed[0].keys() == keyed[1].keys()
        and columns.is_page(keyed[0])
    ):
        return keyed
    return [] if columns.is_page(value) else _pages_among(inner.values(), columns, depth)


def _pages_among(values: Iterable[Any], columns: Columns, depth: int) -> list[Object]:
    pages: list[Object] = []
    for held in values:
        if isinstance(held, dict):
            pages += _search(held, columns, depth - 1)
        else:
            members = [
                page
                for member in held
                if isinstance(member, dict)
                for page in _search(member, columns, depth - 1) or [unwrapped(member)]
            ]
            pages += members if any(map(columns.is_page, members[:_MEMBERS_TRIED])) else []
    return pages


def unwrapped(value: Object) -> Object:
    """An Elasticsearch hit's document, with the hit's id unless it has its own."""
    source, fields = value.get("_source"), value.get("fields")
    if source is None and {"_index", "_score"} <= value.keys() and isinstance(fields, dict):
        # A search for `fields` gives each as a list, even one of a single value.
        source = {
            name: held[0] if isinstance(held, list) and len(held) == 1 else held
            for name, held in fields.items()
        }
    if not isinstance(source, dict):
        return value
    return {"id": value["_id"]} | source if "_id" in value else source


def _data_frame_rows(value: Object, columns: Columns) -> list[Object]:
    """The rows of a table as pandas writes it: column by column, or as names and rows."""
    names, rows = value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(rows, list):
        return [
            dict(zip(map(str, names), row, strict=False)) for row in rows if isinstance(row, list)
        ]
    first = next(iter(value.values()), None)
    if not (isinstance(first, dict) and first and all(map(str.isdecimal, first))):
        return []
    if not all(
        isinstance(cells, dict) and cells.keys() == first.keys() for cells in value.values()
    ):
        return []
    table = [{name: cells[row] for name, cells in value.items()} for row in first]
    return table if columns.is_page(table[0]) else []


def once_mapped(items: Iterator[Item], columns: Columns) -> Iterator[Item]:
    """The same items, after it is seen that each `--map` path is in one of the first records."""
    held: list[Item] = []
    wanted = set(columns.mapped_paths)
    example = None
    while wanted and len(held) < _MOST_HELD and (item := next(items, None)):
        held.append(item)
        if isinstance(item, Record):
            example = example or item.fields
            wanted = {path for path in wanted if not columns.holds(item.fields, path)}
    if wanted and example:
        raise columns.no_such_path(min(wanted), example)
    return chain(held, items)
