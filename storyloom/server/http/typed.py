"""Serve the views marked `typed`: parse their input, and send their results."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import Flask, Response, request

from storyloom.server.http.caching import tagged
from storyloom.server.http.replies import body, reply
from storyloom.toolkit.requests import parameters
from storyloom.toolkit.routes import Operation


def operations(app: Flask) -> dict[str, Operation]:
    """The operation of each typed view, by its endpoint."""
    views = app.view_functions.items()
    return {name: found for name, view in views if (found := getattr(view, "operation", None))}


def serve_typed_views(app: Flask) -> None:
    for endpoint, operation in operations(app).items():
        app.view_functions[endpoint] = _served(app.view_functions[endpoint], operation)


def _served(view: Callable[..., Any], operation: Operation) -> Callable[..., Response]:
    @wraps(view)
    def respond(**arguments: object) -> Response:
        if operation.query:
            arguments["query"] = parameters(operation.query)
        if operation.body:
            request.max_content_length = operation.max_body_bytes
            arguments["body"] = body(operation.body)
        result = view(**arguments)
        response = result if operation.media_types else reply(result, operation.status)
        return tagged(response) if operation.etag else response

    return respond
