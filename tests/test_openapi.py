"""The OpenAPI document, and the server held to it."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
import schemathesis
from flask import Blueprint
from msgspec import Struct

from storyloom.plugins import needs, typed
from storyloom.server.app import create_app
from storyloom.server.typed import operations
from tests.newsroom import TOKEN, newsroom
from tests.support import ROOT


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    with newsroom(tmp_path_factory.mktemp("openapi")) as http:
        yield http


def test_the_document_is_valid_and_whole(http, sample):
    document = http.get("/api/openapi.json")
    assert document["openapi"].startswith("3.1")
    schemathesis.openapi.from_dict(document).validate()
    app = create_app(sample)
    rules = (rule for rule in app.url_map.iter_rules() if rule.rule.startswith("/api/"))
    served = {rule.endpoint for rule in rules if not rule.endpoint.startswith("reference.")}
    assert served <= operations(app).keys()
    described = [each for path in document["paths"].values() for each in path.values()]
    assert len(described) == len(operations(app))
    for operation in described:
        assert operation["summary"]
        assert all(parameter["description"] for parameter in operation["parameters"]), operation


# Deleting comes last, so that the other operations have pages to work on.
@pytest.mark.parametrize("choice", ["--exclude-path", "--include-path"])
def test_schemathesis_finds_no_failure(http, choice, monkeypatch):
    monkeypatch.setenv("SCHEMATHESIS_HOOKS", str(ROOT / "tests/refusals.py"))
    command = ["-m", "schemathesis.cli", "--config-file", ROOT / "tests/schemathesis.toml", "run"]
    command += [f"{http.url}/api/openapi.json", "--header", f"Authorization: Bearer {TOKEN}"]
    command += [choice, "/api/admin/delete"]
    run = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr


class Greeting(Struct, forbid_unknown_fields=True):
    times: int = 1


def test_a_plugin_describes_its_routes_without_the_server(loom, monkeypatch):
    routes = Blueprint("greeter", __name__)

    @routes.post("/api/greetings")
    @needs("read")
    @typed()
    def greet(query: Greeting) -> list[str]:
        """Say hello."""
        return ["hello"] * query.times

    registry = SimpleNamespace(call=lambda hook, loom: [("greeter", routes)])
    monkeypatch.setattr(loom, "registry", registry)
    client = create_app(loom).test_client()
    assert client.post("/api/greetings?times=2").json == ["hello", "hello"]
    assert "times" in client.post("/api/greetings?times=x").json["error"]["message"]
    described = client.get("/api/openapi.json").json["paths"]["/api/greetings"]["post"]
    assert (described["summary"], described["parameters"][0]["name"]) == ("Say hello.", "times")
