"""A timeline against a search for the same word."""

from benchmarks.harness import Bench, latency
from storyloom import Storyloom

# Each has over 5,000 matches in zh-year, and the first has about 48,000.
WORDS = (
    "中国",
    "美国",
    "疫情",
    "台湾",
    "香港",
    "拜登",
    "疫苗",
    "特朗普",
    "北京",
    "日本",
    "总统",
    "经济",
)
FEWEST_MATCHES = 5000


def measure(bench: Bench) -> None:
    with Storyloom(bench.year / "data") as loom:
        compare(bench, loom)


def compare(bench: Bench, loom: Storyloom) -> None:
    totals = {word: loom.search(word).total for word in WORDS}
    ratios = []
    for word in sorted(WORDS, key=totals.__getitem__):
        if totals[word] >= FEWEST_MATCHES:
            # By turns, so that a slow spell of the machine falls on both alike.
            rounds = [
                [latency(call, [word] * 2).median for call in (loom.search, loom.timeline)]
                for _ in range(3)
            ]
            search, timeline = map(min, zip(*rounds, strict=True))
            print(f"{word}, {totals[word]:,} matches: {timeline:.0f} ms, a search {search:.1f} ms")
            ratios.append(timeline / search)
    bench.target("timeline over 5,000 matches, times a search, at worst", max(ratios), most=20)
