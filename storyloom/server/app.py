"""Put the Flask app together."""

from flask import Flask, Response
from werkzeug.routing import PathConverter

from storyloom.api import Storyloom
from storyloom.plugins.registry import blamed
from storyloom.server.replies import error_reply, reply
from storyloom.server.search_api import search_api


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
    app.register_blueprint(search_api(loom))
    for plugin, blueprint in loom.registry.call("register_routes", loom=loom):
        with blamed(f"plugin `{plugin}`"):
            app.register_blueprint(blueprint)

    @app.get("/")
    def home() -> Response:
        return reply(
            {"search": "/api/search?q=", "story": "/api/stories/<id>", "page": "/api/pages/<id>"}
        )

    @app.get("/healthz")
    def health() -> Response:
        return reply({"status": "ok"})

    @app.after_request
    def forbid_sniffing(response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app
