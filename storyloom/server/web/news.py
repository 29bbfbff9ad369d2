"""Home, search, story, topic and site."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import tzinfo
from functools import partial
from itertools import groupby
from math import ceil
from typing import Annotated

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from msgspec import Meta
from msgspec.structs import replace
from werkzeug.datastructures import ImmutableMultiDict

from storyloom.answers.summaries import whole_story, whole_topic
from storyloom.api import Storyloom
from storyloom.errors import NotFoundError
from storyloom.model import Group, Script
from storyloom.search.details import days_asked_for, filter_labels
from storyloom.search.request import (
    MAX_DEPTH,
    Filters,
    SearchRequest,
    StoryRequest,
    TopicRequest,
    TrendingRequest,
    check_request,
)
from storyloom.search.results import GroupSummary, Hit
from storyloom.search.searcher import Searcher
from storyloom.search.snippets import Highlighter
from storyloom.search.suggestions import for_a_reader, search_and_suggest
from storyloom.search.trending import trending
from storyloom.server.web.choices import period_choices, site_choices
from storyloom.server.web.copies import copies_of
from storyloom.server.web.milestones import marks_of, milestones_of, quick_milestones
from storyloom.server.web.mistakes import check_page, moved_to
from storyloom.server.web.wording import day_and_clock
from storyloom.store.groups import read_groups
from storyloom.text.sites import SiteNamer
from storyloom.toolkit.links import Links
from storyloom.toolkit.requests import parameters, redirect_to

_RUNNING_TOPICS, _SITE_STORIES = 6, 5
_Size = Annotated[int, Meta(ge=1, le=100)]


class HomeView(TrendingRequest, kw_only=True):
    days: Annotated[int, Meta(ge=1, le=366)] = 7
    size: _Size = 13


class SearchView(SearchRequest, kw_only=True):
    size: _Size = 10
    hits: Annotated[int, Meta(ge=1, le=10)] = 3
    facets: bool = True
    count_groups: bool = True
    exact: bool = False  # do not follow the suggestion


class StoryView(StoryRequest, kw_only=True):
    size: _Size = 50


class TopicView(TopicRequest, kw_only=True):
    size: _Size = 20


def news_pages(pages: Blueprint, loom: Storyloom) -> None:
    site_name = SiteNamer(loom.config.site_aliases)

    def searcher() -> Searcher:
        return loom.searcher.for_reader(_reader_script())

    def topics_of(stories: Iterable[GroupSummary]) -> Mapping[str, Group]:
        """Those that are more than the one story."""
        found = read_groups(loom.store, "topic", {story.topic for story in stories if story.topic})
        return {topic: group for topic, group in found.items() if group.stories > 1}

    pages.add_app_template_global(partial(copies_of, loom.store), "copies_of")
    pages.add_app_template_global(marks_of)

    @pages.get("/")
    def home() -> ResponseReturnValue:
        query = parameters(HomeView, pass_unknown=True)
        found = trending(searcher(), query)
        scope = {"q": query.q, "site": query.site, "lang": query.lang}
        scope |= {"from": found.first, "to": found.last}
        busiest = {"group": "topic", "sort": "size", "hits": 0, "facets": True}
        lately = searcher().search(check_request(scope | busiest, SearchRequest))
        topics = topics_of([*found.stories, *lately.groups])
        return render_template(
            "home.html",
            query=query,
            trending=found,
            lately=lately,
            running=[group for group in lately.groups if group.id in topics][:_RUNNING_TOPICS],
            topics=topics,
            store_is_empty=not lately.total and not loom.store.count(),
        )

    @pages.get("/search")
    def search() -> ResponseReturnValue:
        asked = parameters(SearchView, pass_unknown=True)
        names = filter_labels(searcher(), asked)
        shown, result = for_a_reader(
            lambda q: search_and_suggest(searcher(), replace(asked, q=q)), asked.q, asked.exact
        )
        if result.translation and result.translation.included:  # so that every link has both
            links, pairs = Links(request.script_root), request.args.items(multi=True)
            return redirect_to(links.to("/search", pairs, q=result.translation.both, across=None))
        query = replace(asked, q=shown)
        # Every link must lead on from the query that is shown, since that was counted.
        if shown != asked.q or result.suggestion:
            args = request.args.to_dict(flat=False) | {"q": [shown], "exact": ["true"]}
            request.args = ImmutableMultiDict(args)
        check_page(query.page, result.groups)
        highlighter = Highlighter(loom.searcher.parser.parse(Filters(q=query.q)).wanted, 0)
        return render_template(
            "search.html",
            query=query,
            instead_of=asked.q if shown != asked.q else None,
            result=result,
            last_page=min(ceil((result.group_count or 0) / query.size), MAX_DEPTH // query.size),
            names=names,
            milestones=quick_milestones(searcher(), query, result) if query.page == 1 else [],
            sites=site_choices(searcher(), query, result),
            periods=period_choices(searcher(), query, result),
            has_next=result.has_more and (query.page + 1) * query.size <= MAX_DEPTH,
            topics=topics_of(result.groups),
            marks={group.id: highlighter.spans(group.label) for group in result.groups},
            store_is_empty=not result.total and not loom.store.count(),
        )

    @pages.get("/story/<id:story_id>")
    def story(story_id: str) -> ResponseReturnValue:
        query = parameters(StoryView, pass_unknown=True)
        found = whole_story(searcher(), story_id, query)
        if found.id != story_id:
            return moved_to(Links(request.script_root).story(found.id))
        check_page(query.page, found.pages)
        return render_template(
            "story.html",
            query=query,
            story=found,
            period=[day and day.isoformat() for day in days_asked_for(query)],
            topic=topics_of([found]).get(found.topic or ""),
            months=_by_month_and_day(found.pages, loom.config.zone),
        )

    @pages.get("/topic/<id:topic_id>")
    def topic(topic_id: str) -> ResponseReturnValue:
        query = parameters(TopicView, pass_unknown=True)
        found = whole_topic(searcher(), topic_id, replace(query, milestones=0))
        if found.id != topic_id:
            return moved_to(Links(request.script_root).topic(found.id))
        check_page(query.page, found.stories)
        milestones = milestones_of(searcher(), Filters(topic=found.id), found.timeline)
        return render_template("topic.html", query=query, topic=found, milestones=milestones)

    @pages.get("/site/<id:name>")
    def site(name: str) -> ResponseReturnValue:
        latest = searcher().search(
            SearchRequest(site=[name], sort="newest", size=_SITE_STORIES, hits=1, facets=True)
        )
        if not latest.total:
            raise NotFoundError(f"no page is from the site {name!r}")
        return render_template("site.html", site=site_name(name), latest=latest)


def _reader_script() -> Script | None:
    """That of the first Chinese among the browser's languages."""
    for language in request.accept_languages.values():
        parts = set(language.lower().split("-"))
        if "zh" in parts:
            is_traditional = "hans" not in parts and parts & {"hant", "tw", "hk", "mo"}
            return "traditional" if is_traditional else "simplified"
    return None


def _by_month_and_day(hits: Sequence[Hit], zone: tzinfo) -> dict[str, dict[str, list[Hit]]]:
    months: dict[str, dict[str, list[Hit]]] = {}
    for day, run in groupby(hits, lambda hit: day_and_clock(hit.published, zone)[0]):
        months.setdefault(day[: len("2021-03")], {}).setdefault(day, []).extend(run)
    return months
