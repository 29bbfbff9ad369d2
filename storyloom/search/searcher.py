"""The one search function, which the API, the command line and Python all call."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from itertools import islice
from statistics import mode
from typing import Literal

from msgspec.structs import replace

from storyloom.config import Config
from storyloom.errors import NotFoundError
from storyloom.model import Group, Reprints, Script, StoredPage
from storyloom.search.entities import EntityNames
from storyloom.search.languages import Languages, Translator
from storyloom.search.names import EditorsNames
from storyloom.search.periods import before
from storyloom.search.query import Query, QueryParser
from storyloom.search.request import SearchRequest
from storyloom.search.results import (
    Counterpart,
    EntityCount,
    Facets,
    Hit,
    ResultGroup,
    SearchResult,
    SiteCount,
)
from storyloom.search.snippets import Highlighter
from storyloom.search.timeline import build_timeline
from storyloom.store.fields import group_key
from storyloom.store.groups import follow_redirects, read_groups, read_reprints
from storyloom.store.matching import (
    FACET_SIZE,
    AllOf,
    AnyOf,
    Found,
    FoundGroup,
    InGroup,
    InStories,
    Lookup,
    Order,
)
from storyloom.store.protocol import Store
from storyloom.text.keywords import SHOWN_KEYWORDS, page_keywords
from storyloom.text.language import script_of

# A group's language is that of most of its newest pages.
_PAGES_FOR_LANGUAGE = 3


class Searcher:
    def __init__(
        self, store: Store, config: Config, translators: Callable[[], Sequence[Translator]] = tuple
    ) -> None:
        self.store, self.config = store, config
        self.languages = Languages(store, translators)
        self.entities = EntityNames(store, config)
        self.parser = QueryParser(
            config, self.entities.condition, store.stories_with_sites, EditorsNames(store).widen
        )
        self._script: Script | None = None

    def for_reader(self, script: Script | None) -> "Searcher":
        """One that gives labels in this Chinese script, where a story has them in both."""
        searcher = copy(self)
        searcher._script = script
        return searcher

    def find(
        self, request: SearchRequest, among: Collection[str] | None = None
    ) -> tuple[Query, Found]:
        """A search's groups with their whole pages. `among` keeps it to these stories' ids."""
        query = self.parser.parse(self._redirected(request))
        if among is not None:
            stories = InStories(tuple(map(group_key, among)))
            query.condition = AllOf((query.condition, stories))
        return query, self.store.find(_lookup(request, query))

    def search(self, request: SearchRequest, among: Collection[str] | None = None) -> SearchResult:
        start = time.perf_counter()
        query, found = self.find(request, among)
        originals = {hit.state.reprint_of for group in found.groups for hit in group.hits}
        reprints = read_reprints(self.store, originals) if request.hits else {}
        ids = [group.id for group in found.groups]
        records = {} if request.group == "none" else read_groups(self.store, request.group, ids)
        script = "traditional" if script_of(request.q) == "traditional" else self._script
        for record in records.values():
            record.label = _label(record, script)
        highlighter = Highlighter(query.wanted, self.config.search.snippet_length)
        groups = [
            result_group(
                group,
                records.get(group.id) or describe_page(group.hits[0]),
                [make_hit(stored, highlighter, reprints) for stored in group.hits[: request.hits]],
            )
            for group in found.groups
            if group.hits
        ]
        self.entities.rename(groups)
        if request.group == "story":
            self.link("story", groups)
        return SearchResult(
            total=found.total,
            undated=found.total - sum(found.days.values()),
            unclustered=found.unclustered,
            has_more=found.has_more,
            group_count=found.group_count,
            time_zone=self.config.time_zone,
            timeline=build_timeline(found.days),
            facets=top_facets(found.sites, self.entities.facet(query.condition, found.entities)),
            groups=groups,
            took_ms=round((time.perf_counter() - start) * 1000, 2),
        )

    def link(self, kind: Literal["story", "topic"], groups: Sequence[ResultGroup]) -> None:
        """Set each group's `other_languages`."""
        links = self.other_languages(kind, [group.id for group in groups])
        for group in groups:
            group.other_languages = links.get(group.id, [])

    def other_languages(
        self, kind: Literal["story", "topic"], ids: Collection[str]
    ) -> dict[str, list[Counterpart]]:
        """The linked groups as they are now. One that is gone is left out."""
        if not (ids and self.languages.has_both()):
            return {}
        translator = self.languages.translator
        links = (translator.story_links if kind == "story" else translator.topic_links)(ids)
        found = self._counterparts(kind, {other for others in links.values() for other in others})
        return {
            group: [found[other] for other in others if other in found]
            for group, others in links.items()
        }

    def counterpart(self, kind: Literal["story", "topic"], group: str) -> Counterpart:
        """The id of a merged group, or of a page, leads to the present group."""
        present = follow_redirects(self.store, kind, group) if group else group
        for found in self._counterparts(kind, [present]).values():
            return found
        raise NotFoundError(f"no {kind} has the id {group!r}")

    def _counterparts(
        self, kind: Literal["story", "topic"], ids: Collection[str]
    ) -> dict[str, Counterpart]:
        if not ids:
            return {}
        among = AnyOf(tuple(InGroup(kind, group) for group in ids))
        found = self.store.find(
            Lookup(among, group_by=kind, limit=len(ids), hits=_PAGES_FOR_LANGUAGE)
        )
        records = read_groups(self.store, kind, ids)
        return {
            group.id: Counterpart(
                group.id,
                mode(stored.page.lang for stored in group.hits),
                _label(records.get(group.id) or describe_page(group.hits[0]), self._script),
                group.count,
                [SiteCount(*item) for item in _largest(group.sites)],
            )
            for group in found.groups
            if group.hits
        }

    def tell_new_from_continuing(
        self, request: SearchRequest, groups: Sequence[ResultGroup]
    ) -> None:
        """Set each group's `status`, which goes by all its pages, whether or not they match."""
        if not (request.from_day and groups) or request.group == "none":
            return
        parts = [InGroup(request.group, group.id) for group in groups]
        counts = self.store.counts(before(request.from_day, self.config.zone), parts)
        for group, earlier in zip(groups, counts, strict=True):
            group.status = "continuing" if earlier else "new"

    def _redirected(self, request: SearchRequest) -> SearchRequest:
        if not (request.story or request.topic):
            return request
        return replace(
            request,
            story=request.story and follow_redirects(self.store, "story", request.story),
            topic=request.topic and follow_redirects(self.store, "topic", request.topic),
        )


