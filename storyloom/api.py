"""The Python interface. The command line and the server are thin layers over it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import msgspec

from storyloom.config import Config, load_config
from storyloom.exporting import Format, Subject, export
from storyloom.indexer.records import ReadOptions, Record
from storyloom.indexer.report import IndexReport, Watcher
from storyloom.search.details import page_detail, page_row, story_detail
from storyloom.search.request import (
    Filters,
    SearchRequest,
    StoryRequest,
    TopicRequest,
    TrendingRequest,
    check_request,
)
from storyloom.search.results import PageDetail, PageRow, SearchResult, Story, Topic, Trending
from storyloom.search.searcher import Searcher
from storyloom.search.topics import topic_detail
from storyloom.search.trending import trending
from storyloom.store import open_store

if TYPE_CHECKING:
    from storyloom.admin.commands import Admin
    from storyloom.indexer.pipeline import Indexer
    from storyloom.jobs.registry import Registry
    from storyloom.jobs.run_log import JobReport
    from storyloom.plugins.feeds.subscriptions import Feeds
    from storyloom.plugins.interests.service import Interests
    from storyloom.plugins.stories.corrections import Corrections


class Storyloom:
    """One store with its settings. Threads may share an instance."""

    def __init__(
        self, data: str | Path | None = None, config: Config | str | Path | None = None
    ) -> None:
        if not isinstance(config, Config):
            config = load_config(config)
        self.config = config if data is None else msgspec.structs.replace(config, data=str(data))
        if config.jobs or config.algorithms:
            _ = self.registry  # only the plugins can check their own settings
        self.store = open_store(self.config)
        self.searcher = Searcher(self.store, self.config)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    @cached_property
    def registry(self) -> "Registry":
        """Loaded on first use, so that search is quick to start and outlives a broken plugin."""
        from storyloom.jobs.registry import Registry

        return Registry(self.config)

    @cached_property
    def interests(self) -> "Interests":
        """Which site cares about which side of an event."""
        from storyloom.plugins.interests.service import Interests

        return Interests(self)

    def index(
        self, *paths: str | Path, watcher: Watcher | None = None, options: ReadOptions | None = None
    ) -> IndexReport:
        """Read files, folders or URLs. Bad records are in the report; the good ones are kept."""
        return self._indexer(watcher, options).index_paths(map(str, paths), self.registry.readers)

    def add(
        self,
        pages: Iterable[Mapping[str, Any] | Record],
        *,
        watcher: Watcher | None = None,
        source: str | None = None,
    ) -> IndexReport:
        """Like `index`, for pages that you hold as dicts."""
        return self._indexer(watcher).index_records(pages, source)

    def _indexer(self, watcher: Watcher | None, options: ReadOptions | None = None) -> "Indexer":
        from storyloom.admin.reindexing import note_analysers
        from storyloom.core.blocklist import refusals
        from storyloom.indexer.pipeline import Indexer

        note_analysers(self)
        analysers = list(self.registry.analysers.values())
        admit = partial(refusals, self.store, self.config)
        return Indexer(self.store, self.config, analysers, watcher or Watcher(), admit, options)

    @property
    def feeds(self) -> "Feeds":
        from storyloom.plugins.feeds.subscriptions import Feeds

        return Feeds(self)

    def run(
        self, *jobs: str, full: bool = False, algorithm: str | None = None
    ) -> "list[JobReport]":
        """Run offline jobs, all by default. A job that fails says so in its report."""
        from storyloom.jobs.runner import Runner

        return Runner(self).run(jobs, full, algorithm)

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
        group: Literal["story", "topic", "none"] = "story",
        sort: Literal["relevance", "newest", "oldest", "size"] = "relevance",
        page: int = 1,
        size: int = 10,
        hits: int = 3,
        facets: bool = False,
        fold: bool = True,
    ) -> SearchResult:
        """The arguments are those of `GET /api/search`."""
        values = {
            **_filters(q, from_day, to_day, site, entity, lang, story, topic, meta),
            "group": group,
            "sort": sort,
            "page": page,
            "size": size,
            "hits": hits,
            "facets": facets,
            "fold": fold,
        }
        return self.searcher.search(check_request(values, SearchRequest))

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
        values = {"q": q, "month": month, "day": day, "sort": sort, "page": page, "size": size}
        return story_detail(self.searcher, story_id, check_request(values, StoryRequest))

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
        values = {"sort": sort, "page": page, "size": size, "hits": hits, "milestones": milestones}
        return topic_detail(self.searcher, topic_id, check_request(values, TopicRequest))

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
        values = {
            "q": q,
            "site": _several(site),
            "lang": lang,
            "day": day,
            "days": days,
            "size": size,
            "hits": hits,
        }
        return trending(self.searcher, check_request(values, TrendingRequest))

    def cluster(
        self,
        hits: Iterable[Mapping[str, Any]],
        q: str = "",
        *,
        sort: Literal["relevance", "newest", "oldest", "size"] = "relevance",
        fold: bool = False,
    ) -> SearchResult:
        """Group another engine's hits, as `POST /api/cluster` does. Nothing is stored."""
        from storyloom.plugins.stories.hits import ClusterRequest, HitClusterer

        values = {"hits": list(hits), "q": q, "sort": sort, "fold": fold}
        return HitClusterer(self.config, self.registry)(check_request(values, ClusterRequest))

    @property
    def admin(self) -> "Admin":
        from storyloom.admin.commands import Admin

        return Admin(self)

    @property
    def corrections(self) -> "Corrections":
        from storyloom.plugins.stories.corrections import Corrections

        return Corrections(self)

    def page(self, page_id: str) -> PageDetail:
        return page_detail(self.store, page_id)

    def export_pages(self) -> Iterator[PageRow]:
        return map(page_row, self.store.scan())

    def export(
        self,
        what: Subject = "pages",
        q: str = "",
        *,
        format: Format = "jsonl",
        from_day: date | str | None = None,
        to_day: date | str | None = None,
        site: str | Sequence[str] = (),
        entity: str | Sequence[str] = (),
        lang: str | None = None,
        story: str | None = None,
        topic: str | None = None,
        meta: Mapping[str, str | Sequence[str]] | None = None,
    ) -> Iterator[bytes]:
        """Every match as a file, in pieces. The filters are those of `search`."""
        values = _filters(q, from_day, to_day, site, entity, lang, story, topic, meta)
        return export(self.searcher, what, check_request(values, Filters), format)

    def result(self, job: str, key: str) -> Any:
        """What a job saved under `key`, or None."""
        from storyloom.jobs.job import results_shelf

        data = self.store.records(results_shelf(job), [key]).get(key)
        return None if data is None else msgspec.json.decode(data)


def _several(values: str | Sequence[str]) -> Any:
    return [values] if isinstance(values, str) else values


def _filters(*values: Any) -> dict[str, Any]:
    q, from_day, to_day, site, entity, lang, story, topic, meta = values
    return {
        "q": q,
        "from": from_day,
        "to": to_day,
        "site": _several(site),
        "entity": _several(entity),
        "lang": lang,
        "story": story,
        "topic": topic,
        "meta": {name: _several(wanted) for name, wanted in (meta or {}).items()},
    }
