"""`storyloom entity`."""

from typing import Any

import click

from storyloom.plugins import Session, json_option, pass_session, plain, print_json
from storyloom.toolkit.printing import print_group
from storyloom.toolkit.terminal import counted


@click.command()
@click.argument("words", metavar="NAME", nargs=-1, required=True)
@click.option("--from", "from_day", metavar="DAY", help="As 2021-03-24, or 2021-03-24T10:30.")
@click.option("--to", "to_day", metavar="DAY", help="The last day or time.")
@click.option("--site", multiple=True, help="Any of these sites.")
@click.option("--lang", help="zh, en, ...")
@click.option("--sort", type=click.Choice(["size", "newest", "oldest"]), default="size")
@click.option("--size", default=10, help="How many stories.")
@json_option
@pass_session
def entity(session: Session, /, words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Show the coverage of a person, place or organisation."""
    from storyloom.plugins.entities.profile import entity_profile, entity_request

    found = entity_profile(session.loom.searcher, " ".join(words), entity_request(**options))
    if as_json:
        print_json(found)
        return
    click.secho(plain(f"{found.name} ({found.kind})"), bold=True)
    days = f", {found.first} to {found.last}" if found.first else ""
    click.echo(counted(found.total, "page") + days)
    lines = {
        "Also written": found.other_names,
        "By month": [f"{month.month}: {month.count}" for month in found.timeline],
        "Seen with": [f"{each.entity} {each.count}" for each in found.seen_with],
        "Sites": [f"{each.site} {each.count}" for each in found.sites],
    }
    for title, items in lines.items():
        if items:
            click.echo(plain(f"{title}: {', '.join(items)}"))
    for story in found.stories:
        print_group(story, found.time_zone)
