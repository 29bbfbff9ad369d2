"""What the commands share: the settings, the store and the way results are printed."""

import re
import sys
from collections.abc import Iterable
from functools import cached_property

import click
import msgspec

from storyloom.config import Config, load_config
from storyloom.jobs.host import PluginHost
from storyloom.jobs.registry import Registry

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Session:
    """What a command is handed. Nothing is read or opened until it is asked for."""

    def __init__(self, config_file: str | None, data: str | None, host: type[PluginHost]) -> None:
        self._config_file, self.data, self._host = config_file, data, host

    @cached_property
    def config(self) -> Config:
        return load_config(self._config_file, self.data)

    @cached_property
    def registry(self) -> Registry:
        """The plugins, for a command that needs no store."""
        return Registry(self.config)

    @cached_property
    def loom(self) -> PluginHost:
        """An error where there is no store, as when cron starts in another folder."""
        return self._open(create=False)

    def create_store(self) -> PluginHost:
        """For a command that adds data: `loom`, with a new store if there is none."""
        self.loom = self._open(create=True)
        return self.loom

    def _open(self, create: bool) -> PluginHost:
        loom = self._host(config=self.config, create=create)
        return click.get_current_context().find_root().with_resource(loom)


pass_session = click.make_pass_decorator(Session)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def print_json(*results: object) -> None:
    print_json_lines(results)


def print_json_lines(results: Iterable[object]) -> None:
    encode = msgspec.json.Encoder().encode
    sys.stdout.buffer.writelines(encode(result) + b"\n" for result in results)
    sys.stdout.buffer.flush()


def plain(text: str) -> str:
    """A page's text must not move the cursor or recolour the terminal."""
    return _CONTROL.sub(" ", text)


def tell(message: str) -> None:
    click.echo(plain(message), err=True)


def counted(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
