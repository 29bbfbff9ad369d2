"""A search's filters, and which of some stories they match."""

from collections.abc import Collection

from msgspec import to_builtins
from msgspec.structs import asdict

from storyloom.plugins import Core, Filters, Hit, ResultGroup, SearchRequest

MOST_STORIES = 1000


def filter_pairs(filters: Filters) -> list[tuple[str, str]]:
    """The filters that are set, as the parameters of a URL."""
    values = to_builtins(filters)
    values |= {f"meta.{name}": each for name, each in values.pop("meta").items()}
    return [
        (name, str(value))
        for name, given in values.items()
        for value in (given if isinstance(given, list) else [given])
        if value
    ]


def matching_stories(
    loom: Core, filters: Filters, stories: Collection[str], hits: int
) -> dict[str, ResultGroup]:
    """Of at most `MOST_STORIES`."""
    request = SearchRequest(**asdict(filters), sort="newest", size=len(stories) or 1, hits=hits)
    return {group.id: group for group in loom.searcher.search(request, stories).groups}


def matching_pages(loom: Core, filters: Filters, story: str) -> list[Hit]:
    """The oldest thousand, which tell whether the story matched earlier."""
    request = SearchRequest(**asdict(filters), group="none", sort="oldest", size=1000, hits=1)
    return [group.hits[0] for group in loom.searcher.search(request, [story]).groups]
