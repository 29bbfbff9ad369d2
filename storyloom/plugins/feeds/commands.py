"""Commands that keep the list of feeds."""

import sys
from collections.abc import Iterator
from typing import Any

import click
from msgspec.structs import asdict

from storyloom.errors import InputError
from storyloom.plugins.feeds.service import Feeds
from storyloom.plugins.feeds.subscriptions import Feed, PollReport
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


@click.group()
def feeds() -> None:
    """Follow RSS, Atom and JSON feeds. `serve`, `worker` and `run` poll those that are due."""


@feeds.command()
@click.argument("names", metavar="URL|FILE...", nargs=-1, required=True)
@click.option("--full-text/--no-full-text", default=None, help="Fetch each entry's article too.")
@click.option("--every", type=click.IntRange(1), metavar="MINUTES", help="How often to poll.")
@click.option("--no-poll", is_flag=True, help="Leave the first poll to the schedule.")
@json_option
@pass_session
def add(
    session: Session,
    names: tuple[str, ...],
    full_text: bool | None,
    every: int | None,
    no_poll: bool,
    as_json: bool,
) -> None:
    """Add feeds, sites that announce one, or lists of feeds (OPML, or one URL a line)."""
    session.create_store()
    added: dict[str, Feed] = {}
    refused = False
    for place, wanted in _wanted(session, names):
        try:
            feed = Feeds(session.loom).add(**wanted, full_text=full_text, every_minutes=every)
            added[feed.id] = feed
        except InputError as error:
            refused = True
            tell(f"{place}{error}")
    if not as_json:
        click.echo(f"Following {counted(len(added), 'feed')}.")
    report = Feeds(session.loom).poll([] if no_poll else list(added.values()))
    if as_json:
        print_json([_shown(Feeds(session.loom).get(feed)) for feed in added])
    elif report.polled:
        _print_report(report)
    sys.exit(refused)


def _wanted(session: Session, names: tuple[str, ...]) -> Iterator[tuple[str, dict[str, Any]]]:
    from storyloom.indexer.sources import Source
    from storyloom.plugins.feeds.lists import read_list

    for source in map(Source, names):
        is_list = source.suffix == ".opml" or (source.suffix == ".txt" and not source.url)
        if not (source.is_file or source.name == "-" or is_list):
            yield "", {"url": source.name}
            continue
        for url, title, line in read_list(source, session.config.index.allowed_networks):
            # A list from the web is not trusted to name private addresses.
            wanted = {"url": url, "title": title, "trusted": source.url is None}
            yield f"{source.shown}, line {line}: ", wanted


@feeds.command("list")
@json_option
@pass_session
def list_feeds(session: Session, as_json: bool) -> None:
    """Show each feed and how its last poll went."""
    known = Feeds(session.loom)
    found = known.all()
    if as_json:
        print_json([_shown(feed) for feed in found])
        return
    for feed in found:
        result = feed.result
        notes = [
            feed.title,
            f"every {counted(feed.every_minutes or known.settings.every_minutes, 'minute')}",
            "full text" * feed.full_text,
            "with a password" * feed.has_password,
            counted(feed.entries, "entry", "entries"),
            f"{result.stored} stored ({result.left_out})" if result.left_out else "",
        ]
        for label, moment in (("read", feed.last_success), ("next poll", feed.next_poll)):
            if moment:
                notes.append(f"{label} {moment.astimezone(session.config.zone):%Y-%m-%d %H:%M}")
        click.echo(plain(f"{feed.id}  {feed.shown_url}"))
        click.secho(plain(f"  {' · '.join(filter(None, notes))}"), dim=True)
        if feed.error:
            click.secho(plain(f"  {counted(feed.failures, 'failure')}: {feed.error}"), fg="red")
        for problem in result.problems(feed.entries):
            click.secho(plain(f"  {problem}"), fg="red")
    if not found:
        tell("No feeds yet: run `storyloom feeds add URL`.")


@feeds.command()
@click.argument("name", metavar="URL|ID")
@click.option("--url", help="A new address.")
@click.option("--full-text/--no-full-text", default=None, help="Fetch each entry's article too.")
@click.option(
    "--every",
    "every_minutes",
    type=click.IntRange(0),
    metavar="MINUTES",
    help="How often to poll; 0 for the usual pace.",
)
@click.option("--user", help="The user name; an empty one removes the password too.")
@click.option(
    "--password",
    prompt=True,
    prompt_required=False,
    hide_input=True,
    help="Asked for if no value follows.",
)
@json_option
@pass_session
def edit(session: Session, /, name: str, as_json: bool, **changes: Any) -> None:
    """Change what is given of a feed, and leave the rest."""
    feed = Feeds(session.loom).edit(name, **changes)
    if as_json:
        print_json(_shown(feed))
    else:
        click.echo(plain(f"Changed {feed.id}  {feed.shown_url}"))


@feeds.command()
@click.argument("names", metavar="URL|ID...", nargs=-1, required=True)
@pass_session
def remove(session: Session, names: tuple[str, ...]) -> None:
    """Stop polling feeds. Their pages stay."""
    for feed_id in dict.fromkeys(Feeds(session.loom).get(name).id for name in names):
        click.echo(plain(f"Removed {Feeds(session.loom).remove(feed_id).shown_url}"))


@feeds.command()
@click.argument("names", metavar="[URL|ID]...", nargs=-1)
@json_option
@pass_session
def poll(session: Session, names: tuple[str, ...], as_json: bool) -> None:
    """Poll feeds now, due or not; all of them by default."""
    known = Feeds(session.loom)
    report = known.poll([known.get(name) for name in dict.fromkeys(names)] or known.all())
    if as_json:
        print_json(report)
    else:
        _print_report(report)
    sys.exit(bool(report.errors))


def _shown(feed: Feed) -> dict[str, Any]:
    return asdict(feed) | {
        "url": feed.shown_url,
        "has_password": feed.has_password,
        "state": feed.state,
    }


def _print_report(report: PollReport) -> None:
    for url, cause in report.errors.items():
        tell(f"{url}: {cause}. It stays on the list, and will be tried again.")
    for url, problems in report.incomplete.items():
        tell(f"{url}: {'; '.join(problems)}")
    click.echo(f"Polled {counted(report.polled, 'feed')}: {index_summary(report.pages)}")
