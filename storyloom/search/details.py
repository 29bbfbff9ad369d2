"""One story or one page, by its id."""

from calendar import monthrange
from datetime import date
from typing import Any, Literal

from msgspec import UNSET
from msgspec.structs import asdict, replace

from storyloom.errors import InputError, NotFoundError
from storyloom.model import StoredPage
from storyloom.search.entities import named_entities
from storyloom.search.request import Filters, SearchRequest, StoryRequest, check_request
from storyloom.search.results import GroupSummary, PageDetail, PageRow, Story
from storyloom.search.searcher import Searcher
from storyloom.store.protocol import Among, Store
from storyloom.text.keywords import page_keywords


def whole_group(searcher: Searcher, kind: Literal["story", "topic"], group: str) -> dict[str, Any]:
    """The fields of a `GroupSummary`."""
    request = check_request({kind: group, "group": kind, "hits": 0}, SearchRequest)
    for found in searcher.search(request).groups if group else []:
        return {name: getattr(found, name) for name in GroupSummary.__struct_fields__}
    raise NotFoundError(f"no {kind} has the id {group!r}")


def filter_labels(searcher: Searcher, filters: Filters) -> dict[str, str]:
    """The labels of the story and the topic that a search is kept to."""
    labels: dict[str, str] = {}
    for kind in ("story", "topic"):
        if group := getattr(filters, kind):
            try:
                labels[kind] = whole_group(searcher, kind, group)["label"]
            except NotFoundError:
                raise InputError(f"`{kind}` is no {kind}'s id") from None
    return labels


def story_detail(searcher: Searcher, story: str, request: StoryRequest) -> Story:
    summary = whole_group(searcher, "story", story)
    wanted = {name: getattr(request, name) for name in ("q", "sort", "page", "size")}
    first, last = days_asked_for(request)
    wanted |= {"story": summary["id"], "group": "none", "from": first, "to": last}
    pages = searcher.search(check_request(wanted, SearchRequest))
    return Story(
        **summary,
        time_zone=pages.time_zone,
        total=pages.total,
        has_more=pages.has_more,
        pages=[group.hits[0] for group in pages.groups],
    )


def days_asked_for(request: StoryRequest) -> tuple[date | None, date | None]:
    if request.day or not request.month:
        return request.day, request.day
    first = date.fromisoformat(f"{request.month}-01")
    return first, first.replace(day=monthrange(first.year, first.month)[1])


def page_row(stored: StoredPage) -> PageRow:
    state = stored.state
    original = None if state.reprint_of == state.id else state.reprint_of
    fields = asdict(replace(stored.page, zone_assumed=UNSET))  # that mark is not shown
    return PageRow(**fields, story=state.story, topic=state.topic, reprint_of=original)


def page_detail(store: Store, page: str) -> PageDetail:
    for stored in store.scan(Among("id", [page])):
        analysis = stored.analysis
        row = page_row(stored)
        row.source = None  # a path on the server, which is no business of an API caller
        return PageDetail(
            **asdict(row),
            entities=named_entities(store, analysis.entities),
            keywords=dict(page_keywords(stored)),
            credit=analysis.credit,
        )
    raise NotFoundError(f"no page has the id {page!r}")
