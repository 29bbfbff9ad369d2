"""The job, the cache, the limits, the command and the routes."""

import csv
import io
import re
import subprocess
import sys

import msgspec
import networkx as nx
import pytest

from storyloom.errors import InputError, PluginError
from storyloom.plugins.interests import records, tasks
from storyloom.plugins.interests.events import Events
from storyloom.plugins.interests.requests import Scope
from storyloom.plugins.interests.service import Interests
from storyloom.plugins.interests.waiting import MiningQueue
from storyloom.server.app import create_app
from storyloom.store.lease import leased
from tests.engines import both_stores
from tests.plugins.test_interests import EVEN, TASTES, planted
from tests.support import SAMPLE, eventually, sample_pages


def mined_topics(loom):
    report = loom.run("interests")[-1]
    assert report.succeeded, report.error
    return report.counts.get("topics")


def everything_stored(loom):
    shelves = records.RESULTS_SHELF, records.SUMMARY_SHELF, records.CACHE_SHELF
    return b"".join(data for shelf in shelves for data in loom.store.records(shelf).values())


@both_stores
def test_the_job_mines_a_topic_again_only_when_it_changed(loom):
    loom.index(SAMPLE)
    assert mined_topics(loom) == loom.interests.topics().total >= 4
    assert mined_topics(loom) is None
    topic = loom.interests.topics().topics[0]
    before = loom.interests.overview(Scope(topic=topic.id))
    assert not loom.store.records(records.CACHE_SHELF)
    [page] = (page for page in sample_pages() if page["id"] == before.subtopics[0].page)
    loom.add([page | {"id": "new", "site": "new.example", "url": "https://new.example/1"}])
    assert mined_topics(loom) == 1
    assert loom.interests.overview(Scope(topic="new")).pages == before.pages + 1
    assert [found.topic for found in loom.interests.profile("new.example").topics] == [topic.id]

    loom.store.delete([page.id for page in loom.export_pages() if page.topic == topic.id][3:])
    mined_topics(loom)
    assert topic.id not in loom.store.records(records.RESULTS_SHELF)
    assert topic.id not in [found.id for found in loom.interests.topics().topics]


@both_stores
def test_a_deleted_page_leaves_no_trace(loom):
    loom.index(SAMPLE)
    mined_topics(loom)
    interests = Interests(loom, guarded=False)
    topic = Scope(topic=interests.topics().topics[0].id)
    page = max({each.page for each in interests.overview(topic).subtopics} - {topic.topic})
    trace = msgspec.json.encode(page)
    interests.overview(Scope(lang=loom.page(page).lang))
    assert trace in b"".join(loom.store.records(records.CACHE_SHELF).values())
    loom.store.delete([page])
    assert trace not in msgspec.json.encode(interests.overview(topic))
    mined_topics(loom)
    assert trace not in everything_stored(loom)


def test_worker_processes_mine_the_same(open_loom, sample, monkeypatch):
    monkeypatch.setattr("storyloom.plugins.interests.job._CHARACTERS_PER_PAGE", 10**7)
    loom = open_loom(index={"workers": 2})
    loom.index(SAMPLE)
    mined_topics(loom)
    for topic in sample.interests.topics().topics:
        scope = Scope(topic=topic.id)
        here, there = (each.interests.overview(scope) for each in (loom, sample))
        assert msgspec.structs.replace(here, made=there.made) == there
    assert loom.interests.topics() == sample.interests.topics()


def test_a_page_deleted_during_mining_is_not_cached(loom, monkeypatch):
    loom.add(planted())
    real = tasks.mine_matches

    def mine_then_delete(*arguments):
        mined = real(*arguments)
        loom.store.delete(mined.sources[:1])
        return mined

    monkeypatch.setattr(tasks, "mine_matches", mine_then_delete)
    assert Interests(loom, guarded=False).overview(Scope()).subtopics
    assert not everything_stored(loom)


@both_stores
def test_the_cache_is_shared_and_follows_the_pages(open_loom):
    loom, pages = open_loom(), planted()
    cached_only = open_loom(jobs={"interests": {"concurrent_requests": 0}}).interests
    for change in (pages, [pages[0] | {"site": "beta.example"}], [pages[1] | {"id": "new"}]):
        loom.add(change)
        with pytest.raises(InputError, match="mines nothing on request"):
            cached_only.overview(Scope())
        assert Interests(loom, guarded=False).overview(Scope()) == cached_only.overview(Scope())
    assert len(loom.store.records(records.CACHE_SHELF)) == 1


