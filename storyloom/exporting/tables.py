"""Pages and stories as rows of cells, the header first."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, tzinfo
from tempfile import SpooledTemporaryFile

from msgspec.structs import astuple

from storyloom.exporting.rows import LabelledPage, StoryRow

MAX_EXTRA_COLUMNS = 1000
_BYTES_IN_MEMORY = 32_000_000
_BEFORE_EXTRAS = ("id", "published", "day", "site", "title", "url", "lang")
_AFTER_EXTRAS = (
    *("story", "story_label", "story_size", "topic", "topic_label", "reprint_of"),
    *("source", "text"),
)
_OVERFLOW = "meta"


def story_table(stories: Iterable[StoryRow]) -> Iterator[Sequence[object]]:
    yield StoryRow.__struct_fields__
    yield from map(astuple, stories)


def page_table(pages: Iterable[LabelledPage], zone: tzinfo) -> Iterator[Sequence[object]]:
    """Each extra field gets a column, so the header is known only after the last page."""
    extras: dict[str, None] = {}
    count, overflows = 0, False
    with SpooledTemporaryFile(_BYTES_IN_MEMORY) as held:
        for page in pages:
            for name in page.meta:
                if len(extras) < MAX_EXTRA_COLUMNS:
                    extras[name] = None
                overflows |= name not in extras
            before = page.id, _published(page), page.day(zone), page.site, page.title, page.url
            after = [getattr(page, name) for name in _AFTER_EXTRAS]
            pickle.dump(((*before, page.lang), page.meta, after), held)
            count += 1
        ours = {*_BEFORE_EXTRAS, *_AFTER_EXTRAS, _OVERFLOW}
        names = [f"meta.{name}" if name.lower() in ours else name for name in extras]
        yield (*_BEFORE_EXTRAS, *names, *[_OVERFLOW] * overflows, *_AFTER_EXTRAS)
        held.seek(0)
        for _ in range(count):
            first, meta, last = pickle.load(held)
            cells = [meta.pop(name, None) for name in extras]
            yield (*first, *cells, *[meta or None] * overflows, *last)


def _published(page: LabelledPage) -> date | None:
    if page.published is None:
        return None
    return (datetime if "T" in page.published else date).fromisoformat(page.published)
