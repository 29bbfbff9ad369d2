"""The list of corrections: undoing, stale pages, and both while a run is under way."""

import random

import pytest

from storyloom.errors import InputError
from storyloom.server.app import create_app
from storyloom.store.groups import read_splits
from storyloom.store.lease import leased
from tests.engines import both_stores
from tests.newsroom import ADMIN, TOKEN
from tests.plugins.test_editing import largest
from tests.support import SAMPLE, eventually, groups_of

pytestmark = both_stores


@pytest.fixture
def edited(open_loom):
    loom = open_loom(server={"admin_token": TOKEN})
    loom.index(SAMPLE)
    loom.run("topics")
    return loom


@pytest.fixture
def correct(edited):
    client = create_app(edited).test_client()
    return lambda action, **body: client.post(
        f"/api/admin/corrections/{action}", json=body, headers=ADMIN
    )


def published(loom):
    """All that readers and later runs go by."""
    labels = {
        (kind, group.id): (group.label, group.size, group.keywords)
        for kind in ("story", "topic")
        for group in loom.search(group=kind, size=200, hits=0).groups
    }
    held = [loom.store.records(f"corrections.{shelf}") for shelf in ("pins", "names")]
    return groups_of(loom), groups_of(loom, "topic"), labels, held, read_splits(loom.store, None)


@pytest.mark.parametrize("seed", range(2))
def test_undoing_any_corrections_brings_back_each_earlier_state(edited, seed):
    chance, editor, states = random.Random(seed), edited.corrections, []
    pages = [hit.id for story in largest(edited, 3) for hit in story.hits[:2]]
    pages += [story.id for story in edited.search(size=200).groups if story.size <= 2][:3]
    for step, action in enumerate(chance.sample(["merge", "move", "detach", "rename"] * 2, 8)):
        states.append(published(edited))
        first, second = chance.sample(pages, 2)
        rest = {"detach": [], "rename": [f"Name {step}"]}.get(action, [second])
        editor.submit(action, first, *rest)
    for correction in editor.history():
        editor.undo(correction.id)
        assert published(edited) == states.pop(), correction


def test_undoing_a_merge_shares_out_the_pages_that_came_since(edited):
    kept, gone = largest(edited, 2)
    edited.corrections.merge(gone.id, kept.id)
    for story in (kept, gone):
        hit = story.hits[0]
        edited.add([{"id": f"late {story.id}", "title": hit.title, "published": hit.published}])
    edited.run("topics")
    assert edited.story(kept.id).size == kept.size + gone.size + 2
    assert edited.corrections.undo(1) == gone.id
    for options in ({}, {"full": True}):
        edited.run("topics", **options)
        for story in (kept, gone):
            assert edited.page(f"late {story.id}").story == story.id
            assert edited.story(story.id).size == story.size + 1


def test_a_correction_is_undone_once_and_after_those_built_on_it(edited):
    first, second, third = largest(edited, 3)
    editor = edited.corrections
    editor.rename(editor.merge(second.id, first.id), "Both")
    editor.rename(third.id, "Apart")
    with pytest.raises(InputError, match="undo correction 2 first"):
        editor.undo(1)
    editor.undo(2)
    editor.undo(1)
    with pytest.raises(InputError, match="not in force"):
        editor.undo(1)
    labels = [edited.story(story.id).label for story in (first, second, third)]
    assert labels == [first.label, second.label, "Apart"]


def test_a_correction_from_a_stale_page_is_refused(edited, correct):
    wrong, story, right, other = (each.id for each in largest(edited, 4))
    assert correct("merge", story=story, into=wrong, seen=0).json["correction"] == 1
    before = groups_of(edited)
    for seen in (0, 1):
        assert correct("merge", story=story, into=right, seen=seen).status_code == 409
    assert correct("detach", page=wrong, seen=0).status_code == 409
    assert groups_of(edited) == before
    assert correct("rename", story=other, label="Not concerned", seen=0).status_code == 200


def test_undo_and_the_check_hold_for_queued_corrections(edited, correct):
    wrong, story, right, other = largest(edited, 4)
    renamed = correct("rename", story=other.id, label="Mistake").json["correction"]
    with leased(edited.store, "stories", 60):
        merged = correct("merge", story=story.id, into=wrong.id, seen=renamed).json["correction"]
        for seen in (renamed, merged):
            assert correct("merge", story=story.id, into=right.id, seen=seen).status_code == 409
        undoings = [correct("undo", correction=each).json for each in (merged, renamed)]
        assert all(each["queued"] for each in undoings)
        assert correct("undo", correction=merged).status_code == 409
        seen = undoings[-1]["correction"]
        assert correct("merge", story=story.id, into=right.id, seen=seen).json["queued"]
    eventually(lambda: not edited.corrections.queued())
    eventually(lambda: edited.story(right.id).size == right.size + story.size)
    assert (edited.story(wrong.id).size, edited.story(other.id).label) == (wrong.size, other.label)
    states = [each.state for each in edited.corrections.history() if each.action != "undo"]
    assert states == ["applied", "undone", "undone"]


def test_a_queued_correction_is_refused_if_the_run_merges_its_story(edited, correct):
    story = largest(edited, 1)[0]
    hit = story.hits[0]
    edited.add([{"id": "late", "title": hit.title, "published": hit.published}])
    with pytest.MonkeyPatch.context() as held, leased(edited.store, "stories", 60):
        held.setattr(type(edited.corrections), "resume", lambda self: None)
        assert correct("rename", story="late", label="Of one report", seen=0).json["queued"]
    edited.run("stories")
    edited.corrections.resume()
    eventually(lambda: not edited.corrections.queued())
    assert edited.corrections.history()[0].state == "refused"
    assert edited.story("late").label != "Of one report"


def test_the_list_quotes_no_deleted_page(edited):
    story = largest(edited, 1)[0]
    hit = story.hits[0]
    edited.corrections.detach(hit.id)
    edited.admin.delete([hit.id])
    records = [edited.store.records(f"corrections.{shelf}") for shelf in ("log", "undo")]
    assert hit.title not in b"".join(data for each in records for data in each.values()).decode()


def test_list_undo_and_topics_from_the_command_line(cli):
    cli("index", SAMPLE)
    topic = cli.json("correct", "rename-topic", "en-001", "A long event")
    assert (topic["label"], cli.json("correct", "list")[0]["id"]) == ("A long event", 1)
    assert "applied  rename-topic en-001 'A long event'" in cli("correct", "list").stdout
    assert cli.json("correct", "undo", "1")["label"] != "A long event"
