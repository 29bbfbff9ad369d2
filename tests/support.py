"""Drive the product from outside: real commands and a real server."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

import pytest

ROOT = Path(__file__).resolve().parents[1]
SAMPLE = ROOT / "storyloom" / "sample"
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the evaluation data is absent")


def sample_pages():
    files = sorted(SAMPLE.glob("*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def copies_of_sample(first, last):
    """Each in a year of its own."""
    return [
        page
        | {
            "id": f"{page['id']}-{n}",
            "published": page.get("published") and f"{2000 + n}{page['published'][4:]}",
        }
        for n in range(first, last)
        for page in sample_pages()
    ]


def sample_labels(kind):
    return json.loads((ROOT / "tests/data/sample-labels.json").read_bytes())[kind]


def write_pages(path, pages):
    path.write_text("".join(json.dumps(page) + "\n" for page in pages))
    return path


def hit_ids(loom, query="", **options):
    return {group.id for group in loom.search(query, group="none", size=1000, **options).groups}


def groups_of(loom, kind="story"):
    return {page.id: getattr(page, kind) for page in loom.export_pages()}


def partition(labels):
    groups = {}
    for page, label in labels.items():
        groups.setdefault(label, set()).add(page)
    return set(map(frozenset, groups.values()))


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


class Cli:
    def __init__(self, folder, python=sys.executable, **environment):
        self.folder, self.python, self.environment = folder, python, environment
        self.launcher = []

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [*self.launcher, self.python, "-m", "storyloom", *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | self.environment,
            encoding="utf-8",
            **{"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            | options,
        )

    def __call__(self, *arguments, status=0, stdin="", **options):
        process = self.start(*arguments, **options)
        try:
            out, errors = process.communicate(stdin, timeout=120)
        finally:
            process.kill()
        assert process.returncode == status, errors
        assert "Traceback" not in errors
        return subprocess.CompletedProcess(arguments, status, out, errors)

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    @contextmanager
    def serving(self, command="serve"):
        log = self.folder / "server.log"
        with log.open("a") as errors, self.start(command, "--port", 0, stderr=errors) as process:
            try:
                announced = re.search(r"http://\S+", process.stdout.readline())
                assert announced, log.read_text()
                yield Http(announced[0], process)
            finally:
                process.terminate()


class Http:
    def __init__(self, url, process):
        self.url, self.process = url, process
        self._opener = build_opener(ProxyHandler({}))

    def send(self, method, path, body=None, headers=None):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = Request(self.url + path, data, headers or {}, method=method)
        try:
            response = self._opener.open(request, timeout=120)
        except HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read()

    def get(self, path, status=200, **parameters):
        query = f"?{urlencode(parameters, doseq=True)}" if parameters else ""
        found, _, body = self.send("GET", path + query)
        assert found == status, body
        return json.loads(body)
