"""Refit the default algorithm's weights on the labelled story sets.

python -m scripts.fit_stories            writes storyloom/algorithms/stories/weights.json
python -m scripts.fit_stories --check    scores each set by models that never saw it
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.harness import DEFAULT_DATA, STORY_SETS, Bench, Row
from storyloom import Storyloom
from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.matrices import Floats, Indices, dots, incidence, nearest
from storyloom.algorithms.scoring import score_grouping
from storyloom.algorithms.stories import learned
from storyloom.algorithms.stories.learned import Model, Network, link_pages, merge_groups
from storyloom.algorithms.stories.pair_features import PairFeatures
from storyloom.config import Config

LABELLED_SETS = (*(f"stories/{name}" for name in STORY_SETS), "other/en-large")
HIDDEN_UNITS = 12
# About so many examples are kept of a whole set: of its pages, and of its groups in each round.
PAGE_EXAMPLES, GROUP_EXAMPLES = 8000, 1000
# Penalties on the hidden layers. Less fits these sets better and other sources worse.
PAGE_PENALTY, GROUP_PENALTY = 3e-3, 3e-4
# In log odds. A wrong merge costs more than a missed one, which a later round can still make.
CAUTION = 0.3
VARIANT_WEIGHT, STREAM_WEIGHT = 0.25, 0.5
HANDFULS, HANDFUL_WEIGHT = 20, 0.25 / 20
# Inside the year, a page this far from the labelled days is taken to be of another story.
FAR_DAYS, STREAM_DAYS = 5, 12
UNKNOWN = -1


class Sample(NamedTuple):
    """One labelled set, or a variant of it."""

    source: str
    variant: str
    weight: float
    pages: PairFeatures
    stories: Indices
    labelled: Any  # False for the stream's pages around the labelled ones


class Examples(NamedTuple):
    features: Floats
    answers: Floats
    weights: Floats


def analysed(bench: Bench, pages: list[Row]) -> Corpus:
    with Storyloom(bench.folder(), Config()) as loom:
        loom.add(pages)
        return Corpus(loom.store.scan())


def forms(bench: Bench, name: str) -> Iterator[tuple[str, list[Row]]]:
    """The set as it is, and with the less or more text that other users have."""
    pages = bench.pages(name)
    yield "plain", pages
    if any(page.get("text") for page in pages):
        length = 150 if "/zh-" in name else 300
        yield "headlines", [page | {"text": ""} for page in pages if page.get("title")]
        yield "snippets", [page | {"text": page.get("text", "")[:length]} for page in pages]
    if name == "stories/zh-stream":
        day = date.fromisoformat(pages[0]["published"][:10])
        near = [
            page
            for page in bench.pages("speed/zh-year")
            if -STREAM_DAYS <= (date.fromisoformat(page["published"][:10]) - day).days < STREAM_DAYS
        ]
        yield "in its stream", near + pages


def samples_of(name: str, form: str, corpus: Corpus, gold: dict[str, str]) -> Iterator[Sample]:
    """A plain set is also taken undated and in parts, so that one setting serves them all."""
    weight = {"plain": 1, "in its stream": STREAM_WEIGHT}.get(form, VARIANT_WEIGHT)
    yield as_sample(corpus, gold, name, form, weight)
    if form != "plain":
        return
    if np.isnan(corpus.days).mean() < 0.5:
        undated = corpus.part(np.arange(len(corpus)))
        undated.days = np.full(len(corpus), np.nan)
        yield as_sample(undated, gold, name, "undated", VARIANT_WEIGHT)
    for variant, share in (("half", 2), ("quarter", 4)):
        rows = np.random.default_rng(share).permutation(len(corpus))[: len(corpus) // share]
        yield as_sample(corpus.part(np.sort(rows)), gold, name, variant, VARIANT_WEIGHT)
    for rows in handfuls(corpus):
        yield as_sample(corpus.part(rows), gold, name, "handfuls", HANDFUL_WEIGHT)


def load_samples(bench: Bench) -> Iterator[Sample]:
    for name in LABELLED_SETS:
        for form, pages in forms(bench, name):
            yield from samples_of(name, form, analysed(bench, pages), bench.gold(name))


def handfuls(corpus: Corpus) -> Iterator[Indices]:
    """A few pages each, some of them alike, as in a new store or among a query's hits."""
    generator = np.random.default_rng(0)
    for _ in range(HANDFULS):
        seeds = generator.choice(len(corpus), generator.integers(2, 8))
        alike = nearest(corpus.vectors, corpus.days, seeds, 20, np.ones(1))
        yield np.union1d(seeds, alike[(alike >= 0) & (generator.random(alike.shape) < 0.2)])


