"""Story quality beside other methods, on whole sets and on a query's hits."""

import random
from collections import Counter
from statistics import mean

import numpy as np

from benchmarks.harness import STORY_SETS, Bench
from benchmarks.rivals import RIVALS, Level, tf_idf_by_time
from storyloom import Storyloom
from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.scoring import Score, score_grouping
from storyloom.config import Config
from storyloom.store.protocol import Among


def show(name: str, scores: list[Score]) -> float:
    precision, recall, f1 = (
        mean(getattr(score, part) for score in scores) for part in Score.__struct_fields__
    )
    print(
        f"{name:18}",
        *(f"{score.f1:.3f}" for score in scores),
        f" P {precision:.3f} R {recall:.3f} F1 {f1:.3f}",
        flush=True,
    )
    return f1


def measure(bench: Bench) -> None:
    looms = {name: Storyloom(bench.folder(), Config()) for name in STORY_SETS}
    golds = {name: bench.gold(f"stories/{name}") for name in STORY_SETS}
    for name, loom in looms.items():
        loom.index(bench.path(f"stories/{name}"))
        loom.run("stories")
    corpora = {name: Corpus(loom.store.scan()) for name, loom in looms.items()}

    def scores(cluster, settings) -> list[Score]:
        return [
            bcubed(golds[name], corpus, cluster(corpus, np.arange(len(corpus)), settings))
            for name, corpus in corpora.items()
        ]

    print("BCubed F1:", *STORY_SETS)
    found = {
        name: show(name, scores(ready.algorithm.cluster, ready.settings))
        for name, ready in looms[STORY_SETS[0]].registry.algorithms.items()
    }
    for name, (cluster, levels) in RIVALS.items():
        tried = {level: scores(cluster, Level(level)) for level in levels}
        best = max(tried, key=lambda level: mean(score.f1 for score in tried[level]))
        found[name] = show(f"{name} {best}", tried[best])
    bench.target("mean BCubed F1", found["learned"], least=0.91)
    print("On the hits of 50 queries a set:")
    results = [on_hits(looms[name], corpora[name], golds[name]) for name in STORY_SETS]
    for method in results[0]:
        print(
            f"{method:42}",
            *(f"{each[method]:.3f}" for each in results),
            f" mean {mean(each[method] for each in results):.3f}",
        )


def bcubed(gold: dict[str, str], corpus: Corpus, labels) -> Score:
    return score_grouping([gold[state.id] for state in corpus.states], labels).bcubed


def on_hits(loom: Storyloom, corpus: Corpus, gold: dict[str, str]) -> dict[str, float]:
    """The paper's online test: stored stories against clustering just the hits."""
    counts = Counter(corpus.title.indices.tolist())
    words = [corpus.spelling(column) for column, count in sorted(counts.items()) if count >= 10]
    learned, found = loom.registry.algorithms["learned"], {}
    for word in random.Random(0).choices(words, k=50):
        hits = [group.id for group in loom.search(word, group="none", size=200).groups]
        if len(hits) < 2:
            continue
        part = Corpus(loom.store.scan(Among("id", hits)))
        rows = np.arange(len(part))
        methods = {
            "stored stories": [state.story for state in part.states],
            "the default, on the hits alone": learned.algorithm.cluster(
                part, rows, learned.settings
            ),
            **{
                f"TF-IDF x time {level}, on the hits alone": tf_idf_by_time(
                    part, rows, Level(level)
                )
                for level in (0.06, 0.1, 0.15)
            },
        }
        for method, labels in methods.items():
            found.setdefault(method, []).append(bcubed(gold, part, labels).f1)
    return {method: mean(scores) for method, scores in found.items()}
