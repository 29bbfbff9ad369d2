"""Commands that run and list the plugins."""

import sys
from typing import TYPE_CHECKING

import click

from storyloom.toolkit.terminal import Session, json_option, pass_session, print_json, tell

if TYPE_CHECKING:
    from storyloom.jobs.run_log import JobReport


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
    if any(job.is_source and job.fills_new_store for job in session.registry.jobs.values()):
        session.create_store()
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
    found = session.registry.describe()
    if as_json:
        print_json(found)
    else:
        click.echo("\n".join(f"{plugin.name}: {', '.join(plugin.offers)}" for plugin in found))


COMMANDS = (run, plugins)
