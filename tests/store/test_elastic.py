"""The store on a cluster that misbehaves, or that others use too."""

import base64
import json
import random
from urllib.parse import parse_qs, urlsplit

import pytest
from msgspec.structs import replace

from storyloom.config import ScheduleSettings
from storyloom.errors import ConfigError, StoreError
from storyloom.store.elastic import finder
from storyloom.store.matching import AllOf, Lookup, Phrase
from storyloom.store.protocol import Move, Outcome
from tests.engines import OPENSEARCH, a_cluster, require_server
from tests.proxy import Proxy, no_fault
from tests.support import SAMPLE, groups_of, hit_ids, sample_pages


@pytest.fixture
def proxy():
    with Proxy(require_server(OPENSEARCH)) as proxy:
        yield proxy


@pytest.fixture
def proxied(open_loom, place, proxy):
    return lambda **more: open_loom(
        elasticsearch=place("data")["elasticsearch"] | {"url": proxy.url} | more
    )


@a_cluster
def test_refused_requests_and_failed_items_lose_nothing(proxy, proxied, samples):
    generator, injected = random.Random(4), set()

    def fault(path, body, forward):
        if generator.random() < 0.1:
            injected.add("request")
            return 429, b'{"error": {"type": "es_rejected_execution_exception"}}'
        if "-pages/_bulk" not in path:
            return forward(body)
        lines = body.splitlines(keepends=True)
        actions = [b"".join(lines[start : start + 2]) for start in range(0, len(lines), 2)]
        statuses = [generator.choice([429, 503, *[None] * 8]) for _ in actions]
        passed = b"".join(
            action for action, status in zip(actions, statuses, strict=True) if not status
        )
        results = iter(json.loads(forward(passed)[1])["items"] if passed else [])
        injected.update(filter(None, statuses))
        items = [
            {"update": {"_id": "?", "status": status, "error": {}}} if status else next(results)
            for status in statuses
        ]
        return 200, json.dumps({"errors": True, "items": items}).encode()

    proxy.fault, loom = fault, proxied()
    assert loom.index(SAMPLE).added == len(sample_pages())
    assert all(report.succeeded for report in loom.run("topics"))
    assert groups_of(loom) == groups_of(samples("embedded"))
    assert not loom.store.pending("topics")
    assert injected == {"request", 429, 503}


@a_cluster
def test_an_item_refused_for_good_is_an_error(proxy, proxied):
    refusal = json.dumps(
        {"items": [{"update": {"_id": "p", "status": 400, "error": {"type": "bad"}}}]}
    )
    proxy.fault = lambda path, body, forward: (
        (200, refusal.encode()) if "-pages/_bulk" in path else forward(body)
    )
    with pytest.raises(StoreError, match=r"'p'.*bad"):
        proxied().add([{"id": "p", "title": "x"}])


@a_cluster
@pytest.mark.parametrize("flaw", [{"timed_out": True}, {"_shards": {"failed": 1}}])
def test_a_partial_reply_is_an_error(proxy, proxied, flaw):
    loom = proxied()
    loom.add([{"title": "x"}])
    proxy.fault = lambda path, body, forward: (
        200,
        json.dumps(json.loads(forward(body)[1]) | flaw).encode(),
    )
    with pytest.raises(StoreError, match="only a part"):
        loom.search("x")


@a_cluster
def test_credentials_are_sent_and_never_shown(proxy, proxied):
    proxied(api_key="a2V5").search()
    loom = proxied(username="user", password="hunter2")
    loom.search()
    assert {header for *_, header in proxy.seen} == {
        "ApiKey a2V5",
        f"Basic {base64.b64encode(b'user:hunter2').decode()}",
    }
    proxy.fault = lambda *_: (401, b'{"error": {"type": "security_exception"}}')
    with pytest.raises(StoreError, match="401") as refused:
        loom.search()
    assert "hunter2" not in f"{refused.value} {loom.config!r}"


@a_cluster
def test_a_server_outlives_its_cluster(cli, proxy):
    cli("index", SAMPLE)
    cli.environment |= {
        "STORYLOOM_ELASTICSEARCH__URL": proxy.url,
        "STORYLOOM_ELASTICSEARCH__PASSWORD": "hunter2",
        "STORYLOOM_ELASTICSEARCH__USERNAME": "u",
    }
    proxy.fault = lambda *_: None
    with cli.serving() as http:
        for _ in range(2):
            proxy.fault = lambda *_: None
            http.get("/healthz")
            http.get("/readyz", status=503)
            assert proxy.url not in str(http.get("/api/search", status=503))
            proxy.fault = no_fault
            assert http.get("/api/search")["total"] == len(sample_pages())
            http.get("/readyz")
    log = (cli.folder / "server.log").read_text()
    assert "no answer" in log and "hunter2" not in log


