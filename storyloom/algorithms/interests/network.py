"""The three-layer network of keywords, pages and sites (the paper's equations 4 to 9)."""

from typing import TypeAlias

import networkx as nx
import numpy as np
from msgspec import Struct
from scipy import sparse

from storyloom.algorithms.interests.event import Event
from storyloom.algorithms.matrices import Floats, Indices, Matrix, heaviest, with_values

Graph: TypeAlias = "nx.Graph[int]"
NEIGHBOURS = 10
_KEYWORDS_A_PAGE, _MOST_KEYWORDS = 25, 1000
_BLOCK = 500


class Network(Struct):
    """Each layer is a square of link strengths from 0 to 1, before pruning."""

    columns: Indices  # the event's keywords that are nodes
    uses: Matrix  # pages x nodes, ones
    keywords: Floats
    pages: Floats
    sites: Floats


def build_network(event: Event) -> Network:
    chosen = heaviest(event.vectors, _KEYWORDS_A_PAGE)
    weights = chosen.sum(axis=0)
    columns = np.sort(np.argsort(-weights, kind="stable")[:_MOST_KEYWORDS])
    columns = columns[weights[columns] > 0]
    uses = with_values(chosen, np.ones(chosen.nnz))[:, columns]
    keywords = association(uses)
    pages = lifted(keywords, uses)  # equations 6 and 7
    return Network(columns, uses, keywords, pages, lifted(pages, event.published))  # 8 and 9


def association(uses: Matrix) -> Floats:
    """Equations 4 and 5: the share of pages that use both keywords."""
    return normalised((uses.T @ uses).toarray() / np.float32(uses.shape[0]))


def lifted(layer: Floats, members: Matrix) -> Floats:
    """The layer above: two nodes are linked by the sum of the links between their members."""
    return normalised(members @ np.ascontiguousarray((members @ layer).T))


def normalised(layer: Floats) -> Floats:
    """In place. The sums grow with a node's size; over its link to itself they are cosines."""
    scale = 1 / np.sqrt(np.maximum(layer.diagonal(), 1e-12))
    layer *= scale
    layer *= scale[:, None]
    return layer


def pruned(layer: Floats, neighbours: int = NEIGHBOURS) -> Graph:
    return as_graph(strongest_links(layer, neighbours))


def as_graph(links: Matrix) -> Graph:
    """From the upper triangle of its links."""
    pairs = links.tocoo()
    graph: Graph = nx.empty_graph(links.shape[0])
    graph.add_weighted_edges_from(
        zip(pairs.row.tolist(), pairs.col.tolist(), pairs.data.tolist(), strict=True)
    )
    return graph


def strongest_links(layer: Floats, neighbours: int) -> Matrix:
    """The strongest spanning tree (a forest, if unlinked), and each node's strongest links.

    Each link is in the upper triangle.
    """
    size = len(layer)
    nodes = np.arange(size)
    # A small layer would stay complete, and so show no communities.
    count = min(neighbours, size // 4 + 1)
    strongest = np.vstack(
        [
            np.argpartition(-_off_diagonal(layer, start), count - 1, axis=1)[:, :count].copy()
            for start in range(0, size, _BLOCK)
        ]
    )
    first = np.concatenate([nodes, np.repeat(nodes, count)])
    second = np.concatenate([_tree_parents(layer), strongest.ravel()])
    first, second = np.divmod(
        np.unique(np.minimum(first, second) * size + np.maximum(first, second)), size
    )
    weights = layer[first, second]
    kept = (first != second) & (weights > 0)
    return sparse.csr_array((weights[kept], (first[kept], second[kept])), shape=layer.shape)


def _off_diagonal(layer: Floats, start: int) -> Floats:
    block = layer[start : start + _BLOCK].copy()
    np.fill_diagonal(block[:, start:], 0)
    return block


def _tree_parents(layer: Floats) -> Indices:
    """Prim's algorithm. NetworkX would first need an object for each of millions of links."""
    parents = np.zeros(len(layer), np.int64)
    best = np.full(len(layer), -1, layer.dtype)
    outside = np.ones(len(layer), np.bool_)
    for _ in range(len(layer)):
        node = best.argmax()
        outside[node], best[node] = False, -2
        closer = np.flatnonzero(outside & (layer[node] > best))
        best[closer], parents[closer] = layer[node, closer], node
    return parents


def communities(graph: Graph, seed: int, resolution: float = 1.0) -> Indices:
    """Each node's community by Louvain's method, numbered from the largest."""
    found = nx.community.louvain_communities(graph, resolution=resolution, seed=seed)
    labels = np.zeros(len(graph), np.int32)
    for label, nodes in enumerate(sorted(found, key=lambda nodes: (-len(nodes), min(nodes)))):
        labels[list(nodes)] = label
    return labels
