"""Which site cares about which side of an event: the heat map, its pages, and the panels."""

from bisect import bisect_right
from typing import NamedTuple

from flask import Blueprint, g, render_template
from flask.typing import ResponseReturnValue

from storyloom.plugins import Panel, PluginHost, parameters
from storyloom.plugins.interests.records import read_results
from storyloom.plugins.interests.requests import PagesRequest, Scope, TopicsRequest
from storyloom.plugins.interests.results import KeywordNetwork, Overview
from storyloom.plugins.interests.service import Interests
from storyloom.plugins.interests.wheel import Wheel, lay_out
from storyloom.search.details import whole_group

_SITE_TOPICS = 20


class Sides(NamedTuple):
    overview: Overview
    wheel: Wheel


def mined_sides(loom: PluginHost, topic: str) -> Sides | None:
    """Only what the job has saved, so that opening a topic never starts any mining."""
    for mined in read_results(loom.store, [topic]).values():
        network = KeywordNetwork(mined.nodes, mined.links, labels=mined.labels, problem=None)
        return Sides(mined.overview, lay_out(network))
    return None


def coverage_pages(loom: PluginHost) -> Blueprint:
    pages, interests = Blueprint("coverage", __name__), Interests(loom)
    pages.add_app_template_filter(heat)

    def subject(scope: Scope) -> str:
        return whole_group(loom.searcher, "topic", scope.topic)["label"] if scope.topic else scope.q

    @pages.get("/coverage")
    def coverage() -> ResponseReturnValue:
        scope = parameters(Scope, pass_unknown=True)
        sides = Sides(interests.overview(scope), lay_out(interests.keywords(scope)))
        return render_template("coverage.html", query=scope, subject=subject(scope), sides=sides)

    @pages.get("/coverage/reports")
    def evidence() -> ResponseReturnValue:
        query = parameters(PagesRequest, pass_unknown=True)
        found = interests.pages(query)
        return render_template("evidence.html", query=query, subject=subject(query), found=found)

    return pages


def panels(loom: PluginHost) -> list[Panel]:
    interests = Interests(loom)

    def profile(site: str) -> dict[str, object]:
        if "profile" not in g:  # two panels of one page show it
            g.profile = interests.profile(site, TopicsRequest(size=_SITE_TOPICS))
        return {"profile": g.profile}

    return [
        Panel("topic", "topic_sides.html", lambda topic: {"sides": mined_sides(loom, topic.id)}),
        Panel("search", "compare_link.html", lambda query: {} if query.q else None, aside=True),
        Panel("site", "site_interests.html", profile),
        Panel("site", "similar_sites.html", profile, aside=True),
    ]


def heat(share: float) -> int:
    """A shade from 0 to 6. The steps are finer at the low end, where most shares are."""
    return bisect_right((0.03, 0.08, 0.15, 0.25, 0.4, 0.6), share)
