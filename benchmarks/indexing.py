"""Index + stories against doing nothing but `jieba.cut` on the same text."""

import logging
import time

import jieba

from benchmarks.harness import Bench, command
from storyloom import Storyloom


def measure(bench: Bench) -> None:
    pages = bench.pages("speed/zh-full")
    jieba.setLogLevel(logging.WARNING)
    jieba.initialize()
    start = time.perf_counter()
    for page in pages:
        list(jieba.cut(f"{page['title']}\n{page.get('text', '')}"))
    peer = time.perf_counter() - start
    print(f"jieba.cut on zh-full: {peer:.1f} s, {len(pages) / peer:,.0f} pages/s")
    for name in ("zh-full", "en-full"):
        folder, path = bench.folder(), bench.path(f"speed/{name}")
        indexing, running = command(folder, "index", path), command(folder, "run", "stories")
        print(
            f"{name}: index {indexing}; stories {running}; again {command(folder, 'index', path)}"
        )
        if name == "zh-full":
            seconds = indexing.seconds + running.seconds
            bench.target("index + stories, times jieba.cut's speed", peer / seconds, least=2)
    with Storyloom(bench.folder()) as loom:
        start = time.perf_counter()
        loom.add(pages)
        loom.run("stories")
        print(f"zh-full from Python: {time.perf_counter() - start:.2f} s")
