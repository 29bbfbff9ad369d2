"""The records that pass between the layers."""

import math
from collections import Counter
from datetime import UTC, date, datetime, tzinfo
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

EntityKind = Literal["person", "place", "organisation", "other"]
GroupKind = Literal["story", "topic", "reprint_of"]
Script = Literal["simplified", "traditional"]
GROUP_KINDS: tuple[GroupKind, ...] = ("story", "topic", "reprint_of")
SECONDS_PER_DAY = 86_400
BARE_DAY_LENGTH = len("2021-03-24")
Span = tuple[int, int]  # start and end, in Unicode code points


def _opening(text: str) -> str:
    return " ".join(text[:80].split())


class Page(Struct, gc=False):
    """One article. `published` is ISO 8601 with an offset, or a bare day."""

    id: str
    url: str | None = None
    site: str | None = None
    title: str = ""
    text: str = ""
    published: str | None = None
    lang: str = "und"
    meta: dict[str, Any] = {}
    source: str | None = None
    # True if the time was written with no zone, so that its offset follows `time_zone`.
    zone_assumed: bool | UnsetType = UNSET

    @property
    def headline(self) -> str:
        """As the page came. `AnalysedPage.headline` is the one to show."""
        return self.title or _opening(self.text)

    def moment(self, zone: tzinfo = UTC) -> datetime | None:
        """The time of publication in `zone`. A bare day is that day's noon in every zone."""
        if self.published is None:
            return None
        moment = datetime.fromisoformat(self.published)
        if len(self.published) == BARE_DAY_LENGTH:
            return moment.replace(hour=12, tzinfo=zone)
        return moment.astimezone(zone)

    @property
    def time(self) -> int | None:
        """Seconds since the epoch."""
        moment = self.moment()
        return None if moment is None else int(moment.timestamp())

    def day(self, zone: tzinfo) -> date | None:
        moment = self.moment(zone)
        return None if moment is None else moment.date()


class Entity(Struct, array_like=True, omit_defaults=True, gc=False):
    name: str  # in simplified characters, and the first of its synonyms
    kind: EntityKind
    count: int = 1
    written: str | None = None  # as the page has it, if otherwise
    gloss: str | None = None  # the Latin name that the page gives beside a Chinese one
    cited: bool = False  # as where the page has its news from

    @property
    def key(self) -> str:
        return self.name.casefold()


class News(Struct, array_like=True, frozen=True, gc=False):
    """Where the news is in a page's title and text. None stands for all of it."""

    title: Span | None = None  # less the site's name and section
    headline: Span | None = None  # less a kicker such as "Opinion:" too
    text: list[Span] | None = None
    asides: list[Span] = []  # captions and the like, which are searched but not shown


class Analysis(Struct, array_like=True, gc=False):
    """A page's terms and entities, with no weights: those depend on the other pages.

    Terms are joined by spaces, in order and with repeats. One string decodes many times faster,
    and takes far less memory, than a dict of counts.
    """

    title: str = ""
    lead: str = ""
    body: str = ""
    entities: list[Entity] = []
    spellings: dict[str, str] = {}  # how the title or lead writes a stem
    sketch: bytes = b""  # of the text, to tell reprints by
    news: News = News()
    credit: str | None = None  # the agency or outlet that the page has its text from

    @property
    def keywords(self) -> Counter[str]:
        """Term counts of the title and the first paragraph."""
        return Counter(f"{self.title} {self.lead}".split())


class AnalysedPage(Struct, gc=False):
    """Show and study a page through `clean_title` and `clean_text`. `page` is as it came."""

    page: Page
    analysis: Analysis

    @property
    def clean_title(self) -> str:
        """The bare headline, with no site's name, section tag or kicker."""
        return _part(self.page.title, self.analysis.news.headline)

    @property
    def clean_text(self) -> str:
        """The news alone, with no dateline, byline, credit, caption or footer."""
        return _parts(self.page.text, self.analysis.news.text)

    @property
    def headline(self) -> str:
        """The clean title, or for an untitled page the start of its clean text."""
        return self.clean_title or _opening(self.clean_text)

    @property
    def searched_title(self) -> str:
        """The clean title with its kicker, which may name a series or an event."""
        return _part(self.page.title, self.analysis.news.title)

    @property
    def searched_text(self) -> str:
        """The clean text with its asides, which may hold news that it lacks."""
        news = self.analysis.news
        spans = news.text and sorted(news.text + news.asides)
        return _parts(self.page.text, spans)


def _part(text: str, span: Span | None) -> str:
    return text if span is None else text[span[0] : span[1]]


def _parts(text: str, spans: list[Span] | None) -> str:
    return text if spans is None else "\n".join([text[start:end] for start, end in spans])


class PageState(Struct, gc=False):
    """Where a page stands. A new page is its own story, topic and original."""

    id: str
    revision: int
    time: int | None
    story: str
    topic: str
    reprint_of: str
    deleted: bool = False

    @property
    def order(self) -> tuple[float, str]:
        """Sorts by time, then id, with the undated last."""
        return math.inf if self.time is None else self.time, self.id


class StoredPage(AnalysedPage, gc=False):
    state: PageState

    def in_zone(self, zone: tzinfo) -> "StoredPage":
        """Give a time that was written with no zone the offset of `zone`, in place."""
        if self.page.zone_assumed is True and self.page.published:
            moment = datetime.fromisoformat(self.page.published).replace(tzinfo=zone)
            self.page.published, self.state.time = moment.isoformat(), int(moment.timestamp())
        return self


class Group(Struct, gc=False):
    """What is known of a whole story or topic of two or more pages."""

    id: str
    label: str
    size: int
    keywords: list[str] = []
    entities: list[str] = []
    stories: int = 1
    labels: dict[Script, str] = {}  # for readers of another Chinese script than the label's


class Origin(Struct, gc=False):
    id: str
    site: str | None
    published: str | None


class Reprints(Struct, gc=False):
    """Pages with nearly one text. Several are `earliest` where their times cannot tell."""

    pages: int
    site_count: int
    sites: list[str]
    earliest: list[Origin]
