"""Cluster the stories that changed pages touch; in a full run, everything."""

import numpy as np

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.matrices import Indices, as_pairs, dots, heaviest, nearest
from storyloom.algorithms.stories.reprints import describe_reprints, find_originals
from storyloom.jobs.candidates import candidate_pages
from storyloom.jobs.job import JobContext, ReadyAlgorithm
from storyloom.jobs.registry import blamed
from storyloom.jobs.regrouping import replace_records
from storyloom.plugins.stories.saving import save_stories
from storyloom.store.protocol import Move

_CANDIDATE_DAYS = 14
_TOUCHED_NEIGHBOURS, _TOUCHING_SIMILARITY = 8, 0.08
_FADE = 0.3 + 0.7 * np.exp(-np.arange(60) / 7)


def find_stories(context: JobContext) -> None:
    store = context.store
    selection = (
        None if context.full else candidate_pages(store, context.changed, "story", _CANDIDATE_DAYS)
    )
    corpus = Corpus(store.scan(selection))
    rows = np.arange(len(corpus)) if context.full else _touched_rows(context, corpus)
    labels, originals = cluster_pages(context.algorithm(context.settings.algorithm), corpus, rows)
    save_stories(context, corpus, rows, labels)
    _save_reprints(context, corpus, rows, originals)


def cluster_pages(ready: ReadyAlgorithm, corpus: Corpus, rows: Indices) -> tuple[Indices, Indices]:
    """For each row, a story label from 0 up, and the index into `rows` of its original."""
    if not len(rows):
        return rows, rows
    with blamed(f"algorithm `{ready.algorithm.name}`"):
        labels = np.asarray(ready.algorithm.cluster(corpus, rows, ready.settings))
        if labels.shape != rows.shape:
            raise ValueError(f"it returned {labels.size} labels for {len(rows)} pages")
    originals = find_originals(corpus, rows)
    return np.unique(labels[originals], return_inverse=True)[1], originals


def _save_reprints(context: JobContext, corpus: Corpus, rows: Indices, originals: Indices) -> None:
    states = [corpus.states[row] for row in rows.tolist()]
    for state, original in zip(states, originals.tolist(), strict=True):
        if state.reprint_of != states[original].id:
            context.outcome.moves.append(Move(state.id, "reprint_of", states[original].id))
    replace_records(context, "reprint_of", states, describe_reprints(corpus, rows, originals))
    context.counts["reprints"] = int(np.count_nonzero(originals != np.arange(len(rows))))


def _touched_rows(context: JobContext, corpus: Corpus) -> Indices:
    """All pages of the stories that a changed page was in or resembles."""
    changed = {state.id for state in context.changed}
    rows = np.flatnonzero([state.id in changed for state in corpus.states])
    vectors = corpus.vectors
    first, second = as_pairs(
        rows, nearest(heaviest(vectors, 30), corpus.days, rows, _TOUCHED_NEIGHBOURS, _FADE)
    )
    alike = second[dots(vectors, first, vectors, second) >= _TOUCHING_SIMILARITY]
    stories = {corpus.states[row].story for row in (*rows.tolist(), *alike.tolist())}
    stories.update(state.story for state in context.changed)
    # An editor may have put copies into different stories.
    copies = {
        state.reprint_of for state in (*context.changed, *corpus.states) if state.story in stories
    }
    stories.update(state.story for state in corpus.states if state.reprint_of in copies)
    return np.flatnonzero([state.story in stories for state in corpus.states])
