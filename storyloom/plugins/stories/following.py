"""Put the pages that joined a story into its topic, without waiting for the `topics` job."""

from collections import defaultdict
from collections.abc import Sequence

from storyloom.jobs.job import JobContext
from storyloom.jobs.regrouping import main_topic, newcomers
from storyloom.model import PageState
from storyloom.store.groups import read_groups, redirect_shelf
from storyloom.store.protocol import Among, Move


def follow_topics(context: JobContext, states: Sequence[PageState], stories: Sequence[str]) -> None:
    """`stories` has the story that each of `states` is now in. A new story waits for its topic."""
    new = newcomers(context, "story") & newcomers(context, "topic")
    members: defaultdict[str, list[PageState]] = defaultdict(list)
    for state, story in zip(states, stories, strict=True):
        members[story].append(state)
    moves: dict[str, str] = {}
    left: dict[str, str] = {}  # each topic that loses pages, and where they go
    for story, pages in members.items():
        own = [state for state in pages if state.story == story and state.id not in new]
        if published := own or [state for state in pages if state.id not in new]:
            topic = main_topic(published, new)
            for state in pages:
                if state.topic != topic:
                    moves[state.id] = topic
                    if state.id not in new:
                        left[state.topic] = topic
    context.outcome.moves += [Move(page, "topic", topic) for page, topic in moves.items()]
    story_of = {state.id: story for story, pages in members.items() for state in pages}
    _recount(context, moves, left, story_of)


def _recount(
    context: JobContext, moves: dict[str, str], left: dict[str, str], story_of: dict[str, str]
) -> None:
    topics = {*moves.values(), *left}
    pages: dict[str, dict[str, str]] = {topic: {} for topic in topics}  # with their stories
    for state in context.store.states(Among("topic", topics)):
        if state.id not in moves:
            pages[state.topic][state.id] = story_of.get(state.id, state.story)
    for page, topic in moves.items():
        pages[topic][page] = story_of[page]
    for topic, record in read_groups(context.store, "topic", topics).items():
        record.size, record.stories = len(pages[topic]), len(set(pages[topic].values()))
        context.save(topic, record if record.size > 1 else None, "topic")
    for topic, target in left.items():
        if pages[topic]:
            # A move to where a page already is has the `topics` job describe its topic again.
            page, story = min(pages[topic].items())
            context.outcome.moves.append(Move(page, "story", story))
        else:
            context.save(topic, target, redirect_shelf("topic"))
