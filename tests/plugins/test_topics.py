import os
import subprocess
import sys

import pytest

from storyloom.algorithms.scoring import score_grouping
from tests.engines import both_stores
from tests.support import (
    SAMPLE,
    SHARED,
    groups_of,
    needs_shared,
    partition,
    sample_labels,
    sample_pages,
)


def f1(loom):
    labels, found = sample_labels("topic"), groups_of(loom, "topic")
    return score_grouping(labels.values(), map(found.get, labels)).bcubed.f1


def test_topics_hold_whole_stories_and_match_the_labels(sample):
    topics = partition(groups_of(sample, "topic"))
    assert all(any(story <= topic for topic in topics) for story in partition(groups_of(sample)))
    assert f1(sample) > 0.8


@both_stores
@pytest.mark.parametrize("store", ["small", "large", "crowded"])
def test_live_topics_keep_their_ids_and_their_sizes(loom, monkeypatch, store):
    if store == "crowded":  # where a run searches for a few pages, and reads on for many
        monkeypatch.setattr("storyloom.jobs.candidates._CROWD", 10)
        monkeypatch.setattr("storyloom.jobs.candidates.MOST_SEARCHES", 10)
    if store != "small":  # where a run reads only a part
        monkeypatch.setattr("storyloom.jobs.candidates._NEAREST_PAGES", 5)
        monkeypatch.setattr("storyloom.plugins.topics.job._SAMPLED_STORIES", 3)
    pages = sorted(sample_pages(), key=lambda page: page.get("published") or "")
    before = {}
    for start in range(0, len(pages), 15):
        loom.add(pages[start : start + 15])
        assert all(report.succeeded for report in loom.run("topics"))
        now = groups_of(loom, "topic")
        assert all(loom.topic(topic).id in now.values() for topic in set(before.values()))
        before = now
    assert f1(loom) > 0.75
    for topic in loom.search(group="topic", size=100).groups:
        detail = loom.topic(topic.id, size=100)
        assert (topic.size, detail.story_count) == (topic.count, len(detail.stories))
    loom.store.delete(list(before))
    assert all(report.succeeded for report in loom.run("topics"))
    assert not loom.store.records("topic")


def test_a_topic_lists_its_stories_in_order_with_milestones(sample):
    topic = sample.topic(sample.search(group="topic").groups[0].id, milestones=2)
    days = [story.first for story in topic.stories]
    assert days == sorted(days) and sum(story.size for story in topic.stories) == topic.size
    start, other = topic.milestones
    assert start.id == topic.stories[0].id and other.first >= start.first


@both_stores
def test_trending_prefers_growth_on_many_sites(loom):
    def pages(title, day, sites):
        return [
            {
                "title": title,
                "text": f"{title}, {site} says",
                "site": f"{site}.example",
                "published": day,
            }
            for site in sites
        ]

    old = "Harbour strike halts ferries in Oslo"
    loom.add(pages(old, "2021-03-01", "abcdefgh") + pages(old, "2021-03-02", "abcde"))
    loom.add(pages("Volcano erupts near Quito airport", "2021-03-02", "abcd"))
    loom.add(pages("A page dated far ahead", "2999-01-01", "a"))
    loom.run("stories")
    trending = loom.trending(days=1)
    assert trending.last == "2021-03-02"
    assert [(story.count, story.before) for story in trending.stories] == [(4, 0), (5, 8)]
    assert [story.label for story in loom.trending(day="2021-03-01", days=1).stories] == [old]


def test_topics_and_trending_over_http_and_the_command_line(cli):
    cli("index", SAMPLE)
    cli("run", "topics")
    with cli.serving() as http:
        topic = http.get("/api/search", group="topic")["groups"][0]["id"]
        assert http.get(f"/api/topics/{topic}") == cli.json("topic", topic)
        assert http.get("/api/trending", days=7) == cli.json("trending", "--days", 7)
        http.get("/api/topics/none", status=404)
    assert cli.json("trending")["stories"][0]["id"] in cli("trending").stdout
    assert "Milestones" in cli("topic", topic).stdout


@needs_shared
@pytest.mark.parametrize(("task", "floor"), [("stories", 0.91), ("topics", 0.89)])
def test_quality_on_real_news(task, floor):
    command = [sys.executable, SHARED / "tools/score.py", task, f"--floor={floor}"]
    subprocess.run(
        command, env=os.environ | {"STORYLOOM": f"{sys.executable} -m storyloom"}, check=True
    )


def test_no_story_is_a_milestone_twice_and_those_of_one_day_are_in_order(sample):
    for group in sample.search(group="topic", size=50).groups:
        topic = sample.topic(group.id, milestones=50, size=50)
        assert [story.id for story in topic.milestones] == [story.id for story in topic.stories]
