"""The `storyloom` command."""

import logging
import signal
import sys
from typing import cast

import click

from storyloom.api import Storyloom
from storyloom.cli import admin, answers, assistants, export, ingest, jobs, query, serving
from storyloom.errors import PluginError, StoryloomError
from storyloom.toolkit.terminal import Session, tell

_CORE_COMMANDS = {
    command.name: command
    for module in (ingest, jobs, query, answers, export, admin, serving, assistants)
    for command in module.COMMANDS
}


def _session(context: click.Context) -> Session:
    """Made on demand, since the plugins' commands are looked up before `cli` runs."""
    if context.obj is None:
        context.obj = Session(
            context.params.get("config_file"), context.params.get("data"), Storyloom
        )
    return cast(Session, context.obj)


class _Commands(click.Group):
    """The core's commands need no plugin, and so outlive a broken one."""

    def _load_plugins(self, context: click.Context) -> None:
        for name, command in _session(context).registry.commands().items():
            if name in _CORE_COMMANDS:
                raise PluginError(f"a plugin offers a second command named `{name}`")
            self.add_command(command)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in self.commands:
            self._load_plugins(context)
        return super().get_command(context, name)

    def list_commands(self, context: click.Context) -> list[str]:
        try:
            self._load_plugins(context)
        except StoryloomError as error:
            tell(f"The plugins' commands are not listed: {error}")
        return super().list_commands(context)

    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except KeyboardInterrupt:
            tell("Interrupted. What was stored stays; the same command does the rest.")
            sys.exit(128 + signal.SIGINT)


@click.group(
    cls=_Commands,
    commands=dict(_CORE_COMMANDS),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "--config",
    "config_file",
    metavar="FILE",
    is_eager=True,
    help="Settings; default ./config.toml, if there.",
)
@click.option("--data", metavar="DIR", help="The data folder; default ./storyloom-data.")
@click.option("--verbose", "-v", is_flag=True, help="Log more, with the tracebacks of failed jobs.")
@click.version_option(package_name="storyloom")
@click.pass_context
def cli(context: click.Context, config_file: str | None, data: str | None, verbose: bool) -> None:
    """Search news and get stories on a timeline."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("storyloom").setLevel(logging.DEBUG if verbose else logging.INFO)
    _session(context)


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        cli(prog_name="storyloom")
    except (StoryloomError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(1)
