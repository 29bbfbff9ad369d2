"""What a caller may ask about interests. The names are those of the HTTP parameters."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct, field

from storyloom.algorithms.interests.settings import MOST_SUBTOPICS, Method
from storyloom.config import Count, Fraction
from storyloom.search.periods import Bound
from storyloom.search.request import MAX_QUERY_LENGTH, Filters, PageNumber, Values

Words = Annotated[str, Meta(max_length=MAX_QUERY_LENGTH)]
Size = Annotated[int, Meta(ge=1, le=1000)]
Subtopic = Annotated[Count, Meta(description="A sub-topic's place in the overview, from 0.")]
Period: TypeAlias = Literal["day", "week", "month"]
Layer: TypeAlias = Literal["keywords", "pages", "sites"]


class Scope(Struct, forbid_unknown_fields=True, kw_only=True):
    """Which pages are the event (by default, all), and how to mine them."""

    topic: Annotated[str, Meta(min_length=1)] | None = None
    q: Words = ""
    from_day: Bound = field(default=None, name="from")
    to_day: Bound = field(default=None, name="to")
    lang: str | None = None
    method: Annotated[
        Method | None, Meta(description="How to find sub-topics; by default as configured.")
    ] = None
    subtopics: Annotated[
        Annotated[int, Meta(ge=1, le=MOST_SUBTOPICS)] | None,
        Meta(description="How many sub-topics `wtm` looks for; by default it chooses."),
    ] = None
    rho: Annotated[
        Fraction | None, Meta(description="How much the layers of `iterative` sway each other.")
    ] = None

    def __post_init__(self) -> None:
        checked = self.filters()
        self.from_day, self.to_day = checked.from_day, checked.to_day

    def filters(self) -> Filters:
        return Filters(
            q=self.q, from_day=self.from_day, to_day=self.to_day, lang=self.lang, topic=self.topic
        )


class TimelineRequest(Scope, kw_only=True):
    site: Values = []
    period: Annotated[
        Period | None,
        Meta(description="The step of the timeline; by default one that suits its length."),
    ] = None


class RankingRequest(Scope, kw_only=True):
    subtopic: Subtopic | None = None
    words: Annotated[
        Words,
        Meta(description="Rank by the pages that match these words, instead of by `subtopic`."),
    ] = ""
    size: Size = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.subtopic is None) != bool(self.words.strip()):
            raise ValueError("a ranking needs either `subtopic` or `words`")


class PagesRequest(Scope, kw_only=True):
    subtopic: Subtopic
    site: Values = []
    page: PageNumber = 1
    size: Size = 20


class GraphRequest(Scope, kw_only=True):
    layer: Layer = "keywords"


class TopicsRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    """How many of the mined topics to take, the largest first."""

    size: Annotated[int, Meta(ge=1, le=200)] = 20
