"""What a search asks of a store and what it gets back, in no engine's syntax."""

from collections.abc import Callable, Hashable, Iterable
from datetime import date
from typing import Any, Literal, TypeAlias, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from storyloom.model import GroupKind, StoredPage

Key: TypeAlias = GroupKind | Literal["id"]
Order: TypeAlias = Literal["relevance", "newest", "oldest", "size"]
FACET_SIZE = 20
# Several names can be one entity, so a store offers more of them than are shown.
FACET_NAMES = 4 * FACET_SIZE
# Counting the groups of more matches takes longer than the rest of a search.
FEW_MATCHES = 2000
_MOST_BUCKETS = 60_000  # both engines stop at about 65,000
AnyHit = TypeVar("AnyHit")


class Phrase(Struct, frozen=True):
    """Search tokens that stand in a row in the title or the text."""

    tokens: tuple[str, ...]
    marks: tuple[str, ...] = ()  # that the page must have too: see `text.marks`
    title_only: bool = False


class AnyToken(Struct, frozen=True):
    """One of these search tokens, or one that is up to `edits` letters from one of them."""

    tokens: tuple[str, ...]
    edits: int = 0


class Tag(Struct, frozen=True):
    """An exact value of `site`, `entity`, `lang` or `meta.NAME`."""

    field: str
    value: str


class InGroup(Struct, frozen=True):
    kind: Key
    id: str
    as_text: bool = False  # it stands for words, and counts as they do in a page's text


class InStories(Struct, frozen=True):
    keys: tuple[int, ...]  # as `Store.stories_with_sites` gives them


class Days(Struct, frozen=True):
    """Inclusive. No undated page matches."""

    first: date
    last: date


class Times(Struct, frozen=True):
    """Like `Days`, in seconds since the epoch. A bare day is its noon in `time_zone`."""

    first: int = -(2**36)  # before the year 1
    last: int = 2**38  # after 9999


class AllOf(Struct, frozen=True):
    """With no parts, every page matches."""

    parts: tuple["Condition", ...] = ()


class AnyOf(Struct, frozen=True):
    """With no parts, no page matches."""

    parts: tuple["Condition", ...] = ()


class Not(Struct, frozen=True):
    part: "Condition"


Condition: TypeAlias = (
    Phrase | AnyToken | Tag | InGroup | InStories | Days | Times | AllOf | AnyOf | Not
)


def in_headline(condition: Condition) -> Condition:
    """The same condition, with the phrases that it asks for in the title."""
    match condition:
        case Phrase():
            return replace(condition, title_only=True)
        case InGroup(as_text=True):
            return AnyOf()
        case AllOf(parts) | AnyOf(parts):
            return type(condition)(tuple(map(in_headline, parts)))
    return condition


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
    count_groups: bool = False  # even if more than `FEW_MATCHES` pages match

    @property
    def weighs_groups(self) -> bool:
        """Whether `ranking` orders the groups."""
        return self.group_order == "relevance" and self.group_by != "id"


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
    group_count: int | None


def bucket_counts(aggregation: dict[str, Any] | None) -> dict[Any, int]:
    """Both engines answer a `terms` aggregation in this one shape."""
    buckets = aggregation["buckets"] if aggregation else []
    return {bucket["key"]: bucket["doc_count"] for bucket in buckets}


def count_groups(
    lookup: Lookup, total: int, seen: int, buckets: Callable[[int], dict[Any, int]]
) -> int | None:
    """The exact number of groups, or None if it is not wanted or cannot be had.

    `seen` groups were ranked. `buckets(n)` counts up to n of the groups with several matches:
    most have only one, and the engines' own distinct counts are estimates.
    """
    if lookup.group_by == "id":
        return total
    if total > FEW_MATCHES and not lookup.count_groups:
        return None
    if lookup.offset < seen <= lookup.offset + lookup.limit:
        return seen
    several = buckets(_MOST_BUCKETS) if total else {}
    return total - sum(several.values()) + len(several) if len(several) < _MOST_BUCKETS else None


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
