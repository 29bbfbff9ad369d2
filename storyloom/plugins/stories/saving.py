"""Save clusters as stories, with the editors' corrections on top."""

from collections import Counter

import numpy as np

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.labels import describe_groups
from storyloom.algorithms.matrices import Indices, number_each
from storyloom.jobs.job import JobContext
from storyloom.jobs.regrouping import move_pages, replace_records
from storyloom.model import Group
from storyloom.plugins.stories.following import follow_topics
from storyloom.plugins.stories.pins import NAMES_SHELF, PINS_SHELF, Pin
from storyloom.store.groups import read_groups


def save_stories(context: JobContext, corpus: Corpus, rows: Indices, labels: Indices) -> None:
    """`rows` hold all the pages of their stories."""
    states = [corpus.states[row] for row in rows.tolist()]
    pins = context.load_shelf(PINS_SHELF, Pin)
    for state in context.changed:
        if state.deleted and state.id in pins:
            del pins[state.id]
            context.save(state.id, None, PINS_SHELF)
    names = context.load_shelf(NAMES_SHELF, str)
    # A named story whose pinned pages have all left lives on in the pages that joined them.
    unpinned = names.keys() - {pin.story for pin in pins.values()}
    for state in states:
        if state.story in unpinned and state.id not in pins:
            pins[state.id] = Pin(state.story)
            context.save(state.id, pins[state.id], PINS_SHELF)
    keys, labels = number_each(_pinned([pins.get(state.id) for state in states], labels.tolist()))
    forced = {cluster: key for cluster, key in enumerate(keys) if isinstance(key, str)}
    ids = move_pages(context, "story", states, labels.tolist(), forced)
    if not context.full:
        follow_topics(context, states, [ids[label] for label in labels.tolist()])
    former = read_groups(context.store, "story", None if context.full else ids)
    groups = {group.id: group for _, group in describe_groups(corpus, rows, labels, ids, former)}
    for story in names.keys() & ids:
        group = groups.setdefault(story, Group(story, "", 1))
        group.label, group.labels = names[story], {}
    for story in names.keys() - {pin.story for pin in pins.values()}:
        context.save(story, None, NAMES_SHELF)
    replace_records(context, "story", states, groups)


def _pinned(pins: list[Pin | None], labels: list[int]) -> list[str | int]:
    """A pinned page goes to its story, and takes its cluster's other pages along if it leads."""
    votes = Counter(
        (label, pin.story) for pin, label in zip(pins, labels, strict=True) if pin and pin.leads
    )
    leaders = {label: story for (label, story), _ in reversed(votes.most_common())}
    return [
        pin.story if pin else leaders.get(label, label)
        for pin, label in zip(pins, labels, strict=True)
    ]


def apply_corrections(context: JobContext, corpus: Corpus) -> None:
    """Regroup whole stories by their pins alone."""
    labels = number_each(state.story for state in corpus.states)[1]
    save_stories(context, corpus, np.arange(len(corpus)), labels)
