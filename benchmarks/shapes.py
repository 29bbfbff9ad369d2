"""Awkward collections against an ordinary one of the same size."""

from benchmarks.harness import Bench, Row, command, latency
from benchmarks.searching import query_words
from storyloom import Storyloom

PAGES, LATE = 30_000, 200


def shapes(pages: list[Row]) -> dict[str, list[Row]]:
    model = pages[0]
    return {
        "ordinary": pages,
        "one huge story": [
            page
            | {
                "title": model["title"],
                "text": model["text"] + page["title"][:8],
                "published": model["published"],
            }
            if number % 2
            else page
            for number, page in enumerate(pages)
        ],
        "one site": [
            page | {"site": "one.example"} if number % 10 else page
            for number, page in enumerate(pages)
        ],
        "all undated": [page | {"published": None} for page in pages],
        "all on one day": [page | {"published": "2021-03-24"} for page in pages],
    }


def measure(bench: Bench) -> None:
    pages = sorted(bench.pages("speed/zh-year"), key=lambda page: page["published"])[-PAGES:]
    words, seconds = query_words(pages, 100, seed=9), {}
    for name, shaped in shapes(pages).items():
        folder = bench.folder()
        costs = [
            command(folder, *step)
            for part in (shaped[:-LATE], shaped[-LATE:])
            for step in (("index", bench.write(part)), ("run",))
        ]
        with Storyloom(folder / "data") as loom:
            largest = loom.search().groups[0]
            words_cost = latency(loom.search, words)
            story_cost = latency(loom.search, [largest.label] * 5)
        print(f"{name}: index {costs[0]}; run {costs[1]}; run on {LATE} more {costs[3]}")
        print(f"  search: {words_cost}; for the largest story, of {largest.size:,}: {story_cost}")
        seconds[name] = sum(cost.seconds for cost in costs)
    bench.target(
        "the worst shape, times the ordinary", max(seconds.values()) / seconds["ordinary"], most=3
    )
