"""Put editors' names on the records that a job saves."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from storyloom.jobs.job import JobContext
from storyloom.model import Group
from storyloom.store.groups import read_groups
from storyloom.store.names import NAMES_SHELF, TOPIC_NAMES_SHELF, Names, names_digest
from storyloom.store.records import decoded


def name_topics(
    context: JobContext, groups: dict[str, Group], stories: Mapping[str, Collection[str]]
) -> None:
    """A topic has its editor's name, or else if it is one story, that story's label.

    `stories` has each topic's stories. `groups` holds the topics' records, and is changed.
    """
    names = context.load_shelf(TOPIC_NAMES_SHELF, str)
    only = {topic: story for topic, own in stories.items() if len(own) == 1 for story in own}
    records = _story_records(context, set(only.values()))
    for topic in stories:
        if story := records.get(only.get(topic, "")):
            group = groups.setdefault(topic, replace(story, id=topic))
            group.label, group.labels = story.label, story.labels
        if topic in names:
            group = groups.setdefault(topic, Group(topic, "", 1))
            group.label, group.labels = names[topic], {}


def _story_records(context: JobContext, stories: set[str]) -> dict[str, Group]:
    """With what this run has saved."""
    saved = context.outcome.records
    stored = read_groups(
        context.store, "story", {id_ for id_ in stories if ("story", id_) not in saved}
    )
    return stored | {
        story: decoded(data, Group) for story in stories if (data := saved.get(("story", story)))
    }


def make_names_searchable(context: JobContext) -> None:
    names = Names(context.load_shelf(NAMES_SHELF, str), context.load_shelf(TOPIC_NAMES_SHELF, str))
    if names.digest() != names_digest(context.store):
        context.outcome.records |= names.records()
