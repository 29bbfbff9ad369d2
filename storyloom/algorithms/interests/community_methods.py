"""The intuitive and the iterative method (Algorithms 1 and 2), on keyword communities."""

import math

import numpy as np
from msgspec import Struct

from storyloom.algorithms.interests.event import Event, Model, shares
from storyloom.algorithms.interests.network import Network, build_network, communities, pruned
from storyloom.algorithms.interests.settings import MOST_SUBTOPICS, InterestsSettings
from storyloom.algorithms.matrices import Floats, Indices, Matrix, membership


class Communities(Struct):
    keywords: Indices
    pages: Indices
    sites: Indices


def intuitive(event: Event, settings: InterestsSettings) -> Model:
    """An event's sub-topics, and each page's and site's shares of them.

    Sub-topics are the Louvain communities of the keyword network, and a site's interests are the
    mean of its pages' shares. Xuan, Luo, Lu and Zhang (2017), Algorithm 1.
    """
    network = build_network(event)
    return _model(event, network, detect(network, settings.seed))


def iterative(event: Event, settings: InterestsSettings) -> Model:
    """Like `intuitive`, but the layers' communities reshape each other in turn.

    `settings.rho` says how far. Xuan, Luo, Lu and Zhang (2017), Algorithm 2.
    """
    network = build_network(event)
    return _model(event, network, refine(network, event.published, settings.rho, settings.seed))


def detect(network: Network, seed: int) -> Communities:
    layers = network.keywords, network.pages, network.sites
    return Communities(*(communities(pruned(layer), seed) for layer in layers))


def refine(network: Network, published: Matrix, rho: float, seed: int) -> Communities:
    """Let each layer's communities reshape the next, until the keywords stop settling down.

    The layers of `network` are changed in place.
    """

    def reshape(layer: Floats, members: Matrix, labels: Indices) -> Indices:
        _mix(layer, _belonging(members, labels), rho)
        return communities(pruned(layer), seed)

    keywords = communities(pruned(network.keywords), seed)
    site_keywords, last_change = published @ network.uses, math.inf
    while True:
        sites = reshape(network.sites, site_keywords, keywords)  # equations 11 and 12
        pages = reshape(network.pages, published.T, sites)  # 13 and 14
        before, keywords = keywords, reshape(network.keywords, network.uses.T, pages)  # 15 and 16
        change = moved_nodes(before, keywords)
        if not 0 < change < last_change:
            return Communities(keywords, pages, sites)
        last_change = change


def moved_nodes(before: Indices, after: Indices) -> int:
    """How far two partitions differ, whatever their numbering: 0 only if they are the same."""
    overlaps = (membership(before) @ membership(after).T).toarray()
    return int(2 * len(before) - overlaps.max(axis=0).sum() - overlaps.max(axis=1).sum())


def _belonging(members: Matrix, labels: Indices) -> Floats:
    """The paper's indicator vectors, of unit length.

    A node is in a community if it has at least the usual share of its members there. If one member
    were enough, every large site would be in all of them.
    """
    counts = (members @ membership(labels).T).toarray()
    usual = counts.sum(axis=0) / counts.sum()
    inside = (counts > 0) & (shares(counts) >= usual - 1e-6)
    vectors: Floats = inside / np.sqrt(np.maximum(inside.sum(axis=1, keepdims=True), 1))
    return vectors.astype(np.float32)


def _mix(layer: Floats, vectors: Floats, rho: float) -> None:
    layer *= 1 - rho
    layer += (rho * vectors) @ vectors.T


def _model(event: Event, network: Network, found: Communities) -> Model:
    """A site's interests are the mean of its pages' shares of keyword weight in each community."""
    vectors = event.vectors[:, network.columns]
    # Communities come largest first, and a word or two on their own are no sub-topic.
    size = np.clip((np.bincount(found.keywords) >= 3).sum(), 1, MOST_SUBTOPICS)
    members = membership(found.keywords)[:size]
    pages = shares((vectors.power(2) @ members.T).toarray())
    subtopics = np.zeros((size, len(event.keywords)))
    subtopics[:, network.columns] = members.toarray() * vectors.sum(axis=0)
    return Model(
        shares(subtopics), pages, shares(event.published @ pages), found.pages, found.sites
    )
