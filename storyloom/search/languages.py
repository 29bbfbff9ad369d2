"""What joins a store's languages. A plugin does the work, and only where there is any."""

import logging
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from storyloom.errors import PluginError
from storyloom.search.results import Rendering
from storyloom.store.matching import AllOf, Tag
from storyloom.store.protocol import Store

_LANGUAGES = ("en", "zh")
# A few pages whose language was mistaken do not give a large store a second one.
_ENOUGH_PAGES, _ENOUGH_SHARE = 20, 0.01
_REMEMBERED_SECONDS = 2
logger = logging.getLogger(__name__)


class Translator(Struct, kw_only=True):
    """The links of some ids, a query in the language given, and a Chinese name in English."""

    story_links: Callable[[Collection[str]], Mapping[str, Sequence[str]]] = lambda ids: {}
    topic_links: Callable[[Collection[str]], Mapping[str, Sequence[str]]] = lambda ids: {}
    query: Callable[[str, str], tuple[str, list[Rendering]]] = lambda q, lang: (q, [])
    english_names: Callable[[str], Sequence[str]] = lambda name: ()


def main_languages(store: Store) -> list[str]:
    """Those of `en` and `zh` that the store has more than stray pages in."""
    counts = store.counts(AllOf(), [Tag("lang", lang) for lang in _LANGUAGES])
    enough = max(1, min(_ENOUGH_PAGES, _ENOUGH_SHARE * sum(counts)))
    return [lang for lang, count in zip(_LANGUAGES, counts, strict=True) if count >= enough]


class Languages:
    """It remembers a store's languages for a moment, so that a search need not count them."""

    def __init__(self, store: Store, offered: Callable[[], Sequence[Translator]]) -> None:
        self._store, self._offered = store, offered
        self._known: tuple[float, list[str]] | None = None

    def present(self) -> list[str]:
        known, now = self._known, time.monotonic()
        if known is None or now - known[0] > _REMEMBERED_SECONDS:
            known = self._known = now, main_languages(self._store)
        return known[1]

    def has_both(self) -> bool:
        return len(self.present()) > 1

    def forget(self) -> None:
        self._known = None

    @cached_property
    def translator(self) -> Translator:
        """The last one offered, so an outside plugin's replaces the built-in. Loads the plugins."""
        try:
            return [Translator(), *self._offered()][-1]
        except PluginError as error:  # search outlives a broken plugin
            logger.warning("searching in one language at a time: %s", error)
            return Translator()
