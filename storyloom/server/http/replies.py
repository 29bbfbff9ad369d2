"""Requests into typed values, and results and errors into JSON."""

import logging
from functools import cache
from typing import Any, get_origin, get_type_hints

import msgspec
from flask import Response, request
from msgspec import Struct
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from storyloom.errors import BusyError, InputError, NotFoundError, StoreError
from storyloom.search.request import RequestT, check_request

logger = logging.getLogger(__name__)
_RETRY_SECONDS = "3"


class Failure(Struct):
    status: int
    message: str


class ErrorReply(Struct):
    """The body of every reply with a status of 400 or more."""

    error: Failure


def reply(result: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(result), status, mimetype="application/json")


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


def body(kind: type[RequestT]) -> RequestT:
    try:
        return msgspec.json.decode(request.get_data() or b"{}", type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(f"the request's body: {str(error).replace('`$.', '`')}") from None


def explain(error: Exception) -> tuple[Failure, list[tuple[str, str]]]:
    """What the caller may be told, and the headers that go with it."""
    match error:
        case RequestEntityTooLarge():
            return Failure(413, f"the body is over {request.max_content_length:,} bytes"), []
        case HTTPException():
            headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
            return Failure(error.code or 500, error.description or error.name), headers
        case InputError():
            return Failure(400, _sendable(error)), []
        case NotFoundError():
            return Failure(404, _sendable(error)), []
        case BusyError():
            return Failure(429, str(error)), [("Retry-After", _RETRY_SECONDS)]
        case StoreError():  # its message has paths and hosts, which are for the log alone
            logger.error("%s", error)
            return Failure(503, "the store is not available; the server's log says why"), []
    logger.error("%s failed", request.endpoint, exc_info=error)
    return Failure(500, f"`{request.endpoint}` failed; the server's log says why"), []


def _sendable(error: Exception) -> str:
    return str(error).encode(errors="replace").decode()


def error_reply(error: Exception) -> Response:
    failure, headers = explain(error)
    response = reply(ErrorReply(failure), failure.status)
    response.headers.extend(headers)
    return response
