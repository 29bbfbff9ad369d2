"""What a caller may ask for, with the limits that every interface shares."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from storyloom.errors import InputError
from storyloom.search.periods import Bound, is_after, read_bound

MAX_QUERY_LENGTH = 1000
MAX_DEPTH = 10_000
MAX_HITS = 10_000

Values = Annotated[list[str], Meta(max_length=200)]
PageNumber = Annotated[int, Meta(ge=1, le=1_000_000)]


class Filters(Struct, forbid_unknown_fields=True, kw_only=True):
    q: Annotated[str, Meta(max_length=MAX_QUERY_LENGTH)] = ""
    from_day: Bound = field(default=None, name="from")
    to_day: Bound = field(default=None, name="to")
    site: Values = []
    entity: Values = []
    lang: str | None = None
    story: str | None = None
    topic: str | None = None
    meta: dict[str, Values] = {}
    min_sites: Annotated[int, Meta(ge=0, le=10_000)] = 0

    def __post_init__(self) -> None:
        self.from_day = read_bound(self.from_day, "from")
        self.to_day = read_bound(self.to_day, "to")
        if self.from_day and self.to_day and is_after(self.from_day, self.to_day):
            raise ValueError(f"`from` ({self.from_day}) is after `to` ({self.to_day})")


class SearchRequest(Filters, kw_only=True):
    group: Literal["story", "topic", "none"] = "story"
    sort: Literal["relevance", "newest", "oldest", "size"] = "relevance"
    page: PageNumber = 1
    size: Annotated[int, Meta(ge=1, le=1000)] = 10
    hits: Annotated[int, Meta(ge=0, le=1000)] = 3
    facets: bool = False
    fold: bool = True
    count_groups: bool = False
    across: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.page * self.size > MAX_DEPTH:
            raise ValueError(f"`page` x `size` is over {MAX_DEPTH}: narrow the search")
        if self.group != "none" and self.size * self.hits > MAX_HITS:
            raise ValueError(f"`size` x `hits` is over {MAX_HITS}")


class StoryRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    q: Annotated[str, Meta(max_length=MAX_QUERY_LENGTH)] = ""
    month: Annotated[str, Meta(pattern=r"^[12][0-9]{3}-(0[1-9]|1[0-2])$")] | None = None
    day: date | None = None
    sort: Literal["oldest", "newest"] = "oldest"
    page: PageNumber = 1
    size: Annotated[int, Meta(ge=1, le=1000)] = 20


class TopicRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    sort: Literal["oldest", "newest", "size"] = "oldest"
    page: PageNumber = 1
    size: Annotated[int, Meta(ge=1, le=1000)] = 20
    hits: Annotated[int, Meta(ge=0, le=10)] = 1
    milestones: Annotated[int, Meta(ge=0, le=50)] = 8


class TrendingRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    q: Annotated[str, Meta(max_length=MAX_QUERY_LENGTH)] = ""
    site: Values = []
    lang: str | None = None
    day: date | None = None
    days: Annotated[int, Meta(ge=1, le=366)] = 3
    size: Annotated[int, Meta(ge=1, le=100)] = 10
    hits: Annotated[int, Meta(ge=0, le=10)] = 3


class SuggestRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    q: Annotated[str, Meta(max_length=100)] = ""
    size: Annotated[int, Meta(ge=1, le=20)] = 8


RequestT = TypeVar("RequestT", bound=Struct)


def check_request(values: Mapping[str, Any], kind: type[RequestT]) -> RequestT:
    """Build a request from values by their HTTP names. Strings may stand for other types."""
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        message = (
            str(error).replace("`$.", "`").replace("RFC3339 encoded date", "day, not YYYY-MM-DD")
        )
        raise InputError(
            message.replace("Object contains unknown field", "unknown parameter")
        ) from None
    except UnicodeError:
        raise InputError("a parameter is not valid Unicode") from None


def several(values: str | Sequence[str]) -> Any:
    return [values] if isinstance(values, str) else values


def filter_values(
    q: str,
    from_day: date | str | None = None,
    to_day: date | str | None = None,
    site: str | Sequence[str] = (),
    entity: str | Sequence[str] = (),
    lang: str | None = None,
    story: str | None = None,
    topic: str | None = None,
    meta: Mapping[str, str | Sequence[str]] | None = None,
    min_sites: int = 0,
) -> dict[str, Any]:
    """The filters that a Python method or a command was given, for `check_request`."""
    return {
        "q": q,
        "from": from_day,
        "to": to_day,
        "site": several(site),
        "entity": several(entity),
        "lang": lang,
        "story": story,
        "topic": topic,
        "meta": {name: several(wanted) for name, wanted in (meta or {}).items()},
        "min_sites": min_sites,
    }


def filters_of(request: Filters) -> dict[str, Any]:
    """The fields that it has as `Filters`, to make another kind of request with."""
    return {name: getattr(request, name) for name in Filters.__struct_fields__}
