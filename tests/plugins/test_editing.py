import pytest

from storyloom.errors import NotFoundError
from storyloom.store.protocol import Outcome
from tests.engines import both_stores
from tests.support import SAMPLE, groups_of, partition, sample_labels, sample_pages, write_pages

pytestmark = both_stores


@pytest.fixture
def edited(loom):
    loom.index(SAMPLE)
    loom.run("topics")
    return loom


def largest(loom, count):
    return loom.search(sort="size", lang="en", size=count, hits=100, fold=False).groups


def rerun(loom):
    """Every kind of run that could undo a correction."""
    loom.add({**page, "note": "changed"} for page in sample_pages()[::3])
    for options in ({}, {"full": True}, {"algorithm": "tlfic"}, {}):
        assert all(report.succeeded for report in loom.run("stories", "topics", **options))
        yield


def test_a_merge_lasts_and_its_id_redirects(edited):
    kept, gone = largest(edited, 2)
    assert edited.corrections.merge(gone.id, kept.id) == kept.id
    assert edited.story(kept.id).size == kept.size + gone.size
    for _ in rerun(edited):
        stories, topics = groups_of(edited), groups_of(edited, "topic")
        pages = [hit.id for hit in (*kept.hits, *gone.hits)]
        assert {stories[page] for page in pages} == {kept.id}
        assert len({topics[page] for page in pages}) == 1
        assert edited.story(gone.id).id == kept.id


def test_a_moved_page_stays_and_brings_no_others(edited):
    target, source = largest(edited, 2)
    page = source.hits[0].id
    edited.corrections.move(page, target.id)
    assert edited.story(source.id).size == source.size - 1
    for _ in rerun(edited):
        stories = groups_of(edited)
        assert [hit.id for hit in source.hits if stories[hit.id] == target.id] == [page]


def test_the_page_that_named_a_story_can_be_detached(edited):
    (story,) = largest(edited, 1)
    alone = edited.corrections.detach(story.id)
    assert edited.story(story.id).size == story.size - 1
    for _ in rerun(edited):
        assert [hit.id for hit in edited.story(alone).pages] == [story.id]


def test_a_name_lasts_passes_through_a_merge_and_can_be_dropped(edited):
    first, second = largest(edited, 2)
    edited.corrections.rename(first.id, " A  better\nname ")
    for _ in rerun(edited):
        assert edited.story(first.id).label == "A better name"
    edited.corrections.merge(first.id, second.id)
    assert edited.story(second.id).label == "A better name"
    edited.corrections.rename(second.id, "")
    assert edited.story(second.id).label in {hit.title for hit in (*first.hits, *second.hits)}


def test_a_corrected_story_still_takes_new_pages(edited):
    (story,) = largest(edited, 1)
    edited.corrections.rename(story.id, "Named")
    model = edited.page(story.hits[0].id)
    edited.add([{"id": "late", "title": model.title, "published": model.published}])
    edited.run("stories")
    assert edited.page("late").story == story.id


def test_a_refused_correction_changes_nothing(edited):
    before = partition(groups_of(edited))
    with pytest.raises(NotFoundError, match="nowhere"):
        edited.corrections.merge(largest(edited, 1)[0].id, "nowhere")
    edited.run("stories", full=True)
    assert partition(groups_of(edited)) == before


def test_corrections_from_the_command_line(cli, tmp_path):
    pages = [{"id": "a", "title": "Ferry sinks"}, {"id": "b", "title": "Budget vote delayed"}]
    cli("index", write_pages(tmp_path / "pages.jsonl", pages))
    assert cli.json("correct", "merge", "a", "b")["size"] == 2
    assert cli.json("correct", "rename", "a", "Both") == {"id": "b", "label": "Both", "size": 2}
    assert cli.json("correct", "detach", "a")["size"] == 1
    assert cli.json("correct", "move", "a", "b")["label"] == "Both"


def test_evaluate_scores_labelled_pages_and_leaves_the_store_alone(cli, tmp_path):
    labels = sample_labels("story")
    pages = [page | {"Event": labels[page["id"]]} for page in sample_pages()]
    path = write_pages(tmp_path / "labelled.jsonl", pages)
    scores = cli.json("evaluate", path, "--field", "event")
    assert (scores["pages"], scores["labelled_groups"]) == (len(pages), len(set(labels.values())))
    assert scores["bcubed"]["f1"] > 0.8
    assert cli.json("evaluate", path, "--field", "event", "--algorithm", "tlfic") != scores
    assert "Event" in cli("evaluate", path, status=1).stderr
    assert not (tmp_path / "storyloom-data").exists()


@pytest.mark.parametrize("leave", ["delete", "detach"])
def test_a_name_outlives_the_page_that_had_it_first(edited, leave):
    (story,) = largest(edited, 1)
    first, *later = (page for page in sample_pages() if page["id"] in {h.id for h in story.hits})
    edited.admin.delete([page["id"] for page in later])
    named = edited.corrections.rename(first["id"], "Named")
    edited.add(page | {"id": f"new-{page['id']}"} for page in later)
    edited.run("stories")
    assert edited.story(named).size > 1
    if leave == "delete":
        edited.admin.delete([first["id"]])
    else:
        edited.corrections.detach(first["id"])
    for _ in rerun(edited):
        assert edited.story(named).label == "Named"


