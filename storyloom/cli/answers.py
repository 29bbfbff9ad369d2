"""Commands that say what happened: timelines, stories, topics and briefs."""

from typing import Any

import click

from storyloom.answers.results import BRIEF_STORIES, TIMELINE_SIZE, Milestone
from storyloom.search.results import Quotation, Source
from storyloom.toolkit.documents import DocumentFormat, local_time, write_brief
from storyloom.toolkit.options import QUERY_SETTINGS, filter_options, joined_query, option_group
from storyloom.toolkit.terminal import (
    Session,
    counted,
    json_option,
    pass_session,
    plain,
    print_json,
    tell,
)

_timeline_options = option_group(
    click.argument("words", metavar="[QUERY]...", nargs=-1),
    filter_options,
    click.option("--size", default=TIMELINE_SIZE, help="The most days on the timeline."),
    click.option("--exact", is_flag=True, help="Mend no typo, and cut no question to its subject."),
    json_option,
)


def _meant(session: Session, words: tuple[str, ...], exact: bool, filters: dict[str, Any]) -> str:
    from storyloom.search.suggestions import for_a_reader

    typed = joined_query(words)
    if exact:
        return typed
    shown, _ = for_a_reader(lambda q: session.loom.search(q, size=1, **filters), typed, exact)
    if shown != typed:
        tell(f"Showing results for: {shown}")
        tell(f"Add --exact to search for: {typed}")
    return shown


@click.command(context_settings=QUERY_SETTINGS)
@_timeline_options
@pass_session
def timeline(
    session: Session,
    /,
    words: tuple[str, ...],
    size: int,
    exact: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """List the days that mattered for a search, each with what happened and its source."""
    q = _meant(session, words, exact or as_json, filters)
    found = session.loom.timeline(q, size=size, **filters)
    if as_json:
        print_json(found)
    elif found.milestones:
        _print_milestones(found.milestones)
    else:
        click.echo("No matching page tells of a day.")


@click.command(context_settings=QUERY_SETTINGS)
@_timeline_options
@click.option("--stories", default=BRIEF_STORIES, help="How many stories to sum up.")
@click.option("--format", "form", type=click.Choice(["markdown", "html"]), default="markdown")
@click.option(
    "--language", type=click.Choice(["en", "zh"]), help="Of the headings; default the pages'."
)
@pass_session
def brief(
    session: Session,
    /,
    words: tuple[str, ...],
    exact: bool,
    as_json: bool,
    form: DocumentFormat,
    **options: Any,
) -> None:
    """Write one document: a search's timeline, its main stories, and who had each first."""
    shape = {name: options.pop(name) for name in ("size", "stories", "language")}
    found = session.loom.brief(
        _meant(session, words, exact or as_json, options), **shape, **options
    )
    if as_json:
        print_json(found)
    else:
        click.echo(write_brief(found, form).encode(), nl=False)  # UTF-8, as the document says


@click.command()
@click.argument("story_id", metavar="ID")
@json_option
@pass_session
def story(session: Session, /, story_id: str, as_json: bool) -> None:
    """Show a story's summary and who had it first. `search --story ID` lists its pages."""
    found = session.loom.story(story_id)
    if as_json:
        print_json(found)
        return
    click.secho(plain(found.label), bold=True)
    click.echo(f"{counted(found.size, 'page')} · {counted(found.site_count, 'site')}")
    _print_summary(found.summary)
    if found.first_reports:
        click.secho("\nWho had it first", bold=True)
    for each in found.first_reports:
        place = f"{'=' if each.tied else ''}{each.place}"
        moment = local_time(each.published, found.time_zone)
        click.echo(plain(f"{place:>4}  {moment:16}  {each.source.site}  {each.title}"))


@click.command()
@click.argument("topic_id", metavar="ID")
@click.option("--sort", type=click.Choice(["oldest", "newest", "size"]), default="oldest")
@click.option("--page", default=1, help="Which page of stories.")
@click.option("--size", default=20, help="Stories a page.")
@json_option
@pass_session
def topic(session: Session, /, topic_id: str, as_json: bool, **options: Any) -> None:
    """Show a topic's summary, timeline and stories. `search --group topic` gives the ids."""
    found = session.loom.topic(topic_id, **options)
    if as_json:
        print_json(found)
        return
    click.secho(plain(found.label), bold=True)
    click.echo(f"{counted(found.size, 'page')} in {counted(found.story_count, 'story', 'stories')}")
    _print_summary(found.summary)
    if milestones := session.loom.timeline(topic=found.id).milestones:
        click.secho("\nMilestones", bold=True)
        _print_milestones(milestones)
    click.secho("\nStories", bold=True)
    for each in found.stories:
        day = each.last if options["sort"] == "newest" else each.first  # as the list is sorted
        click.echo(plain(f"{day or 'undated':10} {each.size:5,}  {each.label}"))
    if found.has_more:
        click.echo(f"\nMore with --page {options['page'] + 1}")


def _origin(source: Source) -> str:
    return source.url or source.site or f"page {source.id}"


def _print_milestones(milestones: list[Milestone]) -> None:
    for each in milestones:
        click.echo(f"{click.style(each.day, bold=True)}  {plain(each.summary)}")
        counts = f"{counted(each.count, 'page')} · {counted(each.site_count, 'site')}"
        click.secho(
            plain(f"{'':12}{counts} · story {each.story} · {_origin(each.source)}"), dim=True
        )


def _print_summary(summary: list[Quotation]) -> None:
    if summary:
        click.secho("\nSummary", bold=True)
    for each in summary:
        click.echo(plain(each.text))
        click.secho(plain(f"  {_origin(each.source)}"), dim=True)


COMMANDS = (timeline, brief, story, topic)
