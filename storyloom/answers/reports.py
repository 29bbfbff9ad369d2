"""A page as it is read for an answer: the days that it names and the passages that it offers."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from storyloom.model import News, StoredPage
from storyloom.runtime.deadline import check_deadline
from storyloom.search.results import Source
from storyloom.text.day_mentions import DayMention, day_mentions
from storyloom.text.sentences import (
    content_terms,
    is_statement,
    is_unspaced,
    sentence_spans,
    stands_alone,
)
from storyloom.text.wrapping import unwrap

# Characters that are read, and that count as the lead, by whether the text is Chinese.
_READ, _LEAD = {True: 3000, False: 20_000}, {True: 130, False: 400}
_HEADLINE_LENGTH = 200
# A lead that names a day longer ago than this gives background.
_NEWS_DAYS = 3
HEADLINE_VOICE = 3  # in finding what pages say, a headline counts as this many sentences
_UNMARKED = News()


class Passage(NamedTuple):
    report: "Report"
    text: str
    place: int  # among the page's statements; -1 for its headline
    days: list[int]  # those that it names
    start: int = 0
    end: int = 0

    @property
    def is_headline(self) -> bool:
        return self.place < 0

    @property
    def merit(self) -> float:
        """How well it does as a quotation. News puts what happened first, and says it calmly."""
        if not self.is_headline:
            merit = (0.7 + 0.3 / (1 + self.place)) * (1 if stands_alone(self.text) else 0.4)
            return merit * min(1, 3 * _LEAD[self.report.chinese] / 4 / len(self.text))
        asks, exclaims = (any(mark in self.text for mark in marks) for marks in ("?？", "!！"))
        return 0.2 if asks else 0.7 if exclaims else 1


class Report:
    """`focus` is how far the page is about what was asked for, up to 1."""

    def __init__(self, stored: StoredPage, zone: tzinfo, focus: float = 1) -> None:
        check_deadline()
        page, text = stored.page, stored.clean_text
        self.stored, self.story, self.focus, self._zone = stored, stored.state.story, focus, zone
        self.headline = " ".join(stored.clean_title[:_HEADLINE_LENGTH].split())
        self.chinese = page.lang == "zh" or (page.lang != "en" and is_unspaced(text[:100]))
        self.text = text[: _READ[self.chinese]]
        self._is_cut = len(self.text) < len(text)
        self.lead = self.text[: _LEAD[self.chinese]]
        self._written = page.day(zone)
        self.day = self._written.toordinal() if self._written else None
        # "Today" is the writer's. UTC, which feeds use everywhere, does not tell where that is.
        if page.published and (stamp := datetime.fromisoformat(page.published)).utcoffset():
            self._written = stamp.date()

    @property
    def source(self) -> Source:
        page = self.stored.page
        return Source(page.id, page.url, page.site)

    @cached_property
    def quotable(self) -> "Report":
        """The page without its wrapping, which an analysis of the first release does not mark."""
        stored = self.stored
        if stored.analysis.news != _UNMARKED or (news := unwrap(stored.page).news) == _UNMARKED:
            return self
        analysis = replace(stored.analysis, news=news)
        return Report(replace(stored, analysis=analysis), self._zone, self.focus)

    @cached_property
    def mentions(self) -> list[DayMention]:
        check_deadline()
        return list(day_mentions(self.text, self._written, self.chinese))

    @cached_property
    def lead_day(self) -> int | None:
        """The day on which the page says that its news happened, if it does."""
        for position, day in self.mentions:
            if position < len(self.lead) and 0 <= (self.day or day) - day <= _NEWS_DAYS:
                return day
        return None

    @cached_property
    def terms(self) -> frozenset[str]:
        """Those of the headline and the lead, as passages are compared."""
        return content_terms(f"{self.headline}\n{self.lead}")

    @property
    def keywords(self) -> set[str]:
        """The stored terms of the headline and the lead, which cost less than `terms`."""
        analysis = self.stored.analysis
        return {*analysis.title.split(), *analysis.lead.split()}

    def passages(self, until: int) -> Iterator[Passage]:
        """The headline, then the whole sentences that begin at or before the position `until`."""
        if self.headline:
            yield Passage(self, self.headline, -1, [])
        positions, place = [mention.position for mention in self.mentions], 0
        for start, end in sentence_spans(self.text):
            if start > until:
                return
            sentence = " ".join(self.text[start:end].split())
            if is_statement(sentence) and not (self._is_cut and end == len(self.text)):
                named = self.mentions[bisect_left(positions, start) : bisect_left(positions, end)]
                yield Passage(self, sentence, place, [each.day for each in named], start, end)
                place += 1
