"""What a caller may ask about interests. The names are those of the HTTP parameters."""

from datetime import date
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from storyloom.algorithms.interests.settings import MOST_SUBTOPICS, Method
from storyloom.config import Count, Fraction
from storyloom.search.request import MAX_QUERY_LENGTH, Filters, PageNumber, Values

Words = Annotated[str, Meta(max_length=MAX_QUERY_LENGTH)]
Size = Annotated[int, Meta(ge=1, le=1000)]
Subtopic = Annotated[Count, Meta(description="A sub-topic's lasting id, as the overview gives it.")]
MapName = Annotated[
    str,
    Meta(description="The overview's `map`. If it has another by now, the reply is `outdated`."),
]
ShownSites = Annotated[Values, Meta(description="Show only these of the event's sites.")]
EventSites = Annotated[Values, Meta(description="The event is the pages of these sites.")]
Period: TypeAlias = Literal["day", "week", "month"]
Layer: TypeAlias = Literal["keywords", "pages", "sites"]


class Scope(Filters, kw_only=True):
    """Which pages are the event (by default, all), and how to mine them."""

    topic: Annotated[str, Meta(min_length=1)] | None = None
    method: Annotated[
        Method | None, Meta(description="How to find sub-topics; by default as configured.")
    ] = None
    subtopics: Annotated[
        Annotated[int, Meta(ge=1, le=MOST_SUBTOPICS)] | None,
        Meta(description="How many sub-topics `clusters` or `wtm` finds; by default it chooses."),
    ] = None
    rho: Annotated[
        Fraction | None, Meta(description="How much the layers of `iterative` sway each other.")
    ] = None

    def filters(self) -> Filters:
        return Filters(**{name: getattr(self, name) for name in Filters.__struct_fields__})


class SitesRequest(Scope, kw_only=True):
    """A question about some of an event's sites."""

    site: ShownSites = field(default_factory=list)
    among: EventSites = field(default_factory=list)

    def filters(self) -> Filters:
        return replace(super().filters(), site=self.among)


class TimelineRequest(SitesRequest, kw_only=True):
    period: Annotated[
        Period | None,
        Meta(description="The step of the timeline; by default one that suits its length."),
    ] = None


class RankingRequest(Scope, kw_only=True):
    subtopic: Subtopic | None = None
    map: MapName | None = None
    words: Annotated[
        Words,
        Meta(description="Rank by the pages that match these words, instead of by `subtopic`."),
    ] = ""
    size: Size = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.subtopic is None) != bool(self.words.strip()):
            raise ValueError("a ranking needs either `subtopic` or `words`")


class PagesRequest(SitesRequest, kw_only=True):
    subtopic: Subtopic | None = None
    map: MapName | None = None
    others: Annotated[bool, Meta(description="The pages of every site but `site`.")] = False
    since: Annotated[date | None, Meta(description="List the event's pages from this day.")] = None
    until: Annotated[date | None, Meta(description="List the event's pages up to this day.")] = None
    touching: Annotated[
        bool, Meta(description="Add the pages that have a tenth of their weight on the sub-topic.")
    ] = False
    page: PageNumber = 1
    size: Size = 20


class GraphRequest(Scope, kw_only=True):
    layer: Layer = "keywords"


class TopicsRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    """How many of the mined topics to take, the largest first."""

    size: Annotated[int, Meta(ge=1, le=200)] = 20
    page: PageNumber = 1
