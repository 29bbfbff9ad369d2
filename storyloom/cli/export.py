"""The command that writes pages out."""

import click

from storyloom.cli.session import Session, json_option, pass_session, print_json_lines


@click.command()
@click.argument("what", type=click.Choice(["pages"]))
@json_option
@pass_session
def export(session: Session, what: str, as_json: bool) -> None:
    """Write every page as JSON Lines, which `index` reads back."""
    print_json_lines(session.loom.export_pages())


COMMANDS = (export,)
