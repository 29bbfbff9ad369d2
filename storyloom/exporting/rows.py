"""The matching pages with their groups' labels, and the stories that they belong to."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, tzinfo
from itertools import islice

from msgspec import Struct
from msgspec.structs import asdict

from storyloom.model import Group, StoredPage
from storyloom.search.details import page_row
from storyloom.search.results import PageRow
from storyloom.store.groups import read_groups
from storyloom.store.matching import AllOf, Condition
from storyloom.store.protocol import Among, Store

_CHUNK_PAGES = 1000
_LISTED = 8


class LabelledPage(PageRow, kw_only=True):
    story_label: str
    story_size: int
    topic_label: str


class StoryRow(Struct):
    """`story_size` is of the whole story. What follows it is of the matching pages."""

    story: str
    story_label: str
    topic: str
    topic_label: str
    keywords: list[str]
    entities: list[str]
    story_size: int
    pages: int = 0
    reprints: int = 0
    first: date | None = None
    last: date | None = None
    site_count: int = 0
    sites: list[str] = []
    first_url: str | None = None


def page_rows(store: Store, condition: Condition, sources: bool) -> Iterator[LabelledPage]:
    for stored, story, topic_label in _labelled(store, condition):
        row = asdict(page_row(stored))
        row["source"] = row["source"] if sources else None
        yield LabelledPage(
            **row, story_label=story.label, story_size=story.size, topic_label=topic_label
        )


def story_rows(store: Store, condition: Condition, zone: tzinfo) -> Iterator[StoryRow]:
    """Those with most matching pages first."""
    rows: dict[str, StoryRow] = {}
    earliest: dict[str, int] = {}
    for stored, story, topic_label in _labelled(store, condition):
        page, state = stored.page, stored.state
        if (row := rows.get(story.id)) is None:
            row = rows[story.id] = StoryRow(
                story.id,
                story.label,
                state.topic,
                topic_label,
                story.keywords[:_LISTED],
                story.entities[:_LISTED],
                story.size,
                first_url=page.url,
            )
        row.pages += 1
        row.reprints += state.reprint_of != state.id
        if page.site:
            row.sites.append(page.site)
        if (day := page.day(zone)) and state.time is not None:
            row.first, row.last = min(day, row.first or day), max(day, row.last or day)
            if state.time < earliest.get(story.id, state.time + 1):
                earliest[story.id], row.first_url = state.time, page.url
    for row in sorted(rows.values(), key=lambda row: (-row.pages, row.story)):
        row.sites = [site for site, _ in Counter(row.sites).most_common()]
        row.site_count, row.story_size = len(row.sites), max(row.story_size, row.pages)
        yield row


def _labelled(store: Store, condition: Condition) -> Iterator[tuple[StoredPage, Group, str]]:
    for chunk in _chunks(store, condition):
        stories = read_groups(store, "story", {stored.state.story for stored in chunk})
        topics = read_groups(store, "topic", {stored.state.topic for stored in chunk})
        for stored in chunk:
            state, names = stored.state, [entity.name for entity in stored.analysis.entities]
            story = stories.get(state.story) or Group(state.story, stored.headline, 1, [], names)
            yield stored, story, topics.get(state.topic, story).label


def _chunks(store: Store, condition: Condition) -> Iterator[list[StoredPage]]:
    if condition == AllOf():  # everything, which needs no search index
        pages = store.scan()
        while chunk := list(islice(pages, _CHUNK_PAGES)):
            yield chunk
        return
    ids = store.matching_ids(condition)
    while wanted := list(islice(ids, _CHUNK_PAGES)):
        found = {stored.page.id: stored for stored in store.scan(Among("id", wanted))}
        yield [found[page] for page in wanted if page in found]
