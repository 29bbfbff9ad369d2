"""The paper's experiment, beside a measure that a model with no distinctions cannot win."""

from collections.abc import Callable, Mapping
from datetime import UTC
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from loky import ProcessPoolExecutor
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

from storyloom.algorithms.interests.event import Event, Model, shares
from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.plugins.interests.mining import fit
from storyloom.plugins.interests.stability import daily_slices, site_stability

PLOT = Path(__file__).resolve().parents[1] / "docs/images/interests.png"
RHOS = [step / 10 for step in range(1, 11)]
CUTS = (0.4, 0.55, 0.7)
FEWEST_EARLIER, FEWEST_LATER = 5, 3
Miner = Callable[[Event], Model]
Scores = dict[str, tuple[float, float]]


def one_subtopic(event: Event) -> Model:
    """The control: it says that all sites are the same."""
    pages, sites = np.ones((len(event.copies), 1)), np.ones((len(event.sites), 1))
    return Model(shares(event.counts.sum(axis=0)[None]), pages, sites)


def by(**settings: object) -> Miner:
    return partial(fit, settings=InterestsSettings(**settings))


MINERS: dict[str, Miner] = {
    "intuitive": by(method="intuitive"),
    **{f"iterative {rho}": by(method="iterative", rho=rho) for rho in RHOS},
    "wtm": by(method="wtm"),
    "clusters": by(method="clusters"),  # the start of `wtm` alone
    "one sub-topic": one_subtopic,
}


def mean_stability(event: Event, miner: Miner) -> float:
    sites = site_stability((day.sites, miner(day)) for day in daily_slices(event, UTC))
    return fmean(site.similarity for site in sites)


def foresight(event: Event, miner: Miner, cut: float) -> float:
    """The chance that a site's earlier interests rank its own later page above another site's.

    Every method's sub-topics are matched to the later pages in the same way, by cosine.
    """
    dated = np.flatnonzero([page[0].page.time is not None for page in event.copies])
    earlier, later = map(event.part, np.split(dated, [int(cut * len(dated))]))
    model = miner(earlier)
    subjects = shares((later.vectors @ normalize(model.subtopics).T) ** 4)
    sizes = earlier.published.sum(axis=1)
    leanings = model.interests - np.average(model.interests, axis=0, weights=sizes)
    own_pages = dict(zip(later.sites, later.published.toarray(), strict=True))
    return fmean(
        roc_auc_score(own_pages[site], (subjects @ leaning).round(9))
        for site, size, leaning in zip(earlier.sites, sizes, leanings, strict=True)
        if size >= FEWEST_EARLIER and np.sum(own_pages.get(site, 0)) >= FEWEST_LATER
    )


def score(event: Event, miner: Miner) -> tuple[float, float]:
    return mean_stability(event, miner), fmean(foresight(event, miner, cut) for cut in CUTS)


def report(events: Mapping[str, Event]) -> None:
    results: dict[str, Scores] = {}
    with ProcessPoolExecutor(env={"OPENBLAS_NUM_THREADS": "1"}) as pool:
        for name, event in events.items():
            scores = pool.map(partial(score, event), MINERS.values())
            results[name] = dict(zip(MINERS, scores, strict=True))
    print(f"{'Sim_s / foresight':18}", *(f"{name:>14}" for name in results))
    for miner in MINERS:
        cells = ("{:.3f} / {:.3f}".format(*scores[miner]) for scores in results.values())
        print(f"{miner:18}", *(f"{cell:>14}" for cell in cells))
    plot(results)


def plot(results: Mapping[str, Scores]) -> None:
    figure = Figure((10, 5.5), layout="constrained")
    panels = figure.subplots(2, len(results), sharex=True, sharey="row")
    for column, (name, scores) in enumerate(results.items()):
        for row, measure in enumerate(("Sim_s", "foresight (AUC)")):
            panel = panels[row, column]
            curve = [scores[f"iterative {rho}"][row] for rho in RHOS]
            panel.plot(RHOS, curve, "o-", color="C0", label="iterative")
            for miner, colour, style in (
                ("intuitive", "C1", "--"),
                ("wtm", "C2", "-"),
                ("clusters", "C3", "-."),
                ("one sub-topic", "grey", ":"),
            ):
                panel.axhline(scores[miner][row], color=colour, linestyle=style, label=miner)
            panel.set(
                title="" if row else name, xlabel="rho" * row, ylabel="" if column else measure
            )
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    PLOT.parent.mkdir(exist_ok=True)
    figure.savefig(PLOT, dpi=90)
    print(f"plot: {PLOT}")
