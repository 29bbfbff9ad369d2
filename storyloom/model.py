"""The records that pass between the layers."""

import math
from collections import Counter
from datetime import UTC, date, datetime, tzinfo
from typing import Any, Literal

from msgspec import Struct

EntityKind = Literal["person", "place", "organisation", "other"]
GroupKind = Literal["story", "topic", "reprint_of"]
GROUP_KINDS: tuple[GroupKind, ...] = ("story", "topic", "reprint_of")
SECONDS_PER_DAY = 86_400
BARE_DAY_LENGTH = len("2021-03-24")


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

    @property
    def headline(self) -> str:
        return self.title or " ".join(self.text[:80].split())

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


class Entity(Struct, array_like=True, gc=False):
    name: str
    kind: EntityKind
    count: int = 1

    @property
    def key(self) -> str:
        return self.name.casefold()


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

    @property
    def keywords(self) -> Counter[str]:
        """Term counts of the title and the first paragraph."""
        return Counter(f"{self.title} {self.lead}".split())


class AnalysedPage(Struct, gc=False):
    page: Page
    analysis: Analysis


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


class Group(Struct, gc=False):
    """What is known of a whole story or topic of two or more pages."""

    id: str
    label: str
    size: int
    keywords: list[str] = []
    entities: list[str] = []
    stories: int = 1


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
