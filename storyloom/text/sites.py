"""The one rule that names a site, for pages, filters and counts alike."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from storyloom.text.scripts import simplify
from storyloom.text.words import Memo

_HOST = re.compile(r"[\w-]+(?:\.[\w-]+)+\.?")


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False)


def host_of(url: str) -> str | None:
    try:
        return urlsplit(url if "//" in url else f"//{url}").hostname
    except ValueError:
        return None


def _written(value: str) -> str:
    value = (host_of(value) or value) if "://" in value else " ".join(value.split())
    return value.lower().rstrip(".") if _HOST.fullmatch(value) else value


class SiteNamer:
    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = {self._key(alias): _written(site) for alias, site in aliases.items()}
        self._sites = set(self._aliases.values())
        self._names = Memo(self._name)

    def __call__(self, value: str) -> str:
        """The site of a name, a host or a URL."""
        return self._names[value]

    def inner_host(self, value: str) -> str | None:
        """The host that `value` names, unless that is a whole site's name."""
        host = _written(value)
        return host if _HOST.fullmatch(host) and self(value) != host else None

    @staticmethod
    def _key(value: str) -> str:
        return simplify(_written(value)).casefold()

    def _name(self, value: str) -> str:
        site = _written(value)
        # An alias may single out one host of a domain, so look before cutting as well as after.
        if (
            site not in self._sites
            and self._key(site) not in self._aliases
            and _HOST.fullmatch(site)
        ):
            site = _suffixes().privatesuffix(site) or site
        return self._aliases.get(self._key(site), site)
