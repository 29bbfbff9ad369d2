"""One store with its settings: adding pages, searching and exporting."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from storyloom.answers.results import (
    BRIEF_STORIES,
    TIMELINE_SIZE,
    Brief,
    BriefRequest,
    Language,
    Timeline,
    TimelineRequest,
)
from storyloom.config import Config
from storyloom.core.analysis_version import note_analysers
from storyloom.core.blocklist import refusals
from storyloom.indexer.analysis import Analyser
from storyloom.indexer.frames import Table, plain_rows
from storyloom.indexer.records import Reader, ReadOptions, Record
from storyloom.indexer.report import IndexReport, Watcher
from storyloom.search.request import (
    Filters,
    SearchRequest,
    StoryRequest,
    SuggestRequest,
    TopicRequest,
    TrendingRequest,
    check_request,
    filter_values,
    several,
)
from storyloom.search.results import (
    Completions,
    PageDetail,
    PageRow,
    SearchResult,
    Story,
    Topic,
    Trending,
)
from storyloom.store import open_store

if TYPE_CHECKING:
    from storyloom.exporting import Format, Subject
    from storyloom.indexer.pipeline import Indexer
    from storyloom.search.languages import Translator


class Core(ABC):
    """Threads may share an instance."""

    def __init__(self, config: Config, create: bool) -> None:
        from storyloom.search.searcher import Searcher

        self.config, self.store = config, open_store(config, create=create)
        self.searcher = Searcher(self.store, config, self.translators)
        self._is_source = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    @property
    @abstractmethod
    def readers(self) -> Mapping[str, Reader]:
        """The formats that `index` reads, by name."""

    @property
    @abstractmethod
    def analysers(self) -> Sequence[Analyser]:
        """The steps of a page's analysis, in order."""

    @abstractmethod
    def translators(self) -> "Sequence[Translator]":
        """What the plugins offer to join languages with."""

    def as_source(self) -> Self:
        """The same store for a poller, through which deleted pages do not return."""
        source = copy(self)
        source._is_source = True
        return source

    def index(
        self, *paths: str | Path, watcher: Watcher | None = None, options: ReadOptions | None = None
    ) -> IndexReport:
        """Read files, folders or URLs. Bad records are in the report; the good ones are kept."""
        report = self._indexer(watcher, options).index_paths(map(str, paths), self.readers)
        self.searcher.languages.forget()
        return report

    def add(
        self,
        pages: Iterable[Mapping[str, Any] | Record] | Table,
        *,
        watcher: Watcher | None = None,
        source: str | None = None,
    ) -> IndexReport:
        """Like `index`, for pages that you hold as dicts or in a data frame."""
        report = self._indexer(watcher).index_records(plain_rows(pages), source)
        self.searcher.languages.forget()
        return report

    def _indexer(self, watcher: Watcher | None, options: ReadOptions | None = None) -> "Indexer":
        from storyloom.indexer.pipeline import Indexer

        store, config, analysers = self.store, self.config, self.analysers
        note_analysers(store, analysers)
        admit = partial(refusals, store, config, from_source=self._is_source)
        return Indexer(store, config, analysers, watcher or Watcher(), admit, options)

    def search(
        self,
        q: str = "",
        *,
        from_day: date | str | None = None,
        to_day: date | str | None = None,
        site: str | Sequence[str] = (),
        entity: str | Sequence[str] = (),
        lang: str | None = None,
        story: str | None = None,
        topic: str | None = None,
        meta: Mapping[str, str | Sequence[str]] | None = None,
        min_sites: int = 0,
        group: Literal["story", "topic", "none"] = "story",
        sort: Literal["relevance", "newest", "oldest", "size"] = "relevance",
        page: int = 1,
        size: int = 10,
        hits: int = 3,
        facets: bool = False,
        fold: bool = True,
        count_groups: bool = False,
        across: bool = False,
    ) -> SearchResult:
        """The arguments are those of `GET /api/search`."""
        from storyloom.search.suggestions import search_and_suggest

        values = {
            **filter_values(q, from_day, to_day, site, entity, lang, story, topic, meta, min_sites),
            "group": group,
            "sort": sort,
            "page": page,
            "size": size,
            "hits": hits,
            "facets": facets,
            "fold": fold,
            "count_groups": count_groups,
            "across": across,
        }
        return search_and_suggest(self.searcher, check_request(values, SearchRequest))

    def suggest(self, q: str, *, size: int = 8) -> Completions:
        """The arguments are those of `GET /api/suggest`."""
        from storyloom.search.completion import complete

        return complete(self.searcher, check_request({"q": q, "size": size}, SuggestRequest))

    def story(
        self,
        story_id: str,
        *,
        q: str = "",
        month: str | None = None,
        day: date | str | None = None,
        sort: Literal["oldest", "newest"] = "oldest",
        page: int = 1,
        size: int = 20,
    ) -> Story:
        """The arguments are those of `GET /api/stories/<id>`."""
        from storyloom.answers.summaries import whole_story

        values = {"q": q, "month": month, "day": day, "sort": sort, "page": page, "size": size}
        return whole_story(self.searcher, story_id, check_request(values, StoryRequest))

    def topic(
        self,
        topic_id: str,
        *,
        sort: Literal["oldest", "newest", "size"] = "oldest",
        page: int = 1,
        size: int = 20,
        hits: int = 1,
        milestones: int = 8,
    ) -> Topic:
        """The arguments are those of `GET /api/topics/<id>`."""
        from storyloom.answers.summaries import whole_topic

        values = {"sort": sort, "page": page, "size": size, "hits": hits, "milestones": milestones}
        return whole_topic(self.searcher, topic_id, check_request(values, TopicRequest))

    def timeline(self, q: str = "", *, size: int = TIMELINE_SIZE, **filters: Any) -> Timeline:
        """The days that mattered, as `GET /api/timeline`. The filters are those of `search`."""
        from storyloom.answers.timelines import timeline

        values = filter_values(q, **filters) | {"size": size}
        return timeline(self.searcher, check_request(values, TimelineRequest))

    def brief(
        self,
        q: str = "",
        *,
        size: int = TIMELINE_SIZE,
        stories: int = BRIEF_STORIES,
        language: Language | None = None,
        **filters: Any,
    ) -> Brief:
        """As `GET /api/brief`. `storyloom.write_brief` turns it into Markdown or HTML."""
        from storyloom.answers.briefs import brief

        values = filter_values(q, **filters) | {
            "size": size,
            "stories": stories,
            "language": language,
        }
        return brief(self.searcher, check_request(values, BriefRequest))

    def trending(
        self,
        q: str = "",
        *,
        site: str | Sequence[str] = (),
        lang: str | None = None,
        day: date | str | None = None,
        days: int = 3,
        size: int = 10,
        hits: int = 3,
    ) -> Trending:
        """The arguments are those of `GET /api/trending`."""
        from storyloom.search.trending import trending

        values = {
            "q": q,
            "site": several(site),
            "lang": lang,
            "day": day,
            "days": days,
            "size": size,
            "hits": hits,
        }
        return trending(self.searcher, check_request(values, TrendingRequest))

    def page(self, page_id: str) -> PageDetail:
        from storyloom.search.details import page_detail

        return page_detail(self.store, page_id)

    def export_pages(self) -> Iterator[PageRow]:
        from storyloom.search.details import page_row

        return map(page_row, self.store.scan())

    def export(
        self,
        what: "Subject" = "pages",
        q: str = "",
        *,
        format: "Format" = "jsonl",
        from_day: date | str | None = None,
        to_day: date | str | None = None,
        site: str | Sequence[str] = (),
        entity: str | Sequence[str] = (),
        lang: str | None = None,
        story: str | None = None,
        topic: str | None = None,
        meta: Mapping[str, str | Sequence[str]] | None = None,
        min_sites: int = 0,
    ) -> Iterator[bytes]:
        """Every match as a file, in pieces. The filters are those of `search`."""
        from storyloom.exporting import export

        values = filter_values(
            q, from_day, to_day, site, entity, lang, story, topic, meta, min_sites
        )
        return export(self.searcher, what, check_request(values, Filters), format)
