"""The sampler against tomotopy's LDA, whole events by size, then the paper's experiment."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote

import numpy as np
import tomotopy

from benchmarks import interests_quality
from benchmarks.harness import Bench, command, get, latency, server
from storyloom import Storyloom
from storyloom.algorithms.interests.clusters import cluster_pages
from storyloom.algorithms.interests.event import Event
from storyloom.algorithms.interests.gibbs import Chain
from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.plugins.interests.mining import METHODS, prepare
from storyloom.plugins.interests.requests import Scope

EVENTS = ("zh-myanmar", "zh-fukushima", "en-covid")
SUBTOPICS, SWEEPS = 16, 100
SEARCHED = ("中国", "美国", "疫情", "香港", "台湾", "经济", "总统", "疫苗")


def measure(bench: Bench) -> None:
    events = {name: load_event(bench, name) for name in EVENTS}
    for name, event in events.items():
        for gamma in (InterestsSettings().gamma, 10):  # at 10 a page mixes many sub-topics
            compare_samplers(bench, f"{name}, gamma {gamma}", event, InterestsSettings(gamma=gamma))
    measure_sizes(bench)
    interests_quality.report(events)


def load_event(bench: Bench, name: str) -> Event:
    with Storyloom(bench.folder()) as loom:
        loom.index(bench.path(f"events/{name}"))
        loom.run("stories")  # marks the reprints
        overview, event = prepare(list(loom.store.scan()), InterestsSettings())
    assert event, overview.problem
    return event


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    start = clock()
    work()
    return clock() - start


def compare_samplers(bench: Bench, name: str, event: Event, settings: InterestsSettings) -> None:
    """One thread each, the same tokens and sub-topics, in processor time after a burn-in."""
    counts = event.counts
    chain = Chain(counts, event.published, cluster_pages(event, SUBTOPICS, 0), settings)
    peer = tomotopy.LDAModel(k=SUBTOPICS, alpha=settings.alpha, eta=settings.beta, seed=0)
    peer.optim_interval = 0
    for start, end in zip(counts.indptr, counts.indptr[1:], strict=False):
        words = np.repeat(counts.indices[start:end], counts.data[start:end].astype(int))
        peer.add_doc(list(map(str, words)))
    samplers = (
        lambda: chain.advance(SWEEPS),
        lambda: peer.train(SWEEPS, workers=1),
    )
    rounds = [[seconds(work, time.process_time) for work in samplers] for _ in range(4)]
    assert peer.num_words == counts.sum()
    ours, theirs = peer.num_words * SWEEPS / np.median(rounds[1:], axis=0) / 1e6
    print(f"{name}: {ours:.1f} M tokens/s; tomotopy ({tomotopy.isa}) {theirs:.1f}")
    bench.target(f"{name}, times tomotopy's speed", ours / theirs, least=1)


def measure_sizes(bench: Bench) -> None:
    pages, costs = bench.pages("speed/zh-full"), {}
    for size in (500, 5000):
        folder = bench.folder()
        (folder / "config.toml").write_text("[schedule]\nenabled = false\n")
        command(folder, "index", bench.write(pages[:size]))
        for method in METHODS:
            costs[size, method] = command(folder, "interests", "--all", "--method", method)
            print(f"{size} pages, {method}, command line: {costs[size, method]}")
        print(f"{size} pages, cached, command line: {command(folder, 'interests', '--all')}")
        measure_python(folder, size)
        measure_server(folder, size)
    for method in METHODS:
        small, large = costs[500, method], costs[5000, method]
        bench.target(f"{method}, 5,000 pages over 500", large.seconds / small.seconds, most=12)
        bench.target(f"{method}, 5,000 pages, MB", large.megabytes, most=2000)


def measure_python(folder: Path, size: int) -> None:
    """A first day that excludes nothing makes a request that the cache has not seen."""
    with Storyloom(folder / "data") as loom:
        loom.interests.overview(Scope(q=SEARCHED[0], method="intuitive"))  # starts the worker
        for method in METHODS:
            ask = partial(loom.interests.overview, Scope(from_day="1990-01-01", method=method))
            first, again = seconds(ask), statistics.median(seconds(ask) for _ in range(5))
            print(f"{size} pages, {method}, Python: {first:.2f} s; cached {again * 1000:.0f} ms")


def measure_server(folder: Path, size: int) -> None:
    with server(folder) as connection, ThreadPoolExecutor(1) as thread:

        def search(word: str) -> bytes:
            return get(connection, f"/api/search?q={quote(word)}")

        idle = latency(search, SEARCHED * 20)
        asker = HTTPConnection(connection.host, connection.port)
        ask = partial(get, asker, "/api/interests?from=1991-01-01")
        mining = thread.submit(seconds, ask)
        time.sleep(0.3)
        busy = latency(search, SEARCHED * 20)
        print(f"{size} pages, HTTP: {mining.result():.2f} s; cached {seconds(ask) * 1000:.0f} ms")
        print(f"  search alone: {idle}; during that mining: {busy}")
        asker.close()
