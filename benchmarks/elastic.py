"""On a cluster: a grouped search against the engine's own request, and the same stories."""

from contextlib import closing
from statistics import median

from benchmarks.harness import CLUSTER, STORY_SETS, Bench, cluster, latency
from benchmarks.searching import query_words
from storyloom import Storyloom
from storyloom.text.tokens import phrase_tokens


def bare_request(word: str) -> dict:
    """What a program would send to get the ten best stories, with their days, sites and hits."""
    parts = {
        "best": {"max": {"script": "_score"}},
        "days": {"terms": {"field": "day", "size": 1000}},
        "sites": {"terms": {"field": "site"}},
        "hits": {"top_hits": {"size": 3, "_source": ["page"]}},
    }
    stories = {
        "terms": {"field": "story_key", "size": 10, "order": {"best": "desc"}},
        "aggs": parts,
    }
    query = {"match_phrase": {"words": " ".join(phrase_tokens(word))}}
    return {"size": 0, "track_total_hits": True, "query": query, "aggs": {"stories": stories}}


def measure(bench: Bench) -> None:
    if not CLUSTER:
        print("skipped: run it under .ci/with-opensearch")
        return
    words = query_words(bench.pages("speed/zh-year"), 1000)
    config = bench.loaded("opensearch").folder / "config.toml"
    with Storyloom(config=config) as loom, closing(cluster()) as engine:
        index = f"{loom.config.elasticsearch.prefix}-pages"
        calls = (
            loom.search,
            lambda word: engine.search(index, bare_request(word), request_cache="false"),
        )
        engine.call("PUT", f"/{index}/_settings", {"index.requests.cache.enable": False})
        rounds = [
            [latency(call, words[start : start + 50]).median for call in calls]
            for start in range(0, 1000, 50)
        ]
    ours, bare = map(median, zip(*rounds[10:], strict=True))  # the first half warms the JVM
    print(f"median search {ours:.1f} ms; the bare aggregation {bare:.1f} ms")
    bench.target("a grouped search, times the bare aggregation", ours / bare, most=2)
    differing = 0
    for name in STORY_SETS:
        found = []
        for store in ("embedded", "opensearch"):
            with Storyloom(config=bench.folder(store) / "config.toml") as loom:
                loom.index(bench.path(f"stories/{name}"))
                loom.run("stories")
                found.append({(page.id, page.story) for page in loom.export_pages()})
        differing += len(found[0] - found[1])
    bench.target(
        "pages of the story sets whose story differs between the stores", differing, most=0
    )
