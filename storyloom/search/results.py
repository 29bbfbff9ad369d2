"""What a search returns. The HTTP API and `--json` send these as they are."""

from typing import Any, Literal

from msgspec import Struct

from storyloom.model import EntityKind, Page, Reprints
from storyloom.model import Span as Span


class DayCount(Struct, gc=False):
    day: str
    count: int


class MonthCount(Struct):
    month: str
    count: int
    days: list[DayCount]


class SiteCount(Struct, gc=False):
    site: str
    count: int


class EntityCount(Struct, gc=False):
    entity: str
    count: int


class Facets(Struct):
    sites: list[SiteCount]
    entities: list[EntityCount]


class Hit(Struct):
    id: str
    title: str
    url: str | None
    site: str | None
    published: str | None
    lang: str
    story: str
    snippet: str
    highlights: list[Span]
    title_highlights: list[Span]
    meta: dict[str, Any]
    reprint_of: str | None
    reprints: Reprints | None  # the whole set of copies, if the page is in one


class Counterpart(Struct):
    """A whole story or topic, as a link from another language shows it."""

    id: str
    lang: str
    label: str
    size: int
    sites: list[SiteCount]


class Rendering(Struct):
    typed: str
    forms: list[str]  # any of them


class Translation(Struct):
    """A query in the other language."""

    lang: str
    q: str
    count: int  # the pages that `q` finds, under the same filters
    words: list[Rendering]
    both: str  # the query that finds the pages of either
    included: bool = False  # whether the reply is that of `both`


class GroupSummary(Struct, kw_only=True):
    id: str
    label: str
    topic: str | None
    count: int
    size: int
    first: str | None
    last: str | None
    undated: int
    keywords: list[str]
    entities: list[str]
    site_count: int
    sites: list[SiteCount]
    timeline: list[MonthCount]
    other_languages: list[Counterpart] = []


class ResultGroup(GroupSummary, kw_only=True):
    hits: list[Hit]
    # With `from`: "continuing" if it has any page from before that.
    status: Literal["new", "continuing"] | None = None


class SearchResult(Struct):
    total: int
    undated: int
    unclustered: int
    has_more: bool
    time_zone: str
    took_ms: float
    timeline: list[MonthCount]
    facets: Facets
    groups: list[ResultGroup]
    group_count: int | None = None  # on all pages of results
    suggestion: str | None = None
    translation: Translation | None = None


class Completion(Struct):
    name: str
    count: int  # the pages that `entity=NAME` finds


class Completions(Struct):
    names: list[Completion]


class Source(Struct):
    id: str
    url: str | None
    site: str | None


class Quotation(Struct):
    """A whole sentence of a page, or its headline."""

    text: str
    published: str | None
    source: Source


class FirstReport(Struct):
    """A site's first page on a story. Those whose times cannot be told apart share a `place`."""

    place: int
    tied: bool
    published: str
    title: str
    source: Source


class Story(GroupSummary, kw_only=True):
    """A whole story, and one page of those of its pages that were asked for."""

    time_zone: str
    total: int
    has_more: bool
    pages: list[Hit]
    summary: list[Quotation] = []
    first_reports: list[FirstReport] = []


class Topic(GroupSummary, kw_only=True):
    """A whole topic, the stories to read first, and one page of all its stories in order."""

    time_zone: str
    story_count: int
    milestones: list[ResultGroup]
    has_more: bool
    stories: list[ResultGroup]
    summary: list[Quotation] = []


class TrendingStory(ResultGroup, kw_only=True):
    """Its counts are those of the period."""

    before: int  # pages in as many days before the period
    score: float


class Trending(Struct):
    first: str | None
    last: str | None
    time_zone: str
    stories: list[TrendingStory]


class NamedEntity(Struct):
    name: str  # as the page writes it
    kind: EntityKind
    count: int
    usual_name: str | None = None  # the collection's name for it, if another


class PageRow(Page, kw_only=True):
    """A page with its groups: one line of `export pages`."""

    story: str
    topic: str
    reprint_of: str | None


class PageDetail(PageRow, kw_only=True):
    entities: list[NamedEntity]
    keywords: dict[str, int]
    credit: str | None  # the agency or outlet that the page has its text from
