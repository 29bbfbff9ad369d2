"""Group the hits of any search engine into stories, with no store."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, cast

from msgspec import Meta, Struct

from storyloom.config import Config
from storyloom.errors import InputError, PluginError
from storyloom.indexer.analysis import analyse
from storyloom.indexer.cleaning import PageCleaner
from storyloom.jobs.registry import Registry
from storyloom.model import Group, Page, PageState, Reprints, StoredPage
from storyloom.plugins.stories.settings import StoriesSettings
from storyloom.search.query import QueryParser
from storyloom.search.request import MAX_QUERY_LENGTH, Filters
from storyloom.search.results import ResultGroup, SearchResult
from storyloom.search.searcher import describe_page, make_hit, result_group, top_facets
from storyloom.search.snippets import Highlighter
from storyloom.search.timeline import build_timeline
from storyloom.store.matching import FoundGroup, one_of_each
from storyloom.store.protocol import CLUSTERING_JOB

MAX_HITS, MAX_BYTES = 2000, 10_000_000
_GivenHit = Annotated[
    dict[str, Any],
    Meta(
        description="A `title` or a `text` (or `snippet`), and any of `id`, `url`, `site`, "
        "`published` and `lang`. The id is by default the hit's place in the list, from 0. "
        "Other fields come back in `meta`.",
        examples=[{"title": "Ship blocks canal", "snippet": "…", "published": "2021-03-24"}],
    ),
]


class ClusterOptions(Struct, forbid_unknown_fields=True, kw_only=True):
    q: Annotated[str, Meta(max_length=MAX_QUERY_LENGTH)] = ""
    sort: Literal["relevance", "newest", "oldest", "size"] = "relevance"
    fold: bool = False


class ClusterRequest(ClusterOptions, kw_only=True):
    """Hits in the engine's order, which `relevance` keeps. `q` only marks words in them."""

    hits: Annotated[list[_GivenHit], Meta(max_length=MAX_HITS)]


class HitClusterer:
    def __init__(self, config: Config, registry: Registry | None = None) -> None:
        registry = registry or Registry(config)
        self._config, self._parser = config, QueryParser(config)
        self._analysers = list(registry.analysers.values())
        name = cast(StoriesSettings, registry.job_settings[CLUSTERING_JOB]).algorithm
        if name not in registry.algorithms:
            raise PluginError(f"no plugin offers the algorithm `{name}`")
        self._algorithm = registry.algorithms[name]

    def __call__(self, request: ClusterRequest) -> SearchResult:
        return self.group(self._cleaned(request.hits), request)

    def group(self, given: list[Page], request: ClusterOptions) -> SearchResult:
        """The pages' ids must all differ."""
        start, zone = time.perf_counter(), self._config.zone
        wanted = self._parser.parse(Filters(q=request.q)).wanted
        highlighter = Highlighter(wanted, self._config.search.snippet_length)
        pages = self._analysed(given)
        records, reprints = self._cluster(pages) if pages else ({}, {})
        stories: dict[str, list[StoredPage]] = {}
        for stored in _in_order(pages, request.sort):
            stories.setdefault(stored.state.story, []).append(stored)
        groups: list[ResultGroup] = []
        days: Counter[int] = Counter()
        for story, members in stories.items():
            own = Counter(day.toordinal() for each in members if (day := each.page.day(zone)))
            days.update(own)
            found = FoundGroup(story, len(members), own, _sites(members), members)
            # The engine's best copy stays, whether or not it is the original.
            folded = one_of_each(members, lambda each: (None, each.state.reprint_of))
            shown = folded if request.fold else members
            hits = [make_hit(stored, highlighter, reprints) for stored in shown]
            groups.append(result_group(found, records.get(story) or describe_page(shown[0]), hits))
            groups[-1].topic = None
        if request.sort == "size":
            groups.sort(key=lambda group: -group.size)
        names = Counter(entity.name for stored in pages for entity in stored.analysis.entities)
        return SearchResult(
            total=len(pages),
            undated=len(pages) - days.total(),
            unclustered=0,
            has_more=False,
            time_zone=self._config.time_zone,
            timeline=build_timeline(days),
            facets=top_facets(_sites(pages), names),
            groups=groups,
            took_ms=round((time.perf_counter() - start) * 1000, 2),
        )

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

    def _cluster(self, pages: list[StoredPage]) -> tuple[dict[str, Group], dict[str, Reprints]]:
        """Put each page's state into its story and its set of reprints, and describe those."""
        # A web server imports this module for its request type, and never needs the mathematics.
        import numpy as np

        from storyloom.algorithms.corpus import Corpus
        from storyloom.algorithms.labels import describe_groups
        from storyloom.algorithms.stories.reprints import describe_reprints
        from storyloom.plugins.stories.job import cluster_pages

        corpus, rows = Corpus(pages), np.arange(len(pages))
        labels, originals = cluster_pages(self._algorithm, corpus, rows)
        states = corpus.states
        ids = [states[row].id for row in np.unique(labels, return_index=True)[1].tolist()]
        for state, label, original in zip(states, labels.tolist(), originals.tolist(), strict=True):
            state.story, state.reprint_of = ids[label], states[original].id
        records = {group.id: group for _, group in describe_groups(corpus, rows, labels, ids)}
        return records, describe_reprints(corpus, rows, originals)


def _in_order(pages: list[StoredPage], sort: str) -> list[StoredPage]:
    if sort not in ("newest", "oldest"):
        return pages
    sign = -1 if sort == "newest" else 1
    return sorted(pages, key=lambda each: (each.state.time is None, sign * (each.state.time or 0)))


def _sites(pages: Iterable[StoredPage]) -> Counter[str]:
    return Counter(stored.page.site for stored in pages if stored.page.site)
