"""Adding a day to a year against adding it to a month."""

from benchmarks.harness import Bench, command


def measure(bench: Bench) -> None:
    pages = bench.pages("speed/zh-year")
    days = sorted({page["published"][:10] for page in pages})
    seconds = {}
    for name, first in (("month", days[-33]), ("year", days[0])):
        folder = bench.folder()
        command(
            folder,
            "index",
            bench.write(page for page in pages if first <= page["published"][:10] < days[-3]),
        )
        command(folder, "run", "topics")
        costs = []
        for day in days[-3:]:
            path = bench.write(page for page in pages if page["published"].startswith(day))
            costs.append(
                [
                    command(folder, *step).seconds
                    for step in (("index", path), ("run", "stories"), ("run", "topics"))
                ]
            )
        index, stories, topics = (sum(step) / len(costs) for step in zip(*costs, strict=True))
        print(f"onto a {name}: index {index:.2f} s, stories {stories:.2f} s, topics {topics:.2f} s")
        print(f"an idle run on a {name}: {command(folder, 'run', 'topics')}")
        seconds[name] = index + stories + topics
    bench.target(
        "a day onto a year, times onto a month", seconds["year"] / seconds["month"], most=2
    )