def _label(record: Group, script: Script | None) -> str:
    return record.labels.get(script, record.label) if script else record.label


def _lookup(request: SearchRequest, query: Query) -> Lookup:
    hit_order: Order = "relevance" if query.wanted else "newest"
    if request.sort in ("newest", "oldest"):
        hit_order = request.sort
    # With no words nothing is more relevant, so the stories with most coverage lead.
    by_size = request.sort == "size" or (request.sort == "relevance" and not query.wanted)
    return Lookup(
        query.condition,
        in_title=tuple(query.wanted),
        preferred=tuple(query.preferred),
        group_by="id" if request.group == "none" else request.group,
        group_order="size" if by_size and request.group != "none" else hit_order,
        hit_order=hit_order,
        offset=(request.page - 1) * request.size,
        limit=request.size,
        hits=max(request.hits, 1),  # a group of one takes its label from its page
        fold_reprints=request.fold and request.group != "none",
        facets=request.facets,
        count_groups=request.count_groups,
    )


def top_facets(sites: Mapping[str, int], entities: Mapping[str, int]) -> Facets:
    return Facets(
        [SiteCount(*item) for item in _largest(sites)],
        [EntityCount(*item) for item in _largest(entities)],
    )


def _largest(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:FACET_SIZE]


def describe_page(stored: StoredPage) -> Group:
    return Group(
        stored.page.id,
        stored.headline,
        size=1,
        keywords=[keyword for keyword, _ in islice(page_keywords(stored), SHOWN_KEYWORDS)],
        entities=[entity.name for entity in stored.analysis.entities[:SHOWN_KEYWORDS]],
    )


def result_group(found: FoundGroup, record: Group, hits: list[Hit]) -> ResultGroup:
    timeline = build_timeline(found.days)
    return ResultGroup(
        id=found.id,
        label=record.label,
        topic=found.hits[0].state.topic,
        count=found.count,
        size=max(record.size, found.count),
        first=timeline[0].days[0].day if timeline else None,
        last=timeline[-1].days[-1].day if timeline else None,
        undated=found.count - sum(found.days.values()),
        keywords=record.keywords,
        entities=record.entities,
        site_count=len(found.sites),
        sites=[SiteCount(*item) for item in _largest(found.sites)],
        timeline=timeline,
        hits=hits,
    )


def make_hit(stored: StoredPage, highlighter: Highlighter, reprints: Mapping[str, Reprints]) -> Hit:
    page, original = stored.page, stored.state.reprint_of
    title = stored.searched_title
    title_highlights = highlighter.spans(title)
    snippet, highlights = highlighter.snippet(stored.clean_text or title)
    if stored.analysis.news.asides and not (highlights or title_highlights):
        in_asides = highlighter.snippet(stored.searched_text)
        snippet, highlights = in_asides if in_asides[1] else (snippet, highlights)
    return Hit(
        id=page.id,
        title=title,
        url=page.url,
        site=page.site,
        published=page.published,
        lang=page.lang,
        story=stored.state.story,
        snippet=snippet,
        highlights=highlights,
        title_highlights=title_highlights,
        meta=page.meta,
        reprint_of=None if original == page.id else original,
        reprints=reprints.get(original),
    )
