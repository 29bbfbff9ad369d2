"""Trade a token for a signed cookie."""

import re

from flask import Blueprint, Response, request, session
from werkzeug.exceptions import Forbidden

from storyloom.api import Storyloom
from storyloom.plugins import needs
from storyloom.server.http.access import granted_by
from storyloom.server.web.rendering import quoted_path, render
from storyloom.toolkit.links import Links

# Browsers take `//host` and `/\host` for another site, and pass over tabs and line breaks.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def see_other(address: str) -> Response:
    return Response(status=303, headers={"Location": address})


def ask_to_sign_in() -> Response:
    query = request.query_string.decode("ascii", "ignore")
    wanted = f"{quoted_path()}?{query}".removesuffix("?") if request.method == "GET" else None
    return see_other(Links(request.script_root).to("/sign-in", next=wanted))


def sign_in_pages(pages: Blueprint, loom: Storyloom) -> None:
    settings = loom.config.server

    @pages.route("/sign-in", methods=["GET", "POST"])
    @needs("open")
    def sign_in() -> Response:
        if not (settings.admin_token or settings.read_token):
            raise Forbidden("this is off until STORYLOOM_SERVER__ADMIN_TOKEN is set")
        wanted = request.values.get("next", "")
        wanted = wanted if _OWN_PATH.fullmatch(wanted) else f"{request.script_root}/"
        if request.method != "POST":
            return render("sign_in.html", wanted=wanted, refused=False)
        level = granted_by(request.form.get("token", ""), settings)
        if level == "open":
            return render("sign_in.html", 403, wanted=wanted, refused=True)
        session.clear()
        session["level"], session.permanent = level, True
        return see_other(wanted)

    @pages.post("/sign-out")
    @needs("open")
    def sign_out() -> Response:
        if session:
            session.clear()
        return see_other(f"{request.script_root}/")
