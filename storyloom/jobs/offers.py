"""What a plugin can add to the config file and to the core's pages."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, TypeAlias

from msgspec import Struct

Place: TypeAlias = Literal["home", "search", "story", "topic", "site", "admin", "empty"]


class Table(Struct):
    """A top-level table of the config, checked against `kind`. `config.table` reads it."""

    name: str
    kind: Any


class MenuLink(Struct):
    """`label` is translated by the plugin's catalogue."""

    path: str
    label: str
    menu: Literal["main", "admin"] = "main"


class Panel(Struct):
    """A part of one of the core's pages, in its main column or `aside`.

    `values` gets what the page is about, and returns the template's values, or None for no panel.
    """

    place: Place
    template: str
    values: Callable[[Any], Mapping[str, object] | None] = lambda subject: {}
    aside: bool = False