@a_cluster
def test_it_keeps_to_its_own_indexes(loom, open_loom, engines, engine):
    prefix = loom.config.elasticsearch.prefix
    taken = open_loom("taken")
    strangers = [f"{prefix}-pages-old", f"{taken.config.elasticsearch.prefix}-pages"]
    with engines.cluster(engine) as cluster:
        for name in strangers:
            cluster.call("PUT", f"/{name}", {"settings": {"number_of_replicas": 0}})
        with pytest.raises(StoreError, match="not Storyloom's"):
            taken.add([{"title": "x"}])
        loom.add([{"title": "x"}])
        loom.admin.reindex()
        names = cluster.call("GET", f"/{prefix}-pages*/_alias")
        assert len(names) == 2 and strangers[0] in names and f"{prefix}-pages-1" not in names


@a_cluster
def test_writers_lift_the_block_of_a_reindex_that_died(proxy, proxied, loom):
    loom.add([{"id": "a", "title": "x"}])

    def die_after_blocking(path, body, forward):
        if "/_block/" in path:
            proxy.fault = lambda *_: None
        return forward(body)

    proxy.fault = die_after_blocking
    dying = proxied()
    dying.config = replace(dying.config, schedule=ScheduleSettings(lease_seconds=1))
    with pytest.raises(StoreError):
        dying.admin.reindex()
    loom.add([{"id": "b", "title": "x"}])
    assert hit_ids(loom) == {"a", "b"}


@a_cluster
def test_the_largest_stories_are_found_on_several_shards(open_loom, place, monkeypatch):
    monkeypatch.setattr(finder, "_MARGIN", 0)  # as if there were thousands of stories
    loom = open_loom(elasticsearch=place("data")["elasticsearch"] | {"shards": 3})
    stories = [f"s{n}" for n in range(150) for _ in range(3 if n < 10 else 2)]
    loom.add({"id": str(page), "title": "x"} for page in range(len(stories)))
    with loom.store.writing():
        moves = [Move(str(page), "story", story) for page, story in enumerate(stories)]
        loom.store.commit(Outcome("test", moves=moves))
    found = loom.store.find(Lookup(AllOf(), group_order="size", limit=10))
    assert {group.id: group.count for group in found.groups} == {f"s{n}": 3 for n in range(10)}


@a_cluster
def test_paging_by_relevance_is_the_same_on_every_replica(proxy, proxied, open_loom):
    """Two stores that got the same pages in opposite orders stand for two replicas."""
    pages = [{"id": f"p{n}", "title": "tie"} for n in range(12)]
    first, second = proxied(), open_loom("second")
    first.add(pages), second.add(pages[::-1])
    proxy.seen.clear()
    lookup = Lookup(Phrase(("tie",)), group_order="relevance", limit=3)
    shown = [
        group.id
        for n, loom in enumerate([first, second] * 2)
        for group in loom.store.find(replace(lookup, offset=3 * n)).groups
    ]
    assert sorted(shown) == sorted(page["id"] for page in pages)
    searches = [urlsplit(path).query for _, path, _ in proxy.seen if "/_search" in path]
    assert len({parse_qs(query)["preference"][0] for query in searches}) == 1


@a_cluster
@pytest.mark.parametrize(
    "reason",
    [
        "Settings [index.number_of_shards] are not available when running in serverless mode",
        "[index.refresh_interval=1s] is too short",
    ],
)
def test_serverless_is_refused_by_name(proxy, proxied, reason):
    def serverless(path, body, forward):
        if b"number_of_shards" in body:
            error = {"type": "illegal_argument_exception", "reason": reason}
            return 400, json.dumps({"error": error}).encode()
        return 200, b'{"version": {"build_flavor": "serverless"}}' if path == "/" else b"{}"

    proxy.fault = serverless
    with pytest.raises(ConfigError, match="Elastic Cloud Serverless"):
        proxied().add([{"title": "x"}])


@a_cluster
def test_reindex_leaves_no_deleted_text_in_the_cluster(loom, engines, engine):
    loom.add({"id": f"p{n}", "title": title} for n, title in enumerate(["zqxjk a"] * 3 + ["b"]))
    loom.run("topics")
    loom.store.delete(["p0", "p1", "p2"])
    loom.admin.reindex()
    ours = f"{loom.config.elasticsearch.prefix}-*"
    with engines.cluster(engine) as cluster:
        cluster.call("POST", f"/{ours}/_refresh")
        everything = str(cluster.search(ours, {"size": 1000}))
    assert "p3" in everything and "zqxjk" not in everything
