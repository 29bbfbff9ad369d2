"""Following a real index, into either store."""

import secrets
import time
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from storyloom.config import ClusterSettings
from storyloom.plugins import follow
from storyloom.store.elastic.cluster import Cluster
from tests.engines import OPENSEARCH, both_stores, require_server
from tests.proxy import Proxy, no_fault


def ago(minutes):
    return int(time.time() - 60 * minutes) * 1000 + 1


class Theirs:
    """Indexes of someone else's, which are followed through a proxy."""

    def __init__(self, proxy):
        self.proxy, self.prefix = proxy, f"test-{secrets.token_hex(4)}"
        self.cluster, self.made = Cluster(ClusterSettings(url=OPENSEARCH)), set()

    def create(self, index, **fields):
        self.made.add(index)
        body = {"settings": {"number_of_replicas": 0}, "mappings": {"properties": fields}}
        self.cluster.call("PUT", f"/{self.prefix}-{index}", body)

    def put(self, name, title, updated, index="a", **more):
        if index not in self.made:
            self.create(index, updated={"type": "date"})
        page = {"head": {"line": title}, "updated": updated} | more
        self.cluster.call("PUT", f"/{self.prefix}-{index}/_doc/{name}", page, refresh="true")

    def drop(self, index):
        self.made.remove(index)
        self.cluster.call("DELETE", f"/{self.prefix}-{index}")

    def settings(self, **more):
        source = {"url": self.proxy.url, "index": f"{self.prefix}-*", "changed_at": "updated"}
        return {"theirs": source | {"fields": {"title": "head.line"}} | more}


@pytest.fixture
def theirs():
    with Proxy(require_server(OPENSEARCH)) as proxy:
        yield (theirs := Theirs(proxy))
        for index in list(theirs.made):
            theirs.drop(index)


@pytest.fixture
def loom(open_loom, theirs):
    return open_loom(follow=theirs.settings())


def followed(loom):
    (report,) = loom.run("follow")
    assert report.succeeded, report.error
    return {page.id.removeprefix("theirs:"): page.title for page in loom.export_pages()}


def test_changes_are_taken_and_nothing_is_written(open_loom, theirs):
    loom = open_loom(follow=theirs.settings(query={"term": {"public": True}}))
    theirs.put("a", "first", ago(90), public=True)
    theirs.put("b", "draft", ago(80), public=False)
    theirs.put("bad", "", ago(70), public=True)
    assert loom.run("follow")[0].counts == {"added": 1, "updated": 0, "failed": 1}
    assert loom.run("follow")[0].status == "idle"
    theirs.put("a", "second", ago(1), public=True)
    loom.run("follow")
    theirs.put("c", "searchable late", ago(2), public=True)
    assert followed(loom) == {"a": "second", "c": "searchable late"}
    assert "bad" in loom.admin.status().warnings[0]
    assert all("/_search" in path or "/_field_caps" in path for _, path, _ in theirs.proxy.seen)


@both_stores
@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("proxy_retries", [False, True])
def test_a_lost_batch_of_a_scroll_comes_later(loom, theirs, monkeypatch, dated, proxy_retries):
    monkeypatch.setattr(follow, "_AT_ONCE", 2)
    for n in range(6):
        theirs.put(n, "x", ago(90 - n) if dated else None)

    def lose_one(path, body, forward):
        if path != "/_search/scroll" or b'"scroll"' not in body:
            return forward(body)
        forward(body)
        theirs.proxy.fault = no_fault
        return forward(body) if proxy_retries else (504, b"<h1>Gateway Timeout</h1>")

    theirs.proxy.fault = lose_one
    assert not loom.run("follow")[0].succeeded
    assert len(followed(loom)) == 6


@both_stores
@pytest.mark.parametrize("midnight", ["", "T00:00:00+05:45"])
def test_later_changes_of_a_day_that_has_no_time(loom, theirs, midnight):
    day = f"{(datetime.now(UTC) - timedelta(hours=1)).date()}{midnight}"
    theirs.put("a", "first", day)
    followed(loom)
    theirs.put("a", "second", day), theirs.put("b", "with a time", ago(10))
    assert followed(loom) == {"a": "second", "b": "with a time"}
    theirs.put("a", "third", day)
    assert followed(loom)["a"] == "third"


def test_a_day_that_has_ended_is_not_read_again(loom, theirs):
    theirs.put("a", "x", "2021-03-24")
    followed(loom)
    assert loom.run("follow")[0].status == "idle"


@both_stores
def test_equal_ids_in_two_indexes_are_two_pages(loom, theirs):
    theirs.put(1, "one", ago(90), "b"), theirs.put(2, "two", ago(90), "b")
    theirs.put(2, "deux", ago(80), "a")
    followed(loom)
    theirs.put(1, "un", ago(70), "a")
    a = f"{theirs.prefix}-a"
    expected = {"1": "one", "2": "two", f"{a}:1": "un", f"{a}:2": "deux"}
    assert followed(loom) == expected
    theirs.drop("b")
    theirs.put(1, "une", ago(60), "a")
    assert followed(loom) == expected | {f"{a}:1": "une"}


@both_stores
@pytest.mark.parametrize("deleted", [False, True])
def test_pages_that_the_first_release_stored_keep_their_ids(loom, theirs, deleted):
    theirs.put(1, "overwritten", ago(90), "a"), theirs.put(1, "stored", ago(80), "b")
    theirs.put(2, "alone", ago(70), "b")
    loom.add([{"id": "theirs:1", "title": "stored"}, {"id": "theirs:2", "title": "alone"}])
    source = theirs.settings()["theirs"]
    settings = [source["url"], source["index"], "updated", {}, source["fields"]]
    cursor = {"settings": msgspec.json.encode(settings), "since": ago(69)}
    loom.store.swap(follow.CURSORS_SHELF, "theirs", None, msgspec.json.encode(cursor))
    expected = {"1": "stored", "2": "alone", f"{theirs.prefix}-a:1": "overwritten"}
    if deleted:
        loom.admin.delete(["theirs:1"])
        del expected["1"]
    assert followed(loom) == expected


def test_documents_that_move_to_a_new_index_do_not_double(loom, theirs):
    theirs.put(1, "one", ago(90), "v1")
    followed(loom)
    theirs.put(1, "one", ago(80), "v2")
    assert followed(loom) == {"1": "one"}
    theirs.drop("v1")
    theirs.put(1, "edited", ago(70), "v2")
    assert followed(loom) == {"1": "edited"}


@both_stores
def test_an_empty_index_needs_no_mapping(loom, theirs):
    theirs.create("empty")
    assert followed(loom) == {}
    theirs.put(1, "one", ago(90))
    followed(loom)
    theirs.put(2, "two", ago(80))
    assert followed(loom) == {"1": "one", "2": "two"}


def test_a_misspelt_date_field_is_named(open_loom, theirs):
    theirs.put(1, "one", ago(90))
    (report,) = open_loom(follow=theirs.settings(changed_at="udpated")).run("follow")
    assert "no field `udpated`" in report.error


def test_an_unblocked_document_is_taken_again(loom, theirs):
    theirs.put("a", "first", ago(9000))
    theirs.put("b", "second", ago(60))
    followed(loom)
    loom.admin.delete(["theirs:a"])
    assert followed(loom) == {"b": "second"}
    loom.admin.unblock(["theirs:a"])
    assert followed(loom) == {"a": "first", "b": "second"}
