"""Sub-topics as clusters of whole stories: a method of its own, and the topic model's start."""

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy

from storyloom.algorithms.interests.event import Event, Model, shares
from storyloom.algorithms.interests.network import as_graph, communities, strongest_links
from storyloom.algorithms.interests.settings import MOST_SUBTOPICS, InterestsSettings
from storyloom.algorithms.matrices import Floats, Indices, Matrix, membership, unit_rows

_GROUPED_PAGES, _NEIGHBOURS, _SMALLEST_GROUP = 800, 25, 3
_RESOLUTIONS = (1, 2, 4, 8, 16, 64)
# Two pages of one site are alike partly in their wording, so their likeness counts for less.
_SAME_SITE = 0.7
# The modularity that a change to the former sub-topics must gain, and more in a small event.
_LEAST_GAIN, _GAIN_PAGES = 0.02, 1.5


def story_clusters(event: Event, settings: InterestsSettings) -> Model:
    """An event's sub-topics, with each page wholly in one, and each site's shares of them."""
    pages = cluster_pages(event, settings.subtopics, settings.seed)
    keywords = (event.counts.T @ pages).T
    return Model(shares(keywords + settings.beta), pages, shares(event.published @ pages))


def cluster_pages(event: Event, wanted: int, seed: int) -> Floats:
    """Pages x sub-topics, with a single 1 in each row. If `wanted` is 0 their number is chosen.

    Pages are linked to the most similar ones, and the pages of a story become one node. Each story
    goes to the nearest of that graph's Louvain communities. If the event has `former` sub-topics,
    they stay, except where one of the new communities is clearly better.
    """
    vectors, size = event.vectors, len(event.stories)
    rows = np.linspace(0, size - 1, min(size, _GROUPED_PAGES)).astype(np.int32)
    sample, writers = vectors[rows], event.writers[rows]
    likeness = (sample @ sample.T).toarray()
    likeness[writers[:, None] == writers] *= _SAME_SITE
    links = strongest_links(likeness, _NEIGHBOURS)
    labels = _communities(links, event.stories[rows], wanted, seed)
    large = np.clip((np.bincount(labels) >= _SMALLEST_GROUP).sum(), max(wanted, 1), MOST_SUBTOPICS)
    sums = membership(labels)[:large] @ sample
    if 0 < wanted < sums.shape[0]:
        sums = membership(_merged(sums, wanted)) @ sums
    found = event.by_story((vectors @ unit_rows(sums).T).toarray())
    if (event.former >= 0).any():
        kept = _carried_on(event, vectors)
        revised = kept if wanted else _revised(kept, found, links, rows)
        if (count := len(np.unique(revised))) <= MOST_SUBTOPICS and wanted in (0, count):
            found = revised
    found = np.unique(found, return_inverse=True)[1]
    pages: Floats = np.eye(wanted or found.max() + 1)[found]
    return pages


def _communities(links: Matrix, stories: Indices, wanted: int, seed: int) -> Indices:
    """Each page's community, numbered from the one with most pages."""
    stories = np.unique(stories, return_inverse=True)[1]
    members = membership(stories)
    between = members @ links @ members.T
    graph = as_graph(sparse.triu(between) + sparse.tril(between, -1).T)
    for resolution in _RESOLUTIONS:
        labels = communities(graph, seed, resolution)[stories]
        if labels.max() + 1 >= wanted:
            break
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def _merged(sums: Matrix, count: int) -> Indices:
    tree = hierarchy.ward(unit_rows(sums).toarray())
    labels: Indices = hierarchy.cut_tree(tree, count).ravel()
    return labels


def _carried_on(event: Event, vectors: Matrix) -> Indices:
    """A story stays where most of its older pages were. A new one goes to the nearest."""
    older = np.flatnonzero(event.former >= 0)
    former = np.unique(event.former[older], return_inverse=True)[1]
    centres = unit_rows(membership(former) @ vectors[older])
    votes = (vectors @ centres.T).toarray().astype(np.float64) / (2 * vectors.shape[0])
    votes[older, former] += 1
    return event.by_story(votes)


def _revised(kept: Indices, found: Indices, links: Matrix, rows: Indices) -> Indices:
    """Adopt each cluster of `found` that is clearly better: so sub-topics begin, split and join."""
    least = _LEAST_GAIN + _GAIN_PAGES / len(rows)
    quality = _modularity(links, kept[rows])
    for cluster in np.unique(found):
        trial = np.where(found == cluster, kept.max() + 1, kept)
        if (better := _modularity(links, trial[rows])) > quality + least:
            kept, quality = trial, better
    return kept


def _modularity(links: Matrix, labels: Indices) -> float:
    members = membership(labels)
    between = (members @ links @ members.T).toarray() / max(links.sum(), 1e-9)
    degrees = (between.sum(axis=0) + between.sum(axis=1)) / 2
    return float(between.trace() - degrees @ degrees)
