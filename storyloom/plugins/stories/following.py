"""Put the pages that joined a story into its topic, without waiting for the `topics` job."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from storyloom.jobs.job import JobContext
from storyloom.jobs.naming import name_topics
from storyloom.jobs.regrouping import main_topic, newcomers
from storyloom.model import Group, PageState
from storyloom.store.groups import read_groups, redirect_shelf
from storyloom.store.protocol import Among, Move


def follow_topics(
    context: JobContext,
    states: Sequence[PageState],
    stories: Sequence[str],
    chosen: Mapping[str, str] | None = None,
    former: Mapping[str, Group] | None = None,
) -> None:
    """`stories` has the story that each of `states` is now in. A new story waits for its topic.

    After a correction, `chosen` has the topics of the stories that come back, and `former` the
    records of topics to use instead of the stored ones.
    """
    new = newcomers(context, "story") & newcomers(context, "topic")
    members: defaultdict[str, list[PageState]] = defaultdict(list)
    for state, story in zip(states, stories, strict=True):
        members[story].append(state)
    moves: dict[str, str] = {}
    left: dict[str, str] = {}  # each topic that loses pages, and where they go
    for story, pages in members.items():
        own = [state for state in pages if state.story == story and state.id not in new]
        if published := own or [state for state in pages if state.id not in new]:
            topic = (chosen or {}).get(story) or main_topic(published, new)
            for state in pages:
                if state.topic != topic:
                    moves[state.id] = topic
                    if state.id not in new:
                        left[state.topic] = topic
    context.outcome.moves += [Move(page, "topic", topic) for page, topic in moves.items()]
    topics = {*moves.values(), *left}
    if chosen is not None:  # a correction may change a topic that no page enters or leaves
        topics.update(state.topic for state in states)
    pages_of = describe_topics(context, topics, former or {})
    for topic, target in left.items():
        if pages_of[topic]:
            _describe_again(context, pages_of[topic])
        else:
            context.save(topic, target, redirect_shelf("topic"))


def describe_topics(
    context: JobContext, topics: set[str], former: Mapping[str, Group]
) -> dict[str, dict[str, str]]:
    """Count and name these topics as they are after the moves so far. Returns their pages, each
    with its story."""
    moved = {(move.page, move.kind): move.group for move in context.outcome.moves}
    arriving = [
        page for (page, kind), group in moved.items() if kind == "topic" and group in topics
    ]
    pages: dict[str, dict[str, str]] = {topic: {} for topic in topics}
    store = context.store
    for state in (*store.states(Among("topic", topics)), *store.states(Among("id", arriving))):
        if (topic := moved.get((state.id, "topic"), state.topic)) in topics:
            pages[topic][state.id] = moved.get((state.id, "story"), state.story)
    stored = read_groups(store, "topic", topics)
    records = stored | dict(former)
    groups = {
        topic: replace(records[topic]) for topic in topics & records.keys() if len(pages[topic]) > 1
    }
    stories = {topic: set(own.values()) for topic, own in pages.items() if own}
    name_topics(context, groups, stories)
    for topic in topics:
        group, old = groups.get(topic), stored.get(topic)
        if group:
            group.size, group.stories = len(pages[topic]), len(stories[topic])
        if group != old:
            context.save(topic, group, "topic")
        # A `topics` run that is under way would write the old label back.
        if pages[topic] and (group and group.label) != (old and old.label):
            _describe_again(context, pages[topic])
    return pages


def _describe_again(context: JobContext, pages: Mapping[str, str]) -> None:
    """A move to where a page already is has the `topics` job describe its topic again."""
    page, story = min(pages.items())
    context.outcome.moves.append(Move(page, "story", story))
