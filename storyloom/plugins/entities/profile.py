"""All the coverage of one entity."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field, to_builtins

from storyloom.errors import NotFoundError
from storyloom.model import EntityKind
from storyloom.search.periods import Bound
from storyloom.search.request import Filters, SearchRequest, Values, check_request, several
from storyloom.search.results import EntityCount, MonthCount, ResultGroup, SiteCount
from storyloom.search.searcher import Searcher
from storyloom.store.entities import EntityRecord
from storyloom.store.protocol import Among
from storyloom.text.scripts import fold


class EntityRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    from_day: Bound = field(default=None, name="from")
    to_day: Bound = field(default=None, name="to")
    site: Values = []
    lang: str | None = None
    sort: Literal["size", "newest", "oldest"] = "size"
    size: Annotated[int, Meta(ge=1, le=100)] = 10
    hits: Annotated[int, Meta(ge=0, le=10)] = 1

    def __post_init__(self) -> None:
        checked = Filters(from_day=self.from_day, to_day=self.to_day)
        self.from_day, self.to_day = checked.from_day, checked.to_day


def entity_request(
    from_day: date | str | None, to_day: date | str | None, site: str | Sequence[str], **more: Any
) -> EntityRequest:
    values = {"from": from_day, "to": to_day, "site": several(site), **more}
    return check_request(values, EntityRequest)


class EntityProfile(Struct):
    """Its counts are those of a search for the entity with the same filters."""

    name: str
    kind: EntityKind
    other_names: list[str]
    total: int
    undated: int
    first: str | None
    last: str | None
    time_zone: str
    timeline: list[MonthCount]
    stories: list[ResultGroup]
    seen_with: list[EntityCount]
    sites: list[SiteCount]


def entity_profile(searcher: Searcher, name: str, request: EntityRequest) -> EntityProfile:
    record = searcher.entities.records([name]).get(name) or _from_a_page(searcher, name)
    usual = record.usual_name(searcher.entities.analysed(name))
    wanted = to_builtins(request) | {"entity": [usual], "facets": True}
    found = searcher.search(check_request(wanted, SearchRequest))
    own = set(map(fold, record.names))
    return EntityProfile(
        name=usual,
        kind=record.kind,
        other_names=[other for other in record.names if other != usual],
        total=found.total,
        undated=found.undated,
        first=found.timeline[0].days[0].day if found.timeline else None,
        last=found.timeline[-1].days[-1].day if found.timeline else None,
        time_zone=found.time_zone,
        timeline=found.timeline,
        stories=found.groups,
        seen_with=[each for each in found.facets.entities if fold(each.entity) not in own],
        sites=found.facets.sites,
    )


def _from_a_page(searcher: Searcher, name: str) -> EntityRecord:
    """For a name that only one page has, or that came after the job's last count."""
    latest = searcher.search(SearchRequest(entity=[name], group="none", size=1, hits=0))
    key = fold(searcher.entities.analysed(name))
    for stored in searcher.store.scan(Among("id", [group.id for group in latest.groups])):
        for entity in stored.analysis.entities:
            if fold(entity.name) == key:
                return EntityRecord((entity.name,), entity.kind)
    raise NotFoundError(f"no page names {name!r}")
