"""Refit the weights that choose a timeline's days, on editors' timelines.

python -m scripts.fit_timelines            writes storyloom/algorithms/timelines/weights.json
python -m scripts.fit_timelines --check    scores each event by weights that never saw it
"""

import argparse
import json
import statistics
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from benchmarks.harness import DEFAULT_DATA, Bench
from storyloom import Storyloom
from storyloom.algorithms.timelines import days
from storyloom.answers.coverage import Coverage
from storyloom.answers.timelines import happenings, witnesses_by_day
from storyloom.search.request import Filters

LANGUAGES = ("en", "zh")
PENALTY = 0.1
# These sets hold one event each, from few sites, and the Chinese editors list days of publication.
# In a stream of many events, a short timeline misses the main ones without these least weights.
FLOORS = {
    "en": {"large stories": 0.5},
    "zh": {"large stories": 1.0, "named long after": 0.07, "named for its pages": 0.14},
}


class Reference(NamedTuple):
    event: str
    days: dict[int, str]  # the editor's words for each
    coverage: Coverage


def references(bench: Bench, language: str) -> Iterator[Reference]:
    """As in the literature, a search is given the span of the editor's timeline and its length."""
    pages = bench.pages(f"timelines/{language}-timelines")
    gold = json.loads((bench.data / "timelines" / f"{language}-timelines.gold.json").read_bytes())
    for event in dict.fromkeys(each["event"] for each in gold):
        with Storyloom(bench.folder() / "data") as loom:
            loom.add(page for page in pages if page["event"] == event)
            loom.run("stories")
            for each in (each for each in gold if each["event"] == event):
                told = {date.fromisoformat(day): text for day, text in each["days"].items()}
                filters = Filters(q=each["q"], from_day=min(told), to_day=max(told))
                yield Reference(
                    event,
                    {day.toordinal(): text for day, text in told.items()},
                    Coverage(loom.searcher, filters, len(told)),
                )


def fit(examples: Sequence[Reference]) -> dict[str, float]:
    """Each timeline weighs the same, and has an intercept that gives its share of chosen days.

    So few events cannot tell a negative weight from chance, so none is allowed.
    """
    parts = []
    for each in examples:
        candidates = np.array(sorted(witnesses_by_day(each.coverage)))
        features = days.day_features(each.coverage.evidence(), candidates)
        chosen = np.isin(candidates, list(each.days))
        share = (chosen.sum() + 1) / (len(chosen) + 2)
        weight = 1 / (share * (1 - share) * len(chosen) * len(examples))
        ones = np.ones(len(chosen))
        parts.append(
            np.column_stack([chosen, logit(share) * ones, weight * ones, *features.values()])
        )
    table = np.vstack(parts)
    (answers, intercepts, weights), values = table[:, :3].T, table[:, 3:]

    def loss(slopes: days.Values) -> tuple[float, days.Values]:
        odds = values @ slopes + intercepts
        return (
            weights @ (np.logaddexp(0, odds) - answers * odds) + PENALTY * slopes @ slopes,
            values.T @ (weights * (expit(odds) - answers)) + 2 * PENALTY * slopes,
        )

    floors = FLOORS[examples[0].coverage.language]
    bounds = [(floors.get(name, 0), None) for name in features]
    found = minimize(loss, np.zeros(len(features)), jac=True, bounds=bounds)
    return dict(zip(features, found.x.round(3).tolist(), strict=True))


def days_f1(reference: Reference, weights: dict[str, float]) -> float:
    found = {each.day for each in happenings(reference.coverage, len(reference.days), weights)}
    return 2 * len(found & reference.days.keys()) / (len(found) + len(reference.days))


def check(examples: Sequence[Reference]) -> str:
    events = {each.event for each in examples}
    unseen = {event: fit([each for each in examples if each.event != event]) for event in events}
    seen = fit(examples)
    left_out = statistics.mean(days_f1(each, unseen[each.event]) for each in examples)
    fitted = statistics.mean(days_f1(each, seen) for each in examples)
    return f"F1 of days {left_out:.3f} with each event left out of the fit, {fitted:.3f} with all"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA, help="the evaluation data")
    parser.add_argument("--check", action="store_true", help="score, and write nothing")
    arguments = parser.parse_args()
    with Bench(arguments.data) as bench:
        sets = {language: list(references(bench, language)) for language in LANGUAGES}
    if arguments.check:
        for language, examples in sets.items():
            print(f"{language}: {check(examples)}")
    else:
        weights = {language: fit(examples) for language, examples in sets.items()}
        Path(days.__file__).with_name("weights.json").write_text(json.dumps(weights, indent=1))


if __name__ == "__main__":
    main()
