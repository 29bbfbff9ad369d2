"""Put the Flask app together."""

import re
from functools import partial

from flask import Flask, Response
from flask_cors import CORS
from werkzeug.routing import PathConverter

from storyloom.api import Storyloom
from storyloom.plugins.registry import blamed
from storyloom.server.access import check_access
from storyloom.server.admin_api import admin_api
from storyloom.server.monitoring import monitoring
from storyloom.server.replies import error_reply, reply
from storyloom.server.search_api import search_api

MAX_BODY_BYTES = 64_000_000


class IdConverter(PathConverter):
    """A caller's id may be a URL, or a path that starts with a slash."""

    regex = ".+"
    part_isolating = False


def create_app(loom: Storyloom | None = None) -> Flask:
    loom = loom or Storyloom()
    app = Flask(__name__)
    app.url_map.merge_slashes = False
    app.url_map.converters["id"] = IdConverter
    app.register_error_handler(Exception, error_reply)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.before_request(partial(check_access, loom.config.server))
    if origins := loom.config.server.cors_origins:
        # As patterns, since Flask-CORS would take some characters of a plain origin for one.
        exact = [
            re.compile(".*" if origin == "*" else re.escape(origin.rstrip("/")) + "$")
            for origin in origins
        ]
        CORS(app, resources="/api/*", origins=exact, always_send=False)
    for routes in (search_api, admin_api, monitoring):
        app.register_blueprint(routes(loom))
    for plugin, blueprint in loom.registry.call("register_routes", loom=loom):
        with blamed(f"plugin `{plugin}`"):
            app.register_blueprint(blueprint)

    @app.get("/")
    def home() -> Response:
        return reply(
            {"search": "/api/search?q=", "story": "/api/stories/<id>", "page": "/api/pages/<id>"}
        )

    @app.after_request
    def forbid_sniffing(response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app
