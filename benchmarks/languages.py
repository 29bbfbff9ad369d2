"""Links that must not be made, the cost of linking, and queries put into the other language."""

import random
import re
import time
from collections import Counter
from pathlib import Path

from benchmarks.harness import Bench
from storyloom import Storyloom
from storyloom.text.scripts import fold

MOVED_PAGES, PAGES_READ, RIGHT_SHARE = 400, 40, 0.7


def measure(bench: Bench) -> None:
    links(bench)
    with Storyloom(bench.year / "data") as loom:
        verdicts = judge_queries(loom, "en-to-zh")
    bench.target("English queries that find the right pages", verdicts["right"], least=34)
    bench.target("English queries that find wrong ones", verdicts["wrong"], most=2)
    with Storyloom(bench.folder() / "data") as loom:
        loom.index(bench.path("speed/en-full"))
        loom.run("entities")
        print(f"Chinese queries: {dict(judge_queries(loom, 'zh-to-en'))}")


def links(bench: Bench) -> None:
    """English stories of other years are moved, each whole, into the days of a mixed stream."""
    pages, story_of = bench.pages("languages/mixed-stream"), bench.gold("stories/en-politics")
    times = sorted(page["published"] for page in pages)
    others = sorted(bench.pages("stories/en-politics"), key=lambda page: story_of[page["id"]])
    moved = [
        page | {"published": random.Random(story_of[page["id"]]).choice(times)}
        for page in others[:MOVED_PAGES]
    ]
    with Storyloom(bench.folder() / "data") as loom:
        loom.add(pages + moved)
        seconds = {}
        for job in ("stories", "topics", "bilingual", *loom.registry.jobs):
            start = time.process_time()
            loom.run(job)
            seconds.setdefault(job, time.process_time() - start)
        print(", ".join(f"{job} {each:.2f} s" for job, each in seconds.items()))
        own = seconds.pop("bilingual")
        bench.target(
            "linking, as a share of the other jobs", own / sum(seconds.values()), most=0.15
        )
        stories = {loom.page(page["id"]).story for page in moved}
        linked = sum(map(bool, loom.searcher.other_languages("story", stories).values()))
        print(f"{linked} of {len(stories)} moved stories have a link")
        bench.target("moved stories with a link", linked / len(stories), most=0.05)


def judge_queries(loom: Storyloom, name: str) -> Counter[str]:
    """Each line has a query, and patterns joined by `&` that most of its pages must all fit."""
    verdicts: Counter[str] = Counter()
    for line in (Path(__file__).parent / "queries" / f"{name}.tsv").read_text("utf-8").splitlines():
        q, patterns = line.split("\t")
        verdict, other = "none", loom.search(q).translation
        if other:
            found = loom.search(other.q, group="none", sort="newest", size=PAGES_READ, hits=0)
            pages = [loom.page(group.id) for group in found.groups]
            texts = [fold(f"{page.title} {page.text}") for page in pages]
            fitting = sum(all(re.search(x, text) for x in patterns.split("&")) for text in texts)
            verdict = "right" if fitting >= RIGHT_SHARE * len(texts) else "wrong"
        if verdict != "right":
            print(f"{verdict}: {q}, {other and other.q}")
        verdicts[verdict] += 1
    return verdicts
