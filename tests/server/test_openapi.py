"""The OpenAPI document, and the server held to it."""

import re
import subprocess
import sys

import pytest
import schemathesis

from storyloom.server.app import create_app
from storyloom.server.http.typed import operations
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
    prefixed = app.test_client().get("/api/openapi.json", "http://localhost/news")
    assert prefixed.json["servers"] == [{"url": "/news"}]
    rules = (rule for rule in app.url_map.iter_rules() if rule.rule.startswith("/api/"))
    served = {rule.endpoint for rule in rules if "reference" not in rule.endpoint}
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


def test_the_manuals_plugin_gets_checked_input_and_a_description(open_loom, tmp_path, monkeypatch):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.S)[1]
    (tmp_path / "headlines.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    loom = open_loom(plugins=["headlines"])
    loom.add([{"title": "Ship blocks canal"}])
    client = create_app(loom).test_client()
    assert client.get("/api/headlines?q=canal").json == ["Ship blocks canal"]
    assert "`q`" in client.get("/api/headlines").json["error"]["message"]
    document = client.get("/api/openapi.json").json
    schemathesis.openapi.from_dict(document).validate()
    assert document["paths"]["/api/headlines"]["get"]["parameters"][0]["required"]
