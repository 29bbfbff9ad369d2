"""Which of a record's names stands for which field of a page."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from storyloom.errors import InputError
from storyloom.indexer.dates import read_published
from storyloom.indexer.field_names import (
    BEST_HINT,
    CREDITS,
    NO_HINT,
    USUAL,
    USUAL_NAMES,
    Path,
    name_key,
)
from storyloom.indexer.guessing import candidates, guess, leaves_of, value_at
from storyloom.indexer.records import PAGE_FIELDS, Record

_GUESSED = ("title", "published", "url", "lang", "site", "text")
_SUMMARIES = USUAL_NAMES["text"][USUAL_NAMES["text"].index("description") :]
_LONGEST_CREDIT = 100
# A record with all of these is our own export. In any other they are ordinary extra fields.
_EXPORT_MARKS = {"story", "topic", "source", "meta"}
_EXPORT_FIELDS = {*_EXPORT_MARKS, "reprint_of", "story_label", "topic_label", "story_size"}
_LONGEST_COLUMN_NAME = 30
_CLOCK_ONLY = re.compile(r"(?:[上中下]午|晚上|凌晨)? ?\d\d?[:时点]\d\d[^-/年]*(?:-\d\d:?\d\d)?")
_DAY_ONLY = re.compile(r"([2-6]\d{4}|[^:]{6,30}?)(?:[T ]00:00(?::00)?)?")


class Fields(NamedTuple):
    known: dict[str, Any]
    meta: dict[str, Any]
    plain: bool  # whether what looks like HTML in the title or text is meant as it stands
    credit: str = ""  # a `source`, which names the site if nothing else does
    shared_url: bool = False  # whether the URL is a guess, which other pages may have too


class _Layout(NamedTuple):
    own: list[tuple[str, str]]  # fields, and their names
    others: list[str]
    credit: str | None
    times: list[str]  # the further names of a date, one of which may hold its other half
    guessable: list[str]  # the fields that one of the other names may hold


class Columns:
    """`mapped` is the user's own choice of a column for some fields."""

    def __init__(self, mapped: Mapping[str, str]) -> None:
        self._mapped = mapped
        self.mapped_paths = [path for path in mapped.values() if path]
        self._layout = lru_cache(1000)(self._find_layout)

    def match(self, names: Sequence[str], is_table: bool) -> dict[str, str]:
        """For each field that has one, its name among `names`."""
        by_key = {name_key(name): name for name in reversed(names)}
        found = {}
        for field, wanted in self._mapped.items():
            name = wanted if wanted in names else by_key.get(name_key(wanted) or "none given")
            if wanted and name is not None:
                found[field] = name
        taken = set(found.values())
        for field, usual in USUAL_NAMES.items():
            if field not in self._mapped and not (is_table and field == "id"):
                offered = [field] * (field in names)
                offered += [by_key[key] for key in usual if key in by_key]
                if free := [name for name in offered if name not in taken]:
                    found[field] = free[0]
        return found

    def hinted(self, names: Sequence[str]) -> set[str]:
        """The fields that a table's names stand for or suggest."""
        paths = tuple(
            (name,) for name in names if len(name) < _LONGEST_COLUMN_NAME and name.count(" ") < 3
        )
        return self.match(names, is_table=True).keys() | {
            field
            for field in _GUESSED
            if field not in self._mapped
            and any(grade < NO_HINT for grade, _ in candidates(field, paths))
        }

    def is_page(self, fields: Mapping[str, Any]) -> bool:
        known = self.sort(Record(fields)).known
        return any(known.get(name) and not _is_structure(known[name]) for name in ("title", "text"))

    def has_body(self, fields: Mapping[str, Any]) -> bool:
        """Whether it has a text that is more than a description, which a list may have too."""
        name = self.match([name for name in fields if isinstance(fields[name], str)], False).get(
            "text"
        )
        return bool(name and fields[name] and name_key(name) not in _SUMMARIES)

    def holds(self, fields: Mapping[str, Any], path: str) -> bool:
        return name_key(path) in map(name_key, fields) or bool(_at_path(fields, path))

    def no_such_path(self, path: str, example: Mapping[str, Any]) -> InputError:
        paths = [".".join(keys) for keys in leaves_of(example)]
        return InputError(f"no record has {path!r}; the first has: {listed(paths)}")

    def check_mapped(self, names: Sequence[str]) -> None:
        found = self.match(names, is_table=True)
        for field, wanted in self._mapped.items():
            if wanted and field not in found:
                raise InputError(f"no column is named {wanted!r}; there are: {listed(names)}")

    def sort(self, record: Record) -> Fields:
        """Split a record into a page's own fields and the rest."""
        fields = record.fields
        if record.kind == "page":
            meta = dict(fields)
            known = {field: meta.pop(field) for field in PAGE_FIELDS if field in meta}
            return Fields(known, meta, plain=True)
        layout = self._layout(tuple(fields), record.kind == "row")
        own, others, credit_name = layout[:3]
        known = {field: fields[name] for field, name in own}
        meta = {name: fields[name] for name in others}
        if record.kind == "row":
            cells = ((name, _trimmed(value)) for name, value in meta.items())
            meta = {name: value for name, value in cells if value != ""}
        else:
            for field, name in own:  # a guessed name that holds an object is an extra field
                if str(name).strip().lower() != field and _is_structure(known[field]):
                    meta[name] = known.pop(field)
        credit = fields[credit_name] if credit_name else ""
        credit = credit if isinstance(credit, str) and len(credit) < _LONGEST_CREDIT else ""
        nested = meta.get("meta")
        if isinstance(nested, dict) and meta.keys() >= _EXPORT_MARKS:
            return Fields(known, _unnested(meta, _EXPORT_FIELDS), plain=True)
        for field, path in self._mapped.items():
            if path and field not in known and (found := _at_path(fields, path)):
                known[field] = found[0]
        if layout.times and "published" in known:
            known["published"] = _joined(
                known["published"], [fields[name] for name in layout.times]
            )
        shared_url = False
        if wanted := self._wanted(fields, known, layout):
            site, shared_url = _fill(wanted, known, meta)
            credit = credit or site
        if isinstance(meta.get("meta"), dict):
            meta = _unnested(meta, {"meta"})
        return Fields(known, meta, False, credit, shared_url)

    def _wanted(
        self, fields: Mapping[str, Any], known: dict[str, Any], layout: _Layout
    ) -> list[str]:
        """The fields that are still to be found, and may be."""
        kinds = set(map(type, fields.values()))
        if dict not in kinds and list not in kinds:
            return [field for field in layout.guessable if known.get(field) in (None, "")]
        return [
            field
            for field in _GUESSED
            if (known.get(field) in (None, "") and field not in self._mapped)
            or (
                isinstance(known.get(field), list | dict)
                and not _is_paragraphs(field, known[field])
            )
        ]

    def _find_layout(self, names: tuple[str, ...], is_table: bool) -> _Layout:
        own = self.match(names, is_table)
        others = [name for name in names if name not in own.values()]
        credits = [name for name in others if name_key(name) in CREDITS]
        times = [name for name in others if name_key(name) in USUAL_NAMES["published"]]
        paths = tuple((str(name),) for name in others)
        guessable = [
            field for field in _GUESSED if field not in self._mapped and candidates(field, paths)
        ]
        if "story_label" in names:  # our own export, whose `source` is a file
            credits, guessable = [], []
        return _Layout(list(own.items()), others, credits[0] if credits else None, times, guessable)


