"""Commands that fill the store and run the plugins."""

import sys
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from storyloom.plugins.runner import JobReport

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


@click.command()
@click.argument("jobs", metavar="[PLUGIN]...", nargs=-1)
@click.option("--full", is_flag=True, help="Start from scratch, not only on what is new.")
@click.option("--algorithm", metavar="NAME", help="How `stories` clusters, for this run.")
@json_option
@pass_session
def run(
    session: Session, jobs: tuple[str, ...], full: bool, algorithm: str | None, as_json: bool
) -> None:
    """Run offline plugins now; all of them by default."""
    reports = session.loom.run(*jobs, full=full, algorithm=algorithm)
    if as_json:
        print_json(reports)
    for report in reports:
        if report.error:
            tell(f"Error: {report.error}")
        elif not as_json:
            click.echo(job_summary(report))
    sys.exit(not all(report.succeeded for report in reports))


def job_summary(report: "JobReport") -> str:
    if report.status != "done":
        return f"{report.job}: {report.error or 'nothing new'}"
    counts = ", ".join(f"{count:,} {name}" for name, count in report.counts.items())
    return f"{report.job}: {counts} in {report.seconds} s"


@click.command()
@json_option
@pass_session
def plugins(session: Session, as_json: bool) -> None:
    """List the plugins and what each offers."""
    found = session.loom.registry.describe()
    if as_json:
        print_json(found)
    else:
        click.echo("\n".join(f"{plugin.name}: {', '.join(plugin.offers)}" for plugin in found))


COMMANDS = (index, run, plugins)
