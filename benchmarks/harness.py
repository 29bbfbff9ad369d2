"""Run the product as users do, and print figures against their targets."""

import gzip
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple, Self

import psutil

from storyloom.config import ClusterSettings
from storyloom.store.elastic.cluster import Cluster

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
STORY_SETS = ("en-politics", "en-incidents", "en-headlines", "zh-events", "zh-stream")
CLUSTER = os.environ.get("TEST_OPENSEARCH_URL")  # as .ci/with-opensearch sets it
STORES = ("embedded", "opensearch") if CLUSTER else ("embedded",)
TOKEN = secrets.token_hex(16)
Row = dict[str, Any]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of all the command's processes together

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


class Loaded(NamedTuple):
    folder: Path
    pages: int
    costs: dict[str, Cost]


def cluster() -> Cluster:
    return Cluster(ClusterSettings(url=CLUSTER or "", client="opensearch"))


class Bench:
    def __init__(self, data: Path) -> None:
        self.data = data
        self.missed: list[str] = []
        self._scratch = tempfile.TemporaryDirectory()
        self._prefix = f"benchmark-{secrets.token_hex(4)}"
        self._stores: dict[tuple[str, str], Loaded] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if CLUSTER:
            with closing(cluster()) as engine:
                for name in engine.call("GET", f"/{self._prefix}*/_alias"):
                    engine.call("DELETE", f"/{name}")
        self._scratch.cleanup()

    def warm_up(self) -> None:
        """The first run on a machine compiles the kernels, which no later run pays for."""
        folder = self.folder()
        command(folder, "index", self.path("stories/zh-events"))
        command(folder, "run")

    def folder(self, store: str = "embedded") -> Path:
        """Commands run in it have a new, empty store of that kind."""
        folder = Path(tempfile.mkdtemp(dir=self._scratch.name))
        settings = 'data = "data"\n'
        if store != "embedded":
            settings += f'[elasticsearch]\nurl = "{CLUSTER}"\nclient = "opensearch"\nreplicas = 0\n'
            settings += f'prefix = "{self._prefix}-{folder.name}"\n'
        (folder / "config.toml").write_text(settings)
        return folder

    def path(self, name: str) -> Path:
        return self.data / f"{name}.jsonl.gz"

    def pages(self, name: str) -> list[Row]:
        with gzip.open(self.path(name), "rb") as lines:
            return [json.loads(line) for line in lines]

    def gold(self, name: str) -> dict[str, str]:
        return dict(json.loads((self.data / f"{name}.gold.json").read_bytes()))

    def write(self, pages: Iterable[Row]) -> Path:
        path = Path(tempfile.mkdtemp(dir=self._scratch.name)) / "pages.jsonl"
        with path.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(page, ensure_ascii=False) + "\n" for page in pages)
        return path

    def loaded(self, store: str = "embedded", size: str = "year") -> Loaded:
        """zh-year, or its last tenth, with all plugins run. Shared, so add no pages to it."""
        if (store, size) not in self._stores:
            pages = sorted(self.pages("speed/zh-year"), key=lambda page: page["published"])
            pages = pages if size == "year" else pages[-len(pages) // 10 :]
            folder = self.folder(store)
            costs = {
                "index": command(folder, "index", self.write(pages)),
                "run": command(folder, "run"),
            }
            print(f"{store}, {len(pages):,} pages: index {costs['index']}; run {costs['run']}")
            if (store, size) == ("embedded", "year"):
                self.target(
                    "zh-year peak memory, MB",
                    max(cost.megabytes for cost in costs.values()),
                    most=2000,
                )
            self._stores[store, size] = Loaded(folder, len(pages), costs)
        return self._stores[store, size]

    @property
    def year(self) -> Path:
        return self.loaded().folder

    def target(self, name: str, value: float, least: float = 0, most: float = float("inf")) -> None:
        met = least <= value <= most
        goal = f"at least {least:g}" if least else f"at most {most:g}"
        print(f"{'met   ' if met else 'MISSED'} {name}: {value:.4g} ({goal})", flush=True)
        if not met:
            self.missed.append(name)


def _arguments(arguments: Iterable[object]) -> list[str]:
    return [sys.executable, "-m", "storyloom", "--data", "data", *map(str, arguments)]


def command(folder: Path, *arguments: object) -> Cost:
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            _arguments(arguments), cwd=folder, stdout=subprocess.DEVNULL, stderr=errors
        )
        ended = threading.Thread(target=process.wait)
        ended.start()
        while ended.is_alive():
            peak = max(peak, memory(process.pid))
            ended.join(0.25)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"storyloom {arguments[0]} failed: {errors.read().decode()}")
    return Cost(time.perf_counter() - start, peak / 1e6)


def memory(pid: int) -> int:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    return 0


class Connection(HTTPConnection):
    pid: int  # the server's
    used = 0.0


@contextmanager
def server(folder: Path, **environment: str) -> Iterator[Connection]:
    """The schedule is off unless `environment` turns it on."""
    arguments = _arguments(("serve", "--port", 0))
    settings = {"STORYLOOM_SCHEDULE__ENABLED": "false", "STORYLOOM_SERVER__ADMIN_TOKEN": TOKEN}
    settings |= {"STORYLOOM_SERVER__LOG_LEVEL": "warning"} | environment
    with subprocess.Popen(
        arguments, cwd=folder, stdout=subprocess.PIPE, text=True, env=os.environ | settings
    ) as process:
        try:
            assert process.stdout
            connection = Connection(process.stdout.readline().split("//")[1].strip())
            connection.pid = process.pid
            get(connection, "/healthz")
            time.sleep(1)  # the other workers are still loading
            yield connection
            connection.close()
        finally:
            process.terminate()


def get(connection: Connection, path: str, body: object = None) -> bytes:
    """With a body, an admin's POST."""
    if time.monotonic() - connection.used > 20:  # the server hangs up after 30 idle seconds
        connection.close()
    if body is None:
        connection.request("GET", path)
    else:
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        connection.request("POST", path, json.dumps(body), headers)
    response = connection.getresponse()
    reply, connection.used = response.read(), time.monotonic()
    if response.status >= 300:
        sys.exit(f"{path}: {response.status} {reply!r}")
    return reply


class Latency(NamedTuple):
    median: float
    p95: float

    def __str__(self) -> str:
        return f"median {self.median:.1f} ms, p95 {self.p95:.1f} ms"


def latency(call: Callable[[Any], object], inputs: Sequence[Any]) -> Latency:
    """Each input is timed once, so no cache of results could help."""
    times = []
    for item in inputs:
        start = time.perf_counter()
        call(item)
        times.append((time.perf_counter() - start) * 1000)
    return Latency(statistics.median(times), statistics.quantiles(times, n=20)[-1])
