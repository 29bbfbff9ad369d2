"""Which page a feed's entry is, when its GUID and link may be shared or may change."""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from msgspec import Struct

from storyloom.indexer.records import Record
from storyloom.indexer.urls import short_hash, url_id


class FeedEntry(Struct):
    guid: str
    link: str | None
    title: str
    text: str
    published: str | None
    meta: dict[str, Any]

    def record(self, page_id: str) -> Record:
        fields = {"id": page_id, "url": self.link, "title": self.title, "text": self.text}
        return Record(fields | {"published": self.published, **self.meta}, kind="page")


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
        _pair(traces, known, clue, earlier)
    _name(traces, {trace.page for trace in known})
    return [Identified(entry, trace, earlier.get(trace.page)) for entry, trace in distinct.values()]


def _trace(entry: FeedEntry) -> Trace:
    guid, title, text = (
        part and short_hash(part) for part in (entry.guid, entry.title, entry.text)
    )
    return Trace(guid, url_id(entry.link) if entry.link else "", title, text, entry.published or "")


def _pair(
    traces: Sequence[Trace], known: Sequence[Trace], clue: _Clue, paired: dict[str, Trace]
) -> None:
    key = attrgetter(*clue.parts)
    candidates = [trace for trace in known if trace.recent or not clue.recent_only]
    before = {key(trace): trace for trace in _unique(candidates, key) if trace.page not in paired}
    for trace in _unique(traces, key):
        old = before.get(key(trace))
        if old and not trace.page and any(getattr(trace, part) for part in clue.required):
            trace.page = old.page
            paired[old.page] = old


def _unique(traces: Sequence[Trace], key: Callable[[Trace], object]) -> list[Trace]:
    counts = Counter(map(key, traces))
    return [trace for trace in traces if counts[key(trace)] == 1]


def _name(traces: Sequence[Trace], taken: set[str]) -> None:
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