def test_the_routes(open_loom, cli):
    loom = open_loom("storyloom-data")
    loom.index(SAMPLE)
    mined_topics(loom)
    with cli.serving() as http:
        topic = http.get("/api/interests/topics")["topics"][0]["id"]
        with leased(loom.store, "interests request 1", 60):
            assert "try again" in http.get("/api/interests", 429, q="port")["error"]["message"]
            overview = http.get("/api/interests", topic=topic)
        live = http.get("/api/interests", q="port", to="2100-01-01")
        assert live["subtopics"]
        assert live == cli.json("interests", "--query", "port", "--to", "2100-01-01")
        site = overview["sites"][0]["site"]
        for view, extra, filled in (
            ("timeline", {"site": site}, "periods"),
            ("ranking", {"subtopic": 0}, "sites"),
            ("pages", {"subtopic": 0}, "pages"),
            ("outliers", {}, "labels"),
            ("keywords", {}, "links"),
            (f"sites/{site}", {}, "similar"),
        ):
            assert http.get(f"/api/interests/{view}", topic=topic, **extra)[filled]
        assert len(http.get(f"/api/interests/profiles/{site}")["topics"]) > 1
        assert "either" in http.get("/api/interests/ranking", 400)["error"]["message"]
        assert "no topic" in http.get("/api/interests", 404, topic="x")["error"]["message"]


def test_the_command(open_loom, cli):
    hostile = "=cmd()\x1b[2J"
    pages = planted(TASTES | {hostile: EVEN})
    open_loom("storyloom-data").add(page | {"id": str(number)} for number, page in enumerate(pages))
    table = cli("interests", "--all").stdout
    assert "121 pages from 6 sites" in table
    assert "\x1b" not in table
    sheet = cli("interests", "--all", "--csv").stdout.removeprefix("\ufeff")
    header, *rows = csv.reader(io.StringIO(sheet))
    assert header[2:] == [found["label"] for found in cli.json("interests", "--all")["subtopics"]]
    assert sum(row[0].startswith("'=cmd") for row in rows) == 1
    for view, shown in (
        ("timeline --csv", "2021-03-15"),
        ("ranking --words teacher", "delta.example"),
        ("pages --subtopic 0 --csv", "2021-03-"),
        ("outliers", "20 of its 24 pages"),
        ("outliers --csv", "delta.example"),
        ("site --site gamma.example", "yes"),
        ("similar --site alpha.example", "beta.example"),
        ("keywords", "teacher"),
    ):
        assert shown in cli("interests", *view.split(), "--all").stdout
    assert (
        len(nx.parse_graphml(cli("interests", "graphml", "--all", "--layer", "sites").stdout)) == 6
    )
    assert "No page matches" in cli("interests", "--query", "zebra").stderr
    assert "storyloom run" in cli("interests", "topics").stderr
    assert "--topic ID" in cli("interests", status=2).stderr
    assert "`words`" in cli("interests", "--all", "--words", "x", status=1).stderr


def test_a_server_loads_no_mining_library():
    code = """import sys, storyloom.cli.main, storyloom.server.app as app
app.create_app()
print(*{"scipy", "numba", "networkx"} & set(sys.modules))"""
    assert not subprocess.check_output([sys.executable, "-c", code]).strip()


def test_all_of_a_sites_topics_can_be_reached(sample, monkeypatch):
    monkeypatch.setattr("storyloom.plugins.interests.pages._TOPICS_A_PAGE", 1)
    client = create_app(sample).test_client()
    profile = sample.interests.profile("harborpost.example")
    address, seen = "/site/harborpost.example", []
    for _ in profile.topics:
        text = client.get(address).text
        seen += re.findall(r'<h3 lang="\w+"><a href="/topic/([^"]+)', text)
        onward = re.findall(r'class="button"(?: rel="next")? href="(/coverage/sites/[^"]+)', text)
        address = onward and onward[0]
    assert seen == [topic.topic for topic in profile.topics]
    assert len(seen) > 1
    assert not address


def test_a_comparison_that_fails_says_so_and_frees_the_queue(loom, monkeypatch):
    def fail(*arguments):
        raise PluginError("the miner died")

    loom.add(planted())
    monkeypatch.setattr(tasks, "mine_matches", fail)
    queue = MiningQueue(loom, Events(loom, guarded=False))
    with pytest.raises(PluginError, match="the miner died"):
        eventually(lambda: isinstance(queue.ask(Scope()), records.Mined))
    monkeypatch.undo()
    eventually(lambda: isinstance(queue.ask(Scope()), records.Mined))
    assert not loom.store.records(records.PROGRESS_SHELF)
