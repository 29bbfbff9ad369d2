"""What the answers take and return. The HTTP API and `--json` send these as they are."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from storyloom.search.request import Filters
from storyloom.search.results import FirstReport, Quotation, Source

TIMELINE_SIZE, BRIEF_STORIES = 8, 5
Language = Literal["en", "zh"]


class TimelineRequest(Filters, kw_only=True):
    size: Annotated[int, Meta(ge=1, le=500, description="The most days to give.")] = TIMELINE_SIZE


class BriefRequest(TimelineRequest, kw_only=True):
    stories: Annotated[int, Meta(ge=0, le=20, description="How many stories to sum up.")] = (
        BRIEF_STORIES
    )
    language: Annotated[
        Language | None, Meta(description="Of the headings; by default that of most pages.")
    ] = None


class Milestone(Struct):
    """`count` and `site_count` are those of the story's matching pages, as in a search."""

    day: str
    summary: str
    story: str
    count: int
    site_count: int
    source: Source


class Timeline(Struct):
    milestones: list[Milestone]


class BriefStory(Struct):
    """All of a story, whichever of its pages matched."""

    id: str
    label: str
    size: int
    site_count: int
    first: str | None
    last: str | None
    summary: list[Quotation]
    first_reports: list[FirstReport]


class Brief(Struct):
    """What happened with a query: its timeline, and its main stories."""

    title: str
    filters: list[str]
    language: Language
    time_zone: str
    total: int
    first: str | None
    last: str | None
    milestones: list[Milestone]
    stories: list[BriefStory]
