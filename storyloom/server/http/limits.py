"""The limits on a request's size and time, which every route gets."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import Flask, request
from werkzeug.exceptions import HTTPException

from storyloom.config import ServerSettings
from storyloom.runtime.deadline import Deadline
from storyloom.runtime.limiter import Limiter
from storyloom.server.http.access import level_of

MAX_BODY_BYTES = 64_000_000


def body_limit(app: Flask, method: str, path: str) -> int:
    """For the HTTP server, which refuses a larger body before it has read it."""
    try:
        view = app.view_functions[app.url_map.bind("").match(path, method)[0]]
    except HTTPException:
        return MAX_BODY_BYTES
    operation = getattr(view, "operation", None)
    return (operation and operation.max_body_bytes) or MAX_BODY_BYTES


def limit_views(app: Flask, settings: ServerSettings) -> None:
    """Give a deadline to each request that does not need the admin token."""
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    slow = Limiter(settings.threads // 2, "other slow requests are under way")

    def limited(view: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(view)
        def respond(**arguments: object) -> Any:
            if level_of(view, request.method, request.path) == "admin":
                return view(**arguments)
            with Deadline(settings.request_seconds, settings.background_seconds, slow).applied():
                return view(**arguments)

        return respond

    for endpoint, view in app.view_functions.items():
        app.view_functions[endpoint] = limited(view)
