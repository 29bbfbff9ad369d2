"""Commands that read from the store."""

from functools import partial
from typing import Any

import click

from storyloom.toolkit.options import QUERY_SETTINGS, filter_options, joined_query
from storyloom.toolkit.printing import print_group, print_result
from storyloom.toolkit.terminal import (
    Session,
    counted,
    json_option,
    pass_session,
    plain,
    print_json,
    tell,
)


@click.command(context_settings=QUERY_SETTINGS)
@click.argument("words", metavar="[QUERY]...", nargs=-1)
@filter_options
@click.option("--group", type=click.Choice(["story", "topic", "none"]), default="story")
@click.option(
    "--sort", type=click.Choice(["relevance", "newest", "oldest", "size"]), default="relevance"
)
@click.option("--page", default=1, help="Which page of groups.")
@click.option("--size", default=10, help="Groups a page.")
@click.option("--hits", default=3, help="Pages shown a group.")
@click.option("--facets", is_flag=True, help="Count the top sites and entities too.")
@click.option("--fold/--no-fold", default=True, help="Show one of each set of reprints.")
@click.option("--count-groups", is_flag=True, help="With --json: even of very many matches.")
@click.option("--across", is_flag=True, help="Search in both Chinese and English.")
@click.option("--exact", is_flag=True, help="Mend no typo, and cut no question to its subject.")
@json_option
@pass_session
def search(
    session: Session, /, words: tuple[str, ...], exact: bool, as_json: bool, **options: Any
) -> None:
    """Search for words, "phrases", a OR b, NOT c, (brackets), title:WORD or site:NAME.

    No query lists the top stories. With --json the search is always exact.
    """
    from storyloom.search.suggestions import for_a_reader

    typed = joined_query(words)
    options["count_groups"] |= not as_json
    shown, result = for_a_reader(partial(session.loom.search, **options), typed, exact or as_json)
    if as_json:
        print_json(result)
    else:
        if shown != typed:
            click.echo(plain(f"Showing results for: {shown}"))
            click.echo(plain(f"Add --exact to search for: {typed}"))
        elif result.suggestion:
            click.echo(plain(f"Did you mean: {result.suggestion}"))
        if (other := result.translation) and other.included:
            click.echo(plain(f"Also searched for: {other.q}"))
        elif other:
            click.echo(plain(f"Add --across for {counted(other.count, 'page')} with: {other.q}"))
        print_result(result, options["page"])
    if result.unclustered:
        waiting = counted(result.unclustered, "matching page")
        tell(f"{waiting} not yet in a story: run `storyloom run`.")
    elif not result.total and not session.loom.store.count():
        tell(f"{session.config.data} holds no pages: run `storyloom index FILE`.")


@click.command()
@click.argument("q", metavar="[QUERY]", default="")
@click.option("--day", metavar="DAY", help="Count back from this day; default the newest page's.")
@click.option("--days", default=3, help="The length of the period.")
@click.option("--site", multiple=True, help="Any of these sites.")
@click.option("--lang", help="zh, en, ...")
@click.option("--size", default=10, help="How many stories.")
@json_option
@pass_session
def trending(session: Session, /, as_json: bool, **options: Any) -> None:
    """List the stories that are growing fastest, on the most sites."""
    found = session.loom.trending(**options)
    if as_json:
        print_json(found)
        return
    click.echo(f"{found.first} to {found.last}" if found.last else "No dated page matches.")
    for story in found.stories:
        print_group(story, found.time_zone)


@click.command()
@click.argument("words", metavar="START...", nargs=-1, required=True)
@click.option("--size", default=8, help="How many names.")
@json_option
@pass_session
def suggest(session: Session, /, words: tuple[str, ...], size: int, as_json: bool) -> None:
    """Complete the name of a person, place or organisation."""
    found = session.loom.suggest(" ".join(words), size=size)
    if as_json:
        print_json(found)
        return
    for each in found.names:
        click.echo(plain(f"{each.count:7,}  {each.name}"))


COMMANDS = (search, suggest, trending)
