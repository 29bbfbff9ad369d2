"""A live run starts from the published stories and topics."""

import numpy as np
import pytest

from storyloom.algorithms.stories import revising
from storyloom.server.app import create_app
from storyloom.store.groups import Split, read_splits
from tests.engines import both_stores
from tests.support import SAMPLE, groups_of, partition, sample_pages


def run(loom, *jobs, **options):
    assert all(report.succeeded for report in loom.run(*jobs, **options))


@pytest.fixture
def published(loom):
    loom.index(SAMPLE)
    run(loom, "topics")
    return loom


def largest(loom, **options):
    return loom.search(sort="size", lang="en", hits=100, fold=False, **options).groups


def follow_up(loom, story):
    page = next(page for page in sample_pages() if page["id"] == story.hits[0].id)
    return {"id": "late", "title": page["title"], "published": page["published"]}


def assert_topics_hold_whole_stories(loom):
    topics = groups_of(loom, "topic")
    assert all(len(set(map(topics.get, story))) == 1 for story in partition(groups_of(loom)))
    for topic in loom.search(group="topic", size=100).groups:
        detail = loom.topic(topic.id, size=100)
        assert (topic.size, detail.story_count) == (topic.count, len(detail.stories))


def test_a_story_does_not_split_because_a_fresh_clustering_would_cut_it(published, monkeypatch):
    merge_groups, before = revising.merge_groups, groups_of(published)

    def cutting(pages, links, judge, start=None):
        labels = merge_groups(pages, links, judge, start)
        return labels if start is not None else 2 * labels + np.arange(len(labels)) % 2

    monkeypatch.setattr(revising, "merge_groups", cutting)
    story = largest(published)[0]
    published.add([follow_up(published, story)])
    run(published, "stories")
    assert groups_of(published) == before | {"late": story.id}


@both_stores
def test_a_page_that_joins_a_story_is_in_its_topic_at_once(published):
    story = largest(published)[0]
    size = published.topic(story.topic).size
    published.add([follow_up(published, story)])
    run(published, "stories")
    assert published.page("late").topic == story.topic
    assert published.search(story=story.id, group="topic").groups[0].size == size + 1


@both_stores
def test_topics_follow_merged_stories_at_once(published):
    kept = largest(published)[0]
    other = next(topic for topic in largest(published, group="topic") if topic.id != kept.topic)
    stories = published.topic(other.id).stories
    assert len(stories) > 1
    for story in stories:
        published.corrections.merge(story.id, kept.id)
        assert published.story(story.id).topic == published.story(kept.id).topic
        assert_topics_hold_whole_stories(published)
    assert published.topic(other.id).id == kept.topic
    run(published, "topics")
    assert_topics_hold_whole_stories(published)


@both_stores
def test_deleting_a_page_and_adding_it_again_restores_its_story_and_topic(published):
    before = groups_of(published), groups_of(published, "topic")
    topic = largest(published, group="topic")[0].id
    for page in [page for page in sample_pages() if before[1][page["id"]] == topic][::3]:
        published.admin.delete([page["id"]])
        published.add([page])
        run(published, "topics")
        assert (groups_of(published), groups_of(published, "topic")) == before


def test_a_page_that_is_rewritten_about_something_else_leaves(published):
    story = largest(published)[0]
    hit = next(hit for hit in story.hits if hit.id != story.id)
    published.add([{"id": hit.id, "title": "Zebra foal born at zoo", "published": hit.published}])
    run(published, "topics")
    page = published.page(hit.id)
    assert published.story(page.story).size == 1
    assert page.topic != published.story(story.id).topic == story.topic


@both_stores
def test_a_split_off_story_is_recorded_until_it_is_merged(published):
    story = largest(published)[0]
    assert not read_splits(published.store, None)
    alone = published.corrections.detach(story.hits[0].id)
    published.add([{"id": "born", "title": "Zebra crossing repainted"}])
    run(published, "stories")
    assert read_splits(published.store, None) == {alone: Split(story.id, 1)}
    published.corrections.merge(alone, story.id)
    assert not read_splits(published.store, None)


def test_atom_announces_a_split_off_part_only_once_it_has_doubled(published):
    def feed():
        return create_app(published).test_client().get("/api/atom?q=zebra").text

    titles = {"a": "Ferry sinks off Oslo", "b": "Zebra foal born at Halden zoo"}
    published.add({"id": page, "title": title} for page, title in titles.items())
    published.corrections.merge("b", "a")
    run(published, "stories")
    alone = published.corrections.detach("b")
    assert "<entry>" not in feed()
    published.add([{"id": "c", "title": titles["b"]}])
    published.corrections.move("c", alone)
    assert feed().count("<entry>") == 1


def test_a_moved_page_does_not_draw_its_old_story_after_it(published):
    source = largest(published)[0]
    published.add([{"id": "zebra", "title": "Zebra crossing repainted"}])
    run(published, "stories")
    for hit in source.hits[:2]:
        published.corrections.move(hit.id, "zebra")
    published.add([follow_up(published, source)])
    run(published, "stories")
    assert published.story("zebra").size == 3
