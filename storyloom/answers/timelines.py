"""The days that mattered for a search, each with a sentence that says what happened."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache
from heapq import heappop, heappush
from itertools import islice
from typing import NamedTuple

from storyloom.algorithms.timelines.days import Weights, fitted_weights, score_days
from storyloom.algorithms.timelines.passages import (
    REPEAT,
    TermSpace,
    Vector,
    centroid,
    overlap,
    rank_passages,
)
from storyloom.answers.coverage import Coverage, evenly
from storyloom.answers.reports import HEADLINE_VOICE, Passage, Report
from storyloom.answers.results import TIMELINE_SIZE, Milestone, Timeline, TimelineRequest
from storyloom.search.searcher import Searcher
from storyloom.text.sentences import content_terms

_BACKGROUND, _DAYS_TRIED = 40, 4
_REPORTS_A_DAY, _MORE_HEADLINES = 8, 12  # that may be quoted; that help to choose among them
# Within one story, this much `overlap` is enough for two passages to tell one happening.
_REPEAT_IN_STORY = 0.3
_SHORT_SENTENCE, _TWO_SENTENCES = 180, 420


# In log odds, what a day loses each time that its story is told. A long timeline has more room.
_RETELLING = 1.5
_LARGE_STORY = 3  # the weight at which a story's pages count double


class Taste(NamedTuple):
    """How a day's passage is chosen in one language. Tuned on the editors' timelines."""

    rarity: float  # the power of a term's inverse document frequency
    headline: float  # a headline's merit, where a sentence has 1
    same_day: float  # the weight of a page published on the day
    page: float  # the power of its page's weight in a passage's merit


# A Chinese headline is a whole clause, and says in a line what its lead says in four.
_TASTES = {"en": Taste(0, 0.3, 1.3, 0), "zh": Taste(1.5, 4, 2, 0.3)}


class Happening(NamedTuple):
    day: int
    passage: Passage
    vector: Vector


def timeline(searcher: Searcher, request: TimelineRequest) -> Timeline:
    coverage = Coverage(searcher, request, request.size)
    return Timeline(milestones(coverage, happenings(coverage, request.size)))


def milestones(coverage: Coverage, chosen: list[Happening]) -> list[Milestone]:
    groups = coverage.groups([each.passage.report.story for each in chosen])
    return [
        Milestone(
            date.fromordinal(day).isoformat(),
            told(passage),
            group.id,
            group.count,
            len(group.sites),
            passage.report.source,
        )
        for day, passage, _ in sorted(chosen, key=lambda each: each.day)
        if (group := groups.get(passage.report.story))  # unless a run merged it away meanwhile
    ]


def happenings(coverage: Coverage, size: int, weights: Weights | None = None) -> list[Happening]:
    """At most `size`, on as many days, the most important first. `weights` replace the fitted."""
    witnesses = witnesses_by_day(coverage)
    space = TermSpace(
        [report.terms for report in evenly(coverage.reports, _BACKGROUND)],
        _TASTES[coverage.language].rarity,
    )
    scores = score_days(
        coverage.evidence(), witnesses, weights or fitted_weights(coverage.language)
    )
    queue = sorted((-score, day, 0) for day, score in scores.items())[: _DAYS_TRIED * size]
    candidates = cache(lambda day: _candidates(coverage, space, day, witnesses[day]))
    retelling = _RETELLING * min(1, TIMELINE_SIZE / size) ** 2
    chosen: list[Happening] = []
    while queue and len(chosen) < size:
        _, day, counted = heappop(queue)
        fresh = (new for new in candidates(day) if not any(_is_repeat(new, old) for old in chosen))
        # A day owes its score to its main story, and to the echo of that if it is told already.
        main = {each.passage.report.story for each in candidates(day)[:1]}
        times = sum(each.passage.report.story in main for each in chosen)
        if times > counted:
            heappush(queue, (retelling * times - scores[day], day, times))
        else:
            chosen += islice(fresh, 1)
    return chosen


def _is_repeat(one: Happening, other: Happening) -> bool:
    one_story = one.passage.report.story == other.passage.report.story
    return overlap(one.vector, other.vector) >= (_REPEAT_IN_STORY if one_story else REPEAT)


def witnesses_by_day(coverage: Coverage) -> dict[int, list[Report]]:
    """For each day within the filters, the pages that may tell of it. An announcement does not."""
    witnesses: defaultdict[int, list[Report]] = defaultdict(list)
    for report in coverage.reports:
        for day in {coverage.news_day(report), *(each.day for each in report.mentions)}:
            if day and day in coverage.days and day <= (report.day or day):
                witnesses[day].append(report)
    return witnesses


def _candidates(
    coverage: Coverage, space: TermSpace, day: int, reports: list[Report]
) -> list[Happening]:
    """The passages that tell of a day, the best first."""

    taste = _TASTES[coverage.language]
    is_news = {report: coverage.news_day(report) == day for report in reports}

    def weight(report: Report) -> float:
        closeness = (1 if is_news[report] else 0.5) * (taste.same_day if report.day == day else 1)
        return report.focus * closeness * (1 + coverage.weights[report.story] / _LARGE_STORY)

    reports = sorted(reports, key=weight, reverse=True)
    others = [report for report in reports[_REPORTS_A_DAY:] if is_news[report]][:_MORE_HEADLINES]
    reports = reports[:_REPORTS_A_DAY]
    passages = [each for r in reports for each in _telling(r.quotable, day, is_news[r])]
    weights = {report.quotable: weight(report) for report in reports}
    vectors = [space.vector(content_terms(passage.text)) for passage in passages]
    voices, merits = [], []
    for passage in passages:
        report, is_headline = passage.report, passage.is_headline
        voices.append(weights[report] * (HEADLINE_VOICE if is_headline else 1))
        headline = _TASTES["zh" if report.chinese else "en"].headline
        kind = headline if is_headline else 1 if passage.days else 0.8
        merits.append(passage.merit * kind * weights[report] ** taste.page)
    headlines = [space.vector(content_terms(report.headline)) for report in others]
    voices += [HEADLINE_VOICE * weight(report) for report in others]
    order = rank_passages(vectors, merits, centroid(vectors + headlines, voices))
    return [Happening(day, passages[n], vectors[n]) for n in order if _is_quotable(passages[n])]


def _is_quotable(passage: Passage) -> bool:
    """An English headline is no sentence, so it serves only for a page with next to no text."""
    report = passage.report
    return not passage.is_headline or report.chinese or report.text == report.lead


def _telling(report: Report, day: int, is_news: bool) -> Iterator[Passage]:
    """Sentences that name the day first; and if it is the day of the page's news, its opening."""
    named = [mention.position for mention in report.mentions if mention.day == day][:2]
    for passage in report.passages(until=max([*named, len(report.lead) if is_news else 0])):
        if passage.days[0] == day if passage.days else is_news and passage.place < 2:
            yield passage


def told(passage: Passage) -> str:
    """A short sentence is given with the next one, unless that turns to another day."""
    report = passage.report
    if passage.is_headline or report.chinese or len(passage.text) > _SHORT_SENTENCE:
        return passage.text
    for following in report.passages(until=passage.end + len("\r\n\r\n")):
        both = f"{passage.text} {following.text}"
        same_day = set(following.days) <= set(passage.days)
        if following.start >= passage.end and same_day and len(both) <= _TWO_SENTENCES:
            return both
    return passage.text
