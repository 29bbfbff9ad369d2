"""Marks on a view, which the server reads when it is put together. They need no web framework."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, TypeVar, get_type_hints

from msgspec import Struct

Level: TypeAlias = Literal["open", "read", "admin"]
View = TypeVar("View", bound=Callable[..., object])


class Operation(Struct):
    query: type[Struct] | None
    body: type[Struct] | None
    result: Any
    status: int
    errors: Sequence[int]
    media_types: Sequence[str]
    max_body_bytes: int | None
    etag: bool


def typed(
    *,
    status: int = 200,
    errors: Sequence[int] = (),
    media_types: Sequence[str] = (),
    max_body_bytes: int | None = None,
    etag: bool = True,
    encoded: type[Struct] | None = None,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Have a view's `query` and `body` arguments filled from the request, its result sent as JSON,
    and all three described in the OpenAPI document.

    A view that names its `media_types` returns a `Response` instead. One that returns JSON
    ready-made, as `msgspec.Raw`, names the type that is `encoded`. `errors` are its statuses beyond
    those of bad input, access and the store.
    """

    def mark(view: Callable[..., Any]) -> Callable[..., Any]:
        hints = get_type_hints(view, include_extras=True)
        result = None if media_types else encoded or hints.get("return", Any)
        query, body = hints.get("query"), hints.get("body")
        vars(view)["operation"] = Operation(
            query, body, result, status, errors, media_types, max_body_bytes, etag
        )
        return view

    return mark


def needs(level: Level, challenge: Literal["bearer", "basic"] = "bearer") -> Callable[[View], View]:
    """`basic` asks for the token as a password, which is all that a feed reader can send."""

    def mark(view: View) -> View:
        vars(view).update(access=level, challenge=challenge)
        return view

    return mark
