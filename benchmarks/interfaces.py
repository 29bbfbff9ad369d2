"""Each kind of request through Python, HTTP and the command line, on each store and size."""

import time
from urllib.parse import quote, urlencode

from benchmarks.harness import STORES, Bench, command, get, latency, memory, server
from benchmarks.searching import query_words
from storyloom import Storyloom
from storyloom.plugins.interests.requests import Scope

_TIMES = 20


def searches(words: list[str], site: str) -> dict[str, list[dict]]:
    """Parameters that all three interfaces name alike."""
    common = ["中国", "美国", "的", "疫情", "表示"] * (_TIMES // 5)
    return {
        "flat list (the baseline)": [{"q": word, "group": "none"} for word in words],
        "a word": [{"q": word} for word in words],
        "very common word": [{"q": word} for word in common],
        "phrase": [{"q": f'"{word}的"'} for word in words],
        "OR and exclusion": [
            {"q": f"{one} OR {other} -台湾"}
            for one, other in zip(words, reversed(words), strict=True)
        ],
        "site and days": [{"q": f"{word} from:2021-06-01", "site": site} for word in words],
        "by topic": [{"q": word, "group": "topic"} for word in words],
        "page 100": [{"q": word, "page": 100} for word in common],
        "empty query": [{"q": ""}] * _TIMES,
    }


def measure(bench: Bench) -> None:
    pages = bench.pages("speed/zh-year")
    words = query_words(pages, _TIMES, seed=8)
    for store in STORES:
        for size in ("tenth", "year"):
            folder = bench.loaded(store, size).folder
            print(f"\n{store}, {size}: median ms through Python, HTTP and the command line")
            with Storyloom(config=folder / "config.toml") as loom, server(folder) as connection:
                reading(loom, connection, folder, words)
                print(f"the server's processes: {memory(connection.pid) / 1e6:,.0f} MB")
        for count in (100, 10_000):
            adding(bench, store, pages[:count])
    for count in (100, 1000):
        clustering(bench, pages[:count])
    folder = bench.year
    for name, arguments in (
        ("--help", ["--help"]),
        ("search", ["search", "canal"]),
        ("a Chinese search", ["search", "缅甸军事政变"]),
    ):
        seconds = min(command(folder, *arguments).seconds for _ in range(5))
        bench.target(f"{name}, seconds from start to end", seconds, most=0.6)


def reading(loom: Storyloom, connection, folder, words: list[str]) -> None:
    def row(name, inputs, call, path, arguments) -> None:
        call(inputs[0]), get(connection, path(inputs[0]))
        medians = (
            latency(call, inputs).median,
            latency(lambda item: get(connection, path(item)), inputs).median,
        )
        shell = f"{command(folder, *arguments(inputs[0])).seconds * 1000:7.0f}" if arguments else ""
        print(f"{name:26}", *(f"{median:7.1f}" for median in medians), shell, flush=True)

    site = loom.search(facets=True).facets.sites[0].site
    for name, inputs in searches(words, site).items():
        row(
            name,
            inputs,
            lambda values: loom.search(**values),
            lambda values: f"/api/search?{urlencode(values)}",
            lambda values: [
                "search",
                *(value if key == "q" else f"--{key}={value}" for key, value in values.items()),
            ],
        )
    stories, topics = (
        [group.id for group in loom.search(group=kind, size=_TIMES).groups]
        for kind in ("story", "topic")
    )
    row(
        "largest stories",
        stories,
        loom.story,
        lambda story: f"/api/stories/{quote(story)}",
        lambda story: ["search", "--story", story],
    )
    row(
        "largest topics",
        topics,
        loom.topic,
        lambda topic: f"/api/topics/{quote(topic)}",
        lambda topic: ["topic", topic],
    )
    days = [f"2021-06-{day}" for day in range(10, 30)]
    row(
        "trending",
        days,
        lambda day: loom.trending(day=day),
        lambda day: f"/api/trending?day={day}",
        lambda day: ["trending", "--day", day],
    )
    row(
        "interests of a topic",
        [topic.id for topic in loom.interests.topics().topics[:_TIMES]],
        lambda topic: loom.interests.overview(Scope(topic=topic)),
        lambda topic: f"/api/interests?topic={quote(topic)}",
        lambda topic: ["interests", "--topic", topic],
    )
    row(
        "a word's pages as CSV",
        words[:7],
        lambda word: list(loom.export("pages", word, format="csv")),
        lambda word: f"/api/export?q={quote(word)}",
        lambda word: ["export", "pages", word, "--format", "csv"],
    )
    row(
        "status",
        range(5),
        lambda _: loom.admin.status(),
        lambda _: "/metrics",
        lambda _: ["status"],
    )


def clustering(bench: Bench, hits: list[dict]) -> None:
    folder = bench.folder()
    with Storyloom(folder / "data") as loom, server(folder) as connection:
        calls = loom.cluster, lambda hits: get(connection, "/api/cluster", {"hits": hits})
        python, http = (latency(call, [hits] * 5).median for call in calls)
    shell = command(folder, "cluster", bench.write(hits))
    print(f"clustering {len(hits):,} hits:", end=" ")
    print(f"Python {python:.0f} ms, HTTP {http:.0f} ms, command line {shell}")


def adding(bench: Bench, store: str, pages: list[dict]) -> None:
    def timed(call) -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    with Storyloom(config=bench.folder(store) / "config.toml") as loom:
        python = timed(lambda: loom.add(pages))
    with server(bench.folder(store)) as connection:
        http = timed(lambda: get(connection, "/api/admin/pages", {"pages": pages}))
    shell = command(bench.folder(store), "index", bench.write(pages))
    print(f"{store}, adding {len(pages):,} pages:", end=" ")
    print(f"Python {python:.2f} s, HTTP {http:.2f} s, command line {shell}")
