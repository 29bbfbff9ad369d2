"""The addresses of views. A page has hundreds, for which `url_for` would be too slow."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote, unquote

_WEB_URL = re.compile(r"https?://[^\x00-\x20\x7f/\\][^\x00-\x1f\x7f]*", re.IGNORECASE)
_STORY_ADDRESS = re.compile(r"(?:https?://\S+)?/story/([^/?#]+)(?:[?#].*)?")
_FILTERS = ("q", "from", "to", "site", "entity", "lang", "story", "topic", "min_sites")


def web_address(url: str | None) -> str | None:
    """A page's URL, if it is safe to link to."""
    return url if url and _WEB_URL.fullmatch(url) else None


def story_id_in(text: str) -> str:
    """An editor may paste a story's address in place of its id."""
    address = _STORY_ADDRESS.fullmatch(text.strip())
    return unquote(address[1]) if address else text.strip()


@lru_cache(maxsize=20_000)
def quoted(text: str) -> str:
    return quote(text, safe="", errors="replace")


class Address:
    """A path with parameters. Any change leads back to the first page of results."""

    def __init__(self, path: str, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self.path = path
        self.pairs = [pair for pair in pairs if pair[1] and pair[0] != "page"]
        self._parts = [(name, f"{quoted(name)}={quoted(value)}") for name, value in self.pairs]

    def changed(self, **changes: object) -> str:
        """None removes a parameter."""
        parts = [part for name, part in self._parts if name not in changes]
        parts += [
            f"{name}={quoted(str(value))}" for name, value in changes.items() if value is not None
        ]
        return self._joined(parts)

    def toggled(self, name: str, value: str) -> str:
        """With one value of a repeatable parameter added, or taken away if it is there."""
        toggled = f"{name}={quoted(value)}"
        parts = [part for _, part in self._parts if part != toggled]
        return self._joined(parts if len(parts) < len(self._parts) else [*parts, toggled])

    def _joined(self, parts: list[str]) -> str:
        return f"{self.path}?{'&'.join(parts)}" if parts else self.path

    def filters(self) -> list[tuple[str, str]]:
        """The parameters that say which pages match."""
        return [pair for pair in self.pairs if pair[0] in _FILTERS or pair[0].startswith("meta.")]


class Links:
    def __init__(self, root: str) -> None:
        self.root = root

    def to(self, path: str, pairs: Iterable[tuple[str, str]] = (), **given: object) -> str:
        return Address(self.root + path, pairs).changed(**given)

    def story(self, story: str) -> str:
        return f"{self.root}/story/{quoted(story)}"

    def topic(self, topic: str) -> str:
        return f"{self.root}/topic/{quoted(topic)}"

    def entity(self, name: str) -> str:
        return f"{self.root}/entity/{quoted(name)}"

    def site(self, site: str) -> str:
        return f"{self.root}/site/{quoted(site)}"
