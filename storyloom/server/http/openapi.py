"""The OpenAPI document of the app's typed routes. msgspec makes the schemas."""

import inspect
import re
from collections.abc import Callable, Iterator
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, get_type_hints

import msgspec
from flask import Flask
from werkzeug.routing import Rule

from storyloom.config import ServerSettings
from storyloom.server.http.access import level_of
from storyloom.server.http.descriptions import ERRORS, INTRODUCTION, PARAMETERS
from storyloom.server.http.replies import ErrorReply
from storyloom.server.http.typed import operations
from storyloom.toolkit.routes import Operation

Json = dict[str, Any]
_SCHEME = "token"
_ARGUMENT = re.compile(r"<(?:[^<>]+:)?(\w+)>")


def openapi_document(app: Flask, settings: ServerSettings) -> Json:
    typed = operations(app)
    rules = [rule for rule in app.url_map.iter_rules() if rule.endpoint in typed]
    models: list[Any] = [ErrorReply]
    for rule in rules:
        operation = typed[rule.endpoint]
        models += filter(None, (operation.body, operation.result))
        models += (kind for _, _, kind, _ in _inputs(rule, app.view_functions[rule.endpoint]))
    # All in one call, which names them apart even if two plugins each have a `Result`.
    roots, components = msgspec.json.schema_components(
        models, ref_template="#/components/schemas/{name}"
    )

    def schema(model: Any) -> Json:
        return dict(roots[models.index(model)])

    paths: dict[str, Json] = {}
    for rule in rules:
        view, methods = app.view_functions[rule.endpoint], rule.methods or set()
        for method in sorted(methods - {"HEAD", "OPTIONS"}):
            described = _operation(rule, method, view, typed[rule.endpoint], settings, schema)
            paths.setdefault(_ARGUMENT.sub(r"{\1}", rule.rule), {})[method.lower()] = described
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Storyloom",
            "version": version("storyloom"),
            "description": INTRODUCTION,
        },
        "paths": paths,
        "components": {
            "schemas": dict(sorted(components.items())),
            "securitySchemes": {_SCHEME: {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(
    rule: Rule,
    method: str,
    view: Callable[..., Any],
    operation: Operation,
    settings: ServerSettings,
    schema: Callable[[Any], Json],
) -> Json:
    def content(model: Any) -> Json:
        return {"application/json": {"schema": schema(model)}}

    level = level_of(view, method, rule.rule)
    guarded = level == "admin" or (level == "read" and bool(settings.read_token))
    possible = {
        400: True,
        401: guarded,
        403: level == "admin",
        404: rule.arguments,
        413: operation.body,
        414: operation.query or rule.arguments,
        429: level != "admin",
        503: True,
    }
    result: Json = {kind: {} for kind in operation.media_types} or content(operation.result)
    responses = {
        str(operation.status): {
            "description": HTTPStatus(operation.status).phrase,
            "content": result,
        }
    }
    for status in sorted({*operation.errors, *filter(possible.get, possible)}):
        meaning = ERRORS.get(status) or HTTPStatus(status).phrase
        responses[str(status)] = {"description": meaning, "content": content(ErrorReply)}
    summary, _, description = (inspect.getdoc(view) or rule.endpoint).partition("\n\n")
    described: Json = {
        "operationId": rule.endpoint.replace(".", "_"),
        "tags": [rule.endpoint.partition(".")[0]],
        "summary": summary,
        "description": description,
        "parameters": [
            _parameter(name, in_path, schema(kind), default)
            for name, in_path, kind, default in _inputs(rule, view)
        ],
        "responses": responses,
    }
    if operation.body:
        required = any(field.required for field in msgspec.structs.fields(operation.body))
        described["requestBody"] = {"required": required, "content": content(operation.body)}
    if guarded:
        described["security"] = [{_SCHEME: []}]
    return described


def _inputs(rule: Rule, view: Callable[..., Any]) -> Iterator[tuple[str, bool, Any, object]]:
    """Each parameter's name, whether it is in the path or the query, its type and default."""
    hints = get_type_hints(view, include_extras=True)
    for name in _ARGUMENT.findall(rule.rule):
        yield name, True, hints.get(name, str), msgspec.NODEFAULT
    for field in msgspec.structs.fields(hints["query"]) if "query" in hints else ():
        # `meta.NAME` is a family of parameters, for which OpenAPI has no notation.
        if field.name != "meta":
            made = field.default_factory is not msgspec.NODEFAULT
            yield field.encode_name, False, field.type, None if made else field.default


def _parameter(name: str, in_path: bool, schema: Json, default: object) -> Json:
    for choice in schema.pop("anyOf", ()):  # in a URL, None is said by leaving the parameter out
        schema |= {} if choice == {"type": "null"} else choice
    if all(isinstance(value, str) for value in schema.get("enum", [None])):
        schema["type"] = "string"
    required = default is msgspec.NODEFAULT
    if not required and default not in (None, ""):
        schema["default"] = default
    parameter = {
        "name": name,
        "in": "path" if in_path else "query",
        "required": required,
        "description": schema.pop("description", None) or PARAMETERS.get(name, ""),
        "schema": schema,
    }
    if in_path and schema.get("type") == "string":
        schema.setdefault("minLength", 1)
    if not required and schema.get("type") != "array":
        parameter["allowEmptyValue"] = True
    return parameter
