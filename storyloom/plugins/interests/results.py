"""What the interests API returns. Every list of weights is in the order of the sub-topics."""

from datetime import date, datetime

from msgspec import Struct, field
from msgspec.structs import astuple

from storyloom.algorithms.interests.settings import Method
from storyloom.plugins.interests.requests import Period

# A site with fewer pages in an event has no shares worth quoting, and nothing is claimed of it.
FEWEST_PAGES = 5


class Subtopic(Struct):
    id: int  # lasting, so it need not be its place in the list
    label: str
    keywords: list[str]
    keyword_weights: list[float]
    headline: str  # of a typical page
    page: str  # that page's id
    pages: int  # that are mainly about it
    share: float  # of the model's weights


class SiteInterests(Struct):
    site: str
    pages: int
    interests: list[float]
    counts: list[int]  # its pages, by what each is mainly about


class LeftOut(Struct):
    """Matching pages that no result counts, by cause."""

    over_limit: int = 0
    without_site: int = 0
    other_language: int = 0
    repeated_by_site: int = 0
    without_keywords: int = 0

    def __str__(self) -> str:
        causes = (
            "over the limit of pages",
            "with no site",
            "in another language",
            "repeated by the same site",
            "with no word to compare",
        )
        counts = zip(astuple(self), causes, strict=True)
        return ", ".join(f"{count:,} {cause}" for count, cause in counts if count)


class Communities(Struct):
    pages: list[list[str]]
    sites: list[list[str]]


class Overview(Struct):
    method: Method
    topic: str | None = None
    lang: str | None = None
    pages: int = 0
    reprints: int = 0  # of those pages
    left_out: LeftOut = field(default_factory=LeftOut)
    problem: str | None = None  # why there are no sub-topics
    subtopics: list[Subtopic] = []
    sites: list[SiteInterests] = []
    communities: Communities | None = None  # from the two network methods
    languages: dict[str, int] = {}  # the matching pages in each, mined or not
    first: date | None = None
    last: date | None = None
    made: datetime | None = None
    map: str = ""  # the ids of sub-topics hold for as long as this stays; 0.1.0 stored none
    replaced: dict[int, int] = {}  # for an id that ended, the one that has most of its pages


class View(Struct, kw_only=True):
    subtopics: list[int]  # their ids
    labels: list[str]
    problem: str | None

    def label(self, subtopic: int) -> str:
        return self.labels[self.subtopics.index(subtopic)]


class PeriodInterests(Struct):
    start: date
    pages: int
    interests: list[float]
    end: date
    counts: list[int]  # its pages, by what each is mainly about


class SiteTimeline(Struct):
    site: str
    periods: list[PeriodInterests]


class Timeline(View):
    period: Period
    undated: int
    periods: list[PeriodInterests]  # of `sites` together
    sites: list[SiteTimeline]


class RankedSite(Struct):
    site: str
    pages: int
    matching_pages: int
    interest: float
    score: float  # the interest that so many pages make fairly sure


class Ranking(View):
    focus: list[float]  # how much of each sub-topic is what was asked for, from 0 to 1
    sites: list[RankedSite]
    outdated: str | None = None  # why the sub-topic that was asked for is not the one shown


class Evidence(Struct):
    id: str
    site: str
    title: str
    url: str | None
    published: str | None
    weight: float


class EvidencePages(View):
    total: int
    has_more: bool
    pages: list[Evidence]
    subtopic: int | None = None
    out_of: int = 0  # the pages of the same sites and days, on any sub-topic
    outdated: str | None = None  # why the sub-topic that was asked for is not the one shown


class SiteShare(Struct):
    site: str
    subtopic: int
    pages: int
    subtopic_pages: int
    share: float
    others_share: float


class Outlier(SiteShare):
    evidence: list[Evidence]


class SkippedStory(Struct):
    id: str
    label: str
    sites: int  # that reported it, in this event


class Gap(SiteShare):
    """A sub-topic that a site passes over."""

    skipped: list[SkippedStory]  # the most widely reported first


class Outliers(View):
    outliers: list[Outlier]
    passed_over: list[Gap]
    caution: str = "Leads for a person to check: a specialist or local site stands out too."


class KeywordNode(Struct):
    keyword: str
    subtopic: int
    weight: float


class KeywordLink(Struct):
    source: int  # a place in `nodes`
    target: int
    weight: float


class KeywordNetwork(View):
    nodes: list[KeywordNode]
    links: list[KeywordLink]


class Side(Struct):
    """One site on one sub-topic, beside the other sites."""

    subtopic: int
    label: str
    interest: float
    pages: int
    others_share: float
    passed_over: bool
    skipped: list[SkippedStory]  # if it is passed over


class TopicProfile(Struct):
    topic: str | None
    label: str
    pages: int
    sides: list[Side]


class SimilarSite(Struct):
    site: str
    topics: int
    pages: int  # on the topics in common
    overlap: float  # of the two sites' interests, from 0 to 1
    score: float  # the same, lowered where there are few pages


class SiteProfile(Struct):
    site: str
    problem: str | None
    topics: list[TopicProfile]
    similar: list[SimilarSite]
    has_more: bool = False  # topics


class MinedTopic(Struct):
    id: str
    label: str
    pages: int
    sites: int
    subtopics: int


class MinedTopics(Struct):
    total: int
    topics: list[MinedTopic]


class SiteStability(Struct):
    site: str
    day_pairs: int
    similarity: float


class Stability(Struct):
    """The paper's Sim_s."""

    problem: str | None
    sites: list[SiteStability]
