"""Commands that fill the store."""

import sys

import click

from storyloom.cli.session import (
    Session,
    counted,
    json_option,
    pass_session,
    plain,
    print_json,
    tell,
)
from storyloom.indexer.report import IndexReport, Problem, Watcher

_SHOWN_PROBLEMS = 100


class ProgressBar(Watcher):
    def __init__(self) -> None:
        from tqdm import tqdm

        self.bar = tqdm(unit="B", unit_scale=True, disable=None, leave=False)
        self._problems = 0

    def progress(self, pages: int, bytes_read: int, bytes_in_all: int) -> None:
        self.bar.total = bytes_in_all or None
        self.bar.set_description_str(counted(pages, "page"), refresh=False)
        self.bar.update(bytes_read - self.bar.n)

    def problem(self, problem: Problem) -> None:
        self._problems += 1
        if self._problems <= _SHOWN_PROBLEMS:
            self.bar.write(plain(str(problem)), file=sys.stderr)


@click.command()
@click.argument("paths", nargs=-1, required=True)
@json_option
@pass_session
def index(session: Session, paths: tuple[str, ...], as_json: bool) -> None:
    """Add or update pages from files, folders, URLs or - (standard input)."""
    watcher = ProgressBar()
    with watcher.bar:
        report = session.loom.index(*paths, watcher=watcher)
    if as_json:
        print_json(report)
    else:
        click.echo(summary(report))
    if report.failed > _SHOWN_PROBLEMS:
        tell(f"Only the first {_SHOWN_PROBLEMS} problems are shown.")
    if report.added or report.updated:
        tell("The pages can be searched now. `storyloom run` groups them into stories.")
    sys.exit(bool(report.failed))


def summary(report: IndexReport) -> str:
    parts = [
        f"{getattr(report, name):,} {name}" for name in ("added", "updated", "unchanged", "failed")
    ]
    return ", ".join(
        parts + [f"{count:,} skipped ({why})" for why, count in report.skipped.items()]
    )


COMMANDS = (index,)
