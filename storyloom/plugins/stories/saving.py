"""Save clusters as stories, with the editors' corrections on top."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.labels import describe_groups
from storyloom.algorithms.matrices import Indices, number_each
from storyloom.jobs.job import JobContext
from storyloom.jobs.naming import make_names_searchable
from storyloom.jobs.regrouping import move_pages, newcomers, replace_records
from storyloom.model import Group, PageState
from storyloom.plugins.stories.following import follow_topics
from storyloom.plugins.stories.history import forget_deleted
from storyloom.plugins.stories.pins import PINS_SHELF, Pin
from storyloom.search.searcher import describe_page
from storyloom.store.groups import read_groups
from storyloom.store.names import NAMES_SHELF
from storyloom.store.protocol import Among


def save_stories(context: JobContext, corpus: Corpus, rows: Indices, labels: Indices) -> None:
    """`rows` hold all the pages of their stories."""
    states = [corpus.states[row] for row in rows.tolist()]
    pins, names = _pins(context, {state.id: state.story for state in states})
    _pin_follow_ups(context, corpus, rows, labels, pins)
    keys, labels = number_each(_pinned(states, pins, labels.tolist(), names))
    forced = {cluster: key for cluster, key in enumerate(keys) if isinstance(key, str)}
    ids = move_pages(context, "story", states, labels.tolist(), forced)
    former = read_groups(context.store, "story", None if context.full else ids)
    groups = {group.id: group for _, group in describe_groups(corpus, rows, labels, ids, former)}
    stories = [ids[label] for label in labels.tolist()]
    _save_records(context, states, stories, groups, names)
    if not context.full:
        follow_topics(context, states, stories)
    forget_deleted(context)
    make_names_searchable(context)


def save_corrected(
    context: JobContext, corpus: Corpus, moves: Mapping[str, str], former: Mapping[str, Group]
) -> list[str]:
    """Regroup whole stories by their pins and `moves` alone. Returns each page's story.

    A story keeps its label, or that of its `former` record, while it has a page with that headline.
    """
    states = corpus.states
    wanted = {state.id: moves.get(state.id, state.story) for state in states}
    pins, names = _pins(context, wanted)
    stories = [pins[page].story if page in pins else story for page, story in wanted.items()]
    ids, labels = number_each(stories)
    move_pages(context, "story", states, labels.tolist(), dict(enumerate(ids)))
    former = read_groups(context.store, "story", ids) | dict(former)
    headlines = set(zip(stories, corpus.headlines, strict=True))
    groups = {}
    for _, group in describe_groups(corpus, np.arange(len(corpus)), labels, ids):
        story, old = group.id, former.get(group.id)
        if old and (story in names or (story, old.label) in headlines):
            kept = {
                script: each for script, each in old.labels.items() if (story, each) in headlines
            }
            group = replace(
                old if old.size == group.size else group, id=story, label=old.label, labels=kept
            )
        groups[story] = group
    _save_records(context, states, stories, groups, names)
    return stories


def _pins(context: JobContext, stories: Mapping[str, str]) -> tuple[dict[str, Pin], dict[str, str]]:
    """The pins and the names that are in force. `stories` has the story of each page at hand."""
    pins = context.load_shelf(PINS_SHELF, Pin)
    for state in context.changed:
        if state.deleted and state.id in pins:
            del pins[state.id]
            context.save(state.id, None, PINS_SHELF)
    names = context.load_shelf(NAMES_SHELF, str)
    # A named story whose pinned pages have all left lives on in the pages that joined them.
    unpinned = names.keys() - {pin.story for pin in pins.values()}
    for page, story in stories.items():
        if story in unpinned and page not in pins:
            pins[page] = Pin(story)
            context.save(page, pins[page], PINS_SHELF)
    for story in names.keys() - {pin.story for pin in pins.values()}:
        del names[story]
        context.save(story, None, NAMES_SHELF)
    return pins, names


def _pin_follow_ups(
    context: JobContext, corpus: Corpus, rows: Indices, labels: Indices, pins: dict[str, Pin]
) -> None:
    """A new page joins a detached one if no other page of their cluster is as like it."""
    led = {pin.story for pin in pins.values() if pin.leads}
    detached = {page for page, pin in pins.items() if pin.story not in led}
    if not detached:
        return
    states = corpus.states
    sizes, new = Counter(states[row].story for row in rows.tolist()), newcomers(context, "story")
    for label in set(labels[[states[row].id in detached for row in rows.tolist()]].tolist()):
        cluster = rows[labels == label].tolist()
        fresh = [
            row
            for row in cluster
            if (page := states[row].id) in new and page not in pins and sizes[page] == 1
        ]
        older = sorted({*cluster} - {*fresh}, key=lambda row: states[row].id in detached)
        for row, like in most_alike(corpus, fresh, older).items():
            if states[like].id in detached:
                pins[states[row].id] = pins[states[like].id]
                context.save(states[row].id, pins[states[like].id], PINS_SHELF)


def most_alike(corpus: Corpus, rows: list[int], others: list[int]) -> dict[int, int]:
    """For each of `rows`, the one of `others` with the most similar words; the first in a tie."""
    if not (rows and others):
        return {}
    likeness = corpus.vectors[rows] @ corpus.vectors[others].T
    return {row: others[likeness[[at]].toarray().argmax()] for at, row in enumerate(rows)}


def _pinned(
    states: Sequence[PageState], pins: Mapping[str, Pin], labels: list[int], named: Collection[str]
) -> list[str | int]:
    """A pinned page goes to its story, and takes its cluster's other pages along if it leads."""
    pages = [
        (state.story, pins.get(state.id), label)
        for state, label in zip(states, labels, strict=True)
    ]
    votes = Counter((label, pin.story) for _, pin, label in pages if pin and pin.leads)
    leaders = {label: story for (label, story), _ in reversed(votes.most_common())}
    # A named story takes in no larger one, which would get a name that was not meant for it.
    sizes = Counter(state.story for state in states)
    parts = Counter((label, story) for story, pin, label in pages if not pin and label in leaders)
    apart = {
        label
        for (label, _), count in parts.items()
        if leaders[label] in named and count > sizes[leaders[label]]
    }

    def key(story: str, pin: Pin | None, label: int) -> str | int:
        if pin:
            return pin.story
        return label if label in apart and story != leaders[label] else leaders.get(label, label)

    return [key(*page) for page in pages]


def _save_records(
    context: JobContext,
    states: Sequence[PageState],
    stories: Sequence[str],
    groups: dict[str, Group],
    names: Mapping[str, str],
) -> None:
    page_of = {story: state.id for state, story in zip(states, stories, strict=True)}
    for story in names.keys() & page_of.keys():
        group = groups.get(story) or _single(context, page_of[story])
        groups[story] = replace(group, id=story, label=names[story], labels={})
    replace_records(context, "story", states, groups)


def _single(context: JobContext, page: str) -> Group:
    found = map(describe_page, context.store.scan(Among("id", [page])))
    return next(found, Group(page, "", 1))  # it may have been deleted during the run
