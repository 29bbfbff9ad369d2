"""Give groups of pages a headline, keywords and entities."""

import re
from collections.abc import Iterator

import numpy as np

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.matrices import (
    Floats,
    Indices,
    Matrix,
    best_per_group,
    dots,
    heaviest,
    membership,
    with_values,
)
from storyloom.model import Group

_SHOWN_TERMS = 8
# A section tag in front, or a site's name behind. A plain headline makes a better label.
_CLUTTER = re.compile(r"^[\[【]|\s[-–—|｜]\s|--|[|｜_]|\]$")
_CLUTTER_MERIT = 0.7


def describe_groups(
    corpus: Corpus, rows: Indices, labels: Indices, ids: list[str], merits: Floats | None = None
) -> Iterator[tuple[int, Group]]:
    """Label and record of each group of two or more. `labels` gives each row's index into `ids`.

    `merits` favours some of the rows' headlines as labels.
    """
    sizes = np.bincount(labels, minlength=len(ids))
    shared = sizes[labels] > 1
    rows = rows[shared]
    groups, labels = np.unique(labels[shared], return_inverse=True)
    members, vectors = membership(labels), corpus.vectors[rows]
    centroids = members @ vectors
    by_group = np.argsort(labels, kind="stable")
    centrality = dots(centroids, labels[by_group], vectors, by_group)
    cluttered = [bool(_CLUTTER.search(corpus.headlines[row])) for row in rows.tolist()]
    weights = np.where(cluttered, _CLUTTER_MERIT, 1) * (1 if merits is None else merits[shared])
    centrality = (centrality * weights[by_group]).round(4)
    titled = np.diff(corpus.title.indptr)[rows[by_group]] > 0
    centrality = np.where(titled, centrality, -1 / (1 + centrality))
    central = rows[by_group[best_per_group(labels[by_group], centrality)]]
    # A word that several of the pages use says more of the group than one page's rare word.
    support = (members @ with_values(vectors, ~corpus.is_number[vectors.indices])).sqrt()
    keywords = _ranked(centroids.multiply(support).tocsr())
    entities = _ranked(members @ corpus.entity_vectors[rows])
    for group, row, terms, names in zip(groups, central, keywords, entities, strict=True):
        yield (
            group,
            Group(
                ids[group],
                corpus.headlines[row],
                int(sizes[group]),
                keywords=list(map(corpus.spelling, terms)),
                entities=list(map(corpus.entity_name, names)),
            ),
        )


def _ranked(weights: Matrix) -> Iterator[list[int]]:
    weights.sort_indices()
    top = heaviest(weights, _SHOWN_TERMS)
    columns, values, ends = top.indices.tolist(), top.data.tolist(), top.indptr.tolist()
    for row in range(top.shape[0]):
        places = sorted(range(ends[row], ends[row + 1]), key=values.__getitem__, reverse=True)
        yield [columns[place] for place in places]
