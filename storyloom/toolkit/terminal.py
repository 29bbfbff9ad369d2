"""What the commands share: the settings, the store and the way results are printed."""

import re
import sys
from collections.abc import Iterable
from functools import cached_property

import click
import msgspec

from storyloom.api import Storyloom
from storyloom.config import Config, load_config

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Session:
    def __init__(self, config_file: str | None, data: str | None) -> None:
        self._config_file, self.data = config_file, data

    @cached_property
    def config(self) -> Config:
        return load_config(self._config_file, self.data)

    @cached_property
    def loom(self) -> Storyloom:
        return click.get_current_context().with_resource(Storyloom(config=self.config))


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
