"""The command that writes pages and stories out."""

import sys
from pathlib import Path
from typing import Any

import click

from storyloom.toolkit.options import QUERY_SETTINGS, filter_options, joined_query
from storyloom.toolkit.terminal import Session, json_option, pass_session, tell

_FORMATS = ("jsonl", "csv", "xlsx")


@click.command(context_settings=QUERY_SETTINGS)
@click.argument("what", type=click.Choice(["pages", "stories"]))
@click.argument("words", metavar="[QUERY]...", nargs=-1)
@click.option("--query", default="", help="The same as QUERY.")
@filter_options
@click.option(
    "--format", "form", type=click.Choice(_FORMATS), help="Default: by --output, or jsonl."
)
@click.option("--output", type=Path, metavar="FILE", help="Default: standard output.")
@json_option
@pass_session
def export(
    session: Session,
    /,
    what: Any,
    words: tuple[str, ...],
    query: str,
    form: Any,
    output: Path | None,
    as_json: bool,
    **filters: Any,
) -> None:
    """Write every matching page or story; all of them by default."""
    from storyloom.exporting.files import replacing

    if "-o" in words:
        raise click.UsageError("-o would leave out the word 'o'; the option is --output")
    suffix = output.suffix.lower().removeprefix(".") if output else None
    form = form or (suffix if suffix in _FORMATS else "jsonl")
    if form == "xlsx" and output is None and sys.stdout.isatty():
        raise click.UsageError("a workbook is not for the terminal: give --output FILE")
    query = joined_query((*words, query)).strip()
    pieces = session.loom.export(what, query, format=form, **filters)
    if output:
        with replacing(output) as file:
            file.writelines(pieces)
        tell(f"Wrote {output}.")
    else:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()


COMMANDS = (export,)
