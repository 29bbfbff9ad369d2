"""Read request bodies, and send results and errors as JSON."""

import logging

import msgspec
from flask import Response, request
from msgspec import Struct
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from storyloom.errors import BusyError, ExpiredError, InputError, NotFoundError, StoreError
from storyloom.runtime.deadline import DeadlineError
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
    data = request.get_data()
    request.stream.read(1)  # a chunked body is cut off at the limit, and only reading on raises
    try:
        return msgspec.json.decode(data or b"{}", type=kind)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(f"the request's body: {str(error).replace('`$.', '`')}") from None


def too_large(limit: int) -> Failure:
    return Failure(413, f"the body is over {limit:,} bytes")


def explain(error: Exception) -> tuple[Failure, list[tuple[str, str]]]:
    """What the caller may be told, and the headers that go with it."""
    match error:
        case RequestEntityTooLarge():
            return too_large(request.max_content_length or 0), []
        case HTTPException():
            headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
            return Failure(error.code or 500, error.description or error.name), headers
        case InputError():
            return Failure(400, _sendable(error)), []
        case NotFoundError():
            return Failure(404, _sendable(error)), []
        case ExpiredError():
            return Failure(410, str(error)), []
        case BusyError():
            return Failure(429, str(error)), [("Retry-After", _RETRY_SECONDS)]
        case DeadlineError():
            return Failure(503, str(error)), []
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
