"""`Storyloom.interests`: the functions behind the routes and the command."""

from typing import Any

from storyloom.core.base import Core
from storyloom.plugins.interests import records, results, views
from storyloom.plugins.interests.claims import Claims
from storyloom.plugins.interests.events import Events, checked
from storyloom.plugins.interests.profiles import site_profile
from storyloom.plugins.interests.records import JOB, Mined
from storyloom.plugins.interests.requests import (
    GraphRequest,
    PagesRequest,
    RankingRequest,
    Scope,
    TimelineRequest,
    TopicsRequest,
)
from storyloom.search.request import Filters
from storyloom.store.matching import AllOf
from storyloom.text.sites import SiteNamer


class Interests:
    """A topic is answered from the job's results; any other scope is mined once, then cached.

    If `guarded`, as in a server, mining runs in another process and raises `BusyError` when all
    turns are taken. Otherwise it runs at once, in this thread.
    """

    def __init__(self, loom: Core, guarded: bool = True) -> None:
        self._store, self._parser = loom.store, loom.searcher.parser
        self._events = Events(loom, guarded)
        self._site = SiteNamer(loom.config.site_aliases)
        self.settings = self._events.settings

    def overview(self, scope: Scope) -> results.Overview:
        """The sub-topics, and each site's interests in them."""
        return self._mined(scope).overview

    def timeline(self, request: TimelineRequest) -> results.Timeline:
        """How interests change by day, week or month."""
        request = checked(request)
        sites = set(map(self._site, request.site))
        return views.timeline(self._mined(request), sites, request.period)

    def ranking(self, request: RankingRequest) -> results.Ranking:
        """The sites to read or advertise on, for a sub-topic or some words."""
        request = self._events.resolved(request)
        mined = self._events.mined(request)
        if request.subtopic is not None:
            return views.rank_for_subtopic(mined, request)
        words = self._parser.parse(Filters(q=request.words)).condition
        ids = set(self._store.matching_ids(AllOf((self._events.condition(request), words))))
        return views.rank_for_pages(mined, ids, request.size)

    def pages(self, request: PagesRequest) -> results.EvidencePages:
        """The pages behind a sub-topic, or behind some sites' interest in it."""
        request = checked(request)
        sites = set(map(self._site, request.site))
        return views.evidence_pages(self._store, self._mined(request), request, sites)

    def outliers(self, scope: Scope) -> results.Outliers:
        """Sites that push one sub-topic far more than the others do, or pass one over."""
        return Claims(self._store, self._mined(scope)).listed()

    def keywords(self, scope: Scope) -> results.KeywordNetwork:
        """The network of the sub-topics' keywords."""
        return views.keywords(self._mined(scope))

    def site(self, site: str, scope: Scope) -> results.SiteProfile:
        """A site in one event, and the sites most like it there."""
        mined = self._mined(scope)
        topic = mined.overview.topic
        label = self._events.labels([topic]).get(topic, "") if topic else scope.q
        problem = mined.overview.problem or "No page here is from that site."
        return site_profile(self._store, self._site_name(site), [(label, mined)], problem)

    def profile(self, site: str, request: TopicsRequest | None = None) -> results.SiteProfile:
        """The same over the mined topics on which the site has most pages."""
        site = self._site_name(site)
        events, has_more = self._events.of_site(site, checked(request or TopicsRequest()))
        problem = f"No mined topic has a page from that site. `storyloom run {JOB}` mines topics."
        profile = site_profile(self._store, site, events, problem)
        profile.has_more = has_more
        return profile

    def topics(self, request: TopicsRequest | None = None) -> results.MinedTopics:
        """The topics that the job has mined, the largest first."""
        request, summaries = (
            checked(request or TopicsRequest()),
            records.read_summaries(self._store),
        )
        end = request.page * request.size
        ranked = sorted(summaries.items(), key=lambda item: (-item[1].size, item[0]))
        shown = ranked[end - request.size : end]
        labels = self._events.labels([topic for topic, _ in shown])
        topics = [
            results.MinedTopic(topic, labels[topic], found.size, len(found.sites), found.subtopics)
            for topic, found in shown
            if topic in labels
        ]
        return results.MinedTopics(len(summaries), topics)

    def stability(self, scope: Scope) -> results.Stability:
        """Each site's Sim_s. This mines every day apart, and is not cached."""
        stability: results.Stability = self._run("measure_stability", scope)
        return stability

    def graphml(self, request: GraphRequest) -> str:
        """One pruned layer of the network. It is not cached."""
        return str(self._run("write_graphml", request, request.layer))

    def _site_name(self, site: str) -> str:
        return self._site(checked(Filters(site=[site])).site[0])

    def _mined(self, scope: Scope) -> Mined:
        return self._events.mined(self._events.resolved(scope))

    def _run(self, name: str, scope: Scope, *extra: object) -> Any:
        scope = self._events.resolved(scope)
        with self._events.turn():
            return self._events.run(name, scope, *extra)
