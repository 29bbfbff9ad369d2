"""Serve the OpenAPI document, and Swagger UI from files on this machine."""

from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
from flask import Blueprint, Flask, Response, request, send_from_directory

from storyloom.config import ServerSettings
from storyloom.server.http.caching import tagged
from storyloom.toolkit.routes import needs

_DAY_SECONDS = 86_400


def reference(app: Flask, settings: ServerSettings) -> Blueprint:
    """These routes show no stored data, so they need no token."""
    routes = Blueprint("reference", __name__, url_prefix="/api")

    @lru_cache(maxsize=1)
    def encoded(root: str) -> bytes:
        from storyloom.server.http.openapi import openapi_document

        return msgspec.json.encode(openapi_document(app, settings) | {"servers": [{"url": root}]})

    @routes.get("/openapi.json")
    @needs("open")
    def document() -> Response:
        return tagged(Response(encoded(request.script_root or "/"), mimetype="application/json"))

    @routes.get("/docs/<any('swagger_bundle.js', 'swagger_style.css'):name>")
    @needs("open")
    def swagger(name: str) -> Response:
        package = find_spec("offapi")  # importing it would read three viewers into memory
        assert package and package.origin
        return send_from_directory(Path(package.origin).parent, name, max_age=_DAY_SECONDS)

    return routes
