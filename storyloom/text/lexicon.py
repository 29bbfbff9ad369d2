"""The user's dictionary and synonyms, on top of the bundled ones."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from storyloom.config import TextSettings
from storyloom.errors import ConfigError
from storyloom.model import EntityKind
from storyloom.text.scripts import simplify
from storyloom.text.tokens import phrase_tokens
from storyloom.text.words import bundled_text, entries

ENTITY_TAGS: dict[str, EntityKind] = {
    "nr": "person",
    "nrt": "person",
    "nrfg": "person",
    "ns": "place",
    "nt": "organisation",
    "nz": "other",
}
_DICTIONARY_LINE = re.compile(r"(.+?)(?:\s+(\d{1,9}))?(?:\s+([a-z]{1,4}))?")
_SYNONYM_SEPARATOR = re.compile(r"[,，、;；/\t]")


class Word(NamedTuple):
    frequency: int | None
    tag: str


class Lexicon:
    def __init__(self, settings: TextSettings) -> None:
        self.settings = settings
        self.user_dictionary = _read(settings.dictionary, "text.dictionary")
        self.user_synonyms = _read(settings.synonyms, "text.synonyms")
        self._groups: dict[tuple[str, ...], list[str]] = {}
        if settings.bundled_synonyms:
            self._add_synonyms(bundled_text("synonyms.txt"))
        self._add_synonyms(self.user_synonyms)

    def _add_synonyms(self, text: str) -> None:
        for number, line in entries(text):
            names = [simplify(name.strip()) for name in _SYNONYM_SEPARATOR.split(line)]
            names = [name for name in names if phrase_tokens(name)]
            if len(names) < 2:
                raise ConfigError(
                    f"{self.settings.synonyms}, line {number}: "
                    "expected two or more names with commas between them"
                )
            # Lines that share a name are one group, led by the later line's first name.
            known = [other for name in names for other in self.synonyms(phrase_tokens(name))]
            group = list(dict.fromkeys(names + known))
            self._groups.update(dict.fromkeys(map(phrase_tokens, group), group))

    def synonyms(self, tokens: tuple[str, ...]) -> list[str]:
        """Every name in the group of the phrase with these tokens; empty if it has none."""
        return self._groups.get(tokens, [])

    @cached_property
    def usual_names(self) -> dict[str, str]:
        """From each synonym, in lower case, to the first name of its group."""
        return {name.lower(): group[0] for group in self._groups.values() for name in group}

    @cached_property
    def words(self) -> dict[str, Word]:
        """Words to keep whole, with their tags. The user's entries win."""
        words = dict(_bundled_words())
        for _, line in entries(self.user_dictionary):
            if entry := _DICTIONARY_LINE.fullmatch(line):
                word, frequency, tag = entry.groups()
                words[simplify(word)] = Word((frequency and int(frequency)) or None, tag or "nz")
        return words


def _bundled_words() -> Iterator[tuple[str, Word]]:
    for _, line in entries(bundled_text("dictionary.txt")):
        tag, _, words = line.partition(":")
        yield from ((word.strip(), Word(None, tag)) for word in words.split(","))


def _read(path: str, setting: str) -> str:
    try:
        return Path(path).read_text("utf-8-sig") if path else ""
    except (OSError, UnicodeError) as error:
        raise ConfigError(f"`{setting}`: cannot read {path} as UTF-8 text: {error}") from None


@cache
def load_lexicon(settings: TextSettings) -> Lexicon:
    return Lexicon(settings)
