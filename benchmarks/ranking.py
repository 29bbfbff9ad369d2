"""The time of a search, against the release that ranked stories by their best page."""

import json
import statistics
import subprocess
import sys
from configparser import ConfigParser
from pathlib import Path

from benchmarks.harness import Bench
from benchmarks.searching import query_words

RELEASE = "73c5704"
ROOT = Path(__file__).resolve().parents[1]
# CPU milliseconds for each word, so that other work on the machine hardly counts.
TIMER = """
import json, sys, time
from storyloom import Storyloom

with Storyloom(sys.argv[1]) as loom:
    loom.search("预热词典")
    for word in json.load(sys.stdin):
        start = time.process_time()
        loom.search(word)
        print((time.process_time() - start) * 1000)
"""


def run_in(source: Path, *arguments: object, stdin: str = "") -> str:
    """Python finds the package in the folder where it runs."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, cwd=source, input=stdin, encoding="utf-8")


def compare(bench: Bench, stores: dict[Path, Path], words: list[str]) -> None:
    """`stores` gives the data folder of the release's source, then of ours."""
    rounds: dict[Path, list[list[float]]] = {source: [] for source in stores}
    for _ in range(3):  # by turns, so that a slow spell of the machine falls on both alike
        for source, data in stores.items():
            times = run_in(source, "-c", TIMER, data, stdin=json.dumps(words))
            rounds[source].append(list(map(float, times.split())))
    released, ours = (list(map(min, *each)) for each in rounds.values())
    for average in (statistics.median, statistics.mean):
        name = average.__name__
        print(f"{name}: {average(ours):.2f} ms, released {average(released):.2f} ms")
        ratio = average(ours) / average(released)
        bench.target(f"{name} search, times the release's", ratio, most=1.2)


def measure(bench: Bench) -> None:
    source, data = bench.folder(), bench.folder() / "data"
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x"], cwd=source, input=archive, check=True)
    # The installed entry points name today's plugins, so the release gets its own.
    settings = ConfigParser()
    settings.read(source / "setup.cfg")
    (source / "storyloom-0.dist-info").mkdir()
    (source / "storyloom-0.dist-info/METADATA").write_text("Name: storyloom\nVersion: 0\n")
    plugins = settings["options.entry_points"]["storyloom"]
    (source / "storyloom-0.dist-info/entry_points.txt").write_text(f"[storyloom]{plugins}\n")
    for step in (("index", bench.path("speed/zh-year")), ("run", "stories", "topics")):
        run_in(source, "-m", "storyloom", "--data", data, *step)
    words = query_words(bench.pages("speed/zh-year"), 300)
    compare(bench, {source: data, ROOT: bench.year / "data"}, words)
