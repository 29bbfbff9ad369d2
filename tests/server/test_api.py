"""What the API offers beside search: feeds, downloads, clustering and caching."""

import csv
import gzip
import io
import json
from concurrent.futures import ThreadPoolExecutor, as_completed
from urllib.parse import urlencode
from xml.etree import ElementTree

import feedparser
import openpyxl
import pytest

from storyloom.errors import InputError
from tests.newsroom import HOSTILE_ID, MARKUP, newsroom
from tests.server.test_server import timeless
from tests.support import groups_of, partition, sample_pages, write_pages


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    with newsroom(tmp_path_factory.mktemp("api")) as http:
        yield http


def fetch(http, path, **parameters):
    status, _, body = http.send("GET", f"{path}?{urlencode(parameters)}")
    assert status == 200, body
    return body


def entries(http, **parameters):
    body = fetch(http, "/api/atom", **parameters)
    ElementTree.fromstring(body)  # feedparser would forgive broken XML
    return {entry.id: entry for entry in feedparser.parse(body).entries}


def cluster(http, body, status=200):
    found, _, reply = http.send("POST", "/api/cluster", body)
    assert found == status, reply
    return json.loads(reply)


def test_feeds_of_a_search_a_topic_and_a_story(http):
    stories = http.get("/api/search", q="Halden", sort="newest", size=30)["groups"]
    found = entries(http, q="Halden").values()
    assert [entry.link for entry in found] == [f"{http.url}/story/{s['id']}" for s in stories]
    topic = http.get(f"/api/topics/{stories[0]['topic']}")
    assert len(entries(http, topic=topic["id"])) == topic["story_count"] > 1
    story = http.get("/api/stories/en-001")
    originals = [page for page in story["pages"] if not page["reprint_of"]]
    assert len(entries(http, story=story["id"])) == len(originals) > 1
    assert entries(http, q="nothingatall") == {}
    http.get("/api/atom", 404, story="nothing")


@pytest.mark.parametrize("scope", [{"q": "zebra"}, {"story": HOSTILE_ID}])
def test_markup_stays_text_in_a_feed(http, scope):
    feed = ElementTree.fromstring(fetch(http, "/api/atom", **scope))
    title, summary = feed.find("{*}entry/{*}title"), feed.find("{*}entry/{*}summary")
    assert title.text.endswith(MARKUP)
    assert title.get("type", "text") == "text"
    assert "&lt;script" in summary.text
    assert "<script" not in summary.text
    assert '"onfocus' not in summary.text


def test_a_growing_story_is_never_new_again(http):
    def report(number, ending):
        return {
            "id": f"quarry-{number}",
            "site": f"site{number}.example",
            "published": f"2026-05-01T{number:02}:00:00Z",
            "title": f"Landslide buries Oskerby quarry road, {ending}",
        }

    http.loom.add([report(5, "crews dig"), report(6, "police say")])
    http.loom.run("stories")
    [(entry_id, before)] = entries(http, q="Oskerby").items()
    http.loom.add([report(9, "two hurt"), report(1, "witnesses say")])
    assert list(entries(http, q="Oskerby")) == [entry_id]
    for full in (False, True):
        http.loom.run("stories", full=full)
        [(same_id, after)] = entries(http, q="Oskerby").items()
        assert same_id == entry_id
        assert after.updated > before.updated


def test_downloads_hold_every_match(http):
    total = http.get("/api/search", q="Halden")["total"]
    rows = list(
        map(json.loads, fetch(http, "/api/export", q="Halden", format="jsonl").splitlines())
    )
    assert len(rows) == total > 10
    assert not any(row["source"] for row in rows)
    topic = http.get(f"/api/topics/{rows[0]['topic']}")
    book = fetch(http, "/api/export", topic=topic["id"], what="stories", format="xlsx")
    assert openpyxl.load_workbook(io.BytesIO(book)).active.max_row == topic["story_count"] + 1
    table = fetch(http, "/api/export", story=HOSTILE_ID).decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(table))
    assert row["title"].startswith("'=1+1")
    http.get("/api/export", 404, story="nothing")
    assert "format" in http.get("/api/export", 400, format="pdf")["error"]["message"]


def test_the_download_of_a_merged_story_follows_it(http):
    http.loom.add(
        [{"id": "old", "title": "Walrus visits"}, {"id": "new", "title": "Kumquats ripen"}]
    )
    http.loom.run("stories")
    http.loom.corrections.merge("old", "new")
    assert len(fetch(http, "/api/export", story="old", format="jsonl").splitlines()) == 2


