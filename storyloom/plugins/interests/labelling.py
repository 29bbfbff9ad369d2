"""The sub-topics and their keyword network, as the API gives them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from storyloom.algorithms.interests.event import Event, Model
from storyloom.algorithms.interests.labels import Description, telling_weights
from storyloom.algorithms.interests.network import association, pruned
from storyloom.algorithms.matrices import Floats, present
from storyloom.plugins.interests.results import KeywordLink, KeywordNode, Subtopic

_SHOWN_NEIGHBOURS = 2


def rounded(values: Floats, digits: int = 4) -> Any:
    return values.astype(np.float64).round(digits).tolist()


def list_subtopics(
    event: Event, model: Model, descriptions: Sequence[Description], ids: Sequence[int]
) -> list[Subtopic]:
    main, publishers = event.by_story(model.pages), event.published.sum(axis=0)
    return [
        Subtopic(
            ids[place],
            described.label,
            [event.keywords[column] for column in described.keywords],
            rounded(model.subtopics[place, described.keywords]),
            event.copies[described.typical][0].headline,
            event.copies[described.typical][0].page.id,
            pages=int(publishers[main == place].sum()),
            share=round(float(np.average(model.pages[:, place], weights=publishers)), 4),
        )
        for place, described in enumerate(descriptions)
    ]


def keyword_network(
    event: Event, model: Model, descriptions: Sequence[Description], ids: Sequence[int]
) -> tuple[list[KeywordNode], list[KeywordLink]]:
    """The keyword layer among just the keywords shown, which is few enough to draw."""
    columns = np.unique(np.concatenate([described.keywords for described in descriptions]))
    owners = telling_weights(model)[:, columns].argmax(axis=0)
    keywords = [event.keywords[column] for column in columns]
    weights = rounded(model.subtopics[owners, columns])
    graph = pruned(association(present(event.counts[:, columns])), _SHOWN_NEIGHBOURS)
    return list(map(KeywordNode, keywords, [ids[owner] for owner in owners], weights)), [
        KeywordLink(source, target, round(link["weight"], 4))
        for source, target, link in graph.edges(data=True)
    ]
