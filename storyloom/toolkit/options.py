"""Options that several commands share: search filters, and how to read input."""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, TypeVar

import click

from storyloom.indexer.records import PAGE_FIELDS

Command = TypeVar("Command")
# Unknown options pass through, and there is no -h, so that `-word` can exclude a word.
QUERY_SETTINGS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}


def option_group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def joined_query(words: Sequence[str]) -> str:
    for word in words:
        if word.startswith("--"):
            raise click.NoSuchOption(word)
    return " ".join(words)


def _named_values(_: object, __: object, pairs: tuple[str, ...]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, equals, value in (pair.partition("=") for pair in pairs):
        if not equals:
            raise click.BadParameter(f"{name!r} is not NAME=VALUE")
        values.setdefault(name, []).append(value)
    return values


filter_options = option_group(
    click.option("--from", "from_day", metavar="DAY", help="As 2021-03-24, or 2021-03-24T10:30."),
    click.option("--to", "to_day", metavar="DAY", help="The last day or time."),
    click.option("--site", multiple=True, help="Any of these sites."),
    click.option("--entity", multiple=True, help="All of these entities."),
    click.option("--lang", help="zh, en, ..."),
    click.option("--story", metavar="ID", help="Only this story."),
    click.option("--topic", metavar="ID", help="Only this topic."),
    click.option("--min-sites", default=0, help="Only stories that so many sites reported."),
    click.option(
        "--meta",
        metavar="NAME=VALUE",
        multiple=True,
        callback=_named_values,
        help="An extra field.",
    ),
)


def _columns(_: object, __: object, pairs: tuple[str, ...]) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        field, equals, column = (part.strip() for part in pair.partition("="))
        if field not in PAGE_FIELDS and column in PAGE_FIELDS:  # plainly meant the other way round
            field, column = column, field
        if not equals or field not in PAGE_FIELDS:
            fields = ", ".join(PAGE_FIELDS)
            raise click.BadParameter(f"{pair!r} is not FIELD=COLUMN; the fields are: {fields}")
        columns[field] = column
    return columns


# The arguments of `ReadOptions`.
read_options = option_group(
    click.option(
        "--map",
        "columns",
        metavar="FIELD=COLUMN",
        multiple=True,
        callback=_columns,
        help=f"The column or key that holds a field: {', '.join(PAGE_FIELDS)}.",
    ),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 03/04/2021."),
    click.option("--format", metavar="NAME", help="jsonl, json, csv, xlsx, html, feed, warc, ..."),
    click.option("--encoding", metavar="NAME", help="Where it is not found out, as cp1251."),
    click.option("--sheet", metavar="NAME", help="Read only this sheet of a workbook."),
)
