"""The `storyloom` command."""

import logging
import signal
import sys

import click

from storyloom.cli import (
    admin,
    export,
    ingest,
    jobs,
    query,
    serving,
)
from storyloom.errors import StoryloomError
from storyloom.plugins.feeds import commands as feeds
from storyloom.plugins.interests import commands as interests
from storyloom.plugins.stories import cluster_command as cluster
from storyloom.plugins.stories import commands as editing
from storyloom.toolkit.terminal import Session, tell


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except KeyboardInterrupt:
            tell("Interrupted. What was stored stays; the same command does the rest.")
            sys.exit(128 + signal.SIGINT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--config", "config_file", metavar="FILE", help="Settings; default ./config.toml, if there."
)
@click.option("--data", metavar="DIR", help="The data folder; default ./storyloom-data.")
@click.option("--verbose", "-v", is_flag=True, help="Log more, with the tracebacks of failed jobs.")
@click.version_option(package_name="storyloom")
@click.pass_context
def cli(context: click.Context, config_file: str | None, data: str | None, verbose: bool) -> None:
    """Search news and get stories on a timeline."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("storyloom").setLevel(logging.DEBUG if verbose else logging.INFO)
    context.obj = Session(config_file, data)


for module in (ingest, feeds, jobs, query, cluster, interests, export, editing, admin, serving):
    for command in module.COMMANDS:
        cli.add_command(command)


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        cli(prog_name="storyloom")
    except (StoryloomError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(1)
