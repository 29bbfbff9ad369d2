"""Which page a feed's entry is, when its GUID and link may be shared or may change."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec import Struct

from storyloom.indexer.dates import credible_time
from storyloom.indexer.records import Record
from storyloom.indexer.urls import normalise_url, short_hash, url_id

_LONGEST_REVISION = timedelta(days=2)
_ARTICLE_PATH = re.compile(r"[/?].*(?:\d|-.*-)")  # has a number or a slug, unlike /alerts


class FeedEntry(Struct):
    guid: str
    link: str | None
    title: str
    text: str
    published: str | None
    meta: dict[str, Any]
    site: str | None = None  # if it is not the link's

    def record(self, page_id: str) -> Record:
        fields = {"id": page_id, "url": self.link, "title": self.title, "text": self.text}
        fields |= {"site": self.site, "published": self.published}
        return Record(fields | self.meta, kind="page")


class Trace(Struct, array_like=True):
    """What is remembered of an entry: a hash of each part that it has, and its page."""

    guid: str
    link: str
    title: str
    text: str
    published: str
    page: str = ""
    recent: bool = True  # whether it was in the feed when last read


class Identified(NamedTuple):
    entry: FeedEntry
    trace: Trace
    earlier: Trace | None


class _Clue(NamedTuple):
    """An entry is an earlier one if these parts agree, and no other entry has them."""

    parts: tuple[str, ...]
    required: tuple[str, ...]  # at least one of these must not be blank
    recent_only: bool


# Tried in order. Weak clues match only entries that were in the feed at the previous poll.
_CLUES = (
    _Clue(("guid", "link", "title", "text", "published"), ("title", "text"), False),
    _Clue(("guid", "link", "title", "text"), ("title", "text"), False),
    _Clue(("guid", "link", "title"), ("guid", "link"), False),
    _Clue(("link", "title", "text"), ("link",), False),
    _Clue(("link", "title"), ("link",), True),
    _Clue(("guid", "title"), ("guid",), True),
    _Clue(("title", "text"), ("title", "text"), True),
    _Clue(("title", "published"), ("published",), True),
    # Titles come first, because some feeds number their entries by position.
    _Clue(("link", "text"), ("text",), True),
    _Clue(("guid", "text"), ("text",), True),
    _Clue(("guid", "link"), ("guid", "link"), False),
    _Clue(("text", "published"), ("text",), True),
)
# A new page's id comes from the first of these that tells it from all the others. With the link
# alone it is the id that the article has from any other source.
_NAMINGS = (("link", "title"), ("link", "title", "published"), ("link", "title", "text"))


def identify(entries: Sequence[FeedEntry], known: Sequence[Trace]) -> list[Identified]:
    """Each distinct entry that has any content, with the earlier trace that it continues."""
    distinct: dict[object, tuple[FeedEntry, Trace]] = {}
    for entry in entries:
        if entry.title or entry.text:
            trace = _trace(entry)
            distinct.setdefault(attrgetter(*_CLUES[0].parts[1:])(trace), (entry, trace))
    traces = [trace for _, trace in distinct.values()]
    earlier: dict[str, Trace] = {}
    for clue in _CLUES:
        _pair(list(distinct.values()), known, clue, earlier)
    _name(traces, known)
    return [Identified(entry, trace, earlier.get(trace.page)) for entry, trace in distinct.values()]


def _trace(entry: FeedEntry) -> Trace:
    guid, title, text = (
        part and short_hash(part) for part in (entry.guid, entry.title, entry.text)
    )
    return Trace(guid, url_id(entry.link) if entry.link else "", title, text, entry.published or "")


def _pair(
    entries: Sequence[tuple[FeedEntry, Trace]],
    known: Sequence[Trace],
    clue: _Clue,
    paired: dict[str, Trace],
) -> None:
    key = attrgetter(*clue.parts)
    entry_of = {key(trace): entry for entry, trace in entries}
    candidates = [trace for trace in known if trace.recent or not clue.recent_only]
    before = {key(trace): trace for trace in _unique(candidates, key) if trace.page not in paired}
    for trace in _unique([trace for _, trace in entries], key):
        old = before.get(key(trace))
        fits = old and not trace.page and any(getattr(trace, part) for part in clue.required)
        if old and fits and not _is_another(entry_of[key(trace)], trace, old):
            trace.page = old.page
            paired[old.page] = old


def _is_another(entry: FeedEntry, new: Trace, old: Trace) -> bool:
    """Whether an entry is news of its own although a clue matches, as in a status feed."""
    retitled, rewritten = new.title != old.title, new.text != old.text
    if new.link != old.link:
        # A stock text and a day may be common to many entries; a time of day is not.
        return retitled and not (new.guid and new.guid == old.guid) and ":" not in new.published
    if not (retitled or rewritten) or (new.published and new.published == old.published):
        return False
    first, second = credible_time(old.published), credible_time(new.published)
    much_later = bool(first and second and second - first > _LONGEST_REVISION)
    names_article = entry.guid not in ("", entry.link) or bool(
        _ARTICLE_PATH.search(normalise_url(entry.link or ""))
    )
    if retitled and (rewritten or not new.text):
        return much_later or not names_article
    return much_later and not names_article


def _unique(traces: Sequence[Trace], key: Callable[[Trace], object]) -> list[Trace]:
    counts = Counter(map(key, traces))
    return [trace for trace in traces if counts[key(trace)] == 1]


def _name(traces: Sequence[Trace], known: Sequence[Trace]) -> None:
    # A link that an earlier entry had may still be the id of a page that is forgotten here.
    taken = {trace.page for trace in known} | {trace.link for trace in known}

    def offer(trace: Trace, page: str) -> None:
        if page and not trace.page and page not in taken:
            trace.page = page
            taken.add(page)

    for trace in _unique(traces, attrgetter("link")):
        offer(trace, trace.link)
    for parts in _NAMINGS:
        key = attrgetter(*parts)
        # Without a link, a title alone might be another feed's too.
        for trace in _unique(traces, key):
            if trace.link:
                offer(trace, short_hash("\n".join(key(trace))))
    for trace in traces:
        whole = "\n".join(attrgetter(*_CLUES[0].parts)(trace))
        offer(trace, short_hash(whole))
        trace.page = trace.page or short_hash(f"{whole}\n{len(taken)}")
