"""Link the stories that changed to the topics around them; in a full run, link everything."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.labels import describe_groups
from storyloom.algorithms.matrices import Indices, number_each
from storyloom.algorithms.topics.linking import StoryVectors, link_stories, revise_topics
from storyloom.jobs.candidates import MOST_SEARCHES, candidate_pages, groups_with_words_of
from storyloom.jobs.job import JobContext
from storyloom.jobs.naming import name_topics
from storyloom.jobs.regrouping import main_topic, move_pages, newcomers, replace_records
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
    store, threshold = context.store, context.settings.similarity
    stories = _by_story(store.states() if context.full else _candidates(store, context.changed))
    fresh = set(stories) if context.full else {state.story for state in context.changed}
    new = newcomers(context, "topic")
    published = {story: main_topic(pages, new) for story, pages in stories.items()}
    weights = _sample_stories(stories, published, fresh)
    sample = (_first(stories[story], _SAMPLED_PAGES) for story in weights)
    corpus = Corpus(store.scan(Among("id", [state.id for pages in sample for state in pages])))
    # A page that was moved meanwhile is pending again.
    known = np.flatnonzero([state.story in weights for state in corpus.states])
    corpus = corpus if len(known) == len(corpus) else corpus.part(known)
    names, numbers = number_each(state.story for state in corpus.states)
    linked: dict[str, int] = {}
    if names:
        vectors, sizes = StoryVectors(corpus, numbers), np.array([weights[name] for name in names])
        active = np.array([name in fresh for name in names])
        if context.full:
            labels = link_stories(vectors, np.arange(len(names)), sizes, active, threshold)
        else:
            start = number_each(published[name] for name in names)[1]
            labels = revise_topics(vectors, start, sizes, active, threshold)
        linked = dict(zip(names, labels.tolist(), strict=True))
    # The stories that were not read go with most of their topic.
    votes = Counter((published[name], label) for name, label in linked.items() if name not in fresh)
    rests = dict(pair for pair, _ in reversed(votes.most_common()))
    topics = {
        story: label
        for story, topic in published.items()
        if (label := linked.get(story, rests.get(topic))) is not None
    }
    if not context.full:
        topics = _touched(context, stories, published, topics)
    _save(context, corpus, stories, topics)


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


def _sample_stories(
    stories: Stories, published: dict[str, str], fresh: set[str]
) -> dict[str, float]:
    """The stories to read, with how many each stands for. Every `fresh` one is read."""
    rests: Stories = defaultdict(list)
    for story, pages in stories.items():
        if story not in fresh:
            rests[published[story]].append(pages[0])
    return dict.fromkeys(fresh & stories.keys(), 1.0) | {
        state.story: max(len(states) / _SAMPLED_STORIES, 1)
        for states in rests.values()
        for state in _first(states, _SAMPLED_STORIES)
    }


def _touched(
    context: JobContext, stories: Stories, published: dict[str, str], topics: dict[str, int]
) -> dict[str, int]:
    """The stories of the topics that gained or lost something."""
    old = {state.topic for state in context.changed}
    old.update(
        state.topic
        for story in {state.story for state in context.changed}
        for state in stories.get(story, ())
    )
    passages = {(published[story], topic) for story, topic in topics.items()}
    sources, targets = (Counter(pair[side] for pair in passages) for side in (0, 1))
    wanted = {
        target
        for source, target in passages
        if source in old or sources[source] > 1 or targets[target] > 1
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
    members = defaultdict(list)
    for story, label in topic_of.items():
        members[ids[label]].append(story)
    name_topics(context, groups, members)
    replace_records(context, "topic", states, groups)
