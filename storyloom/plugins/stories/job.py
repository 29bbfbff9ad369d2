"""Cluster the stories that changed pages touch; in a full run, everything."""

import numpy as np

from storyloom.plugins.corpus import Corpus
from storyloom.plugins.jobs import JobContext, ReadyAlgorithm
from storyloom.plugins.matrices import Indices, as_pairs, dots, heaviest, nearest
from storyloom.plugins.registry import blamed
from storyloom.plugins.regrouping import regroup
from storyloom.plugins.surroundings import surroundings

_SURROUNDING_DAYS = 14
_TOUCHED_NEIGHBOURS, _TOUCHING_SIMILARITY = 8, 0.08
_FADE = 0.3 + 0.7 * np.exp(-np.arange(60) / 7)


def find_stories(context: JobContext) -> None:
    store = context.store
    selection = (
        None if context.full else surroundings(store, context.changed, "story", _SURROUNDING_DAYS)
    )
    corpus = Corpus(store.scan(selection))
    rows = (
        np.arange(len(corpus), dtype=np.int32) if context.full else _touched_rows(context, corpus)
    )
    labels = run_algorithm(context.algorithm(context.settings.algorithm), corpus, rows)
    regroup(context, "story", corpus, rows, labels)


def run_algorithm(ready: ReadyAlgorithm, corpus: Corpus, rows: Indices) -> Indices:
    """Labels from 0 up, one for each row."""
    if not len(rows):
        return rows
    with blamed(f"algorithm `{ready.algorithm.name}`"):
        labels = np.asarray(ready.algorithm.cluster(corpus, rows, ready.settings))
        if labels.shape != rows.shape:
            raise ValueError(f"it returned {labels.size} labels for {len(rows)} pages")
        return np.unique(labels, return_inverse=True)[1].astype(np.int32)


def _touched_rows(context: JobContext, corpus: Corpus) -> Indices:
    """All pages of the stories that a changed page was in or resembles."""
    changed = {state.id for state in context.changed}
    rows = np.array(
        [row for row, state in enumerate(corpus.states) if state.id in changed], np.int32
    )
    vectors = corpus.vectors
    first, second = as_pairs(
        rows, nearest(heaviest(vectors, 30), corpus.days, rows, _TOUCHED_NEIGHBOURS, _FADE)
    )
    alike = second[dots(vectors, first, vectors, second) >= _TOUCHING_SIMILARITY]
    stories = {corpus.states[row].story for row in (*rows.tolist(), *alike.tolist())}
    stories.update(state.story for state in context.changed)
    return np.array(
        [row for row, state in enumerate(corpus.states) if state.story in stories], np.int32
    )
