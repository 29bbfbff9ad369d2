"""Run the product as users do, and print figures against their targets."""

import gzip
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple, Self

import psutil

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
STORY_SETS = ("en-politics", "en-incidents", "en-headlines", "zh-events", "zh-stream")
Row = dict[str, Any]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of all the command's processes together

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


class Bench:
    def __init__(self, data: Path) -> None:
        self.data = data
        self.missed: list[str] = []
        self._scratch = tempfile.TemporaryDirectory()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._scratch.cleanup()

    def warm_up(self) -> None:
        """The first run on a machine compiles the kernels, which no later run pays for."""
        folder = self.folder()
        command(folder, "index", self.path("stories/zh-events"))
        command(folder, "run")

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch.name))

    def path(self, name: str) -> Path:
        return self.data / f"{name}.jsonl.gz"

    def pages(self, name: str) -> list[Row]:
        with gzip.open(self.path(name), "rb") as lines:
            return [json.loads(line) for line in lines]

    def gold(self, name: str) -> dict[str, str]:
        return dict(json.loads((self.data / f"{name}.gold.json").read_bytes()))

    def write(self, pages: Iterable[Row]) -> Path:
        path = self.folder() / "pages.jsonl"
        with path.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(page, ensure_ascii=False) + "\n" for page in pages)
        return path

    @cached_property
    def year(self) -> Path:
        """A store of zh-year, clustered. Benchmarks share it, so none may write to it."""
        folder = self.folder()
        indexing = command(folder, "index", self.path("speed/zh-year"))
        running = command(folder, "run", "stories")
        print(f"zh-year: index {indexing}; stories {running}")
        self.target(
            "zh-year peak memory, MB", max(indexing.megabytes, running.megabytes), most=2000
        )
        return folder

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


@contextmanager
def server(folder: Path) -> Iterator[HTTPConnection]:
    arguments = _arguments(("serve", "--port", 0))
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            connection = HTTPConnection(process.stdout.readline().split("//")[1].strip())
            get(connection, "/healthz")
            time.sleep(1)  # the other workers are still loading
            yield connection
            connection.close()
        finally:
            process.terminate()


def get(connection: HTTPConnection, path: str) -> bytes:
    connection.request("GET", path)
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        sys.exit(f"{path}: {response.status} {body!r}")
    return body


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
