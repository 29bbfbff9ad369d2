"""Decide which names in a collection stand for one thing."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias, TypeVar

from storyloom.model import Entity, EntityKind
from storyloom.text.names.finder import surname
from storyloom.text.scripts import UNSPACED_RUN, fold
from storyloom.text.words import Memo

# A short name joins the full one that has this many pages, and this share of all that fit it.
_FULL_NAME_PAGES, _DOMINANT = 5, 0.8
# English news gives a full name often, so a rare one does not explain a common short one.
_MOST_SHORT_PER_FULL = 20
# Two names written together join on this many pages, if those are this share of the first's pairs.
_PAIR_PAGES, _USUAL_PARTNER = 3, 0.7
# The share of a Chinese name's pages that must give a Latin name which is otherwise unknown.
_GLOSSED_SHARE = 0.01
# Its share of the Chinese names for one Latin name. Translations of a name vary, whereas one
# abbreviation with several translations is several things.
_TRANSLATION_SHARE, _ABBREVIATION_SHARE = 0.1, 0.8
_CITED_SHARE = 0.4
_PUNCTUATION = re.compile(r"[\s.\-‑·•‧・']")
_MIDDLE_INITIALS = re.compile(r"(?<=\w\w )(?:[A-Z]\. ?)+(?=\w\w)")
_LEGAL_FORM = re.compile(r"(?<=\w\w)(?:,? (?:Inc|Corp|Ltd|Plc)\.?|公司|集团|社|市|省)$")

_Pairs: TypeAlias = Counter[tuple[str, str]]
Value = TypeVar("Value", bound=str)


class Thing(NamedTuple):
    names: list[str]  # the usual one first, and none that differs from another in case alone
    kind: EntityKind
    pages: int
    is_source: bool  # an outlet that pages mostly cite, rather than tell of


class _Names:
    """The names that are so far known to stand for one thing."""

    def __init__(self) -> None:
        self.spellings: Counter[str] = Counter()
        self.kinds: Counter[EntityKind] = Counter()
        self.pages = self.citing_pages = 0
        self.joined: _Names | None = None

    @property
    def root(self) -> "_Names":
        return self.joined.root if self.joined else self

    @property
    def kind(self) -> EntityKind | None:
        return _commonest(self.kinds)[0] if self.kinds else None

    @property
    def name(self) -> str:
        return _commonest(self.spellings)[0]

    def join(self, other: "_Names") -> None:
        own, other = self.root, other.root
        if own is not other:
            other.spellings += own.spellings
            other.kinds += own.kinds
            other.pages += own.pages
            other.citing_pages += own.citing_pages
            own.joined = other


class _Pair(NamedTuple):
    first: _Names
    second: _Names
    pages: int
    share_of_second: float  # of all the pairs that the second name is in


def things(
    pages: Iterable[Sequence[Entity]],
    known: Iterable[Sequence[str]] = (),
    english_names: Callable[[str], Sequence[str]] | None = None,
) -> Iterator[Thing]:
    """What the entities of `pages` stand for, in whatever order those come.

    It joins names that differ in case or punctuation, the groups that are `known`, short names
    with their dominant full name, abbreviations with the name that pages spell them out as, and
    Chinese names with the Latin one written beside them, or else with one of their `english_names`.
    A thing's kind is decided by vote.
    """
    found, abbreviations, glosses = _count(pages)
    named = [(each.name, each) for each in found.values() if each.pages]
    _join_short(found, ((_MIDDLE_INITIALS.sub("", name), each) for name, each in named))
    _join_short(found, ((_short_name(name, each, found), each) for name, each in named))
    for pair in _agreed(found, abbreviations):
        pair.first.join(pair.second)
    for group in known:
        for one, other in pairwise(found[key] for key in map(_key, group) if key in found):
            one.join(other)
    for pair in [pair for pair in _agreed(found, glosses) if _is_translation(pair)]:
        pair.second.join(pair.first)
    if english_names:
        _join_translated(found, english_names)
    for names in found.values():
        if not names.joined and (kind := names.kind):
            cited = names.citing_pages >= max(_PAIR_PAGES, _CITED_SHARE * names.pages)
            yield Thing(
                _in_order(names.spellings, kind), kind, names.pages, cited and kind != "person"
            )


def _count(pages: Iterable[Sequence[Entity]]) -> tuple[dict[str, _Names], _Pairs, _Pairs]:
    """Each name's pages; and those of each abbreviation with a name, and name with a gloss."""
    mentions: Counter[tuple[str, EntityKind, str | None, bool]] = Counter()
    abbreviations: _Pairs = Counter()
    keys, initials = Memo(_key), Memo(_initials)
    for entities in pages:
        mentions.update(
            [(entity.name, entity.kind, entity.gloss, entity.cited) for entity in entities]
        )
        if short := {keys[entity.name] for entity in entities if entity.name.isupper()}:
            for entity in entities:
                if initials[entity.name] in short and entity.kind != "person":
                    abbreviations[initials[entity.name], keys[entity.name]] += 1
    found: dict[str, _Names] = defaultdict(_Names)
    glosses: _Pairs = Counter()
    for (name, kind, gloss, cited), count in mentions.items():
        names = found[keys[name]]
        names.spellings[name] += count
        names.kinds[kind] += count
        names.pages += count
        names.citing_pages += count * cited
        if gloss:
            found[keys[gloss]].spellings[gloss] += count
            glosses[keys[name], keys[gloss]] += count
    return dict(sorted(found.items())), abbreviations, glosses


