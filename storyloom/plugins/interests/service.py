"""`Storyloom.interests`: the functions behind the routes and the command."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.core.base import Core
from storyloom.errors import InputError, NotFoundError
from storyloom.plugins.interests import records, results, views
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
from storyloom.runtime.lazy import lazy
from storyloom.runtime.limiter import Limiter
from storyloom.runtime.workers import WorkerPool
from storyloom.search.request import Filters, RequestT, check_request
from storyloom.store.groups import follow_redirects, read_groups
from storyloom.store.lease import leased
from storyloom.store.matching import AllOf, Condition, InGroup, Lookup
from storyloom.text.sites import SiteNamer

ScopeT = TypeVar("ScopeT", bound=Scope)


class Interests:
    """A topic is answered from the job's results; any other scope is mined once, then cached.

    If `guarded`, as in a server, mining runs in another process and raises `BusyError` when all
    turns are taken. Otherwise it runs at once, in this thread.
    """

    def __init__(self, loom: Core, guarded: bool = True) -> None:
        self._store, self._config, self._parser = loom.store, loom.config, loom.searcher.parser
        self._guarded = guarded
        self._site = SiteNamer(loom.config.site_aliases)
        self.settings = loom.config.job_settings(JOB, InterestsSettings)

    def overview(self, scope: Scope) -> results.Overview:
        """The sub-topics, and each site's interests in them."""
        return self._mined(self._resolved(scope)).overview

    def timeline(self, request: TimelineRequest) -> results.Timeline:
        """How interests change by day, week or month."""
        request = self._resolved(request)
        sites = set(map(self._site, request.site))
        return views.timeline(self._mined(request), sites, request.period)

    def ranking(self, request: RankingRequest) -> results.Ranking:
        """The sites to read or advertise on, for a sub-topic or some words."""
        request = self._resolved(request)
        mined = self._mined(request)
        if request.subtopic is not None:
            return views.rank_for_subtopic(mined, request.subtopic, request.size)
        words = self._parser.parse(Filters(q=request.words)).condition
        ids = set(self._store.matching_ids(AllOf((self._condition(request), words))))
        return views.rank_for_pages(mined, ids, request.size)

    def pages(self, request: PagesRequest) -> results.EvidencePages:
        """The pages behind a sub-topic, or behind some sites' interest in it."""
        request = self._resolved(request)
        sites = set(map(self._site, request.site))
        return views.evidence_pages(self._store, self._mined(request), request, sites)

    def outliers(self, scope: Scope) -> results.Outliers:
        """Sites that push one sub-topic far more than the others do."""
        return views.outliers(self._store, self._mined(self._resolved(scope)))

    def keywords(self, scope: Scope) -> results.KeywordNetwork:
        """The network of the sub-topics' keywords."""
        mined = self._mined(self._resolved(scope))
        problem = mined.overview.problem
        return results.KeywordNetwork(
            mined.nodes, mined.links, labels=mined.labels, problem=problem
        )

    def site(self, site: str, scope: Scope) -> results.SiteProfile:
        """A site in one event, and the sites most like it there."""
        overview = self.overview(scope)
        label = (
            self._labels([overview.topic]).get(overview.topic, "") if overview.topic else scope.q
        )
        problem = overview.problem or "No page here is from that site."
        return site_profile(self._site_name(site), [(label, overview)], problem)

    def profile(self, site: str, request: TopicsRequest | None = None) -> results.SiteProfile:
        """The same over the mined topics on which the site has most pages."""
        site, size = self._site_name(site), _checked(request or TopicsRequest()).size
        summaries = records.read_summaries(self._store)
        ranked = sorted((-found.sites.get(site, 0), topic) for topic, found in summaries.items())
        topics = [topic for pages, topic in ranked[:size] if pages]
        mined, labels = records.read_results(self._store, topics), self._labels(topics)
        events = [(labels.get(topic, ""), mined[topic].overview) for topic in sorted(mined)]
        problem = f"No mined topic has a page from that site. `storyloom run {JOB}` mines topics."
        return site_profile(site, events, problem)

    def topics(self, request: TopicsRequest | None = None) -> results.MinedTopics:
        """The topics that the job has mined, the largest first."""
        size, summaries = (
            _checked(request or TopicsRequest()).size,
            records.read_summaries(self._store),
        )
        largest = sorted(summaries.items(), key=lambda item: (-item[1].size, item[0]))[:size]
        labels = self._labels([topic for topic, _ in largest])
        topics = [
            results.MinedTopic(topic, labels[topic], found.size, len(found.sites), found.subtopics)
            for topic, found in largest
            if topic in labels
        ]
        return results.MinedTopics(len(summaries), topics)

    def stability(self, scope: Scope) -> results.Stability:
        """Each site's Sim_s. This mines every day apart, and is not cached."""
        stability: results.Stability = self._run("measure_stability", self._resolved(scope))
        return stability

    def graphml(self, request: GraphRequest) -> str:
        """One pruned layer of the network. It is not cached."""
        return str(self._run("write_graphml", self._resolved(request), request.layer))

    def _labels(self, topics: list[str]) -> dict[str, str]:
        return {
            topic: group.label for topic, group in read_groups(self._store, "topic", topics).items()
        }

    def _site_name(self, site: str) -> str:
        return self._site(_checked(Filters(site=[site])).site[0])

    def _resolved(self, scope: ScopeT) -> ScopeT:
        scope = _checked(scope)
        if scope.topic:
            asked, scope.topic = scope.topic, follow_redirects(self._store, "topic", scope.topic)
            if not self._store.find(_counting(InGroup("topic", scope.topic))).total:
                raise NotFoundError(f"no topic has the id {asked!r}")
        return scope

    def _condition(self, scope: Scope) -> Condition:
        return self._parser.parse(scope.filters()).condition

    def _settings_for(self, scope: Scope) -> InterestsSettings:
        settings = replace(self.settings, method=scope.method or self.settings.method)
        for name, method in (("rho", "iterative"), ("subtopics", "wtm")):
            if (value := getattr(scope, name)) is not None:
                if settings.method != method:
                    raise InputError(f"`{name}` is only for the method `{method}`")
                settings = replace(settings, **{name: value})
        return settings

    def _mined(self, scope: Scope) -> Mined:
        settings = self._settings_for(scope)
        recipe = records.recipe(settings, self._config.zone)
        if scope.topic and scope.filters() == Filters(topic=scope.topic):
            stored = records.read_results(self._store, [scope.topic]).get(scope.topic)
            if stored and stored.recipe == recipe:
                return stored
        condition = self._condition(scope)
        found = self._store.find(_counting(condition))
        if not found.total:
            problem = "No page matches."
            return Mined(results.Overview(settings.method, scope.topic, problem=problem))
        slot = records.CacheSlot(
            self._store,
            question=records.digest(repr(condition), recipe),
            matches=records.digest(found.total, sorted(found.days.items())),
        )
        mined = slot.read()
        if mined is None:
            mined = self._run("mine_matches", scope)
            mined.overview.topic = scope.topic
            slot.write(mined)
        return mined

    def _run(self, name: str, scope: Scope, *extra: object) -> Any:
        task = lazy(f"{__package__}.tasks", name)
        arguments = self._config, self._condition(scope), self._settings_for(scope), *extra
        if not self._guarded:
            return task(*arguments)
        if not (turns := self.settings.concurrent_requests):
            raise InputError("this server mines nothing on request: ask for a mined `topic` alone")
        with Limiter(turns, "other interests are being mined", self._lease).slot():
            return miners(turns).run(task, *arguments)

    def _lease(self, slot: int) -> AbstractContextManager[object]:
        seconds = self._config.schedule.lease_seconds
        return leased(self._store, f"{JOB} request {slot}", seconds, wait=False)


@cache
def miners(processes: int) -> WorkerPool:
    """One set of processes, however many stores are open."""
    return WorkerPool(processes, "mining interests", background=True)


def _checked(request: RequestT) -> RequestT:
    """A copy, within the limits that a Struct's constructor does not look at."""
    try:
        values = msgspec.json.decode(msgspec.json.encode(request))
    except UnicodeError:
        raise InputError("a parameter is not valid Unicode") from None
    return check_request(values, type(request))


def _counting(condition: Condition) -> Lookup:
    return Lookup(condition, group_by="id", group_order="newest", limit=1, hits=1)
