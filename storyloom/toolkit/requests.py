"""For views: the request's parameters as a typed value, and the way on after a form."""

from functools import cache
from typing import Any, get_origin, get_type_hints

import msgspec
from flask import Response, request
from msgspec import Struct

from storyloom.errors import InputError
from storyloom.search.request import RequestT, check_request
from storyloom.toolkit.links import Links


@cache
def _repeatable(kind: type[Struct]) -> dict[str, bool]:
    """For each parameter, whether it takes several values."""
    hints = get_type_hints(kind)
    names = zip(kind.__struct_fields__, kind.__struct_encode_fields__, strict=True)
    return {public: get_origin(hints[name]) is list for name, public in names}


def parameters(kind: type[RequestT], *, pass_unknown: bool = False) -> RequestT:
    values: dict[str, Any] = {}
    repeatable = _repeatable(kind)
    for name, given in request.args.lists():
        # Forms send their empty fields, and scripts add `_` to get past caches.
        if not (given := [value for value in given if value]) or name == "_":
            continue
        if pass_unknown and name.partition(".")[0] not in repeatable:
            continue
        if name.startswith("meta."):
            values.setdefault("meta", {})[name.removeprefix("meta.")] = given
        elif repeatable.get(name):
            values[name] = given
        elif len(given) > 1 or name == "meta":
            raise InputError(
                f"`{name}` must be given once" if name != "meta" else "write `meta.NAME=value`"
            )
        else:
            values[name] = given[0]
    parsed = check_request(values, kind)
    if b"null" in request.query_string.lower():  # msgspec reads the word as no value
        for field in msgspec.structs.fields(kind):
            if field.encode_name in values and getattr(parsed, field.name) is None:
                raise InputError(f"`{field.encode_name}` cannot be null: leave it out")
    return parsed


def see_other(path: str, **given: object) -> Response:
    """Lead the browser to a path of this server, with these parameters."""
    return redirect_to(Links(request.script_root).to(path, **given))  # type: ignore[arg-type]


def redirect_to(address: str) -> Response:
    return Response(status=303, headers={"Location": address})
