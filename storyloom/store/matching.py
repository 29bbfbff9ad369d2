"""What a search asks of a store and what it gets back, in no engine's syntax."""

from collections.abc import Callable, Hashable, Iterable
from datetime import date
from typing import Any, Literal, TypeAlias, TypeVar

from msgspec import Struct

from storyloom.model import GroupKind, StoredPage

Key: TypeAlias = GroupKind | Literal["id"]
Order: TypeAlias = Literal["relevance", "newest", "oldest", "size"]
FACET_SIZE = 20
# Several names can be one entity, so a store offers more of them than are shown.
FACET_NAMES = 4 * FACET_SIZE
AnyHit = TypeVar("AnyHit")


class Phrase(Struct, frozen=True):
    """Search tokens that stand in a row in the title or the text."""

    tokens: tuple[str, ...]


class Tag(Struct, frozen=True):
    """An exact value of `site`, `entity`, `lang` or `meta.NAME`."""

    field: str
    value: str


class InGroup(Struct, frozen=True):
    kind: Key
    id: str


class Days(Struct, frozen=True):
    """Inclusive. No undated page matches."""

    first: date
    last: date


class AllOf(Struct, frozen=True):
    """With no parts, every page matches."""

    parts: tuple["Condition", ...] = ()


class AnyOf(Struct, frozen=True):
    """With no parts, no page matches."""

    parts: tuple["Condition", ...] = ()


class Not(Struct, frozen=True):
    part: "Condition"


Condition: TypeAlias = Phrase | Tag | InGroup | Days | AllOf | AnyOf | Not


class Lookup(Struct, frozen=True):
    condition: Condition
    in_title: tuple[Phrase, ...] = ()  # these raise the score of a page that has them in its title
    preferred: tuple[Phrase, ...] = ()  # and these wherever they stand
    group_by: Key = "story"
    group_order: Order = "size"
    hit_order: Order = "newest"
    offset: int = 0
    limit: int = 10
    hits: int = 3
    fold_reprints: bool = False
    facets: bool = False


class FoundGroup(Struct):
    id: str
    count: int
    days: dict[int, int]  # by `date.toordinal`
    sites: dict[str, int]
    hits: list[StoredPage]


class Found(Struct):
    total: int
    unclustered: int
    has_more: bool
    days: dict[int, int]
    sites: dict[str, int]
    entities: dict[str, int]  # by single names, and perhaps too low
    groups: list[FoundGroup]


def bucket_counts(aggregation: dict[str, Any] | None) -> dict[Any, int]:
    """Both engines answer a `terms` aggregation in this one shape."""
    buckets = aggregation["buckets"] if aggregation else []
    return {bucket["key"]: bucket["doc_count"] for bucket in buckets}


def one_of_each(
    hits: Iterable[AnyHit], own_and_original: Callable[[AnyHit], tuple[Hashable, Hashable]]
) -> list[AnyHit]:
    """One hit for each set of copies, ranked as its best: the original, if that is a hit."""
    best: dict[Hashable, AnyHit] = {}
    for hit in hits:
        own, original = own_and_original(hit)
        if original not in best or own == original:
            best[original] = hit
    return list(best.values())
