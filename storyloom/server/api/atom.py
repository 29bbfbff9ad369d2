"""Any search, story or topic as an Atom feed."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from html import escape
from itertools import islice
from typing import Annotated, Any
from uuid import NAMESPACE_URL, uuid5

from feedgenerator import Atom1Feed
from flask import Blueprint, Response, request
from msgspec import Meta
from msgspec.structs import asdict, replace

from storyloom.api import Storyloom
from storyloom.model import Page
from storyloom.search.details import whole_group
from storyloom.search.request import MAX_DEPTH, Filters, SearchRequest
from storyloom.search.results import Hit, ResultGroup
from storyloom.search.searcher import Searcher
from storyloom.store.groups import read_splits
from storyloom.toolkit.links import Links, web_address
from storyloom.toolkit.routes import needs, typed

MEDIA_TYPE = "application/atom+xml"
_BATCH = 100
# Atom needs a time for every entry, and one that moved would mark the entry as changed.
_UNKNOWN_TIME = datetime.fromtimestamp(0, UTC)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class AtomRequest(Filters, kw_only=True):
    size: Annotated[int, Meta(ge=1, le=100)] = 30


class _Feed(Atom1Feed):  # type: ignore[misc]
    def latest_post_date(self) -> datetime:
        return max((item["updateddate"] for item in self.items), default=_UNKNOWN_TIME)


def atom_api(loom: Storyloom) -> Blueprint:
    routes = Blueprint("atom", __name__, url_prefix="/api")

    @routes.get("/atom")
    @needs("read", challenge="basic")
    @typed(media_types=[MEDIA_TYPE], errors=[404])
    def feed(query: AtomRequest) -> Response:
        """Follow a search, a topic or a story in a feed reader.

        Each story is one entry, whose id stays the same as the story grows. With `story`, each of
        its pages is one, reprints aside.
        """
        text = _feed(loom.searcher, query).writeString("utf-8")
        return Response(text, mimetype=MEDIA_TYPE)

    return routes


def _feed(searcher: Searcher, query: AtomRequest) -> _Feed:
    links, zone = Links(request.root_url.rstrip("/")), searcher.config.zone
    title = query.q or ", ".join(query.site + query.entity)
    home = links.to("/search", request.args.items(multi=True))
    if query.story:
        title, home = whole_group(searcher, "story", query.story)["label"], links.story(query.story)
    elif query.topic:
        title, home = whole_group(searcher, "topic", query.topic)["label"], links.topic(query.topic)
    feed = _Feed(
        _xml(f"{title} · Storyloom" if title else "Storyloom"),
        home,
        None,
        author_name="Storyloom",
        feed_url=request.url,
        feed_guid=_entry_id("feed", request.full_path),
    )
    search = SearchRequest(**asdict(query), sort="newest")
    if query.story:
        originals = islice(_originals(searcher, search), query.size)
        entries = [_page_entry(hit, home, zone) for hit in originals]
    else:
        entries = [_story_entry(each, links, zone) for each in _settled(searcher, search)]
    for entry in entries:
        feed.add_item(**entry)
    return feed


def _originals(searcher: Searcher, search: SearchRequest) -> Iterator[Hit]:
    for page in range(1, MAX_DEPTH // _BATCH + 1):
        result = searcher.search(replace(search, group="none", page=page, size=_BATCH))
        yield from (hit for group in result.groups for hit in group.hits if not hit.reprint_of)
        if not result.has_more:
            return


def _settled(searcher: Searcher, search: SearchRequest) -> Iterator[ResultGroup]:
    """Without what only looks new: a split-off part, and a page that waits for the next run."""
    result = searcher.search(search)
    splits = read_splits(searcher.store, [story.id for story in result.groups])
    for story in result.groups:
        if story.id in splits and not splits[story.id].is_outgrown(story.size):
            continue
        doubtful = result.unclustered and story.size == 1
        if not (doubtful and searcher.search(SearchRequest(story=story.id, hits=0)).unclustered):
            yield story


def _story_entry(story: ResultGroup, links: Links, zone: tzinfo) -> dict[str, Any]:
    updated = _moment(story.hits[0].published, zone)
    first = datetime.fromisoformat(story.first).replace(tzinfo=zone) if story.first else None
    return {
        "unique_id": _entry_id("story", story.id),
        "title": _xml(story.label),
        "link": links.story(story.id),
        "description": _xml("".join(map(_paragraph, story.hits))),
        "pubdate": updated if story.count == 1 and first else first,
        "updateddate": updated,
        "categories": list(map(_xml, story.entities)),
    }


def _page_entry(hit: Hit, story: str, zone: tzinfo) -> dict[str, Any]:
    return {
        "unique_id": _entry_id("page", hit.id),
        "title": _xml(hit.title or hit.snippet),
        "link": web_address(hit.url) or story,
        "description": _xml(escape(hit.snippet)),
        "author_name": hit.site and _xml(hit.site),
        "updateddate": _moment(hit.published, zone),
    }


def _paragraph(hit: Hit) -> str:
    title, url = escape(hit.title), web_address(hit.url)
    heading = f'<a href="{escape(url)}">{title}</a>' if url else title
    return f"<p><b>{heading}</b> {escape(hit.site or '')}<br>{escape(hit.snippet)}</p>"


def _moment(published: str | None, zone: tzinfo) -> datetime:
    return Page("", published=published).moment(zone) or _UNKNOWN_TIME


def _entry_id(kind: str, name: str) -> str:
    """Without the host's name, so that it outlives a move of the server."""
    return uuid5(NAMESPACE_URL, f"storyloom:{kind}:{name}").urn


def _xml(text: str) -> str:
    return _NOT_XML.sub(" ", text)
