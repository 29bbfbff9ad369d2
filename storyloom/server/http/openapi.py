"""The OpenAPI document, which SpecTree makes from the app's typed routes."""

from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any, cast

import msgspec
from flask import Flask
from spectree import Response, SecurityScheme, SpecTree
from spectree.model_adapter.msgspec_adapter import MsgspecModelAdapter
from spectree.models import SecureType, SecuritySchemeData
from spectree.plugins.flask_plugin import FlaskPlugin
from werkzeug.routing import Rule

from storyloom.config import ServerSettings
from storyloom.server.http.access import level_of
from storyloom.server.http.descriptions import ERRORS, INTRODUCTION, PARAMETERS
from storyloom.server.http.replies import ErrorReply
from storyloom.server.http.typed import operations
from storyloom.toolkit.routes import Operation

Json = dict[str, Any]
_SCHEME = "token"


class _Schemas(MsgspecModelAdapter):
    """All models are named in one pass, so that two plugins may each have a `Result`."""

    def __init__(self, models: list[Any]) -> None:
        super().__init__()
        roots, self.components = msgspec.json.schema_components(
            models, ref_template="#/components/schemas/{name}"
        )
        self.names = {}
        for number, (model, root) in enumerate(zip(models, roots, strict=True)):
            self.names[model] = root.get("$ref", f"Reply{number}").rpartition("/")[2]
            self.components.setdefault(self.names[model], root)

    def make_list_model(self, model: Any) -> Any:
        return list[model]

    def json_schema(self, model: Any, **options: Any) -> Json:
        return dict(self.components[self.names[model]])


def openapi_document(app: Flask, settings: ServerSettings) -> Json:
    typed = operations(app)
    parts = ((each.query, each.body, each.result) for each in typed.values())
    schemas = _Schemas([*{model: 0 for part in parts for model in part if model}, ErrorReply])

    class Routes(FlaskPlugin):
        """SpecTree describes the views but never wraps the served ones, which stay fast."""

        def parse_func(self, route: Any) -> Iterator[tuple[str, Callable[..., Any]]]:
            if route.endpoint in typed:
                for method in sorted(route.methods - {"HEAD", "OPTIONS"}):
                    yield method, _described(tree, app, route, method, settings)

    bearer = SecuritySchemeData(type=SecureType.HTTP, scheme="bearer")
    tree = SpecTree(
        backend=Routes,
        model_adapter=cast(Any, schemas),  # its own adapter does not fit its own Protocol
        naming_strategy=schemas.names.__getitem__,
        validation_error_model=ErrorReply,
        annotations=False,
        title="Storyloom",
        version=version("storyloom"),
        description=INTRODUCTION,
        security_schemes=[SecurityScheme(name=_SCHEME, data=bearer)],
    )
    with app.app_context():
        document: Json = tree.spec
    for methods in document["paths"].values():
        for described in methods.values():
            _refine(described, typed[described["operationId"]])
    queries = {schemas.names[each.query] for each in typed.values() if each.query}
    queries -= {schemas.names[each.body] for each in typed.values() if each.body}
    document["components"]["schemas"] = {
        name: schema for name, schema in sorted(schemas.components.items()) if name not in queries
    }
    return document


def _described(
    tree: SpecTree, app: Flask, rule: Rule, method: str, settings: ServerSettings
) -> Callable[..., Any]:
    view, operation = app.view_functions[rule.endpoint], operations(app)[rule.endpoint]
    level = level_of(view, method, rule.rule)
    guarded = level == "admin" or (level == "read" and bool(settings.read_token))
    errors = {503: True, 400: True, 401: guarded, 403: level == "admin"}
    errors |= {404: bool(rule.arguments), 413: bool(operation.body)}
    errors |= dict.fromkeys(operation.errors, True)
    responses: Json = {f"HTTP_{operation.status}": operation.result}
    for status in sorted(filter(errors.get, errors)):
        responses[f"HTTP_{status}"] = (ErrorReply, ERRORS.get(status))
    if operation.query or rule.arguments:
        responses["HTTP_414"] = (None, ERRORS[414])
    described: Callable[..., Any] = tree.validate(
        query=operation.query,
        json=operation.body,
        resp=Response(**responses),
        tags=[rule.endpoint.partition(".")[0]],
        security={_SCHEME: []} if guarded else None,
        validation_error_status=400,
        operation_id=rule.endpoint,
    )(view)
    return described


def _refine(described: Json, operation: Operation) -> None:
    """Add what SpecTree cannot know."""
    described["operationId"] = described["operationId"].replace(".", "_")
    # `meta.NAME` is a family of parameters, for which OpenAPI has no notation.
    described["parameters"] = [each for each in described["parameters"] if each["name"] != "meta"]
    for parameter in described["parameters"]:
        schema = parameter["schema"] or {"type": "string", "minLength": 1}
        # In a URL, no value is said by leaving the parameter out.
        for choice in schema.pop("anyOf", ()):
            schema |= {} if choice == {"type": "null"} else choice
        if schema.get("default") in (None, "", []):
            schema.pop("default", None)
        if "enum" in schema:
            schema["type"] = "string"
        parameter["schema"] = schema
        if not parameter["required"] and schema.get("type") != "array":
            parameter["allowEmptyValue"] = True
        parameter["description"] = parameter["description"] or PARAMETERS.get(parameter["name"], "")
    if operation.media_types:
        content: Json = {kind: {} for kind in operation.media_types}
        described["responses"][str(operation.status)]["content"] = content
    if "requestBody" in described and operation.body:
        fields = msgspec.structs.fields(operation.body)
        described["requestBody"]["required"] = any(field.required for field in fields)
