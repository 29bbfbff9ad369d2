"""The Python interface: the core, its admin tasks, and what the built-in plugins add."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from storyloom.indexer.frames import Table, plain_rows
from storyloom.jobs.host import PluginHost
from storyloom.plugins.changes.reading import Change as Change
from storyloom.plugins.changes.reading import Changes as Changes
from storyloom.plugins.changes.reading import changes_request, read_changes
from storyloom.plugins.changes.searches import SavedSearch as SavedSearch
from storyloom.plugins.changes.searches import Searches
from storyloom.plugins.stories.estimator import StoryClusterer as StoryClusterer
from storyloom.search.request import check_request, filter_values
from storyloom.search.results import SearchResult

if TYPE_CHECKING:
    from storyloom.admin.commands import Admin
    from storyloom.plugins.bilingual.service import Bilingual
    from storyloom.plugins.entities.profile import EntityProfile
    from storyloom.plugins.feeds.service import Feeds
    from storyloom.plugins.interests.results import Outliers, Overview
    from storyloom.plugins.interests.service import Interests
    from storyloom.plugins.stories.corrections import Corrections


class SiteComparison(NamedTuple):
    overview: "Overview"
    outliers: "Outliers"


class Storyloom(PluginHost):
    """One store with its settings. Threads may share an instance."""

    @property
    def admin(self) -> "Admin":
        from storyloom.admin.commands import Admin

        return Admin(self)

    @property
    def bilingual(self) -> "Bilingual":
        """Editors' links between Chinese and English stories, and the comparison of a topic."""
        from storyloom.plugins.bilingual.service import Bilingual

        return Bilingual(self)

    @property
    def corrections(self) -> "Corrections":
        from storyloom.plugins.stories.corrections import Corrections

        return Corrections(self)

    @property
    def feeds(self) -> "Feeds":
        from storyloom.plugins.feeds.service import Feeds

        return Feeds(self)

    @property
    def searches(self) -> Searches:
        """The saved searches."""
        return Searches(self)

    def changes(
        self,
        q: str = "",
        *,
        since: str | None = None,
        size: int = 100,
        hits: int = 1,
        **filters: Any,
    ) -> Changes:
        """The arguments are those of `GET /api/changes`, and the filters those of `search`."""
        return read_changes(self, changes_request(q, since, size, hits, **filters))

    @cached_property
    def interests(self) -> "Interests":
        """Which site cares about which side of an event."""
        from storyloom.plugins.interests.service import Interests

        return Interests(self)

    def compare_sites(self, q: str = "", **filters: Any) -> SiteComparison:
        """Two views of `interests` for a search. The filters are those of `search`."""
        from storyloom.plugins.interests.requests import Scope

        scope = check_request(filter_values(q, **filters), Scope)
        return SiteComparison(self.interests.overview(scope), self.interests.outliers(scope))

    def entity(
        self,
        name: str,
        *,
        from_day: date | str | None = None,
        to_day: date | str | None = None,
        site: str | Sequence[str] = (),
        lang: str | None = None,
        sort: Literal["size", "newest", "oldest"] = "size",
        size: int = 10,
        hits: int = 1,
    ) -> "EntityProfile":
        """The arguments are those of `GET /api/entities/<name>`."""
        from storyloom.plugins.entities.profile import entity_profile, entity_request

        request = entity_request(from_day, to_day, site, lang=lang, sort=sort, size=size, hits=hits)
        return entity_profile(self.searcher, name, request)

    def cluster(
        self,
        hits: Iterable[Mapping[str, Any]] | Mapping[str, Any] | Table,
        q: str = "",
        *,
        sort: Literal["relevance", "newest", "oldest", "size"] = "relevance",
        fold: bool = False,
        group: Literal["story", "theme"] = "story",
        granularity: float | None = None,
        algorithm: str | None = None,
    ) -> SearchResult:
        """Group another engine's hits or reply, as `POST /api/cluster` does. Nothing is stored."""
        from storyloom.plugins.stories.hit_requests import ClusterRequest
        from storyloom.plugins.stories.hits import HitClusterer

        values = {
            "hits": hits if isinstance(hits, Mapping) else list(plain_rows(hits)),
            "q": q,
            "sort": sort,
            "fold": fold,
            "group": group,
            "granularity": granularity,
            "algorithm": algorithm,
        }
        return HitClusterer(self.config, self.registry)(check_request(values, ClusterRequest))
