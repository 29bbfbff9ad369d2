"""A million pages: copies of zh-year, each shifted back by whole years."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count, islice
from urllib.parse import quote

from benchmarks.harness import Bench, Row, command, get, latency, server
from benchmarks.searching import query_words

PAGES = 1_000_000


def shifted(pages: list[Row]) -> Iterator[Row]:
    for copy in count():
        for page in pages:
            day = date.fromisoformat(page["published"][:10]) - timedelta(365 * copy)
            yield page | {
                "id": f"{page['id']}-{copy}",
                "published": f"{day}{page['published'][10:]}",
            }


def measure(bench: Bench) -> None:
    pages, folder = bench.pages("speed/zh-year"), bench.folder()
    words, peak = query_words(pages, 400), 0.0
    for step in (
        ("index", bench.write(islice(shifted(pages), PAGES))),
        ("run", "stories"),
        ("run", "topics"),
    ):
        cost = command(folder, *step)
        print(f"{step[0]} {step[1] if step[0] == 'run' else ''}: {cost}", flush=True)
        peak = max(peak, cost.megabytes)
    print(f"on disk: {sum(path.stat().st_size for path in folder.rglob('*')) / 1e6:,.0f} MB")
    bench.target("a million pages, peak MB", peak, most=4000)
    found = []
    for store in (bench.year, folder):
        with server(store) as connection:
            found.append(
                latency(lambda word: get(connection, f"/api/search?q={quote(word)}"), words)
            )
    print(f"HTTP search on zh-year: {found[0]}; on a million: {found[1]}")
    bench.target("p95 on a million pages, ms", found[1].p95, most=50)
    bench.target("p95, times zh-year's", found[1].p95 / found[0].p95, most=PAGES / len(pages))
