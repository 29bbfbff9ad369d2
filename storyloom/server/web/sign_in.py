"""The pages that start a session for a token, and end it."""

import re

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Forbidden

from storyloom.api import Storyloom
from storyloom.config import ServerSettings
from storyloom.server.http.access import granted_by
from storyloom.server.http.sessions import end_session, signed_in_as, start_session
from storyloom.server.web.rendering import quoted_path
from storyloom.toolkit.requests import redirect_to, see_other
from storyloom.toolkit.routes import needs

# Browsers take `//host` and `/\host` for another site, and ignore tabs and line breaks.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def ask_to_sign_in() -> Response:
    query = request.query_string.decode("ascii", "ignore")
    wanted = f"{quoted_path()}?{query}".removesuffix("?") if request.method == "GET" else None
    return see_other("/sign-in", next=wanted)


def _wanted() -> str:
    wanted = request.values.get("next", "")
    return wanted if _OWN_PATH.fullmatch(wanted) else f"{request.script_root}/"


def _form(fault: str = "", status: int = 200) -> Response:
    return Response(render_template("sign_in.html", wanted=_wanted(), fault=fault), status)


def answer_outdated_form(settings: ServerSettings) -> Response | None:
    """Signing in or out in one tab outdates the forms of the others. This changes no session."""
    if request.path == "/sign-in":
        level = granted_by(request.form.get("token", ""), settings)
        has_it = signed_in_as() == "admin" or signed_in_as() == level == "read"
        return redirect_to(_wanted()) if has_it else _form("outdated", 400)
    return see_other("/") if request.path == "/sign-out" and signed_in_as() == "open" else None


def sign_in_pages(pages: Blueprint, loom: Storyloom) -> None:
    settings = loom.config.server

    @pages.route("/sign-in", methods=["GET", "POST"])
    @needs("open")
    def sign_in() -> ResponseReturnValue:
        if not (settings.admin_token or settings.read_token):
            raise Forbidden("this is off until STORYLOOM_SERVER__ADMIN_TOKEN is set")
        if request.method != "POST":
            return _form()
        level = granted_by(request.form.get("token", ""), settings)
        if level == "open":
            return _form("wrong", 403)
        start_session(loom.store, level)
        return redirect_to(_wanted())

    @pages.post("/sign-out")
    @needs("open")
    def sign_out() -> ResponseReturnValue:
        end_session(loom.store)
        return see_other("/")
