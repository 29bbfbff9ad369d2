"""Who may ask for what. By default, a request that could write needs the admin token."""

import hmac
from collections.abc import Callable
from typing import Literal, TypeAlias, TypeVar

from flask import current_app, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from storyloom.config import ServerSettings

Level: TypeAlias = Literal["open", "read", "admin"]
View = TypeVar("View", bound=Callable[..., object])


def needs(level: Level) -> Callable[[View], View]:
    def mark(view: View) -> View:
        vars(view)["access"] = level
        return view

    return mark


def matches(given: str, token: str) -> bool:
    return bool(token) and hmac.compare_digest(
        given.encode(errors="replace"), token.encode(errors="replace")
    )


def check_access(settings: ServerSettings) -> None:
    # A browser's preflight request never carries a token, and Flask answers it without the view.
    if request.endpoint is None or request.method == "OPTIONS":
        return
    reading = request.method in ("GET", "HEAD") and not request.path.startswith("/api/admin")
    level = getattr(
        current_app.view_functions[request.endpoint], "access", "read" if reading else "admin"
    )
    if level == "open" or (level == "read" and not settings.read_token):
        return
    if level == "admin" and not settings.admin_token:
        raise Forbidden("this is off until STORYLOOM_SERVER__ADMIN_TOKEN is set")
    header = request.authorization
    given = (header.token if header and header.type == "bearer" else None) or ""
    if not (
        matches(given, settings.admin_token)
        or (level == "read" and matches(given, settings.read_token))
    ):
        raise Unauthorized(
            f"send the {level} token as `Authorization: Bearer TOKEN`",
            www_authenticate=WWWAuthenticate("bearer"),
        )
