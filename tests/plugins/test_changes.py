"""The log of changes. Pages are grouped by the tests, so that each case is exact."""

import random
import shutil
from contextlib import suppress

import grimp
import pytest

from storyloom import ExpiredError, InputError, StoreError
from storyloom.admin.deletion import remove
from storyloom.jobs.runner import Runner
from storyloom.plugins import Among
from storyloom.plugins.changes import job, log
from storyloom.server.app import create_app
from tests.engines import both_stores
from tests.plugins.following import Client, group, sizes
from tests.support import SAMPLE


def add(loom, pages, title="Walrus"):
    loom.add({"id": page, "title": f"{title} {page}"} for page in pages)


def note(loom, **stories):
    group(loom, **stories)
    assert (report := Runner(loom, loom.registry).run_alone("changes")).succeeded, report


def delete(loom, pages):
    remove(loom.store, loom.store.states(Among("id", list(pages))))


@both_stores
def test_a_client_is_told_what_became_of_each_story(loom):
    client = Client.of(loom)
    assert client.kinds() == {}
    add(loom, "abcd")
    note(loom, a="ab")
    assert client.kinds() == dict.fromkeys("acd", "present")
    add(loom, "ef")
    assert Runner(loom, loom.registry).run_alone("changes").succeeded
    assert client.kinds() == {}, "a page that waits for its story is no story"
    note(loom, a="e")
    assert client.kinds() == {"a": "grew", "f": "born"}
    assert [client.stories[story]["status"] for story in "af"] == ["continuing", "new"]
    delete(loom, "d")
    note(loom, f="c", b="b")
    changes = {change["id"]: change for change in client.catch_up()}
    kinds = {story: change["kind"] for story, change in changes.items()}
    assert kinds == {"a": "changed", "b": "split", "c": "merged", "d": "gone", "f": "grew"}
    assert (changes["c"]["into"], changes["b"]["split_from"]) == ("f", "a")
    assert changes["b"]["story"]["status"] == "continuing"
    assert client.counts == sizes(loom) and client.kinds() == {}
    assert Runner(loom, loom.registry).run_alone("changes").status == "idle"


def test_a_reply_has_one_change_for_a_story(loom):
    note(loom)
    since = loom.changes(since="now").cursor
    for page in "abc":
        add(loom, page)
        note(loom, a=page)
    (change,) = loom.changes(since=since).changes
    assert (change.kind, change.story.count, change.story.status) == ("born", 3, "new")


@both_stores
def test_clients_miss_nothing_whichever_write_fails(loom, engine, monkeypatch):
    """A failing write stores some of its records, as a cluster's may."""
    monkeypatch.setattr(log, "_BLOCK", 4)
    monkeypatch.setattr(job, "_MOST_PAGES", 8)
    chance, commit, pages = random.Random(1), loom.store.commit, [f"p{n}" for n in range(25)]
    clients = {q: Client.of(loom, q, size=3) for q in ("", "seal")}

    def failing(outcome):
        if chance.random() < 0.2:
            outcome.records = dict(
                each for each in outcome.records.items() if chance.random() < 0.5
            )
            outcome.handled = outcome.handled[: chance.randrange(3)]
            commit(outcome)
            raise StoreError("the power went")
        commit(outcome)

    def follow(client):
        try:
            client.catch_up()
        except ExpiredError:
            client.cursor, client.stories = None, {}
            client.catch_up()

    for turn in range(40 if engine == "embedded" else 15):
        add(loom, chance.sample(pages, 2), chance.choice(["Walrus", "Seal"]))
        delete(loom, chance.sample(pages, 1))
        present = sorted(state.id for state in loom.store.states())
        group(loom, **{chance.choice(pages): chance.sample(present, min(len(present), 2))})
        with monkeypatch.context() as patch, suppress(StoreError):
            patch.setattr(loom.store, "commit", failing)
            Runner(loom, loom.registry).run_alone("changes")
        follow(clients[""] if chance.random() < 0.5 else clients["seal"])
        if turn % 5 == 4:
            note(loom)
            for q, client in clients.items():
                follow(client)
                assert client.counts == {g.id: g.count for g in loom.search(q, size=99).groups}


def test_a_cursor_older_than_the_log_is_refused(open_loom, monkeypatch):
    monkeypatch.setattr(log, "_BLOCK", 2)
    loom, cursors = open_loom(jobs={"changes": {"keep": 3}}), []
    for page in "abcdefghij":
        add(loom, page)
        note(loom)
        cursors.append(loom.changes(since="now").cursor)
    assert [change.id for change in loom.changes(since=cursors[-4]).changes] == list("hij")
    with pytest.raises(ExpiredError, match="older than the log"):
        loom.changes(since=cursors[-5])
    assert len(loom.store.records("changes.log")) <= 3
    http = create_app(loom).test_client()
    assert http.get(f"/api/changes?since={cursors[0]}").status_code == 410
    assert "`since` is no cursor" in http.get("/api/changes?since=2021-03-24").text
    with pytest.raises(InputError, match="cannot filter"):
        loom.changes(since="now", meta={"section": "sport"})


@both_stores
def test_a_restore_ends_every_cursor(loom):
    loom.index(SAMPLE)
    loom.run("changes")
    loom.admin.backup("backup.gz")
    client = Client.of(loom)
    client.catch_up()
    loom.admin.restore("backup.gz", replace=True)
    for _ in range(2):
        with pytest.raises(ExpiredError, match="restore"):
            client.catch_up()
        loom.run("changes")
    anew = Client.of(loom, size=7)
    anew.catch_up()
    assert anew.counts == sizes(loom)


def test_a_folder_that_was_copied_back_ends_later_cursors(open_loom, tmp_path):
    first = open_loom()
    note(first)
    shutil.copytree(tmp_path / "data", tmp_path / "copy")
    add(first, "a")
    note(first)
    copy = open_loom("copy")
    for page in "bc":
        add(copy, page)
        note(copy)
    with pytest.raises(ExpiredError):
        copy.changes(since=first.changes(since="now").cursor)


def test_the_command(cli):
    cli("index", SAMPLE)
    cli("run", "changes")
    found = cli.json("changes", "--lang", "zh", "--size", 2)
    assert [change["story"]["hits"][0]["lang"] for change in found["changes"]] == ["zh", "zh"]
    rest = cli("changes", "--lang", "zh", "--since", found["cursor"]).stdout
    assert rest.startswith("present zh-") and found["changes"][0]["id"] not in rest
    assert cli("changes", "--since", rest.split()[-1]).stdout.startswith("Nothing new.")


def test_the_plugin_imports_only_public_names():
    graph, own = grimp.build_graph("storyloom", cache_dir=None), "storyloom.plugins.changes"
    modules = {own, *graph.find_descendants(own)}
    imported = set().union(*map(graph.find_modules_directly_imported_by, modules))
    assert imported - modules == {"storyloom.plugins"}
