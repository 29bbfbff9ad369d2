"""Which site cares about which side of an event: the heat map, its pages, and a site's own view."""

from typing import NamedTuple

from flask import Blueprint, Response

from storyloom.api import Storyloom
from storyloom.errors import NotFoundError
from storyloom.plugins.interests.records import read_results
from storyloom.plugins.interests.requests import PagesRequest, Scope, TopicsRequest
from storyloom.plugins.interests.results import KeywordNetwork, Overview
from storyloom.plugins.interests.wheel import Wheel, lay_out
from storyloom.search.details import whole_group
from storyloom.search.request import SearchRequest
from storyloom.server.http.replies import parameters
from storyloom.server.web.rendering import render

_SITE_TOPICS, _SITE_STORIES = 20, 5


class Sides(NamedTuple):
    overview: Overview
    wheel: Wheel


def mined_sides(loom: Storyloom, topic: str) -> Sides | None:
    """Only what the job has saved, so that opening a topic never starts any mining."""
    for mined in read_results(loom.store, [topic]).values():
        network = KeywordNetwork(mined.nodes, mined.links, labels=mined.labels, problem=None)
        return Sides(mined.overview, lay_out(network))
    return None


def side_pages(pages: Blueprint, loom: Storyloom) -> None:
    def subject(scope: Scope) -> str:
        return whole_group(loom.searcher, "topic", scope.topic)["label"] if scope.topic else scope.q

    @pages.get("/coverage")
    def coverage() -> Response:
        scope = parameters(Scope, pass_unknown=True)
        sides = Sides(loom.interests.overview(scope), lay_out(loom.interests.keywords(scope)))
        return render("coverage.html", query=scope, subject=subject(scope), sides=sides)

    @pages.get("/coverage/reports")
    def evidence() -> Response:
        query = parameters(PagesRequest, pass_unknown=True)
        found = loom.interests.pages(query)
        return render("evidence.html", query=query, subject=subject(query), found=found)

    @pages.get("/site/<id:name>")
    def site(name: str) -> Response:
        latest = loom.searcher.search(
            SearchRequest(site=[name], sort="newest", size=_SITE_STORIES, hits=1, facets=True)
        )
        if not latest.total:
            raise NotFoundError(f"no page is from the site {name!r}")
        profile = loom.interests.profile(name, TopicsRequest(size=_SITE_TOPICS))
        return render("site.html", profile=profile, latest=latest)