def test_brought_hits_are_grouped_as_stored_pages_are(http, sample, cli, tmp_path):
    pages, stored = sample_pages(), http.get("/api/search")["total"]
    result = cluster(http, {"hits": pages, "q": "Halden"})
    stories = {hit["id"]: group["id"] for group in result["groups"] for hit in group["hits"]}
    assert partition(stories) == partition(groups_of(sample))
    assert result.keys() == http.get("/api/search").keys()
    assert result["groups"][0]["hits"][0]["title_highlights"]
    assert timeless(result) == timeless(sample.cluster(pages, "Halden"))
    file = write_pages(tmp_path / "hits.jsonl", pages)
    assert timeless(result) == timeless(cli.json("cluster", file, "--query", "Halden"))
    assert http.get("/api/search")["total"] == stored
    assert not (tmp_path / "storyloom-data").exists()


def test_bare_hits_are_known_by_their_place(http):
    hits = [{"snippet": "Ferry sinks off Oskerby", "score": 3}, {"title": "预算案通过"}]
    groups = cluster(http, {"hits": hits})["groups"]
    assert [(group["hits"][0]["id"], group["hits"][0]["meta"]) for group in groups] == [
        ("0", {"score": 3}),
        ("1", {}),
    ]
    assert cluster(http, {"hits": []})["groups"] == []
    same = cluster(http, {"hits": [sample_pages()[0] | {"id": None}] * 50, "fold": True})
    assert [(group["size"], len(group["hits"])) for group in same["groups"]] == [(50, 1)]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"hits": [{"title": "a"}, {"url": "https://a.example"}]}, "hits[1]"),
        ({"hits": [{"title": "a", "published": "soon"}]}, "hits[0]"),
        ({"hits": [{"title": "a", "id": "x"}] * 2}, "'x'"),
        ({"hits": [{"title": "a"}] * 2001}, "2000"),
        ({"pages": []}, "pages"),
        (b"{", "body"),
    ],
)
def test_bad_hits_are_named(http, body, named):
    assert named in cluster(http, body, 400)["error"]["message"]


def test_every_interface_keeps_the_limits(http, sample, cli):
    status, _, body = http.send("POST", "/api/cluster", b"{}", {"Content-Length": "10000001"})
    assert (status, b"10,000,000" in body) == (413, True)
    with pytest.raises(InputError, match="2000"):
        sample.cluster([{"title": "a"}] * 2001)
    assert "over 2,000" in cli("cluster", "-", stdin='{"title": "a"}\n' * 2001, status=1).stderr
    assert "line 2" in cli("cluster", "-", stdin='{"title": "a"}\n{"title": ""}', status=1).stderr


def test_too_much_clustering_at_once_is_refused_and_search_goes_on(http):
    body = {"hits": [page | {"id": None} for page in sample_pages()] * 10}
    with ThreadPoolExecutor(4) as threads:
        replies = [threads.submit(http.send, "POST", "/api/cluster", body) for _ in range(4)]
        status, headers, _ = next(as_completed(replies)).result()
        assert (status, "Retry-After" in headers) == (429, True)
        assert http.get("/api/search", q="Halden")["total"]
    assert 200 in {reply.result()[0] for reply in replies}


@pytest.mark.parametrize("path", ["/api/stories/en-001", "/api/atom?q=Halden", "/search?q=Halden"])
def test_a_reply_is_compressed_and_sent_only_once(http, path):
    _, plain_headers, plain = http.send("GET", path)
    _, headers, packed = http.send("GET", path, headers={"Accept-Encoding": "gzip"})
    assert (gzip.decompress(packed), headers["ETag"]) == (plain, plain_headers["ETag"])
    status, _, body = http.send("GET", path, headers={"If-None-Match": headers["ETag"]})
    assert (status, body) == (304, b"")


def test_a_change_changes_the_tag(http):
    path = "/api/stories/zh-001"
    tag = http.send("GET", path)[1]["ETag"]
    http.loom.corrections.rename("zh-001", "改过的标题")
    assert http.send("GET", path, headers={"If-None-Match": tag})[0] == 200


def test_a_plain_search_carries_nothing_extra(http):
    headers = http.send("GET", "/api/search?q=Halden")[1]
    assert not {"Set-Cookie", "ETag", "Content-Encoding", "Vary"} & set(headers)
