"""Put the Flask app together."""

import re
from functools import partial

from flask import Blueprint, Flask, Response
from flask_cors import CORS
from werkzeug.routing import PathConverter

from storyloom.api import Storyloom
from storyloom.jobs.registry import blamed
from storyloom.server.api.admin import admin_api
from storyloom.server.api.answers import answers_api
from storyloom.server.api.atom import atom_api
from storyloom.server.api.downloads import Downloads, download_api
from storyloom.server.api.monitoring import monitoring
from storyloom.server.api.search import search_api
from storyloom.server.http.access import check_access
from storyloom.server.http.caching import compress_replies
from storyloom.server.http.hosts import check_host
from storyloom.server.http.limits import limit_views
from storyloom.server.http.reference import reference
from storyloom.server.http.replies import error_reply
from storyloom.server.http.sessions import keep_sessions
from storyloom.server.http.typed import serve_typed_views
from storyloom.server.web.front_end import add_front_end, error_page, wants_page
from storyloom.server.web.rendering import TemplatingApp


class IdConverter(PathConverter):
    """A caller's id may be a URL, or a path that starts with a slash."""

    regex = r"[\s\S]+"
    part_isolating = False


def _on_error(error: Exception) -> Response:
    return error_page(error) if wants_page() else error_reply(error)


def create_app(loom: Storyloom | None = None) -> Flask:
    loom = loom or Storyloom()
    settings = loom.config.server
    app = TemplatingApp(loom)
    app.url_map.merge_slashes = False
    app.url_map.converters["id"] = IdConverter
    app.register_error_handler(Exception, _on_error)
    app.before_request(partial(check_host, settings))
    keep_sessions(app, settings, loom.store)
    compress_replies(app)
    app.before_request(partial(check_access, settings))
    if origins := settings.cors_origins:
        # As patterns, since Flask-CORS would take some characters of a plain origin for one.
        exact = [
            re.compile(".*" if origin == "*" else re.escape(origin.rstrip("/")) + "$")
            for origin in origins
        ]
        CORS(app, resources="/api/*", origins=exact, always_send=False)
    downloads = Downloads(loom)
    for blueprint in (search_api(loom), answers_api(loom), atom_api(loom), download_api(downloads)):
        app.register_blueprint(blueprint)
    for plugin, blueprint in loom.registry.call("register_routes", Blueprint, loom=loom):
        with blamed(f"plugin `{plugin}`"):
            app.register_blueprint(blueprint)
    for routes in (admin_api, monitoring):
        app.register_blueprint(routes(loom))
    app.register_blueprint(reference(app, settings))
    add_front_end(app, loom, downloads)
    serve_typed_views(app)
    limit_views(app, settings)

    @app.after_request
    def forbid_sniffing(response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app
