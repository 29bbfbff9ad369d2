"""The website topic model: choose the number of sub-topics and a start, then sample."""

import numpy as np
from scipy.cluster import hierarchy

from storyloom.algorithms.interests.event import Event, Model
from storyloom.algorithms.interests.gibbs import Chain
from storyloom.algorithms.interests.network import communities, pruned
from storyloom.algorithms.interests.settings import MOST_SUBTOPICS, InterestsSettings
from storyloom.algorithms.matrices import Floats, Indices, Matrix, membership, unit_rows

_GROUPED_PAGES, _NEIGHBOURS, _SMALLEST_GROUP = 800, 25, 3
_RESOLUTIONS = (1, 2, 4, 8, 16, 64)


def website_topic_model(event: Event, settings: InterestsSettings) -> Model:
    """An event's sub-topics, and each page's and site's shares of them.

    A site's interests are the prior of its pages' shares, from which their words are drawn. Gibbs
    sampling fits the model, from `first_guess`. Xuan, Luo, Lu and Zhang (2017), Algorithm 3.
    """
    start = first_guess(event.vectors, settings.subtopics, settings.seed)
    return Chain(event.counts, event.published, start, settings).run()


def first_guess(vectors: Matrix, wanted: int, seed: int) -> Floats:
    """Pages x sub-topics, from the communities of similar pages; their number, if `wanted` is 0.

    From a random start the chain stays for thousands of sweeps where two subjects share one
    sub-topic and another is split.
    """
    size = vectors.shape[0]
    sample = vectors[np.linspace(0, size - 1, min(size, _GROUPED_PAGES)).astype(np.int32)]
    graph = pruned((sample @ sample.T).toarray(), _NEIGHBOURS)
    for resolution in _RESOLUTIONS:
        labels = communities(graph, seed, resolution)
        if labels.max() + 1 >= wanted:
            break
    large = np.clip((np.bincount(labels) >= _SMALLEST_GROUP).sum(), max(wanted, 1), MOST_SUBTOPICS)
    sums = membership(labels)[:large] @ sample
    if 0 < wanted < sums.shape[0]:
        sums = membership(_merged(sums, wanted)) @ sums
    nearest = (vectors @ unit_rows(sums).T).toarray().argmax(axis=1)
    guess: Floats = np.eye(wanted or sums.shape[0])[nearest]
    return guess


def _merged(sums: Matrix, count: int) -> Indices:
    tree = hierarchy.ward(unit_rows(sums).toarray())
    labels: Indices = hierarchy.cut_tree(tree, count).ravel()
    return labels
