"""The searchable fields of a page, the same for every engine."""

from collections.abc import Iterator
from datetime import date
from hashlib import blake2b
from typing import Any

import msgspec

from storyloom.config import Config
from storyloom.model import GROUP_KINDS, SECONDS_PER_DAY, StoredPage
from storyloom.store.matching import Phrase, Tag, Times
from storyloom.text.marks import page_marks
from storyloom.text.scripts import fold
from storyloom.text.tokens import distinct_characters, folded_tokens, is_character
from storyloom.text.words import Memo

# Raise this whenever the same page would get other fields, so that indexes are made anew.
# A cluster's older index is searched as it is until it is rebuilt, so queries must suit both.
LAYOUT_VERSION = 2
# Among the `characters` of each page that was indexed with its marks. Layout 1 has none.
HAS_MARKS = "+"
_LONGEST_TAG = 500
_TIE_BITS = 24
_EPOCH_DAY = date(1970, 1, 1).toordinal()
# Stands between title and text, so that no phrase runs from one into the other.
_GAP = "|"
_tag_tokens = Memo(lambda tag: fold(tag[:_LONGEST_TAG]))


def layout(config: Config, version: int = LAYOUT_VERSION) -> str:
    """A digest of the settings that a page's fields depend on."""
    parts = [version, config.time_zone, sorted(config.index.filter_fields)]
    return blake2b(msgspec.json.encode(parts), digest_size=6).hexdigest()


def group_key(group: str) -> int:
    """Engines group by a number several times faster than by a string."""
    return int.from_bytes(blake2b(group.encode(), digest_size=8).digest()) >> 1


def tag_token(tag: Tag) -> str:
    return _tag_tokens[f"{tag.field}={tag.value}"]


def phrase_field(phrase: Phrase) -> str:
    if phrase.title_only:
        return "title"
    lone_character = len(phrase.tokens) == 1 and is_character(phrase.tokens[0])
    return "characters" if lone_character else "words"


def marks_field(phrase: Phrase) -> str:
    return "title" if phrase.title_only else "characters"


def newest_range(times: Times) -> tuple[int, int]:
    """The first and the last value of the field `newest` in this period."""
    return _newest(times.first), _newest(times.last + 1) - 1


def _newest(seconds: int) -> int:
    return (seconds + _EPOCH_DAY * SECONDS_PER_DAY) << _TIE_BITS


def search_fields(stored: StoredPage, config: Config) -> dict[str, Any]:
    page, state = stored.page, stored.state
    title, title_characters, title_marks = _tokens(stored.searched_title)
    text, characters, marks = _tokens(stored.searched_text)
    characters = distinct_characters(title_characters + characters)
    id_key = group_key(page.id)
    fields: dict[str, Any] = {
        "words": f"{title} {_GAP} {text}",
        "characters": " ".join({characters, *title_marks, *marks, HAS_MARKS}),
        "title": f"{title} {_GAP} {' '.join([*title_characters, *title_marks])}",
        "tags": list(map(_tag_tokens.__getitem__, _tags(stored, config))),
        "entity": [entity.name for entity in stored.analysis.entities],
        "id_key": id_key,
        "revision": state.revision,
    }
    for kind in GROUP_KINDS:
        group = getattr(state, kind)
        fields[f"{kind}_key"] = id_key if group == page.id else group_key(group)
    if page.site:
        fields["site"] = page.site
    # The low bits break ties the same way in every engine; undated pages come last both ways.
    tie = id_key % (1 << _TIE_BITS)
    fields["newest"] = fields["oldest"] = tie - 2**62
    if moment := page.moment(config.zone):
        fields["day"] = moment.toordinal()
        fields["newest"] = _newest(int(moment.timestamp())) + tie
        fields["oldest"] = -fields["newest"]
    return fields


def _tokens(text: str) -> tuple[str, str, list[str]]:
    folded = fold(text)
    return *folded_tokens(folded), page_marks(text, folded)


def _tags(stored: StoredPage, config: Config) -> Iterator[str]:
    page = stored.page
    yield f"lang={page.lang}"
    if page.site:
        yield f"site={page.site}"
    for entity in stored.analysis.entities:
        yield f"entity={entity.name}"
    for name in config.index.filter_fields:
        value = page.meta.get(name)
        for item in value if isinstance(value, list) else [value]:
            if item is not None:
                yield f"meta.{name}={item if isinstance(item, str) else _as_json(item)}"


def _as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
