"""Group the hits of any search engine into stories or themes, with no store."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Any, cast

from msgspec.structs import replace

from storyloom.config import Config
from storyloom.errors import InputError, PluginError
from storyloom.indexer.analysis import analyse
from storyloom.indexer.cleaning import PageCleaner
from storyloom.jobs.job import ReadyAlgorithm
from storyloom.jobs.registry import Registry
from storyloom.model import Group, Page, PageState, Reprints, StoredPage
from storyloom.plugins.stories.hit_requests import ClusterOptions as ClusterOptions
from storyloom.plugins.stories.hit_requests import ClusterRequest
from storyloom.plugins.stories.settings import StoriesSettings
from storyloom.search.query import QueryParser
from storyloom.search.request import Filters
from storyloom.search.results import ResultGroup, SearchResult
from storyloom.search.searcher import describe_page, make_hit, result_group, top_facets
from storyloom.search.snippets import Highlighter
from storyloom.search.timeline import build_timeline
from storyloom.store.matching import FoundGroup, one_of_each
from storyloom.store.protocol import CLUSTERING_JOB
from storyloom.text.keywords import SHOWN_KEYWORDS

OTHER = "other"  # the id of the group of hits in no theme


class HitClusterer:
    def __init__(self, config: Config, registry: Registry | None = None) -> None:
        registry = registry or Registry(config)
        self._config, self._parser = config, QueryParser(config)
        self._analysers = list(registry.analysers.values())
        name = cast(StoriesSettings, registry.job_settings[CLUSTERING_JOB]).algorithm
        if name not in registry.algorithms:
            raise PluginError(f"no plugin offers the algorithm `{name}`")
        self._algorithms, self._configured = registry.algorithms, name

    def __call__(self, request: ClusterRequest) -> SearchResult:
        return self.group(self._cleaned(request.records()), request)

    def group(self, given: list[Page], request: ClusterOptions) -> SearchResult:
        """The pages' ids must all differ."""
        start, zone = time.perf_counter(), self._config.zone
        wanted = self._parser.parse(Filters(q=request.q)).wanted
        highlighter = Highlighter(wanted, self._config.search.snippet_length)
        algorithm, pages = self._algorithm(request), self._analysed(given)
        records, reprints = self._cluster(pages, algorithm) if pages else ({}, {})
        group_of = {stored.page.id: stored.state.story for stored in pages}
        if request.group == "theme":
            records, group_of = _themes(pages, request.granularity)
        grouped: dict[str, list[StoredPage]] = {}
        for stored in _in_order(pages, request.sort):
            grouped.setdefault(group_of[stored.page.id], []).append(stored)
        groups: list[ResultGroup] = []
        days: Counter[int] = Counter()
        for key, members in grouped.items():
            own = Counter(day.toordinal() for each in members if (day := each.page.day(zone)))
            days.update(own)
            found = FoundGroup(key, len(members), own, _sites(members), members)
            # The engine's best copy stays, whether or not it is the original.
            folded = one_of_each(members, lambda each: (None, each.state.reprint_of))
            shown = folded if request.fold else members
            hits = [make_hit(stored, highlighter, reprints) for stored in shown]
            groups.append(result_group(found, records.get(key) or describe_page(shown[0]), hits))
            groups[-1].topic = None
        if request.sort == "size":
            groups.sort(key=lambda group: -group.size)
        if request.group == "theme":
            groups.sort(key=lambda group: group.id == OTHER)
        return SearchResult(
            total=len(pages),
            undated=len(pages) - days.total(),
            unclustered=0,
            has_more=False,
            time_zone=self._config.time_zone,
            timeline=build_timeline(days),
            facets=top_facets(_sites(pages), _names(pages)),
            groups=groups,
            took_ms=round((time.perf_counter() - start) * 1000, 2),
        )

    def _algorithm(self, request: ClusterOptions) -> ReadyAlgorithm:
        name = request.algorithm or self._configured
        if name not in self._algorithms:
            raise InputError(f"`algorithm`: {name!r} is none of: {', '.join(self._algorithms)}")
        ready = self._algorithms[name]
        if request.granularity is None or request.group == "theme":
            return ready
        if not hasattr(ready.settings, "granularity"):
            raise InputError(f"`granularity`: the algorithm `{name}` has no such setting")
        return replace(ready, settings=replace(ready.settings, granularity=request.granularity))

    def _cleaned(self, hits: list[dict[str, Any]]) -> list[Page]:
        pages: dict[str, Page] = {}
        clean = PageCleaner(self._config)  # a new one, since it knows today's date
        for place, hit in enumerate(hits):
            try:
                page = clean(hit | {"id": place} if hit.get("id") in (None, "") else hit, None)
            except InputError as error:
                raise InputError(f"`hits[{place}]`: {error}") from None
            if pages.setdefault(page.id, page) is not page:
                raise InputError(f"`hits[{place}]`: an earlier hit has the id {page.id!r} too")
        return list(pages.values())

    def _analysed(self, pages: list[Page]) -> list[StoredPage]:
        stored = []
        for page, analysis in zip(pages, analyse(self._analysers, pages), strict=True):
            if isinstance(analysis, str):
                raise PluginError(f"hit {page.id!r}: {analysis}")
            state = PageState(page.id, 0, page.time, page.id, page.id, page.id)
            stored.append(StoredPage(page, analysis, state))
        return stored

    def _cluster(
        self, pages: list[StoredPage], algorithm: ReadyAlgorithm
    ) -> tuple[dict[str, Group], dict[str, Reprints]]:
        """Put each page's state into its story and its set of reprints, and describe those."""
        # A web server imports this module, and leaves the mathematics to its worker process.
        import numpy as np

        from storyloom.algorithms.corpus import Corpus
        from storyloom.algorithms.labels import describe_groups
        from storyloom.algorithms.stories.reprints import describe_reprints
        from storyloom.plugins.stories.job import cluster_pages

        corpus, rows = Corpus(pages), np.arange(len(pages))
        labels, originals = cluster_pages(algorithm, corpus, rows)
        states = corpus.states
        ids = [states[row].id for row in np.unique(labels, return_index=True)[1].tolist()]
        for state, label, original in zip(states, labels.tolist(), originals.tolist(), strict=True):
            state.story, state.reprint_of = ids[label], states[original].id
        records = {group.id: group for _, group in describe_groups(corpus, rows, labels, ids)}
        return records, describe_reprints(corpus, rows, originals)


