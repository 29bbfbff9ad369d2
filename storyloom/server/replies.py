"""Requests into typed values, and results and errors into JSON."""

import logging
from typing import Any

import msgspec
from flask import Response, request
from werkzeug.exceptions import HTTPException

from storyloom.errors import BusyError, InputError, NotFoundError, StoreError
from storyloom.search.request import RequestT, check_request

logger = logging.getLogger(__name__)
_REPEATABLE = ("site", "entity")


def reply(result: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(result), status, mimetype="application/json")


def parameters(kind: type[RequestT]) -> RequestT:
    values: dict[str, Any] = {}
    for name, given in request.args.lists():
        # Forms send their empty fields, and scripts add `_` to get past caches.
        if not (given := [value for value in given if value]) or name == "_":
            continue
        if name.startswith("meta."):
            values.setdefault("meta", {})[name.removeprefix("meta.")] = given
        elif name in _REPEATABLE:
            values[name] = given
        elif len(given) > 1 or name == "meta":
            raise InputError(
                f"`{name}` must be given once" if name != "meta" else "write `meta.NAME=value`"
            )
        else:
            values[name] = given[0]
    return check_request(values, kind)


def body(kind: type[RequestT]) -> RequestT:
    try:
        return msgspec.json.decode(request.get_data() or b"{}", type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(f"the request's body: {str(error).replace('`$.', '`')}") from None


def error_reply(error: Exception) -> Response:
    headers: list[tuple[str, str]] = []
    match error:
        case HTTPException():
            status, message = error.code or 500, error.description
            headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
        case InputError():
            status, message = 400, str(error)
        case NotFoundError():
            status, message = 404, str(error)
        case BusyError():
            status, message = 429, str(error)
        case StoreError():  # its message has paths and hosts, which are for the log alone
            logger.error("%s", error)
            status, message = 503, "the store is not available; the server's log says why"
        case _:
            logger.error("%s failed", request.endpoint, exc_info=error)
            status, message = 500, f"`{request.endpoint}` failed; the server's log says why"
    response = reply({"error": {"status": status, "message": message}}, status)
    response.headers.extend(headers)
    return response