def labels(loom, kind="story"):
    return {group.id: group.label for group in loom.search(group=kind, size=200, hits=0).groups}


def test_a_detached_report_takes_its_copies_and_gains_follow_ups(edited):
    story = largest(edited, 1)[0]
    text = " ".join(f"The zebra foal took step {n} beside keeper {n * 7}." for n in range(20))
    report = {"title": "Zebra foal born at Halden zoo", "text": text, "published": "2026-03-03"}
    edited.add(report | {"id": site, "site": site} for site in ("a.example", "b.example"))
    edited.run("stories")
    edited.corrections.merge("a.example", story.id)
    alone = edited.corrections.detach("b.example")
    follow_up = {"id": "next", "title": "Halden zoo names its zebra foal", "text": text[:300]}
    own = {"id": "own", "title": story.hits[0].title, "published": story.hits[0].published}
    edited.add([report | {"id": "c", "site": "c.example"}, report | follow_up, own])
    for options in ({}, {"full": True}):
        edited.run("stories", **options)
        pages = {hit.id for hit in edited.story(alone).pages}
        assert pages == {"a.example", "b.example", "c", "next"}
        assert edited.page("own").story == story.id


def test_the_old_link_of_a_report_follows_it(edited):
    first, second = largest(edited, 2)
    edited.add([{"id": "zebra", "title": "Zebra foal born at zoo"}])
    edited.run("stories")
    edited.corrections.merge("zebra", first.id)
    assert edited.corrections.detach("zebra") == edited.story("zebra").id == "zebra"
    for story in (first, second):
        edited.corrections.move("zebra", story.id)
        assert edited.story("zebra").id == story.id


def test_the_link_of_a_larger_story_stays_with_its_reports(edited):
    first, second = largest(edited, 2)
    edited.corrections.merge(second.id, first.id)
    edited.corrections.detach(second.id)
    assert edited.story(second.id).id == first.id


@pytest.mark.parametrize(
    ("name", "query"), [("Operation Walrus", "walruses"), ("海象行動", "海象")]
)
def test_a_name_is_found_by_search(edited, name, query):
    story = largest(edited, 1)[0]
    assert not edited.search(query).total
    edited.corrections.rename(story.id, name)
    assert [(each.label, each.count) for each in edited.search(query).groups] == [
        (name, story.size)
    ]
    assert edited.search(f'{query} "{story.hits[0].title}"').total
    assert not edited.search(f"-{query}", story=story.id).total
    edited.corrections.rename(story.id, "")
    assert not edited.search(query).total
    assert edited.story(story.id).label == story.label


def test_a_name_reaches_the_topic_of_that_one_story(edited):
    topics = edited.search(group="topic", size=200).groups
    alone = [topic for topic in topics if edited.topic(topic.id).story_count == 1]
    chosen = [min(alone, key=lambda each: each.size), max(alone, key=lambda each: each.size)]
    for topic in chosen:
        edited.corrections.rename(topic.hits[0].story, "Named")
    for options in (None, {}, {"full": True}):
        assert options is None or edited.run("topics", **options)
        assert [edited.topic(topic.id).label for topic in chosen] == ["Named", "Named"]


def test_a_topic_is_renamed_found_and_named_back(edited):
    topic = edited.search(group="topic", sort="size").groups[0]
    edited.corrections.rename_topic(topic.id, "Operation Walrus")
    assert edited.search("walrus").total == topic.size
    edited.corrections.rename_topic(topic.id, "")
    assert edited.topic(topic.id).label == topic.label
    edited.corrections.rename_topic(topic.id, "Named")
    for _ in rerun(edited):
        assert edited.topic(topic.id).label == "Named"


@pytest.mark.parametrize("by", ["merging it", "merging into it", "a run"])
def test_a_renamed_small_story_does_not_name_a_large_one(edited, by):
    large = largest(edited, 1)[0]
    hit = large.hits[0]
    edited.add([{"id": "small", "title": hit.title, "published": hit.published}])
    edited.corrections.rename("small", "Small")
    if by == "a run":
        edited.run("stories")
        assert edited.story("small").label == "Small"
    else:
        edited.corrections.merge(*("small", large.id)[:: 1 if by == "merging it" else -1])
    assert edited.story(large.id).label == large.label


def test_a_correction_changes_no_headline_that_nobody_edited(edited):
    before = labels(edited)
    stories = [story for story in edited.search(size=100, hits=100).groups if story.size > 2]
    for source, target in zip(stories[::2], stories[1::2], strict=False):
        page = next(hit.id for hit in source.hits if source.label not in hit.title)
        edited.corrections.move(page, target.id)
    assert labels(edited) == before


def test_pins_and_names_as_format_1_stored_them_keep_their_effect(loom):
    records = {
        ("corrections.names", "en-001"): b'"Operation Walrus"',
        ("corrections.pins", "en-001"): b'{"story":"en-001","leads":true}',
        ("corrections.pins", "zh-001"): b'{"story":"en-001","leads":false}',
    }
    loom.index(SAMPLE)
    loom.store.commit(Outcome("correct", records=records))
    assert [group.id for group in loom.search("walrus").groups] == ["en-001"]
    loom.run("stories")
    story = loom.story(loom.page("zh-001").story)
    assert (story.id, story.label) == ("en-001", "Operation Walrus")
    assert loom.search("walrus").total == story.size > 2
