"""Cluster the stories that changed pages touch; in a full run, everything."""

import numpy as np
from numpy.typing import NDArray

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.matrices import Indices, as_pairs, dots, heaviest, nearest, number_each
from storyloom.algorithms.stories.reprints import describe_reprints, find_originals
from storyloom.jobs.candidates import candidate_pages
from storyloom.jobs.job import JobContext, ReadyAlgorithm
from storyloom.jobs.registry import blamed
from storyloom.jobs.regrouping import replace_records
from storyloom.model import PageState
from storyloom.plugins.stories.pins import PINS_SHELF, Pin
from storyloom.plugins.stories.saving import save_stories
from storyloom.store.protocol import Move

_CANDIDATE_DAYS = 14
_TOUCHED_NEIGHBOURS, _TOUCHING_SIMILARITY = 8, 0.08
_FADE = 0.3 + 0.7 * np.exp(-np.arange(60) / 7)

# For each page, the number of its story, and whether the page is new or edited.
Published = tuple[Indices, NDArray[np.bool_]]


def find_stories(context: JobContext) -> None:
    store = context.store
    selection = (
        None if context.full else candidate_pages(store, context.changed, "story", _CANDIDATE_DAYS)
    )
    corpus = Corpus(store.scan(selection))
    ready = context.algorithm(context.settings.algorithm)
    if context.full:
        rows = np.arange(len(corpus))
        labels, originals = cluster_pages(ready, corpus, rows)
    else:
        rows = touched_rows(corpus, context.changed)
        states = [corpus.states[row] for row in rows.tolist()]
        labels, originals = cluster_pages(ready, corpus, rows, _published(context, states))
    save_stories(context, corpus, rows, labels)
    _save_reprints(context, corpus, rows, originals)


def _published(context: JobContext, states: list[PageState]) -> Published:
    changed = {state.id for state in context.changed}
    # A page that an editor had to move would draw its old story and its new one together.
    moved = {page for page, pin in context.load_shelf(PINS_SHELF, Pin).items() if not pin.leads}
    stories = number_each((state.story, state.id in moved and state.id) for state in states)[1]
    return stories, np.array([state.id in changed for state in states], np.bool_)


def cluster_pages(
    ready: ReadyAlgorithm, corpus: Corpus, rows: Indices, published: Published | None = None
) -> tuple[Indices, Indices]:
    """For each row, a story label from 0 up, and the index into `rows` of its original."""
    if not len(rows):
        return rows, rows
    algorithm = ready.algorithm
    with blamed(f"algorithm `{algorithm.name}`"):
        if published and algorithm.revise:
            labels = np.asarray(algorithm.revise(corpus, rows, *published, ready.settings))
        else:
            labels = np.asarray(algorithm.cluster(corpus, rows, ready.settings))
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


def touched_rows(corpus: Corpus, changed: list[PageState]) -> Indices:
    """All pages of the stories that a changed page was in or resembles."""
    ids = {state.id for state in changed}
    rows = np.flatnonzero([state.id in ids for state in corpus.states])
    vectors = corpus.vectors
    first, second = as_pairs(
        rows, nearest(heaviest(vectors, 30), corpus.days, rows, _TOUCHED_NEIGHBOURS, _FADE)
    )
    alike = second[dots(vectors, first, vectors, second) >= _TOUCHING_SIMILARITY]
    stories = {corpus.states[row].story for row in (*rows.tolist(), *alike.tolist())}
    stories.update(state.story for state in changed)
    # An editor may have put copies into different stories.
    copies = {state.reprint_of for state in (*changed, *corpus.states) if state.story in stories}
    stories.update(state.story for state in corpus.states if state.reprint_of in copies)
    return np.flatnonzero([state.story in stories for state in corpus.states])
