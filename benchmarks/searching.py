"""A whole search against clustering its top hits at query time."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from functools import partial
from urllib.parse import quote

import rjieba
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.harness import Bench, Row, get, latency, server
from storyloom import Storyloom
from storyloom.text.scripts import simplify

FEWEST_MATCHES, MOST_MATCHES = 10, 50_000


def query_words(pages: Sequence[Row], count: int, seed: int = 2027) -> list[str]:
    """Words whose numbers of pages are spread evenly on a log scale, in random order."""
    frequency = Counter(
        word
        for page in pages
        for word in set(rjieba.cut(simplify(f"{page['title']} {page.get('text', '')}")))
        if len(word) > 1 and word.isalpha()
    )
    ranked = [word for word, n in frequency.most_common() if FEWEST_MATCHES <= n <= MOST_MATCHES]
    generator, bands = random.Random(seed), dict[int, list[str]]()
    for word in ranked:
        bands.setdefault(int(math.log2(frequency[word])), []).append(word)
    return [generator.choice(generator.choice(list(bands.values()))) for _ in range(count)]


def cluster_hits(texts: Sequence[str]) -> list[int]:
    """The peer: TF-IDF and average linkage, on the same fast segmenter as ours."""
    vectors = TfidfVectorizer(analyzer=rjieba.cut, sublinear_tf=True).fit_transform(texts)
    distances = 1 - (vectors @ vectors.T).toarray()
    model = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=0.8
    )
    return list(model.fit_predict(distances))


def measure(bench: Bench) -> None:
    words = query_words(bench.pages("speed/zh-year"), 400)
    with server(bench.year) as connection, Storyloom(bench.year / "data") as loom:

        def ask(word: str, extra: str = "") -> bytes:
            return get(connection, f"/api/search?{extra}q={quote(word)}")

        def top_hits(word: str) -> list[str]:
            groups = loom.search(word, group="none", size=200).groups
            return [f"{group.hits[0].title} {group.hits[0].snippet}" for group in groups]

        texts = {word: top_hits(word) for word in words}
        words = [word for word in words if len(texts[word]) > 1]
        calls = {
            "HTTP": ask,
            "Python": loom.search,
            "scikit-learn on the top 200 hits": lambda word: cluster_hits(texts[word]),
            "the same, with their retrieval": lambda word: cluster_hits(top_hits(word)),
        }
        # By turns, so that a slow spell of the machine falls on all alike.
        rounds = [[latency(call, words) for call in calls.values()] for _ in range(3)]
        found = list(map(min, zip(*rounds, strict=True)))
        for name, took in zip(calls, found, strict=True):
            print(f"{name}: {took}")
        for extra in ("facets=true", "sort=size", "sort=newest", "page=5"):
            print(f"HTTP, {extra}:", latency(partial(ask, extra=f"{extra}&"), words))
    http, _, peer, with_retrieval = (took.median for took in found)
    print(f"times the speed of the peer with retrieval: {with_retrieval / http:.1f}")
    bench.target("median search, times the peer's speed", peer / http, least=10)
