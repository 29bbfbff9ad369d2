"""Timelines on the pages, and the brief as a download."""

import re
from collections.abc import Sequence
from io import BytesIO

from flask import Blueprint, Response, render_template, send_file

from storyloom.answers.briefs import brief
from storyloom.answers.coverage import search_of
from storyloom.answers.results import BriefRequest, Milestone, TimelineRequest
from storyloom.answers.timelines import timeline
from storyloom.api import Storyloom
from storyloom.search.request import Filters, filters_of
from storyloom.search.results import MonthCount, SearchResult
from storyloom.search.searcher import Searcher
from storyloom.toolkit.documents import DocumentFormat, write_brief
from storyloom.toolkit.requests import parameters

# Results do not wait for the timeline of more matches than this: the page fetches it afterwards.
_MOST_AT_ONCE = 80
_NAME_LENGTH = 60


class BriefView(BriefRequest, kw_only=True):
    format: DocumentFormat = "html"


def timeline_pages(pages: Blueprint, loom: Storyloom) -> None:
    @pages.get("/timeline")
    def search_timeline() -> str:
        query = parameters(Filters, pass_unknown=True)
        months = loom.searcher.search(search_of(query, group="none", size=1, hits=0)).timeline
        milestones = milestones_of(loom.searcher, query, months)
        return render_template("timeline.html", query=query, months=months, milestones=milestones)

    @pages.get("/brief")
    def brief_file() -> Response:
        query = parameters(BriefView, pass_unknown=True)
        found = brief(loom.searcher, query)
        name = "-".join(["brief", *re.findall(r"\w+", found.title)])[:_NAME_LENGTH]
        suffix = "html" if query.format == "html" else "md"
        document = BytesIO(write_brief(found, query.format).encode())
        response = send_file(document, f"text/{query.format}", True, f"{name}.{suffix}")
        response.direct_passthrough = False  # so that it is tagged and compressed as pages are
        return response


def quick_milestones(
    searcher: Searcher, filters: Filters, result: SearchResult
) -> list[Milestone] | None:
    """None if they are left for the page to fetch."""
    if result.total > _MOST_AT_ONCE and _spans_days(result.timeline):
        return None
    return milestones_of(searcher, filters, result.timeline)


def _spans_days(months: Sequence[MonthCount]) -> bool:
    return sum(len(month.days) for month in months) > 1


def milestones_of(
    searcher: Searcher, filters: Filters, months: Sequence[MonthCount]
) -> list[Milestone]:
    """Empty unless the matches, which `months` counts, span several days and several happenings."""
    if not _spans_days(months):
        return []
    found = timeline(searcher, TimelineRequest(**filters_of(filters))).milestones
    return found if len(found) > 1 else []


def marks_of(milestones: Sequence[Milestone], months: Sequence[MonthCount]) -> list[str | None]:
    """Their days, for the histogram. One from before the first report has no bar to stand on."""
    first, last = months[0].days[0].day, months[-1].days[-1].day
    return [each.day if first <= each.day <= last else None for each in milestones]