def _fill(wanted: list[str], known: dict[str, Any], meta: dict[str, Any]) -> tuple[str, bool]:
    """Guess the wanted fields. Gives a credit, and whether the URL may be shared."""
    wrapped = {field: known[field] for field in wanted if isinstance(known.get(field), list | dict)}
    leaves, credit, shared_url = leaves_of(wrapped | meta), "", False
    for field in wanted:
        # An empty cell under a usual name means that there is no such value, not that any will do.
        is_blank = field in known and field not in wrapped
        found = guess(field, leaves, USUAL if is_blank else NO_HINT)
        if field == "site":  # like a `source`, it yields to the URL's host
            credit = found.value if found else ""
            if field in wrapped:
                meta[field] = known.pop(field)
        elif found:
            known[field] = leaves.pop(found.path)
            shared_url |= field == "url" and found.grade > BEST_HINT
            if field == "text":
                _drop(meta, found.path)
    return credit, shared_url


def _drop(meta: dict[str, Any], path: Path) -> None:
    """So that the text is not stored twice. The caller's own objects stay as they are."""
    if len(path) > 1 and isinstance(inner := meta.get(path[0]), dict):
        meta[path[0]] = dict(inner)
        _drop(meta[path[0]], path[1:])
    elif len(path) == 1:
        meta.pop(path[0], None)


def _at_path(fields: Mapping[str, Any], path: str) -> list[Any]:
    """A hit's record is its `_source`, so a path may start with that or not."""
    return list(value_at(fields, path)) or list(value_at({"_source": fields}, path))


def _joined(dated: object, others: list[Any]) -> object:
    """A day and a time of day from two columns, as one."""
    for other in others:
        for day, clock in ((str(dated), str(other)), (str(other), str(dated))):
            if _CLOCK_ONLY.fullmatch(clock.strip()) and (bare := _DAY_ONLY.fullmatch(day.strip())):
                is_serial = len(bare[1]) == 5  # a spreadsheet's count of days
                return f"{read_published(bare[1], None) if is_serial else bare[1]} {clock.strip()}"
    return dated


def _unnested(meta: dict[str, Any], dropped: set[str]) -> dict[str, Any]:
    rest = {name: value for name, value in meta.items() if name not in dropped}
    return meta["meta"] | rest if rest.keys().isdisjoint(meta["meta"]) else meta


def _is_paragraphs(field: str, value: object) -> bool:
    return field == "text" and not _is_structure(value)


def _is_structure(value: object) -> bool:
    if isinstance(value, list):
        return not all(isinstance(item, str) for item in value)
    return isinstance(value, dict | bool)


def _trimmed(cell: Any) -> Any:
    return cell.strip() if isinstance(cell, str) else cell


def listed(names: Sequence[str]) -> str:
    return ", ".join([repr(name[:30]) for name in names if name][:12]) or "none"
