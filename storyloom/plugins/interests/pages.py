"""Which site cares about which side of an event: the heat map, its pages, and the panels."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue

from storyloom.errors import InputError
from storyloom.plugins import Panel, PluginHost, parameters
from storyloom.plugins.interests import results, views
from storyloom.plugins.interests.addresses import Addresses
from storyloom.plugins.interests.claims import Claims
from storyloom.plugins.interests.events import Events
from storyloom.plugins.interests.profiles import similar_sites, site_profile
from storyloom.plugins.interests.records import Mined
from storyloom.plugins.interests.requests import PagesRequest, Scope, TopicsRequest
from storyloom.plugins.interests.waiting import MiningQueue, Progress
from storyloom.plugins.interests.wheel import Wheel, lay_out
from storyloom.search.details import filter_labels
from storyloom.text.sites import SiteNamer
from storyloom.toolkit.links import Address, Links, quoted

_TOPICS_A_PAGE, _COMPARED_TOPICS = 6, 20
_REFRESH_SECONDS = 2
Pairs = Iterable[tuple[str, str]]


class Sides(NamedTuple):
    overview: results.Overview
    claims: results.Outliers
    wheel: Wheel
    go: Addresses


class SiteTopic(NamedTuple):
    topic: results.TopicProfile
    timeline: results.Timeline
    go: Addresses


def _addresses(pairs: Pairs, mined: Mined) -> Addresses:
    return Addresses(Links(request.script_root), pairs, mined.overview)


def _sides(loom: PluginHost, mined: Mined, pairs: Pairs) -> Sides:
    claims, wheel = Claims(loom.store, mined).listed(), lay_out(views.keywords(mined))
    return Sides(mined.overview, claims, wheel, _addresses(pairs, mined))


def _site_topics(
    loom: PluginHost, site: str, events: Sequence[tuple[str, Mined]]
) -> list[SiteTopic]:
    return [
        SiteTopic(
            topic,
            views.timeline(mined, [site], None),
            _addresses([("topic", str(topic.topic))], mined),
        )
        for label, mined in events
        for topic in site_profile(loom.store, site, [(label, mined)]).topics
    ]


def coverage_pages(loom: PluginHost) -> Blueprint:
    pages, events = Blueprint("coverage", __name__), Events(loom)
    queue, site_name = MiningQueue(loom, events), SiteNamer(loom.config.site_aliases)
    pages.add_app_template_filter(heat)
    pages.add_app_template_filter(quoted, "quoted")
    pages.add_app_template_filter(too_few)

    def about(scope: Scope, pairs: Pairs) -> dict[str, object]:
        names = filter_labels(loom.searcher, scope)
        subject = scope.q or names.get("story") or names.get("topic")
        filters = Address("", pairs).filters()
        return {"query": scope, "names": names, "subject": subject, "filters": filters}

    def waiting(progress: Progress, values: dict[str, object]) -> ResponseReturnValue:
        page = render_template("comparing.html", progress=progress, **values)
        return page, 202, {"Refresh": str(_REFRESH_SECONDS), "Cache-Control": "no-store"}

    @pages.get("/coverage")
    def coverage() -> ResponseReturnValue:
        scope = events.resolved(parameters(Scope, pass_unknown=True))
        pairs = list(request.args.items(multi=True))
        values, mined = about(scope, pairs), queue.ask(scope)
        if isinstance(mined, Progress):
            return waiting(mined, values)
        return render_template("coverage.html", sides=_sides(loom, mined, pairs), **values)

    @pages.get("/coverage/reports")
    def evidence() -> ResponseReturnValue:
        query = events.resolved(parameters(PagesRequest, pass_unknown=True))
        pairs = [
            pair for pair in request.args.items(multi=True) if pair[0] not in ("site", "among")
        ]
        pairs += [("site", site) for site in query.among]
        values, mined = about(query, pairs), queue.ask(query)
        if isinstance(mined, Progress):
            return waiting(mined, values)
        found = views.evidence_pages(loom.store, mined, query, set(map(site_name, query.site)))
        if query.page > 1 and not found.pages:
            raise InputError("`page` is past the end")
        go = _addresses(pairs, mined)
        return render_template(
            "evidence.html", found=found, overview=mined.overview, go=go, **values
        )

    @pages.get("/coverage/sites/<id:name>")
    def site_topics(name: str) -> ResponseReturnValue:
        site, page = site_name(name), parameters(TopicsRequest, pass_unknown=True).page
        found, has_more = events.of_site(site, TopicsRequest(size=_TOPICS_A_PAGE, page=page))
        if page > 1 and not (found or has_more):
            raise InputError("`page` is past the end")
        topics = _site_topics(loom, site, found)
        values = {"site": site, "topics": topics, "page": page, "has_more": has_more}
        return render_template("site_topics.html", **values)

    return pages


def panels(loom: PluginHost) -> list[Panel]:
    events = Events(loom)

    def topic_sides(topic: str) -> dict[str, object]:
        """Only what the job has saved, so that opening a topic never starts any mining."""
        mined = events.stored([topic]).get(topic)
        return {"sides": mined and _sides(loom, mined, [("topic", topic)])}

    def events_of(site: str) -> list[tuple[str, Mined]]:
        if "site_events" not in g:  # two panels of one page show them
            g.site_events = events.of_site(site, TopicsRequest(size=_COMPARED_TOPICS))[0]
        return list(g.site_events)

    def interests(site: str) -> dict[str, object]:
        found = events_of(site)
        topics = _site_topics(loom, site, found[:_TOPICS_A_PAGE])
        return {"topics": topics, "has_more": len(found) > _TOPICS_A_PAGE}

    def similar(site: str) -> dict[str, object]:
        return {"similar": similar_sites(site, [mined.overview for _, mined in events_of(site)])}

    return [
        Panel("topic", "topic_sides.html", lambda topic: topic_sides(topic.id)),
        Panel("search", "compare_link.html", lambda query: {}, aside=True),
        Panel("site", "site_interests.html", interests),
        Panel("site", "similar_sites.html", similar, aside=True),
    ]


def too_few(pages: int) -> bool:
    return pages < results.FEWEST_PAGES


def heat(share: float) -> int:
    """A shade from 0 to 6. The steps are finer at the low end, where most shares are."""
    return bisect_right((0.03, 0.08, 0.15, 0.25, 0.4, 0.6), share)
