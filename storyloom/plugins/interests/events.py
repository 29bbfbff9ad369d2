"""Find an event's result: the job's, a cached one, or one that is mined now."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from storyloom.algorithms.interests.settings import SIZED_METHODS, InterestsSettings
from storyloom.core.base import Core
from storyloom.errors import InputError, NotFoundError
from storyloom.jobs.run_log import now
from storyloom.plugins.interests import records
from storyloom.plugins.interests.records import JOB, CacheSlot, Mined
from storyloom.plugins.interests.requests import Scope, TopicsRequest
from storyloom.plugins.interests.results import Overview
from storyloom.runtime.lazy import lazy
from storyloom.runtime.limiter import Limiter
from storyloom.runtime.workers import WorkerPool
from storyloom.search.request import Filters, RequestT, check_request
from storyloom.store.groups import follow_redirects, read_groups
from storyloom.store.lease import leased
from storyloom.store.matching import Condition, InGroup, Lookup

ScopeT = TypeVar("ScopeT", bound=Scope)


class Missing(NamedTuple):
    """An event that has yet to be mined."""

    question: str
    pages: int
    slot: CacheSlot
    last: records.Numbering | None


class Events:
    """`guarded` is as for `Interests`."""

    def __init__(self, loom: Core, guarded: bool = True) -> None:
        self._store, self._config, self._parser = loom.store, loom.config, loom.searcher.parser
        self._guarded = guarded
        self.settings = loom.config.job_settings(JOB, InterestsSettings)

    def resolved(self, scope: ScopeT) -> ScopeT:
        """A checked copy, with the topic's present id. The other methods take such a scope."""
        scope = checked(scope)
        if scope.topic:
            asked, scope.topic = scope.topic, follow_redirects(self._store, "topic", scope.topic)
            if not self._store.find(_counting(InGroup("topic", scope.topic))).total:
                raise NotFoundError(f"no topic has the id {asked!r}")
        return scope

    def condition(self, scope: Scope) -> Condition:
        return self._parser.parse(scope.filters()).condition

    def labels(self, topics: list[str]) -> dict[str, str]:
        groups = read_groups(self._store, "topic", topics)
        return {topic: group.label for topic, group in groups.items()}

    def stored(self, topics: list[str]) -> dict[str, Mined]:
        """The job's results that may be served."""
        results = records.read_results(self._store, topics)
        return {topic: mined for topic, mined in results.items() if self._may_serve(mined)}

    def of_site(self, site: str, request: TopicsRequest) -> tuple[list[tuple[str, Mined]], bool]:
        """A page of the topics on which the site has most pages, and whether more follow."""
        summaries = records.read_summaries(self._store).items()
        ranked = sorted(
            (-each.sites[site], topic) for topic, each in summaries if site in each.sites
        )
        end = request.page * request.size
        topics = [topic for _, topic in ranked[end - request.size : end]]
        mined, labels = self.stored(topics), self.labels(topics)
        found = [(labels.get(topic, ""), mined[topic]) for topic in topics if topic in mined]
        return found, end < len(ranked)

    def look_up(self, scope: Scope, grace: float = 0) -> Mined | Missing:
        """Mines nothing. A result of the last `grace` seconds need not have the newest pages."""
        settings, filters = self._settings_for(scope), scope.filters()
        stored = None
        if scope.topic and filters == Filters(topic=scope.topic) and settings == self.settings:
            stored = records.read_results(self._store, [scope.topic]).get(scope.topic)
            if stored and self._may_serve(stored):
                return stored
        condition = self.condition(scope)
        found = self._store.find(_counting(condition))
        if not found.total:
            return Mined(Overview(settings.method, scope.topic, problem="No page matches."))
        question = records.digest(filters, records.recipe(settings, self._config.zone))
        matches = records.digest(repr(condition), found.total, sorted(found.days.items()))
        slot = CacheSlot(self._store, question, matches)
        if mined := slot.read(grace):
            return mined
        self._check_allowed()
        return Missing(
            question, found.total, slot, stored.numbering() if stored else slot.numbering()
        )

    def mined(self, scope: Scope) -> Mined:
        found = self.look_up(scope)
        if isinstance(found, Mined):
            return found
        with self.turn():
            return self.mine(scope, found)

    def mine(self, scope: Scope, missing: Missing, watched: bool = False) -> Mined:
        """The caller has a `turn`."""
        question = missing.question if watched else None
        mined: Mined = self.run("mine_matches", scope, missing.last, question)
        mined.overview.topic, mined.overview.made = scope.topic, now()
        missing.slot.write(mined)
        return mined

    def run(self, name: str, scope: Scope, *extra: object) -> Any:
        """Call a function of `tasks`. The caller has a `turn`."""
        task = lazy(f"{__package__}.tasks", name)
        arguments = self._config, self.condition(scope), self._settings_for(scope), *extra
        if not self._guarded:
            return task(*arguments)
        return miners(self.settings.concurrent_requests).run(task, *arguments)

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._check_allowed()
        if not self._guarded:
            yield
            return
        busy = "other interests are being mined"
        with Limiter(self.settings.concurrent_requests, busy, self._lease).slot():
            yield

    def _check_allowed(self) -> None:
        if self._guarded and not self.settings.concurrent_requests:
            raise InputError("this server mines nothing on request: ask for a mined topic alone")

    def _may_serve(self, mined: Mined) -> bool:
        """A result of 0.1.0 serves until the job's next run replaces it."""
        is_usual = mined.recipe == records.recipe(self.settings, self._config.zone)
        return (is_usual or not mined.overview.map) and records.is_whole(self._store, mined)

    def _settings_for(self, scope: Scope) -> InterestsSettings:
        settings = replace(self.settings, method=scope.method or self.settings.method)
        for name, methods in (("rho", ("iterative",)), ("subtopics", SIZED_METHODS)):
            if (value := getattr(scope, name)) is not None:
                if settings.method not in methods:
                    raise InputError(f"`{name}` is only for the method `{'` or `'.join(methods)}`")
                settings = replace(settings, **{name: value})
        # Whoever names two sites wants those two compared.
        return replace(settings, min_sites=2) if scope.filters().site else settings

    def _lease(self, slot: int) -> AbstractContextManager[object]:
        seconds = self._config.schedule.lease_seconds
        return leased(self._store, f"{JOB} request {slot}", seconds, wait=False)


@cache
def miners(processes: int) -> WorkerPool:
    """One set of processes, however many stores are open."""
    return WorkerPool(processes, "mining interests", background=True)


def checked(request: RequestT) -> RequestT:
    """A copy, within the limits that a Struct's constructor does not look at."""
    try:
        values = msgspec.json.decode(msgspec.json.encode(request))
    except UnicodeError:
        raise InputError("a parameter is not valid Unicode") from None
    return check_request(values, type(request))


def _counting(condition: Condition) -> Lookup:
    return Lookup(condition, group_by="id", group_order="newest", limit=1, hits=1)
