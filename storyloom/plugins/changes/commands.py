"""`storyloom changes` and `storyloom searches`."""

from typing import Any

import click

from storyloom.plugins import (
    QUERY_SETTINGS,
    Session,
    counted,
    filter_options,
    joined_query,
    json_option,
    pass_session,
    plain,
    print_json,
)
from storyloom.plugins.changes.matching import filter_pairs
from storyloom.plugins.changes.reading import Change, changes_request, read_changes
from storyloom.plugins.changes.searches import SavedSearch, Searches


@click.command(context_settings=QUERY_SETTINGS)
@click.argument("words", metavar="[QUERY]...", nargs=-1)
@click.option("--since", default="", metavar="CURSOR", help="The last call's cursor, or `now`.")
@filter_options
@click.option("--size", default=100, help="The most changes to give.")
@click.option("--hits", default=1, help="With --json: pages shown a story.")
@json_option
@pass_session
def changes(session: Session, /, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """List the stories that were born, grew, merged or went. Without --since, every story."""
    found = read_changes(session.loom, changes_request(joined_query(words), **options))
    if as_json:
        print_json(found)
        return
    for change in found.changes:
        click.echo(plain(f"{change.kind:8}{change.id}  {_about(change)}".rstrip()))
    if not found.changes and not found.has_more:
        click.echo("Nothing new.")
    click.echo(f"{'More' if found.has_more else 'Later, go on'} with --since {found.cursor}")


def _about(change: Change) -> str:
    if story := change.story:
        return (
            f"{story.label} ({counted(story.count, 'page')}, {counted(story.site_count, 'site')})"
        )
    return f"into {change.into}" if change.into else ""


@click.group()
def searches() -> None:
    """Save searches, and have a webhook told of each story that comes to match."""


@searches.command(context_settings=QUERY_SETTINGS)
@click.argument("name")
@click.argument("words", metavar="[QUERY]...", nargs=-1)
@filter_options
@click.option("--webhook", metavar="URL", help="Where to POST each story, once.")
@json_option
@pass_session
def add(
    session: Session, /, name: str, words: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Save a search under a name. With --min-sites, a story is sent once it has that many."""
    search = Searches(session.create_store()).add(name, joined_query(words), **options)
    _print(search, as_json)
    if search.secret and not as_json:
        click.echo(f"Deliveries are signed with this secret, which is shown once: {search.secret}")


@searches.command("list")
@json_option
@pass_session
def list_searches(session: Session, as_json: bool) -> None:
    """List the saved searches, and how their webhooks are doing."""
    found = Searches(session.loom).all()
    if as_json:
        print_json(found)
    elif not found:
        click.echo("No search is saved: run `storyloom searches add NAME QUERY`.")
    for search in () if as_json else found:
        _print(search, False)


@searches.command()
@click.argument("search", metavar="NAME|ID")
@json_option
@pass_session
def remove(session: Session, search: str, as_json: bool) -> None:
    """Remove a saved search, with the deliveries that wait."""
    removed = Searches(session.loom).remove(search)
    if as_json:
        print_json(removed)
    else:
        click.echo(plain(f"Removed {removed.name}."))


@searches.command()
@click.argument("search", metavar="NAME|ID")
@json_option
@pass_session
def test(session: Session, search: str, as_json: bool) -> None:
    """Queue a test delivery. The schedule sends it, as does `run webhooks`."""
    _print(Searches(session.loom).test(search), as_json)


def _print(search: SavedSearch, as_json: bool) -> None:
    if as_json:
        print_json(search)
        return
    filters = " ".join(f"{name}={value}" for name, value in filter_pairs(search.filters))
    click.echo(plain(f"{search.id}  {search.name}  {filters or 'every story'}"))
    if search.webhook:
        counts = f"{search.delivered:,} delivered, {search.waiting:,} waiting"
        given_up = f", {search.given_up:,} given up" if search.given_up else ""
        error = f"; {search.error}" if search.error else ""
        click.echo(plain(f"  {search.webhook}: {counts}{given_up}{error}"))
