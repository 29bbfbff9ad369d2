"""A page is also found by the words of the name that an editor gave its story or topic."""

import time
from typing import NamedTuple

from storyloom.store.fields import group_key
from storyloom.store.matching import AllOf, AnyOf, Condition, InGroup, InStories, Not, Phrase
from storyloom.store.names import names_digest, read_names
from storyloom.store.protocol import Store
from storyloom.text.marks import page_marks
from storyloom.text.tokens import index_tokens

_UNCOPIED_SECONDS = 60  # how long names are kept that have no digest to check them by


class _Name(NamedTuple):
    group: str
    tokens: str  # with a space on either side of each, and of each lone Chinese character
    marks: frozenset[str]


def _indexed(names: dict[str, str]) -> list[_Name]:
    return [
        _Name(
            group,
            f" {' '.join(tokens.split())} | {' | '.join(characters)} ",
            frozenset(page_marks(name)),
        )
        for group, name in sorted(names.items())
        for tokens, characters in [index_tokens(name)]
    ]


def _having(phrase: Phrase, names: list[_Name]) -> list[str]:
    wanted = f" {' '.join(phrase.tokens)} "
    return [name.group for name in names if wanted in name.tokens and name.marks >= {*phrase.marks}]


class EditorsNames:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._known: tuple[object, list[_Name], list[_Name]] = None, [], []

    def widen(self, words: list[Condition]) -> list[Condition]:
        """The same conditions, in which a phrase may also be in a name."""
        if not words:
            return words
        _, stories, topics = self._current()

        def widened(part: Condition) -> Condition:
            match part:
                case AllOf(parts) | AnyOf(parts):
                    return type(part)(tuple(map(widened, parts)))
                case Not(inner):
                    return Not(widened(inner))
                case Phrase():
                    named: list[Condition] = [
                        InGroup("topic", topic, as_text=True)
                        for topic in ([] if part.title_only else _having(part, topics))
                    ]
                    if keys := tuple(map(group_key, _having(part, stories))):
                        named.append(InStories(keys))
                    return AnyOf((part, *named)) if named else part
            return part

        return list(map(widened, words)) if stories or topics else words

    def _current(self) -> tuple[object, list[_Name], list[_Name]]:
        digest = names_digest(self._store)
        period = time.monotonic() // _UNCOPIED_SECONDS
        if self._known[0] != (digest or period):
            names = read_names(self._store)
            version = names.digest() if digest else period
            self._known = version, _indexed(names.stories), _indexed(names.topics)
        return self._known
