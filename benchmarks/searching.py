"""A whole search against clustering its top hits at query time."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from urllib.parse import quote

import rjieba
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.harness import Bench, Row, command, get, latency, server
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
    with server(bench.year) as connection:
        http = latency(lambda word: get(connection, f"/api/search?q={quote(word)}"), words)
        print(f"HTTP: {http}")
        for extra in ("facets=true", "sort=size", "sort=newest", "page=5"):
            path = f"/api/search?{extra}&q="
            print(
                f"HTTP, {extra}:",
                latency(lambda word, path=path: get(connection, path + quote(word)), words),
            )
        print("HTTP, empty query:", latency(lambda _: get(connection, "/api/search"), range(20)))
    with Storyloom(bench.year / "data") as loom:
        print("Python:", latency(loom.search, words))
        hits = [
            [loom.page(group.id) for group in loom.search(word, group="none", size=200).groups]
            for word in words
        ]
    texts = [[f"{page.title} {page.text}" for page in pages] for pages in hits if len(pages) > 1]
    peer = latency(cluster_hits, texts)
    print(f"scikit-learn on the top 200 hits, their retrieval not counted: {peer}")
    print("command line:", latency(lambda word: command(bench.year, "search", word), words[:10]))
    bench.target("median search, times the peer's speed", peer.median / http.median, least=10)
