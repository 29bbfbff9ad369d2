"""Index + stories against rjieba, Tantivy and scikit-learn on the same cores."""

import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import Bench, command
from storyloom import Storyloom


def measure(bench: Bench) -> None:
    for language in ("zh", "en"):
        name = f"{language}-full"
        folder, path = bench.folder(), bench.path(f"speed/{name}")
        indexing, running = command(folder, "index", path), command(folder, "run", "stories")
        print(
            f"{name}: index {indexing}; stories {running}; again {command(folder, 'index', path)}"
        )
        given = language, path.resolve(), bench.folder()
        peer = [_home_made(step, *given) for step in ("index", "stories")]
        print(f"{name}, rjieba, Tantivy and scikit-learn: index {peer[0]:.2f} s;", end=" ")
        print(f"stories {peer[1]:.2f} s")
        if language == "zh":
            limit = _home_made("cut", *given)
            print(f"the limit, bare rjieba.cut: {limit:.2f} s;", end=" ")
            print(f"index takes {indexing.seconds / limit:.1f} times that")
        ratio = sum(peer) / (indexing.seconds + running.seconds)
        bench.target(f"{name}, index + stories, times the libraries' speed", ratio, least=2)
    pages = bench.pages("speed/zh-full")
    with Storyloom(bench.folder()) as loom:
        start = time.perf_counter()
        loom.add(pages)
        loom.run("stories")
        print(f"zh-full from Python: {time.perf_counter() - start:.2f} s")


def _home_made(step: str, language: str, path: Path, folder: Path) -> float:
    start = time.perf_counter()
    program = [sys.executable, "-m", "benchmarks.home_made", step, language, path, folder]
    subprocess.run(list(map(str, program)), check=True, cwd=Path(__file__).parents[1])
    return time.perf_counter() - start
