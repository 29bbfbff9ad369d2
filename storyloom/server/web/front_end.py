"""Gather the pages, with what all of them share: error pages and the check against forgery."""

from flask import Blueprint, Flask, Response, request
from flask_wtf.csrf import CSRFProtect

from storyloom.api import Storyloom
from storyloom.plugins.interests.pages import side_pages
from storyloom.server.http.access import WEB_BLUEPRINT
from storyloom.server.http.replies import explain
from storyloom.server.web.admin import admin_pages
from storyloom.server.web.news import news_pages
from storyloom.server.web.rendering import YEAR_SECONDS, render
from storyloom.server.web.sign_in import ask_to_sign_in, sign_in_pages

_MAX_FORM_BYTES = 100_000


def add_front_end(app: Flask, loom: Storyloom) -> None:
    app.extensions["storyloom"] = loom
    app.config.update(
        SEND_FILE_MAX_AGE_DEFAULT=YEAR_SECONDS,
        WTF_CSRF_CHECK_DEFAULT=False,  # the API takes no cookie for a write
        WTF_CSRF_TIME_LIMIT=None,  # a form lasts as long as its session
        WTF_CSRF_SSL_STRICT=False,  # behind a proxy, the host that we see is not the referrer's
    )
    forgery, pages = CSRFProtect(app), Blueprint(WEB_BLUEPRINT, __name__)

    @pages.before_request
    def check_form() -> None:
        if request.method == "POST" and app.secret_key:
            request.max_content_length = _MAX_FORM_BYTES
            forgery.protect()

    for add_pages in (news_pages, side_pages, sign_in_pages, admin_pages):
        add_pages(pages, loom)
    app.register_blueprint(pages)


def wants_page() -> bool:
    if request.endpoint:
        return request.blueprint == WEB_BLUEPRINT
    return not request.path.startswith("/api/") and "text/html" in request.headers.get("Accept", "")


def error_page(error: Exception) -> Response:
    failure, headers = explain(error)
    if failure.status == 401:
        return ask_to_sign_in()
    response = render("error.html", failure.status, failure=failure)
    response.headers.extend(headers)
    return response