def _key(name: str) -> str:
    return _PUNCTUATION.sub("", fold(name))


def _commonest(counts: Mapping[Value, int]) -> tuple[Value, int]:
    return max(counts.items(), key=lambda item: (item[1], item[0]))


def _initials(name: str) -> str:
    initials = [word[0] for word in name.split() if word[0].isupper()]
    return fold("".join(initials)) if len(initials) > 1 else ""


def _short_name(name: str, names: _Names, found: Mapping[str, _Names]) -> str:
    if names.root.kind != "person":
        return _LEGAL_FORM.sub("", name)
    first, last = name.partition(" ")[0], surname(name)
    as_first, as_last = (
        found[key].pages if key in found else 0 for key in map(_key, (first, last))
    )
    # Xi Jinping goes by his first word.
    return first if first != name and as_first > 3 * as_last + 2 * _FULL_NAME_PAGES else last


def _join_short(found: Mapping[str, _Names], claims: Iterable[tuple[str, _Names]]) -> None:
    """`claims` are short names, each with a full name that it may stand for."""
    claimants: dict[_Names, dict[_Names, int]] = defaultdict(dict)
    for name, full in claims:
        if name and (short := found.get(_key(name))) and short is not full and short.pages:
            claimants[short][full.root] = full.root.pages
    for short, rivals in claimants.items():
        full = max(rivals, key=rivals.__getitem__)
        least = short.pages / _MOST_SHORT_PER_FULL if _is_bare_latin(short.name) else 0
        enough = max(_FULL_NAME_PAGES, least, _DOMINANT * sum(rivals.values()))
        if rivals[full] >= enough and full.kind == short.kind:
            short.join(full)


def _is_bare_latin(name: str) -> bool:
    return " " not in name and not UNSPACED_RUN.search(name)


def _agreed(found: Mapping[str, _Names], counts: _Pairs) -> list[_Pair]:
    """The pairs that are frequent, and in which the first name mostly has this second one."""
    pairs: Counter[tuple[_Names, _Names]] = Counter()
    totals: Counter[_Names] = Counter()
    for (first, second), pages in sorted(counts.items()):
        pair = found[first].root, found[second].root
        pairs[pair] += pages
        totals.update(dict.fromkeys(pair, pages))
    return [
        _Pair(first, second, pages, pages / totals[second])
        for (first, second), pages in pairs.items()
        if pages >= max(_PAIR_PAGES, _USUAL_PARTNER * totals[first])
    ]


def _is_translation(pair: _Pair) -> bool:
    chinese, latin = pair.first, pair.second
    if pair.share_of_second < (_ABBREVIATION_SHARE if latin.name.isupper() else _TRANSLATION_SHARE):
        return False
    kinds = {chinese.kind, latin.kind}
    if latin.pages >= _FULL_NAME_PAGES:
        return len(kinds) == 1 or kinds == {
            "organisation",
            "other",
        }  # 乔丹 is not Jordan, the country
    # A few pages that end a newspaper's name with its country do not make them one.
    return pair.pages >= _GLOSSED_SHARE * chinese.pages


def _join_translated(
    found: Mapping[str, _Names], english_names: Callable[[str], Sequence[str]]
) -> None:
    """Only where neither has a rival: 国会 is Congress and Parliament, Georgia two places."""
    claimants: dict[_Names, list[_Names]] = defaultdict(list)
    for chinese in found.values():
        if chinese.joined or not all(map(UNSPACED_RUN.search, chinese.spellings)):
            continue
        keys = {_key(english) for name in chinese.spellings for english in english_names(name)}
        fitting = {found[key].root for key in keys if key in found}
        fitting = {each for each in fitting if each.kind == chinese.kind}
        # A bare surname, such as Johnson, may be anyone's.
        if chinese.kind == "person":
            fitting = {each for each in fitting if not all(map(_is_bare_latin, each.spellings))}
        if len(fitting) == 1:
            claimants[fitting.pop()].append(chinese)
    for latin, rivals in claimants.items():
        chinese = max(rivals, key=lambda each: each.pages)
        is_free = not any(map(UNSPACED_RUN.search, latin.spellings))
        if is_free and chinese.pages >= _DOMINANT * sum(each.pages for each in rivals):
            latin.join(chinese)


def is_shouted(name: str) -> bool:
    """In capitals as in a dateline, and too long for a usual abbreviation."""
    return name.isupper() and len(name) > 4 and name.replace(" ", "").isalpha()


def _in_order(spellings: Mapping[str, int], kind: EntityKind) -> list[str]:
    def merit(name: str) -> tuple[bool, float, str]:
        is_bare_surname = kind == "person" and _is_bare_latin(name)
        return not is_bare_surname, spellings[name] / (10 if is_shouted(name) else 1), name

    best: dict[str, str] = {}
    for name in sorted(spellings, key=merit, reverse=True):
        best.setdefault(fold(name), name)
    return list(best.values())