def _themes(
    pages: list[StoredPage], granularity: float | None
) -> tuple[dict[str, Group], dict[str, str]]:
    """The record of each theme and of the rest, and for each page's id that of its group."""
    from storyloom.algorithms.interests.themes import find_themes

    is_chinese = 2 * sum(stored.page.lang == "zh" for stored in pages) > len(pages)
    records = {OTHER: Group(OTHER, "其他" if is_chinese else "Other", 0)}
    group_of = {stored.page.id: OTHER for stored in pages}
    for number, theme in enumerate(find_themes(pages, granularity), 1):
        key = f"theme-{number}"
        members = [stored for stored in pages if stored.state.reprint_of in theme.originals]
        names = [name for name, _ in _names(members).most_common(SHOWN_KEYWORDS)]
        records[key] = Group(key, theme.label, len(members), theme.keywords[:SHOWN_KEYWORDS], names)
        group_of |= {stored.page.id: key for stored in members}
    return records, group_of


def _in_order(pages: list[StoredPage], sort: str) -> list[StoredPage]:
    if sort not in ("newest", "oldest"):
        return pages
    sign = -1 if sort == "newest" else 1
    return sorted(pages, key=lambda each: (each.state.time is None, sign * (each.state.time or 0)))


def _names(pages: Iterable[StoredPage]) -> Counter[str]:
    return Counter(entity.name for stored in pages for entity in stored.analysis.entities)


def _sites(pages: Iterable[StoredPage]) -> Counter[str]:
    return Counter(stored.page.site for stored in pages if stored.page.site)
