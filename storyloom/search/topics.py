"""One topic: its stories in order, and the few to read first."""

import math
from datetime import date

from msgspec.structs import asdict

from storyloom.search.details import whole_group
from storyloom.search.request import SearchRequest, TopicRequest, check_request
from storyloom.search.results import ResultGroup, Topic
from storyloom.search.searcher import Searcher
from storyloom.store.groups import read_groups

_CANDIDATES_PER_MILESTONE = 5
_CROWDING = 0.6


def topic_detail(searcher: Searcher, topic: str, request: TopicRequest) -> Topic:
    summary = whole_group(searcher, "topic", topic)
    topic, wanted = summary["id"], asdict(request)
    count = wanted.pop("milestones")
    stories = searcher.search(check_request(wanted | {"topic": topic}, SearchRequest))
    summary["other_languages"] = searcher.other_languages("topic", [topic]).get(topic, [])
    record = read_groups(searcher.store, "topic", [topic]).get(topic)
    return Topic(
        **summary,
        time_zone=stories.time_zone,
        story_count=record.stories if record else len(stories.groups),
        milestones=_milestones(searcher, topic, count, request.hits) if count else [],
        has_more=stories.has_more,
        stories=stories.groups,
    )


def _milestones(searcher: Searcher, topic: str, count: int, hits: int) -> list[ResultGroup]:
    """The first story, then the most widely reported ones, spread over the topic's life."""
    size = count * _CANDIDATES_PER_MILESTONE
    chosen = searcher.search(SearchRequest(topic=topic, sort="oldest", size=1, hits=hits)).groups
    largest = searcher.search(SearchRequest(topic=topic, sort="size", size=size, hits=hits)).groups
    days = {
        story.id: date.fromisoformat(story.first).toordinal()
        for story in (*chosen, *largest)
        if story.first
    }
    spacing = (max(days.values()) - min(days.values()) + 1) / count if days else 1

    def merit(story: ResultGroup) -> float:
        gaps = [
            abs(days[story.id] - days[other.id])
            for other in chosen
            if {story.id, other.id} <= days.keys()
        ]
        crowding = _CROWDING * math.exp(-min(gaps, default=0) / spacing)
        return math.log1p(story.size * max(story.site_count, 1)) * (1 - crowding)

    rest = [story for story in largest if all(story.id != start.id for start in chosen)]
    while rest and len(chosen) < count:
        chosen.append(max(rest, key=merit))
        rest.remove(chosen[-1])
    by_id = {story.id: story for story in chosen}
    # Only the store knows the order of the stories that began on one day.
    in_order = SearchRequest(topic=topic, sort="oldest", size=count, hits=0)
    return [by_id[story.id] for story in searcher.find(in_order, by_id)[1].groups]
