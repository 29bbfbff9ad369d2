"""Gather the pages, with what all of them share: error pages and the check against forgery."""

from flask import Blueprint, Flask, Response, render_template, request
from flask_wtf.csrf import CSRFError, CSRFProtect

from storyloom.api import Storyloom
from storyloom.server.api.downloads import Downloads
from storyloom.server.http.access import WEB_BLUEPRINT
from storyloom.server.http.replies import explain
from storyloom.server.web.admin import admin_pages
from storyloom.server.web.downloads import download_pages
from storyloom.server.web.milestones import timeline_pages
from storyloom.server.web.mistakes import forgiving, without_trailing_slash
from storyloom.server.web.news import news_pages
from storyloom.server.web.rendering import finish_page
from storyloom.server.web.sign_in import answer_outdated_form, ask_to_sign_in, sign_in_pages
from storyloom.toolkit.routes import needs

_MAX_FORM_BYTES = 100_000


def add_front_end(app: Flask, loom: Storyloom, downloads: Downloads) -> None:
    app.config.update(
        WTF_CSRF_CHECK_DEFAULT=False,  # only pages need it: no API write accepts a cookie
        WTF_CSRF_TIME_LIMIT=None,  # a form lasts as long as its session
        WTF_CSRF_SSL_STRICT=False,  # behind a proxy, the host that we see is not the referrer's
    )
    forgery, pages = CSRFProtect(app), Blueprint(WEB_BLUEPRINT, __name__)

    @pages.before_request
    def check_form() -> None:
        if request.method == "POST" and app.secret_key:
            request.max_content_length = _MAX_FORM_BYTES
            forgery.protect()

    @pages.errorhandler(CSRFError)
    def outdated_form(error: CSRFError) -> Response:
        return answer_outdated_form(loom.config.server) or error_page(error)

    @app.after_request
    def finish(response: Response) -> Response:
        is_page = response.mimetype == "text/html" and response.status_code != 303
        return finish_page(response) if is_page and wants_page() else response

    @pages.get("/api/docs")
    @needs("open")
    def reference() -> str:
        return render_template("reference.html")

    for add_pages in (news_pages, timeline_pages, sign_in_pages, admin_pages):
        add_pages(pages, loom)
    download_pages(pages, loom, downloads)
    for _, blueprint in loom.registry.call("register_pages", Blueprint, loom=loom):
        pages.register_blueprint(blueprint)
    app.register_blueprint(pages)
    for endpoint, view in app.view_functions.items():
        if endpoint.startswith(f"{WEB_BLUEPRINT}."):
            app.view_functions[endpoint] = forgiving(view)


def wants_page() -> bool:
    if request.endpoint:
        return WEB_BLUEPRINT in request.blueprints
    return not request.path.startswith("/api/") and "text/html" in request.headers.get("Accept", "")


def error_page(error: Exception) -> Response:
    failure, headers = explain(error)
    if failure.status == 401:
        return ask_to_sign_in()
    if failure.status == 404 and (moved := without_trailing_slash()):
        return moved
    return Response(render_template("error.html", failure=failure), failure.status, headers)
