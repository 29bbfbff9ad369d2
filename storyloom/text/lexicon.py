"""The user's dictionary and synonyms, on top of the bundled ones."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from storyloom.config import TextSettings
from storyloom.errors import ConfigError
from storyloom.model import EntityKind
from storyloom.runtime.encodings import decode
from storyloom.text.scripts import UNSPACED_RUN, simplify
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
_KIND_TAGS = {"person": "nr", "place": "ns", "organisation": "nt", "organization": "nt"}
_KIND_TAGS |= {"other": "nz", "人名": "nr", "地名": "ns", "机构": "nt"}
_CAPITAL_TAGS = {"PER": "nr", "LOC": "ns", "GPE": "ns", "ORG": "nt"}
_CAPITAL_TAGS |= {tag.upper(): tag for tag in ENTITY_TAGS}
_CELL_SEPARATOR = re.compile(r"\s*(?:[,，;；|\t]|/(?=n[a-z]{0,3}$))\s*")
_FREQUENCY = re.compile(r"\d{1,9}(?:\.\d+)?")
_TAG = re.compile(r"[a-z]{1,4}")
_COMMENT = re.compile(r"\s(?:#|//).*")
_SYNONYM_SEPARATOR = re.compile(r"(?<!\\)[,，、;；/|=\t]")
_ARROW = re.compile("=>|->|→")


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
            # In Solr's form, the usual name comes after an arrow.
            cells = ",".join(reversed(_ARROW.split(_COMMENT.sub("", line))))
            names = [simplify(_name(cell)) for cell in _SYNONYM_SEPARATOR.split(cells)]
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
        for number, line in entries(self.user_dictionary):
            try:
                word, entry = _dictionary_entry(_COMMENT.sub("", line))
            except ValueError as error:
                raise ConfigError(
                    f"{self.settings.dictionary}, line {number}: "
                    f"expected WORD [FREQUENCY] [TAG], but {error}"
                ) from None
            words[simplify(word)] = entry
        return words

    @cached_property
    def unsegmented(self) -> re.Pattern[str] | None:
        """Matches the Chinese entries with a mark or a space, where the segmenter always cuts."""
        marked = [word for word in self.words if UNSPACED_RUN.search(word) and not word.isalnum()]
        choices = "|".join(map(re.escape, sorted(marked, key=len, reverse=True)))
        return re.compile(choices) if marked else None


def _name(cell: str) -> str:
    visible = "".join(each for each in cell if unicodedata.category(each) != "Cf")
    return " ".join(visible.replace("\\", "").split()).strip('"')


def _dictionary_entry(line: str) -> tuple[str, Word]:
    """A frequency and a tag may follow the word in either order, after spaces or in cells."""
    first, *cells = [cell for cell in _CELL_SEPARATOR.split(line) if cell] or [""]
    # A comma may be the name's own, as in "Zorvex, Inc. nt".
    in_cells = cells and _is_detail(_name(cells[-1]))
    parts = [first, *cells] if in_cells else line.strip(",;").split()
    parts, frequency, tag = [_name(part) for part in parts], None, None
    word_is_latin = not (in_cells or UNSPACED_RUN.search(line))
    while len(parts) > 1:
        # Before a tag, a number is the frequency; before a frequency, it is part of the name.
        if frequency is None and _FREQUENCY.fullmatch(parts[-1]):
            frequency = int(float(parts.pop()))
        elif tag is None and (
            tag := _tag(parts[-1], names_only=frequency is not None and word_is_latin)
        ):
            parts.pop()
        else:
            break
    word = (", " if in_cells else " ").join(parts)
    if not phrase_tokens(word):
        raise ValueError("it has no word")
    if (
        len(parts) > 1
        and (in_cells or UNSPACED_RUN.fullmatch(parts[0]))
        and (UNSPACED_RUN.search(word) or any(map(_is_detail, parts[1:])))
    ):
        raise ValueError(f"{parts[1]!r} is neither")
    if UNSPACED_RUN.search(word) and re.search("[,，;；|]", word):
        raise ValueError("it has several words; give each a line")
    return word, Word(frequency or None, tag or "nz")


def _is_detail(cell: str) -> bool:
    return bool(_FREQUENCY.fullmatch(cell) or _tag(cell))


def _tag(written: str, names_only: bool = False) -> str | None:
    if names_only and written not in ENTITY_TAGS:  # "Bank of 1900" has no tag
        return None
    named = _KIND_TAGS.get(written) or _CAPITAL_TAGS.get(written)
    return named or (written if _TAG.fullmatch(written) else None)


def _bundled_words() -> Iterator[tuple[str, Word]]:
    for _, line in entries(bundled_text("dictionary.txt")):
        tag, _, words = line.partition(":")
        yield from ((word.strip(), Word(None, tag)) for word in words.split(","))


def _read(path: str, setting: str) -> str:
    try:
        return decode(Path(path).read_bytes()) if path else ""
    except OSError as error:
        raise ConfigError(f"`{setting}`: cannot read {path}: {error}") from None


@cache
def load_lexicon(settings: TextSettings) -> Lexicon:
    return Lexicon(settings)
