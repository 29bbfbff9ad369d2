"""Gather a query's timeline and its main stories into one brief."""

from collections.abc import Sequence
from datetime import date

from storyloom.answers.coverage import Coverage, search_of
from storyloom.answers.results import Brief, BriefRequest, BriefStory
from storyloom.answers.summaries import story_answers
from storyloom.answers.timelines import happenings, milestones
from storyloom.search.details import whole_group
from storyloom.search.request import Filters
from storyloom.search.searcher import Searcher


def brief(searcher: Searcher, request: BriefRequest) -> Brief:
    titles = [request.q.strip()]
    for kind in ("story", "topic"):
        if group := getattr(request, kind):
            titles.append(whole_group(searcher, kind, group)["label"])
    coverage = Coverage(searcher, request, request.size)
    days = [date.fromordinal(day).isoformat() for day in sorted(coverage.found.days)]
    main = searcher.find(search_of(request, size=request.stories or 1, hits=0))[1].groups
    return Brief(
        title=" · ".join(filter(None, titles)),
        filters=_filters(request),
        language=request.language or coverage.language,
        time_zone=searcher.config.time_zone,
        total=coverage.found.total,
        first=days[0] if days else None,
        last=days[-1] if days else None,
        milestones=milestones(coverage, happenings(coverage, request.size)),
        stories=[_story(searcher, group.id) for group in main[: request.stories]],
    )


def _filters(filters: Filters) -> list[str]:
    """Each as NAME:VALUE."""
    named: dict[str, Sequence[object]] = {
        "from": [filters.from_day],
        "to": [filters.to_day],
        "site": filters.site,
        "entity": filters.entity,
        "lang": [filters.lang],
        "min_sites": [filters.min_sites],
        **filters.meta,
    }
    return [f"{name}:{value}" for name, values in named.items() for value in values if value]


def _story(searcher: Searcher, story: str) -> BriefStory:
    whole = whole_group(searcher, "story", story)
    summary, firsts = story_answers(searcher, whole["id"])
    facts = {name: whole[name] for name in ("id", "label", "size", "site_count", "first", "last")}
    return BriefStory(**facts, summary=summary, first_reports=firsts)
