"""Requests into typed values, and results and errors into JSON."""

import logging

import msgspec
from flask import Response, request
from msgspec import Struct
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from storyloom.errors import BusyError, InputError, NotFoundError, StoreError
from storyloom.search.request import RequestT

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