def as_sample(
    corpus: Corpus, gold: dict[str, str], name: str, variant: str, weight: float
) -> Sample:
    labels = [gold.get(state.id, state.id) for state in corpus.states]
    labelled = np.array([state.id in gold for state in corpus.states])
    stories = np.unique(labels, return_inverse=True)[1]
    near = np.abs(corpus.days - corpus.days[labelled].mean()) < FAR_DAYS
    stories[near & ~labelled] = UNKNOWN
    features = PairFeatures(corpus, np.arange(len(corpus)))
    return Sample(name, variant, weight, features, stories, labelled)


def thinned(
    sample: Sample, features: Floats, answers: Floats, weights: Floats, count: int
) -> Examples:
    """Keep the weighty examples and a share of the rest, weighted up to stand for them all."""
    wanted = weights * np.where(answers > 0, 1, 0.3)
    share = np.minimum(1, count * sample.weight * wanted / max(wanted.sum(), 1e-9))
    keep = np.random.default_rng(0).random(len(share)) < share
    return Examples(features[:, keep], answers[keep], sample.weight * weights[keep] / share[keep])


def page_examples(sample: Sample) -> Examples:
    first, second = sample.pages.candidates
    known = (sample.stories[first] != UNKNOWN) & (sample.stories[second] != UNKNOWN)
    known &= sample.labelled[first] | sample.labelled[second]
    first, second = first[known], second[known]
    same = sample.stories[first] == sample.stories[second]
    # BCubed counts pages, not pairs, so the many pairs of a large story each count for less.
    sizes = np.bincount(sample.stories + 1)[sample.stories + 1]
    weights = (1 / sizes[first] + 1 / sizes[second]) ** 0.7
    return thinned(
        sample,
        sample.pages(first, second),
        same * 1.0,
        weights / max(weights[same].sum(), 3),
        PAGE_EXAMPLES,
    )


def group_examples(sample: Sample, links: Any, network: Network | None) -> list[Examples]:
    """The pairs of groups that a run meets: led by the network, or at first by the answers."""
    examples = []
    known = np.flatnonzero(sample.stories != UNKNOWN)
    stories = incidence(
        known, sample.stories[known], (len(sample.stories), sample.stories.max() + 1)
    )

    def judge(labels: Indices, first: Indices, second: Indices, features: Floats) -> Floats:
        counts = (
            incidence(labels, np.arange(len(labels)), (labels.max() + 1, len(labels))) @ stories
        )
        sizes = counts.sum(axis=1)
        same = dots(counts, first, counts, second) / np.maximum(sizes[first] * sizes[second], 1)
        labelled = np.bincount(labels, sample.labelled)
        weights = np.minimum(sizes[first], sizes[second]) ** 0.75 * (
            labelled[first] + labelled[second] > 0
        )
        examples.append(
            thinned(
                sample,
                features,
                (same > 0.5) * 1.0,
                weights / max(sample.labelled.sum(), 1),
                GROUP_EXAMPLES,
            )
        )
        if network:
            return expit(network(features))
        return same * (np.random.default_rng(0).random(len(same)) < 0.5)

    merge_groups(sample.pages, links, judge)
    return examples


