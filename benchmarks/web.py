"""A results page against its API call, and the clustering of brought hits."""

import json
import statistics
from functools import partial
from urllib.parse import quote

from benchmarks.harness import Bench, Connection, Row, get, latency, server
from benchmarks.searching import query_words

SNIPPET_LENGTH, ROUNDS = 300, 20
CLUSTER_TARGETS = {100: 25, 1000: 180}  # hits, and milliseconds
# The page shows the site and entity filters, so its API call is the one with facets.
PAGE, ITS_CALL, PLAIN_CALL = "/search?q=", "/api/search?facets=true&q=", "/api/search?q="


def measure(bench: Bench) -> None:
    words = query_words(bench.pages("speed/zh-year"), 400)
    with server(bench.year) as connection:
        _pages(bench, connection, words)
        for name in ("zh-full", "en-full"):
            _clustering(bench, connection, name)


def _pages(bench: Bench, connection: Connection, words: list[str]) -> None:
    def ask(path: str, word: str) -> bytes:
        return get(connection, path + quote(word))

    for word in words:  # so that no path pays for reading the index from the disk
        ask(PLAIN_CALL, word)
    medians: dict[str, list[float]] = {PAGE: [], ITS_CALL: [], PLAIN_CALL: []}
    for _ in range(3):
        for path, found in medians.items():
            found.append(latency(partial(ask, path), words).median)
    page, call, plain = map(statistics.median, medians.values())
    print(f"median ms: page {page:.2f}, its API call {call:.2f}, without facets {plain:.2f}")
    bench.target("results page, times its API call", page / call, most=2)
    story = json.loads(get(connection, "/api/search"))["groups"][0]
    for path in (
        "/",
        f"/story/{quote(story['id'])}",
        f"/topic/{quote(story['topic'])}",
        f"/site/{quote(story['sites'][0]['site'])}",
        f"/api/atom?q={quote(words[0])}",
    ):
        print(f"{path}:", latency(partial(get, connection), [path] * ROUNDS))


def _clustering(bench: Bench, connection: Connection, name: str) -> None:
    cluster = partial(get, connection, "/api/cluster")
    hits = [
        _as_hit(page)
        for page in bench.pages(f"speed/{name}")
        if len(page["text"]) >= SNIPPET_LENGTH
    ]
    for count, target in CLUSTER_TARGETS.items():
        starts = (number * (len(hits) - count) // ROUNDS for number in range(ROUNDS + 1))
        first, *bodies = ({"hits": hits[at : at + count]} for at in starts)
        cluster(first)  # starts the process that clusters
        took = latency(cluster, bodies)
        print(f"/api/cluster, {count:,} hits of {name}: {took}")
        bench.target(f"clustering {count:,} hits of {name}, ms", took.median, most=target)


def _as_hit(page: Row) -> Row:
    hit = {name: page.get(name) for name in ("title", "url", "site", "published")}
    return hit | {"snippet": page["text"][:SNIPPET_LENGTH]}
