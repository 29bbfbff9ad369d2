"""Clustering takes a search engine's reply as it comes, and can give themes."""

import json
import random
import secrets

import pytest

from tests.newsroom import newsroom
from tests.server.test_api import cluster
from tests.server.test_server import timeless
from tests.support import sample_pages

SUBJECTS = [
    "harbour ferry dock cargo crane pilot",
    "school teacher pupil exam lesson classroom",
    "hospital nurse surgeon ward patient clinic",
    "football striker stadium league referee goal",
    "orchard harvest farmer apple tractor cider",
    "museum painting gallery sculpture curator portrait",
]
STRAYS = ["Halden walrus visits", "Halden comet sighted", "Halden bakery reopens"]


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    with newsroom(tmp_path_factory.mktemp("hits")) as http:
        yield http


def planted(**fields):
    """Eight hits on each subject, whose number is the first digit of their ids, and the strays."""
    words = random.Random(1).sample
    hits = [
        {"id": f"{number}{place}", "title": " ".join(["Halden", *words(subject.split(), 3)])}
        | {"snippet": " and ".join(words(subject.split(), 3)), **fields}
        for place in range(8)
        for number, subject in enumerate(SUBJECTS)
    ]
    return [{"id": title, "title": title} for title in STRAYS] + hits


def members(result):
    return {group["id"]: [hit["id"] for hit in group["hits"]] for group in result["groups"]}


@pytest.mark.parametrize("fields", [{}, {"site": "one.example", "published": "2021-03-24"}])
def test_themes_find_the_subjects_and_leave_strays_to_the_last_group(http, fields):
    result = cluster(http, {"hits": planted(**fields), "group": "theme", "granularity": 0.1})
    *themes, other = result["groups"]
    assert (other["id"], other["label"], members(result)["other"]) == ("other", "Other", STRAYS)
    assert [theme["size"] for theme in themes] == [8] * len(SUBJECTS)
    for theme in themes:
        (subject,) = {hit["id"][0] for hit in theme["hits"]}
        assert {*theme["label"].replace(",", "").split()} <= {*SUBJECTS[int(subject)].split()}


def test_every_interface_gives_the_same_themes(http, sample, cli):
    hits = planted()
    result = timeless(cluster(http, {"hits": hits, "group": "theme"}))
    assert 5 < len(result["groups"]) <= 16
    assert result == timeless(sample.cluster(hits, group="theme"))
    printed = cli("cluster", "-", "--group", "theme", "--json", stdin=json.dumps(hits))
    assert result == timeless(json.loads(printed.stdout))


def test_any_few_hits_are_each_in_one_group(sample):
    chance = random.Random(2)
    pool = [*sample_pages(), *planted(), *[{"title": "the"}, {"text": "预算案通过"}] * 9]
    for size in [0, 1, 2, 3, 3, 4, 4, 5, 6, 8, 12, 20, 40, 60]:
        hits = [hit | {"id": None} for hit in chance.choices(pool, k=size)]
        groups = sample.cluster(hits, group="theme", granularity=chance.uniform(0.01, 0.99)).groups
        assert sorted(int(hit.id) for group in groups for hit in group.hits) == [*range(size)]
        assert all(group.label and group.size > 1 for group in groups if group.id != "other")


@pytest.mark.parametrize("group", ["story", "theme"])
def test_a_higher_granularity_gives_more_groups(http, group):
    body = {"hits": sample_pages() + planted(), "group": group}
    coarse, fine = (cluster(http, body | {"granularity": value}) for value in (0.01, 0.99))
    assert len(coarse["groups"]) < len(fine["groups"])


def test_the_request_chooses_the_algorithm(http, open_loom):
    hits = planted(published="2021-03-24") + sample_pages()
    configured = open_loom(jobs={"stories": {"algorithm": "tlfic"}})
    chosen = timeless(cluster(http, {"hits": hits, "algorithm": "tlfic"}))
    assert chosen == timeless(configured.cluster(hits))
    assert chosen != timeless(cluster(http, {"hits": hits}))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"algorithm": "lingo"}, "learned"),
        ({"algorithm": "tlfic", "granularity": 0.3}, "`granularity`"),
        ({"granularity": 1}, "granularity"),
        ({"grup": "theme"}, "grup"),
        ({"hits": {"hits": [{"_id": "1", "_score": 1.0}]}}, "hits[0]"),
    ],
)
def test_bad_options_are_named(http, options, named):
    assert named in cluster(http, {"hits": []} | options, 400)["error"]["message"]


def test_a_hit_with_its_own_title_keeps_its_source_as_an_extra_field(http):
    (group,) = cluster(http, {"hits": [{"title": "Ferry", "_source": {"title": "b"}}]})["groups"]
    assert (group["label"], group["hits"][0]["meta"]) == ("Ferry", {"_source": {"title": "b"}})


def test_a_real_reply_is_taken_as_it_comes(http, engines, sample, cli):
    index = f"/test-{secrets.token_hex(4)}-hits"
    documents = {hit.pop("id"): hit for hit in planted()}
    lines = [line for key, hit in documents.items() for line in ({"index": {"_id": key}}, hit)]
    search = {"size": 100, "query": {"match": {"title": "Halden"}}}
    search["aggs"] = {"titles": {"terms": {"field": "title.keyword"}}}
    with engines.cluster("opensearch") as engine:
        try:
            bulk = "".join(f"{json.dumps(line)}\n" for line in lines).encode()
            engine.call("POST", f"{index}/_bulk", bulk, refresh="true")
            reply, as_fields, empty = (
                engine.call("POST", f"{index}/_search", search | more)
                for more in ({}, {"_source": False, "fields": ["title", "snippet"]}, {"size": 0})
            )
        finally:
            engine.call("DELETE", index)
    plain = [{"id": hit["_id"], **documents[hit["_id"]]} for hit in reply["hits"]["hits"]]
    expected = cluster(http, {"hits": plain, "group": "theme"})
    assert expected["total"] == len(documents)
    for body in (reply, {"hits": reply}, {"hits": reply["hits"]["hits"]}):
        assert timeless(cluster(http, body | {"group": "theme"})) == timeless(expected)
    _, _, piped = http.send("POST", "/api/cluster?group=theme", reply)
    assert timeless(json.loads(piped)) == timeless(expected)
    assert timeless(sample.cluster(reply, group="theme")) == timeless(expected)
    printed = cli("cluster", "-", "--group", "theme", "--json", stdin=json.dumps(reply))
    assert timeless(json.loads(printed.stdout)) == timeless(expected)
    assert members(cluster(http, as_fields | {"group": "theme"})) == members(expected)
    assert cluster(http, empty)["groups"] == []
    assert json.loads(cli("cluster", "-", "--json", stdin=json.dumps(empty)).stdout)["total"] == 0


def test_the_document_describes_every_field_of_the_request(http):
    schemas = http.get("/api/openapi.json")["components"]["schemas"]
    for name in ("ClusterRequest", "EngineReply", "EngineHits"):
        assert all(field["description"] for field in schemas[name]["properties"].values())
