"""What editors and analysts do with links: `loom.bilingual`."""

from typing import Annotated

from msgspec import Meta, Struct

from storyloom.plugins import (
    Among,
    Core,
    Counterpart,
    InputError,
    ResultGroup,
    SearchRequest,
    check_request,
)
from storyloom.plugins.bilingual.links import Verdict, Verdicts, story_links
from storyloom.search.results import MonthCount
from storyloom.toolkit.links import story_id_in

COMPARED_STORIES = 10


class CompareRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    topic: Annotated[str, Meta(min_length=1)]
    size: Annotated[int, Meta(ge=1, le=100)] = COMPARED_STORIES


class StoryLinks(Struct):
    story: str
    other_languages: list[Counterpart]


class Coverage(Struct):
    """One topic of a comparison. Each list has its largest stories."""

    topic: Counterpart
    timeline: list[MonthCount]
    shared_count: int
    shared: list[ResultGroup]  # linked to a story in the other language
    only_count: int
    only: list[ResultGroup]  # linked to none


class Comparison(Struct):
    time_zone: str
    topics: list[Coverage]  # the one asked for, then those linked to it


class Bilingual:
    def __init__(self, loom: Core) -> None:
        self._store, self._searcher = loom.store, loom.searcher
        self._time_zone = loom.config.time_zone

    def link(self, story: str, other: str) -> StoryLinks:
        """Say that two stories, given by id or address, tell one happening. Later runs keep it."""
        return self._decide(story, other, linked=True)

    def unlink(self, story: str, other: str) -> StoryLinks:
        """Say that they do not. Later runs keep this too."""
        return self._decide(story, other, linked=False)

    def _decide(self, story: str, other: str, linked: bool) -> StoryLinks:
        one, two = (self._searcher.counterpart("story", story_id_in(x)) for x in (story, other))
        if linked and one.lang == two.lang:
            raise InputError(f"both stories are in one language ({one.lang}): merge them instead")
        Verdicts(self._store).add(Verdict(one.id, two.id, linked))
        return StoryLinks(one.id, self._searcher.other_languages("story", [one.id]).get(one.id, []))

    def compare(self, topic: str, *, size: int = COMPARED_STORIES) -> Comparison:
        """A topic beside those linked to it, with up to `size` stories in each list."""
        size = check_request({"topic": topic, "size": size}, CompareRequest).size
        own = self._searcher.counterpart("topic", topic)
        linked = self._searcher.other_languages("topic", [own.id]).get(own.id, [])
        return Comparison(self._time_zone, [self._coverage(each, size) for each in (own, *linked)])

    def _coverage(self, topic: Counterpart, size: int) -> Coverage:
        stories = {state.story for state in self._store.states(Among("topic", [topic.id]))}
        shared = stories & story_links(self._store, stories).keys()
        request = SearchRequest(topic=topic.id, sort="size", size=size, hits=1)
        timeline = self._searcher.search(SearchRequest(topic=topic.id, size=1, hits=0)).timeline
        both, only = (
            self._searcher.search(request, among).groups if among else []
            for among in (shared, stories - shared)
        )
        return Coverage(topic, timeline, len(shared), both, len(stories - shared), only)
