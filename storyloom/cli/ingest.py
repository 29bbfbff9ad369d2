"""Commands that fill the store."""

import sys
from collections import Counter
from typing import Any

import click

from storyloom.indexer.records import PAGE_FIELDS, ReadOptions
from storyloom.indexer.report import IndexReport, Problem, Watcher
from storyloom.model import Page
from storyloom.toolkit.options import read_options
from storyloom.toolkit.printing import index_summary
from storyloom.toolkit.terminal import (
    Session,
    counted,
    json_option,
    pass_session,
    plain,
    print_json,
    tell,
)

_SHOWN_PROBLEMS, _SHOWN_ALIKE = 100, 5
_PREVIEWED_PAGES, _PREVIEWED_CHARACTERS = 5, 200


class ProgressBar(Watcher):
    def __init__(self) -> None:
        from tqdm import tqdm

        self.bar = tqdm(unit="B", unit_scale=True, disable=None, leave=False)
        self._causes: Counter[str] = Counter()
        self._shown = self.unshown = 0

    def progress(self, pages: int, bytes_read: int, bytes_in_all: int) -> None:
        self.bar.total = bytes_in_all or None
        self.bar.set_description_str(counted(pages, "page"), refresh=False)
        self.bar.update(bytes_read - self.bar.n)

    def problem(self, problem: Problem) -> None:
        if self._shown >= _SHOWN_PROBLEMS or self._causes[problem.cause] >= _SHOWN_ALIKE:
            self.unshown += 1
            return
        self._shown += 1
        self._causes[problem.cause] += 1
        self.bar.write(plain(str(problem)), file=sys.stderr)

    warning = problem


@click.command()
@click.argument("paths", nargs=-1, required=True)
@read_options
@click.option("--dry-run", is_flag=True, help="Show how the first records are read; store nothing.")
@json_option
@pass_session
def index(
    session: Session, /, paths: tuple[str, ...], dry_run: bool, as_json: bool, **given: Any
) -> None:
    """Add or update pages from files, folders, URLs or - (standard input).

    Reads JSON Lines, JSON, CSV, TSV, xlsx, HTML, feeds and WARC, each plain or gzipped.
    """
    options, watcher = ReadOptions(**given), ProgressBar()
    with watcher.bar:
        if dry_run:
            pages, report = _preview(session, paths, options, watcher)
        else:
            report = session.create_store().index(*paths, watcher=watcher, options=options)
    if watcher.unshown:
        tell(f"{counted(watcher.unshown, 'more problem')} not shown; --json lists up to 1,000.")
    if as_json:
        print_json({"pages": pages, "report": report} if dry_run else report)
    elif dry_run:
        for page in pages:
            _print_page(page)
        click.echo(f"Nothing was stored. Up to here: {index_summary(report, ('failed',))}")
    else:
        click.echo(index_summary(report))
    if report.added or report.updated:
        tell("The pages can be searched now. `storyloom run` groups them into stories.")
    sys.exit(bool(report.failed))


def _preview(
    session: Session, paths: tuple[str, ...], options: ReadOptions, watcher: Watcher
) -> tuple[list[Page], IndexReport]:
    """Without the session's store, which opening would create."""
    from storyloom.indexer.pipeline import read_pages

    readers = session.registry.readers
    return read_pages(
        session.config, readers, paths, limit=_PREVIEWED_PAGES, options=options, watcher=watcher
    )


def _print_page(page: Page) -> None:
    fields = [(name, getattr(page, name)) for name in (*PAGE_FIELDS, "source")]
    for name, value in fields + [(f"meta.{name}", value) for name, value in page.meta.items()]:
        text = "(none)" if value in (None, "") else str(value)
        more = "…" * (len(text) > _PREVIEWED_CHARACTERS)
        click.echo(plain(f"{name:<10} {text[:_PREVIEWED_CHARACTERS]}{more}"))
    click.echo()


COMMANDS = (index,)