def fit_network(examples: Sequence[Examples], penalty: float) -> Network:
    features, answers, weights = (
        np.concatenate(part, axis=-1) for part in zip(*examples, strict=True)
    )
    mean, scale = features.mean(axis=1), features.std(axis=1) + 1e-6
    inputs = np.vstack([(features - mean[:, None]) / scale[:, None], np.ones(len(answers))]).astype(
        np.float32
    )
    answers, weights = answers.astype(np.float32), (weights / weights.sum()).astype(np.float32)
    width = len(inputs)

    def unpack(flat: Floats) -> tuple[Floats, Floats, Floats]:
        return flat[:width], flat[width:-HIDDEN_UNITS].reshape(-1, width), flat[-HIDDEN_UNITS:]

    penalties = np.r_[np.full(width, 1e-5), np.full(HIDDEN_UNITS * (width + 1), penalty)]

    def loss(flat: Floats) -> tuple[float, Floats]:
        linear, hidden, output = unpack(flat.astype(np.float32))
        units = np.tanh(hidden @ inputs)
        odds = linear @ inputs + output @ units
        errors = weights * (expit(odds) - answers)
        slopes = (
            inputs @ errors,
            ((1 - units**2) * errors) @ inputs.T * output[:, None],
            units @ errors,
        )
        value = np.sum(weights * (np.logaddexp(0, odds) - answers * odds), dtype=np.float64)
        return value + penalties @ flat**2 / 2, np.concatenate(slopes, axis=None) + penalties * flat

    start = np.random.default_rng(0).normal(0, 0.1, len(penalties))
    linear, hidden, output = unpack(
        minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
    )
    # Fold the scaling into the weights, so that the product applies them to raw features.
    layers = np.vstack([linear, hidden])
    slopes = layers[:, :-1] / scale
    biases = layers[:, -1] - slopes @ mean
    parts = slopes[0], biases[0], slopes[1:], biases[1:], output
    return Network(*(part.round(4).tolist() for part in parts))


def probability(network: Network) -> Callable[..., Floats]:
    return lambda *arguments: expit(network(arguments[-1]))


def fit(samples: Sequence[Sample]) -> Model:
    pages = fit_network([page_examples(sample) for sample in samples], PAGE_PENALTY)
    links = [link_pages(sample.pages, probability(pages)) for sample in samples]
    examples: list[Examples] = []
    groups = None
    for _ in range(2):
        for sample, sample_links in zip(samples, links, strict=True):
            examples += group_examples(sample, sample_links, groups)
        groups = fit_network(examples, GROUP_PENALTY)
    assert groups
    groups.bias = round(groups.bias - CAUTION, 4)
    return Model(pages, groups)


def score(sample: Sample, model: Model) -> float:
    links = link_pages(sample.pages, probability(model.pages))
    found = merge_groups(sample.pages, links, probability(model.groups))
    return score_grouping(sample.stories[sample.labelled], found[sample.labelled]).bcubed.f1


def report(title: str, scores: Sequence[float]) -> None:
    print(
        f"{title:34}",
        *(f"{value:.3f}" for value in scores),
        f" mean {np.mean(scores):.3f}",
        flush=True,
    )


def check(samples: Sequence[Sample]) -> None:
    plain = [sample for sample in samples if sample.variant == "plain"]
    others = [
        fit([other for other in samples if other.source != sample.source]) for sample in plain
    ]
    report("fitted on the other five sets", list(map(score, plain, others)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument("--check", action="store_true")
    arguments = parser.parse_args()
    with Bench(arguments.data.resolve()) as bench:
        samples = list(load_samples(bench))
    print(f"{'BCubed F1':34}", *(Path(name).name for name in LABELLED_SETS))
    if arguments.check:
        check(samples)
        return
    model = fit(samples)
    Path(learned.__file__).with_name(learned.WEIGHTS_FILE).write_bytes(
        msgspec.json.encode(model) + b"\n"
    )
    for variant in dict.fromkeys(sample.variant for sample in samples):
        by_set = groupby(
            (each for each in samples if each.variant == variant), lambda each: each.source
        )
        report(variant, [np.mean([score(each, model) for each in same]) for _, same in by_set])


if __name__ == "__main__":
    main()
