"""`storyloom bilingual`."""

import click

from storyloom.plugins import Session, counted, json_option, pass_session, plain, print_json
from storyloom.plugins.bilingual.service import COMPARED_STORIES, Bilingual, StoryLinks
from storyloom.toolkit.printing import counterpart_line


@click.group()
def bilingual() -> None:
    """Link Chinese and English stories, and compare their coverage."""


def _print_links(links: StoryLinks, as_json: bool) -> None:
    if as_json:
        print_json(links)
    else:
        click.echo("\n".join(map(counterpart_line, links.other_languages)) or "It has no link now.")


@bilingual.command()
@click.argument("story")
@click.argument("other")
@json_option
@pass_session
def link(session: Session, /, story: str, other: str, as_json: bool) -> None:
    """Link two stories that tell one happening."""
    _print_links(Bilingual(session.loom).link(story, other), as_json)


@bilingual.command()
@click.argument("story")
@click.argument("other")
@json_option
@pass_session
def unlink(session: Session, /, story: str, other: str, as_json: bool) -> None:
    """Remove a link, and keep later runs from making it."""
    _print_links(Bilingual(session.loom).unlink(story, other), as_json)


@bilingual.command()
@click.argument("topic")
@click.option("--size", default=COMPARED_STORIES, help="Stories in each list.")
@json_option
@pass_session
def compare(session: Session, /, topic: str, size: int, as_json: bool) -> None:
    """Show what only one language's press reported of a topic."""
    compared = Bilingual(session.loom).compare(topic, size=size)
    if as_json:
        print_json(compared)
        return
    for side in compared.topics:
        click.secho(counterpart_line(side.topic), bold=True)
        click.secho(", ".join(f"{each.month}: {each.count}" for each in side.timeline), dim=True)
        for title, count, stories in (
            ("In both languages", side.shared_count, side.shared),
            ("Only in this language", side.only_count, side.only),
        ):
            click.echo(f"{title}: {count:,}")
            for story in stories:
                pages = counted(story.size, "page")
                click.echo(plain(f"  {story.first or 'undated'}  {story.label} ({pages})"))
        click.echo()
    if len(compared.topics) == 1:
        click.echo("No topic in another language is linked to this one.")
