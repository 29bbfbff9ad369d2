"""A timeline on the results page and the topic page."""

from collections.abc import Sequence

from storyloom.answers.coverage import filters_of
from storyloom.answers.results import Milestone, TimelineRequest
from storyloom.answers.timelines import timeline
from storyloom.search.request import Filters
from storyloom.search.results import MonthCount
from storyloom.search.searcher import Searcher


def milestones_of(
    searcher: Searcher, filters: Filters, months: Sequence[MonthCount]
) -> list[Milestone]:
    """None unless the matches, which `months` counts, span several days and several happenings."""
    if sum(len(month.days) for month in months) < 2:
        return []
    found = timeline(searcher, TimelineRequest(**filters_of(filters))).milestones
    return found if len(found) > 1 else []


def marks_of(milestones: Sequence[Milestone], months: Sequence[MonthCount]) -> list[str | None]:
    """Their days, for the histogram. One from before the first report has no bar to stand on."""
    first, last = months[0].days[0].day, months[-1].days[-1].day
    return [each.day if first <= each.day <= last else None for each in milestones]
