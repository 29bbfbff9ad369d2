"""The default algorithm: link pages by one small model, then the groups so made by another."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np
from msgspec import Struct
from scipy.special import expit, logit

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.linkage import average_linkage
from storyloom.algorithms.matrices import Floats, Indices, heaviest, row_numbers
from storyloom.algorithms.stories.group_features import Links, group_features
from storyloom.algorithms.stories.pair_features import PairFeatures
from storyloom.algorithms.stories.settings import LearnedSettings

WEIGHTS_FILE = "weights.json"
_PAGE_THRESHOLD = 0.3
# The surest merges come first, so that doubtful ones are judged with more evidence.
_GROUP_THRESHOLDS = (0.7, 0.6, 0.5, *[0.45] * 7)
_PLAIN_CHANCE = 0.55
_PAIRS_AT_ONCE = 200_000
# More pages are clustered a block at a time, each with the stories still open at its start.
BLOCK_PAGES, _OPEN_PAGES = 130_000, 10_000


class Network(Struct):
    """Logistic regression plus one small hidden layer."""

    linear: list[float]
    bias: float
    hidden: list[list[float]]
    hidden_bias: list[float]
    output: list[float]

    def __call__(self, features: Floats) -> Floats:
        """The log odds of each column."""
        linear, hidden, hidden_bias, output = (
            np.array(part, np.float32)
            for part in (self.linear, self.hidden, self.hidden_bias, self.output)
        )
        odds: Floats = linear @ features + output @ np.tanh(
            hidden @ features + hidden_bias[:, None]
        )
        return odds + self.bias


class Model(Struct):
    pages: Network
    groups: Network


@cache
def bundled_model() -> Model:
    return msgspec.json.decode(files(__package__).joinpath(WEIGHTS_FILE).read_bytes(), type=Model)


def cluster(
    corpus: Corpus, rows: Indices, settings: LearnedSettings, model: Model | None = None
) -> Indices:
    """Group pages into stories with two small fitted models.

    `rows` are the pages of `corpus` to group; the others are background for word weights and
    neighbourhoods. Returns a label for each of `rows`. Equal labels are one story.

    The first model gives each page and its nearest neighbours a chance of being one story, and
    average linkage (Sokal and Michener, 1958) joins them. The second model then merges the groups,
    the surest first. `scripts/fit_stories.py` fits both; docs/stories.md lists what they see.
    """
    networks = model or bundled_model()
    shift = float(logit(settings.granularity))

    def cluster_block(corpus: Corpus, rows: Indices) -> Indices:
        pages = PairFeatures(corpus, rows)
        links = link_pages(pages, lambda features: expit(networks.pages(features) - shift))
        return merge_groups(pages, links, lambda *pairs: expit(networks.groups(pairs[-1]) - shift))

    if len(rows) <= BLOCK_PAGES:
        return cluster_block(corpus, rows)
    labels = np.full(len(corpus), -1, np.int64)
    queue = _related_together(corpus, rows)
    done = 0
    for block in np.array_split(queue, -(-len(queue) // BLOCK_PAGES)):
        still_open = np.isin(labels, labels[queue[max(done - _OPEN_PAGES, 0) : done]])
        together = np.union1d(np.flatnonzero(still_open)[-BLOCK_PAGES // 2 :], block)
        labels[together] = (
            labels.max() + 1 + cluster_block(corpus.part(together), np.arange(len(together)))
        )
        done += len(block)
    return labels[rows]


def _related_together(corpus: Corpus, rows: Indices) -> Indices:
    """By day, and within a day or among the undated by main entity, where time cannot help."""
    main = heaviest(corpus.entities[rows], 1)
    entity = np.zeros(len(rows), np.int32)
    entity[row_numbers(main)] = main.indices
    return rows[np.lexsort((entity, np.floor(corpus.days[rows])))]


def link_pages(pages: PairFeatures, judge: Callable[[Floats], Floats]) -> Links:
    first, second = pages.candidates
    chances = np.empty(len(first), np.float32)
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        chances[part] = judge(pages(first[part], second[part]))
    return Links(first, second, np.ones_like(chances), chances, chances)


def merge_groups(
    pages: PairFeatures,
    links: Links,
    judge: Callable[[Indices, Indices, Indices, Floats], Floats],
    start: Indices | None = None,
) -> Indices:
    """`judge(labels, first, second, features)` gives each pair of groups its chance.

    `start` numbers groups that are already made, from 0 up.
    """
    if start is None:
        start = np.arange(len(pages.days))
    else:
        links = links.merged(start)
    sizes = np.bincount(start).astype(np.float64)
    means = links.total / (sizes[links.first] * sizes[links.second])
    merges = average_linkage(links.first, links.second, means, sizes, _PAGE_THRESHOLD)
    labels = merges[start]
    fresh = np.ones(labels.max() + 1)
    for threshold in _GROUP_THRESHOLDS:
        links = links.merged(merges)
        first, second, features, plainly_one = group_features(pages, labels, links, fresh)
        chances = np.maximum(judge(labels, first, second, features), _PLAIN_CHANCE * plainly_one)
        merges = average_linkage(first, second, chances, np.ones(len(fresh)), threshold)
        labels = merges[labels]
        # Look again only at the groups that grew, or that a lower threshold would merge.
        fresh = (np.bincount(merges) > 1).astype(np.float64)
        fresh[merges[first[chances >= _GROUP_THRESHOLDS[-1]]]] = 1
        if not fresh.any():
            break
    return labels
