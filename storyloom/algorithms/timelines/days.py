"""Score the days on which something may have happened."""

import json
import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Days: TypeAlias = NDArray[np.int64]  # as `date.toordinal`
Values: TypeAlias = NDArray[np.float64]
Weights: TypeAlias = Mapping[str, float]
_SOON, _WEEK, _LARGE_STORY = 2, 7, 6


class Tally(NamedTuple):
    """An amount on each of some days, which may repeat."""

    days: Days
    amounts: Values


class Mentions(NamedTuple):
    """One entry for each page and each day that its text names."""

    days: Days
    lags: Days  # days from the one named to the page's own
    weights: Values  # how far the page is about the subject
    in_lead: NDArray[np.bool_]


class Evidence(NamedTuple):
    published: Tally  # all matching pages
    read: Tally  # the pages that were read, each by how far it is about the subject
    begun: Tally  # each story's weight, on the day of its first page
    happened: Tally  # the same, on the day that its pages give for it
    mentions: Mentions


def typicality(pages: Sequence[Collection[str]]) -> list[float]:
    """How common each page's terms are among all the pages' terms. The mean is about 1."""
    counts = Counter(term for terms in pages for term in terms)
    logs = {term: math.log1p(count) for term, count in counts.items()}
    # A page of very few terms is not typical merely for having no rare one.
    means = [math.fsum(map(logs.__getitem__, terms)) / (len(terms) + 3) for terms in pages]
    return [(mean * len(means) / total) ** 2 for total in [sum(means) or 1] for mean in means]


def day_features(evidence: Evidence, days: Days) -> dict[str, Values]:
    """The features of some sorted days, by name.

    Each is the logarithm of a count, standardised over these days, so that one set of weights
    serves ten pages and ten thousand.
    """
    published, read, begun, happened, mentions = evidence

    def on(tally: Tally, first: int = 0, last: int = 0) -> Values:
        """The sum from `first` to `last` days after each day."""
        order = np.argsort(tally.days, kind="stable")
        known, running = tally.days[order], np.r_[0, tally.amounts[order].cumsum()]
        ends = np.searchsorted(known, days + last, "right"), np.searchsorted(known, days + first)
        sums: Values = running[ends[0]] - running[ends[1]]
        return sums

    def named(which: NDArray[np.bool_]) -> Values:
        return on(Tally(mentions.days[which], mentions.weights[which]))

    lags, every = mentions.lags, Tally(mentions.days, mentions.weights)
    fresh = (lags == 0) | (lags == 1)
    counts = {
        "pages": on(published),
        "pages next day": on(published, 1, 1),
        "pages next week": on(published, 1, _WEEK),
        "pages on the subject": on(read),
        "burst of pages": on(read) / (on(read, -3, -1) / 3 + 0.5),
        "pages with fresh news": on(Tally((mentions.days + lags)[fresh], mentions.weights[fresh])),
        "new stories": on(begun),
        "named before": named(lags < 0),
        "named that day": named(lags == 0),
        "named soon after": named((lags > 0) & (lags <= _SOON)),
        "named long after": named(lags > _SOON),
        "named in a lead": named(mentions.in_lead & (lags >= 0)),
        "named for its pages": on(every) / np.sqrt(on(published, 0, _SOON) / (_SOON + 1) + 1),
        "burst of mentions": on(every) / (on(every, -_WEEK, _WEEK) / (2 * _WEEK + 1) + 0.5),
    }
    logs = {name: np.log1p(count) for name, count in counts.items()}
    features = {name: (each - each.mean()) / (each.std() + 0.1) for name, each in logs.items()}
    large = np.log1p(on(Tally(happened.days, (happened.amounts / _LARGE_STORY) ** 3)))
    return features | {"large stories": large - large.mean()}


@cache
def fitted_weights(language: str) -> Weights:
    """Those of "en" or "zh". `python -m scripts.fit_timelines` writes them."""
    return dict(json.loads(files(__package__).joinpath("weights.json").read_bytes())[language])


def score_days(
    evidence: Evidence, candidates: Collection[int], weights: Weights
) -> dict[int, float]:
    """Score days by how likely an editor is to put them on a timeline.

    Input: when the matching pages were published, and which days those that were read name; the
    days to choose among; a weight for each of `day_features`.
    Result: each candidate's log odds, less those of the average one.
    Method: logistic regression with no negative weight, fitted to editors' timelines.
    Reference: the supervised date selection of DATEWISE (Gholipour Ghalandari and Ifrim, ACL 2020),
    with stories and bursts added to its counts of pages and mentions.
    """
    if not candidates:
        return {}
    days = sorted(candidates)
    features = day_features(evidence, np.array(days, np.int64))
    scores = np.sum([weights[name] * values for name, values in features.items()], axis=0)
    return dict(zip(days, scores.round(9).tolist(), strict=True))
