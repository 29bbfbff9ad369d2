"""Saved pages against trafilatura on the same cores, tables against JSON Lines, and exports."""

import csv
import gzip
import json
import os
import re
import statistics
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

from benchmarks.harness import Bench, Row, command
from storyloom.config import Config
from storyloom.exporting.spreadsheets import xlsx_bytes
from storyloom.indexer.pipeline import read_pages
from storyloom.jobs.registry import Registry
from storyloom.runtime.workers import usable_cores
from storyloom.text.scripts import UNSPACED

COPIES, TABLE_ROWS = 25, 6000
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def measure(bench: Bench) -> None:
    _body_quality(bench.data / "html")
    _saved_pages(bench)
    _tables(bench)


def body_f1(found: str, gold: str) -> float:
    """Over runs of four words, a Chinese character counting as a word."""

    def runs(text: str) -> Counter[tuple[str, ...]]:
        words = _WORD.findall(text.lower())
        return Counter(zip(words, words[1:], words[2:], words[3:], strict=False))

    ours, theirs = runs(found), runs(gold)
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def _body_quality(folder: Path) -> None:
    gold = [json.loads(line) for line in (folder / "gold.jsonl").read_bytes().splitlines()]
    bodies = {str(folder / row["file"]): row["body"] for row in gold if row["body"]}
    pages, _ = read_pages(Config(), Registry(Config()).readers, bodies)
    found = {page.source: page.text for page in pages}
    ours = statistics.mean(body_f1(found.get(path, ""), body) for path, body in bodies.items())
    peer = statistics.mean(body_f1(_trafilatura(Path(path)), body) for path, body in bodies.items())
    print(f"body F1 on {len(bodies)} pages: {ours:.3f}; trafilatura {peer:.3f}")


def _trafilatura(path: Path) -> str:
    import trafilatura

    return trafilatura.extract(gzip.decompress(path.read_bytes()), include_comments=False) or ""


def _saved_pages(bench: Bench) -> None:
    originals = sorted((bench.data / "html/pages").iterdir())
    copies = bench.folder() / "pages"
    copies.mkdir()
    for number, path in enumerate(originals):
        content = gzip.decompress(path.read_bytes())
        for copy in range(COPIES):
            # A URL of its own, ahead of the page's, makes each copy a page to analyse and store.
            link = f'<link rel="canonical" href="https://a.example/{copy}/{number}">'.encode()
            packed = gzip.compress(link + content.removeprefix(b"\xef\xbb\xbf"), 1)
            (copies / f"{copy}-{path.name}").write_bytes(packed)
    paths = sorted(copies.iterdir())
    start, before = time.perf_counter(), os.times()
    with ProcessPoolExecutor(usable_cores()) as pool:
        list(pool.map(_trafilatura, paths, chunksize=10))
    peer, between = time.perf_counter() - start, os.times()
    cost = command(bench.folder(), "index", copies)
    theirs, ours = (sum(b[2:4]) - sum(a[2:4]) for a, b in pairwise((before, between, os.times())))
    print(f"processor time: trafilatura {theirs:.1f} s, index {ours:.1f} s")
    print(f"trafilatura, text only, on {len(paths):,} pages: {len(paths) / peer:.0f} pages/s")
    print(f"index: {len(paths) / cost.seconds:.0f} pages/s ({cost})")
    print(f"index of {len(originals)}: {command(bench.folder(), 'index', originals[0].parent)}")
    bench.target("saved pages, times trafilatura's speed", peer / cost.seconds, least=2)


def _tables(bench: Bench) -> None:
    for name in ("zh-full", "en-full"):
        # Without ids, which a table does not supply, so that every format gives the same pages.
        pages = [_without_id(page) for page in bench.pages(f"speed/{name}")[:TABLE_ROWS]]
        paths = {"jsonl": bench.write(pages), **_write_tables(bench.folder(), pages)}
        seconds: dict[str, float] = {}
        for form in ("jsonl", "csv", "xlsx", "csv", "jsonl"):
            folder = bench.folder()
            cost = command(folder, "index", paths[form])
            seconds[form] = min(cost.seconds, seconds.get(form, cost.seconds))
        print(f"{name}, index: " + ", ".join(f"{form} {s:.2f} s" for form, s in seconds.items()))
        bench.target(
            f"{name}, CSV time over JSON Lines", seconds["csv"] / seconds["jsonl"], most=1.2
        )
        costs = [f"{form} {command(folder, 'export', 'pages', '--format', form)}" for form in paths]
        print(f"{name}, export: {'; '.join(costs)}")


def _without_id(page: Row) -> Row:
    return {name: value for name, value in page.items() if name != "id"}


def _write_tables(folder: Path, pages: list[Row]) -> dict[str, Path]:
    names = list(dict.fromkeys(name for page in pages for name in page))
    rows = [names, *([page.get(name) for name in names] for page in pages)]
    with (folder / "pages.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    (folder / "pages.xlsx").write_bytes(b"".join(xlsx_bytes(rows, "pages", Config().zone)))
    return {form: folder / f"pages.{form}" for form in ("csv", "xlsx")}
