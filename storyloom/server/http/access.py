"""Who may ask for what. By default, a request that could write needs the admin token."""

import hmac

from flask import current_app, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Forbidden, Unauthorized

from storyloom.config import ServerSettings
from storyloom.server.http.sessions import signed_in_as
from storyloom.toolkit.routes import Level

WEB_BLUEPRINT = "web"


def level_of(view: object, method: str, path: str) -> Level:
    reading = method in ("GET", "HEAD") and not path.startswith(("/api/admin", "/admin"))
    return getattr(view, "access", "read" if reading else "admin")


def matches(given: str, token: str) -> bool:
    given, token = given.strip(), token.strip()  # copying one often takes a space along
    return bool(token) and hmac.compare_digest(
        given.encode(errors="replace"), token.encode(errors="replace")
    )


def granted_by(given: str, settings: ServerSettings) -> Level:
    if matches(given, settings.admin_token):
        return "admin"
    return "read" if matches(given, settings.read_token) else "open"


def check_access(settings: ServerSettings) -> None:
    # A browser's preflight request never carries a token, and Flask answers it without the view.
    if request.endpoint in (None, "static") or request.method == "OPTIONS":
        return
    view = current_app.view_functions[request.endpoint]
    level = level_of(view, request.method, request.path)
    if level == "open" or (level == "read" and not settings.read_token):
        return
    if level == "admin" and not settings.admin_token:
        raise Forbidden("this is off until STORYLOOM_SERVER__ADMIN_TOKEN is set")
    if not any(granted in (level, "admin") for granted in _grants(level, settings)):
        basic = getattr(view, "challenge", None) == "basic"
        raise Unauthorized(
            f"send the {level} token as `Authorization: Bearer TOKEN`",
            www_authenticate=WWWAuthenticate("basic", {"realm": "Storyloom"})
            if basic
            else WWWAuthenticate("bearer"),
        )


def _grants(wanted: Level, settings: ServerSettings) -> list[Level]:
    """A browser adds cookies and passwords to any request, so the admin API accepts neither.

    The admin pages take the cookie, because each of their forms is checked against forgery.
    """
    header, grants = request.authorization, []
    if header and header.type == "bearer":
        grants.append(granted_by(header.token or "", settings))
    elif header and wanted == "read":
        grants.append(granted_by(header.password or "", settings))
    if wanted == "read" or WEB_BLUEPRINT in request.blueprints:
        grants.append(signed_in_as())
    return grants
