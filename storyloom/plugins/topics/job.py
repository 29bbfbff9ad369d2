"""Link the stories that changed to the topics around them; in a full run, link everything."""

import zlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.labels import describe_groups
from storyloom.algorithms.matrices import Indices, number_each
from storyloom.algorithms.topics.linking import StoryVectors, link_stories
from storyloom.jobs.candidates import MOST_SEARCHES, candidate_pages, groups_with_words_of
from storyloom.jobs.job import JobContext
from storyloom.jobs.regrouping import move_pages, replace_records
from storyloom.model import PageState
from storyloom.store.groups import read_groups
from storyloom.store.protocol import Among, Store

_CANDIDATE_DAYS = 14
# A topic is read through this many stories, and a story through this many pages.
_SAMPLED_STORIES, _SAMPLED_PAGES = 25, 12
# Topics further away in time are found by searching for each changed story's words.
_SEARCH_RESULTS = 4

Stories = dict[str, list[PageState]]


def find_topics(context: JobContext) -> None:
    store, changed = context.store, context.changed
    fresh = {state.story for state in changed}
    stories = _by_story(store.states() if context.full else _candidates(store, changed))
    units, weights = _units(stories, set(stories) if context.full else fresh)
    sample = (_first(stories[story], _SAMPLED_PAGES) for story in weights)
    corpus = Corpus(store.scan(Among("id", [state.id for pages in sample for state in pages])))
    if len(corpus):
        names, numbers = number_each(state.story for state in corpus.states)
        vectors = StoryVectors(corpus, numbers)
        unit_names, labels = number_each(units.get(story, story) for story in names)
        sizes = np.array([weights.get(story, 1.0) for story in names])
        active = np.array([context.full or story in fresh for story in names])
        linked = link_stories(vectors, labels, sizes, active, context.settings.similarity)
        topic_of = {
            unit_names[unit]: int(topic) for unit, topic in zip(labels, linked, strict=True)
        }
    else:
        topic_of = {}
    topics = {story: topic_of[unit] for story, unit in units.items() if unit in topic_of}
    _save(context, corpus, stories, topics if context.full else _touched(context, stories, topics))


def _candidates(store: Store, changed: Sequence[PageState]) -> list[PageState]:
    """Every page of the topics that a changed story is in, is near in time, or is worded like."""
    near = candidate_pages(store, changed, "topic", _CANDIDATE_DAYS)
    if not isinstance(near, Among):
        return store.states()
    stories = _by_story(store.states(Among("story", {state.story for state in changed})))
    topics = {*near.values, *(state.topic for pages in stories.values() for state in pages)}
    largest = sorted(stories.values(), key=len, reverse=True)[:MOST_SEARCHES]
    firsts = [pages[0].id for pages in largest]
    topics |= groups_with_words_of(store, firsts, "topic", _SEARCH_RESULTS)
    return store.states(Among("topic", topics))


def _by_story(states: Sequence[PageState]) -> Stories:
    stories: Stories = defaultdict(list)
    for state in sorted(states, key=lambda state: state.order):
        stories[state.story].append(state)
    return stories


def _first(states: list[PageState], count: int) -> list[PageState]:
    """A sample that stays much the same as the list grows."""
    if len(states) <= count:
        return states
    return sorted(states, key=lambda state: zlib.crc32(state.id.encode()))[:count]


def _units(stories: Stories, loose: set[str]) -> tuple[dict[str, str], dict[str, float]]:
    """Each story's unit, and for those to be read, how many stories each stands for.

    A loose story is a unit of its own, and the others of a topic stay together.
    """
    units = {
        story: f"story {story}" if story in loose else f"topic {pages[0].topic}"
        for story, pages in stories.items()
    }
    members: Stories = defaultdict(list)
    for story, unit in units.items():
        members[unit].append(stories[story][0])
    weights = {
        state.story: max(len(states) / _SAMPLED_STORIES, 1)
        for states in members.values()
        for state in _first(states, _SAMPLED_STORIES)
    }
    return units, weights


def _touched(context: JobContext, stories: Stories, topics: dict[str, int]) -> dict[str, int]:
    """The stories of the topics that gained or lost something."""
    fresh = {state.story for state in context.changed}
    old = {state.topic for state in context.changed}
    old.update(state.topic for story in fresh for state in stories.get(story, ()))
    wanted = {
        topic for story, topic in topics.items() if story in fresh or stories[story][0].topic in old
    }
    return {story: topic for story, topic in topics.items() if topic in wanted}


def _save(context: JobContext, corpus: Corpus, stories: Stories, topics: dict[str, int]) -> None:
    topic_of = dict(zip(topics, number_each(topics.values())[1].tolist(), strict=True))
    states = [state for story in topics for state in stories[story]]
    clusters = [topic_of[state.story] for state in states]
    ids = move_pages(context, "topic", states, clusters)
    rows: Indices = np.flatnonzero([state.story in topic_of for state in corpus.states])
    labels = np.array([topic_of[corpus.states[row].story] for row in rows.tolist()], np.int32)
    sizes, story_counts = np.bincount(clusters), np.bincount(list(topic_of.values()))
    former = read_groups(context.store, "topic", None if context.full else ids)
    named = {ids[label] for label in np.flatnonzero(story_counts > 1).tolist()}
    groups = {}
    for label, group in describe_groups(corpus, rows, labels, ids, former, named):
        group.size, group.stories = int(sizes[label]), int(story_counts[label])
        groups[group.id] = group
    replace_records(context, "topic", states, groups)
