"""Commands that read from the store."""

from typing import Any

import click
from msgspec.structs import astuple

from storyloom.search.results import ResultGroup, SearchResult, Span
from storyloom.toolkit.options import QUERY_SETTINGS, filter_options, joined_query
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
@json_option
@pass_session
def search(session: Session, /, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Search for words, "phrases", -exclusions, a OR b, site:NAME. No query lists top stories."""
    result = session.loom.search(joined_query(words), **options)
    if as_json:
        print_json(result)
    else:
        print_result(result, options["page"])
    if result.unclustered:
        waiting = counted(result.unclustered, "matching page")
        tell(f"{waiting} not yet in a story: run `storyloom run`.")
    elif not result.total and not session.loom.store.count():
        tell(f"{session.config.data} holds no pages: run `storyloom index FILE`.")


def print_result(result: SearchResult, page: int) -> None:
    undated = f", {result.undated:,} undated" if result.undated else ""
    click.echo(counted(result.total, "page") + undated)
    for facet in (result.facets.sites, result.facets.entities):
        if facet:
            click.echo(plain(", ".join(f"{astuple(item)[0]} {item.count}" for item in facet)))
    for group in result.groups:
        _print_group(group)
    if result.has_more:
        click.echo(f"\nMore with --page {page + 1}")


def _print_group(group: ResultGroup) -> None:
    days = " to ".join(filter(None, dict.fromkeys((group.first, group.last)))) or "undated"
    pages = counted(group.size, "page")
    pages = pages if group.count == group.size else f"{group.count:,} of {pages}"
    click.secho(f"\n{plain(group.label)}", bold=True)
    click.secho(
        plain(f"{days} · {pages} · {counted(group.site_count, 'site')} · id {group.id}"), dim=True
    )
    if group.first != group.last:
        timeline = [f"{day.day[5:]}: {day.count}" for month in group.timeline for day in month.days]
        if len(timeline) > 8:
            timeline = [f"{month.month}: {month.count}" for month in group.timeline]
        click.secho(", ".join(timeline), dim=True)
    for hit in group.hits:
        origin = plain(" ".join(filter(None, ((hit.published or "")[:10], hit.site))))
        others = hit.reprints.site_count - bool(hit.site) if hit.reprints else 0
        also = f" (also at {counted(others, 'site')})" if others else ""
        click.echo(f"  {origin}  {_marked(hit.title, hit.title_highlights)}{also}")
        if hit.snippet != hit.title:
            click.echo(f"    {_marked(hit.snippet, hit.highlights)}")


def _marked(text: str, spans: list[Span]) -> str:
    text = plain(text)
    for start, end in reversed(spans):
        text = text[:start] + click.style(text[start:end], fg="yellow") + text[end:]
    return text


@click.command()
@click.argument("topic_id", metavar="ID")
@click.option("--sort", type=click.Choice(["oldest", "newest", "size"]), default="oldest")
@click.option("--page", default=1, help="Which page of stories.")
@click.option("--size", default=20, help="Stories a page.")
@json_option
@pass_session
def topic(session: Session, /, topic_id: str, as_json: bool, **options: Any) -> None:
    """Show a topic's milestones and stories. `search --group topic` gives the ids."""
    found = session.loom.topic(topic_id, **options)
    if as_json:
        print_json(found)
        return
    click.secho(plain(found.label), bold=True)
    click.echo(f"{counted(found.size, 'page')} in {counted(found.story_count, 'story', 'stories')}")
    for title, stories in (("Milestones", found.milestones), ("Stories", found.stories)):
        click.secho(f"\n{title}", bold=True)
        for story in stories:
            click.echo(plain(f"{story.first or 'undated':10} {story.size:5,}  {story.label}"))
    if found.has_more:
        click.echo(f"\nMore with --page {options['page'] + 1}")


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
        _print_group(story)


COMMANDS = (search, topic, trending)
