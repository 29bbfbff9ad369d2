"""Make sub-topics readable: their telling keywords, a typical headline, a small network."""

from typing import Any

import numpy as np

from storyloom.algorithms.interests.event import Event, Model
from storyloom.algorithms.interests.network import association, pruned
from storyloom.algorithms.matrices import Floats, Indices, with_values
from storyloom.plugins.interests.results import KeywordLink, KeywordNode, Subtopic

_SHOWN_KEYWORDS, _LABEL_KEYWORDS, _SHOWN_NEIGHBOURS = 10, 3, 2


def rounded(values: Floats, digits: int = 4) -> Any:
    return values.astype(np.float64).round(digits).tolist()


def describe_subtopics(event: Event, model: Model) -> list[Subtopic]:
    telling = _telling_weights(model)
    main, publishers = model.pages.argmax(axis=1), event.published.sum(axis=0)
    typical = model.pages * (event.vectors @ np.sqrt(telling).T)
    has_title = np.array([bool(page[0].page.title) for page in event.copies])
    subtopics = []
    for number, weights in enumerate(telling):
        columns = _top_columns(weights)
        keywords = [event.keywords[column] for column in columns]
        row = np.lexsort((-typical[:, number], ~has_title, main != number))[0]
        stored = event.copies[row][0]
        subtopics.append(
            Subtopic(
                number,
                _label(keywords),
                keywords,
                rounded(model.subtopics[number, columns]),
                stored.headline,
                stored.page.id,
                pages=int(publishers[main == number].sum()),
                share=round(float(np.average(model.pages[:, number], weights=publishers)), 4),
            )
        )
    return subtopics


def keyword_network(event: Event, model: Model) -> tuple[list[KeywordNode], list[KeywordLink]]:
    """The keyword layer among just the keywords shown, which is few enough to draw."""
    telling = _telling_weights(model)
    columns = np.unique(np.concatenate([_top_columns(weights) for weights in telling]))
    owners = telling[:, columns].argmax(axis=0)
    keywords = [event.keywords[column] for column in columns]
    weights = rounded(model.subtopics[owners, columns])
    uses = event.counts[:, columns]
    graph = pruned(association(with_values(uses, np.ones(uses.nnz))), _SHOWN_NEIGHBOURS)
    return list(map(KeywordNode, keywords, owners.tolist(), weights)), [
        KeywordLink(source, target, round(link["weight"], 4))
        for source, target, link in graph.edges(data=True)
    ]


def _telling_weights(model: Model) -> Floats:
    """A keyword tells if it is frequent in a sub-topic, and more so than in the others."""
    phi = model.subtopics
    weights: Floats = phi * np.log1p(phi / phi.mean(axis=0)) ** 2
    return weights


def _top_columns(weights: Floats) -> Indices:
    columns = np.argsort(-weights, kind="stable")[:_SHOWN_KEYWORDS]
    return columns[: int((weights >= weights.max() / 100).sum())]


def _label(keywords: list[str]) -> str:
    """Of 示威 and 示威者, or nurse and nurses, one is enough."""
    chosen: list[str] = []
    for keyword in keywords:
        if not any(keyword in other or other in keyword for other in chosen):
            chosen.append(keyword)
    return ", ".join(chosen[:_LABEL_KEYWORDS])
