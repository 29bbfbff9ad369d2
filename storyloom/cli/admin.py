"""Commands that look after the store."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from storyloom.cli.jobs import job_summary
from storyloom.errors import InputError
from storyloom.toolkit.terminal import (
    Session,
    counted,
    json_option,
    pass_session,
    plain,
    print_json,
    tell,
)

if TYPE_CHECKING:
    from storyloom.admin.commands import Admin, Change
    from storyloom.admin.deletion import Plan

_LISTED = 20
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
file_argument = click.argument("file", type=click.Path(dir_okay=False, path_type=Path))


def _admin(session: Session) -> "Admin":
    from storyloom.admin.commands import Admin

    return Admin(session.loom)


def _confirm(warning: str, yes: bool) -> bool:
    tell(warning)
    if not (yes or sys.stdin.isatty()):
        raise InputError("nothing was changed: add --yes to go ahead")
    return yes or click.confirm("Go ahead?", abort=True, err=True)


def _report(change: "Change", verb: str, as_json: bool) -> None:
    if as_json:
        print_json(change)
    else:
        click.echo(f"{counted(change.pages, 'page')} {verb}")
    for run in change.runs:
        tell(job_summary(run))
    sys.exit(not all(run.succeeded for run in change.runs))


def _moment(moment: datetime | None) -> str:
    return moment.isoformat(" ", "seconds") if moment else "never"


@click.command()
@click.option(
    "--runs", default=1, type=click.IntRange(0), help="How many runs of each job to show."
)
@json_option
@pass_session
def status(session: Session, runs: int, as_json: bool) -> None:
    """Show the store's size, the backlog, each job's last runs, and what needs attention."""
    found = _admin(session).status(runs)
    if as_json:
        print_json(found)
        return
    lines = [
        f"{found.store} store: {counted(found.pages, 'page')}, {found.unclustered:,} unclustered"
    ]
    if found.newest_page_age_seconds is not None:
        hours = found.newest_page_age_seconds / 3600
        lines.append(f"newest page: {_moment(found.newest_page)}, {hours:,.1f} hours ago")
    for job in found.jobs:
        running = f", running in {job.running_in}" if job.running_in else ""
        lines.append(
            f"{job.job} ({job.schedule}): last success {_moment(job.last_success)}{running}"
        )
        lines += [f"  {_moment(run.started)}  {job_summary(run)}" for run in job.runs]
    lines += [
        f"task {task.id}: {task.kind}, {task.status}" for task in found.tasks if not task.ended
    ]
    lines += [f"Warning: {warning}" for warning in found.warnings]
    click.echo("\n".join(map(plain, lines)))


def _listed(names: list[str]) -> str:
    more = len(names) - _LISTED
    return ", ".join(names[:_LISTED]) + (f" and {more:,} more" if more > 0 else "")


def _deletion_warning(session: Session, plan: "Plan") -> str:
    total = counted(session.loom.store.count(), "page")
    hosts = _listed([f"{host} ({pages:,})" for host, pages in plan.hosts.items()])
    blocks = [key.replace("=", " ", 1) for key in plan.blocks]
    blocks += [f"every page from before {plan.first_kept_day}"] * bool(plan.first_kept_day)
    warning = f"This deletes {len(plan.pages):,} of {total} in {session.config.store_name}"
    return (
        warning
        + f", from {hosts}" * bool(hosts)
        + f". It blocks {_listed(blocks)}" * bool(blocks)
        + "."
    )


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--site", "sites", multiple=True, help="The pages of this site, or of one host.")
@click.option("--before", metavar="DAY", help="The pages published before this day.")
@click.option("--older-than", "older_than_days", type=int, metavar="DAYS", help="Or this long ago.")
@click.option("--block", is_flag=True, help="Refuse them from now on, however they arrive.")
@yes_option
@json_option
@pass_session
def delete(session: Session, /, yes: bool, as_json: bool, **choice: Any) -> None:
    """Delete pages by id, or by site and age. Polls do not bring them back."""

    def confirm(plan: "Plan") -> bool:
        harmless = not (plan.pages or choice["block"])
        return _confirm(_deletion_warning(session, plan), yes or harmless)

    _report(_admin(session).delete(**choice, confirm=confirm), "deleted", as_json)


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--site", "sites", multiple=True, help="A blocked site.")
@click.option("--ages", is_flag=True, help="Pages that were deleted or blocked for their age.")
@json_option
@pass_session
def unblock(session: Session, /, as_json: bool, **choice: Any) -> None:
    """Let deleted or blocked pages in again."""
    lifted = _admin(session).unblock(**choice)
    if as_json:
        print_json({"lifted": lifted})
    else:
        click.echo(f"{counted(lifted, 'block')} lifted")


@click.command()
@json_option
@pass_session
def reindex(session: Session, as_json: bool) -> None:
    """Analyse every page again into a new index, and swap it in. Searches go on meanwhile."""
    from tqdm import tqdm

    with tqdm(total=session.loom.store.count(), unit=" pages", disable=None, leave=False) as bar:

        def progress(pages: int) -> None:
            bar.update(pages - bar.n)

        change = _admin(session).reindex(progress)
    _report(change, "reindexed", as_json)


@click.command()
@file_argument
@yes_option
@json_option
@pass_session
def backup(session: Session, file: Path, yes: bool, as_json: bool) -> None:
    """Write pages, ids, corrections and sources to FILE, for either kind of store."""
    pages = counted(session.loom.store.count(), "page")
    if file.exists():
        _confirm(f"This replaces {file} with the {pages} in {session.config.store_name}.", yes)
    contents = _admin(session).backup(file)
    if as_json:
        print_json({"pages": contents.pages, "records": contents.records})
    else:
        click.echo(
            f"{counted(contents.pages, 'page')} and {counted(contents.records, 'record')} saved"
        )


@click.command()
@file_argument
@yes_option
@json_option
@pass_session
def restore(session: Session, file: Path, yes: bool, as_json: bool) -> None:
    """Make the store hold what the backup FILE holds."""
    pages = session.create_store().store.count()
    held = f"{counted(pages, 'page')}, corrections and sources in {session.config.store_name}"
    replace = bool(pages) and _confirm(f"This replaces the {held}.", yes)
    _report(_admin(session).restore(file, replace=replace), "restored", as_json)


COMMANDS = (status, delete, unblock, reindex, backup, restore)
