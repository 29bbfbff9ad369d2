from urllib.parse import quote

import msgspec
import pytest

from tests.support import SAMPLE, Cli, sample_pages, write_pages


@pytest.fixture(scope="module")
def http(samples, tmp_path_factory):
    with Cli(
        tmp_path_factory.mktemp("server"), STORYLOOM_DATA=samples("embedded").config.data
    ).serving() as http:
        yield http


def timeless(result):
    return msgspec.json.decode(msgspec.json.encode(result)) | {"took_ms": 0}


def test_http_the_command_line_and_python_agree(http, sample, cli):
    sites = ["harborpost.example", "civicrecord.example"]
    expected = timeless(sample.search("port -tug", site=sites, from_day="2026-03-03", size=4))
    assert expected["groups"]
    assert (
        timeless(
            http.get("/api/search", q="port -tug", site=sites, size=4, **{"from": "2026-03-03"})
        )
        == expected
    )
    options = ["--site", sites[0], "--site", sites[1], "--from", "2026-03-03", "--size", 4]
    assert (
        timeless(cli.json("--data", sample.config.data, "search", "port", "-tug", *options))
        == expected
    )


def test_stories_and_pages(http):
    assert http.url.startswith("http://127.0.0.1:")
    assert http.get("/healthz") == {"status": "ok"}
    group = http.get("/api/search", q="台风")["groups"][0]
    assert http.get("/api/search", q="颱風")["groups"][0]["id"] == group["id"]
    story = http.get(f"/api/stories/{group['id']}", size=2)
    assert (story["label"], story["total"], story["has_more"]) == (
        group["label"],
        group["size"],
        True,
    )
    page = http.get(f"/api/pages/{story['pages'][0]['id']}")
    assert (page["story"], page["source"]) == (group["id"], None)
    assert page["keywords"]["台风"]


@pytest.mark.parametrize(
    ("path", "status", "named"),
    [
        ("/api/search?size=0", 400, "size"),
        ("/api/search?page=x", 400, "page"),
        ("/api/search?page=9999", 400, "page"),
        ("/api/search?from=2021-13-01", 400, "from"),
        ("/api/search?from=2021-02-01&to=2021-01-01", 400, "after"),
        ("/api/search?to=null", 400, "to"),
        ("/api/search?sites=a", 400, "sites"),
        ("/api/search?meta.desk=a", 400, "filter_fields"),
        ("/api/search?q=" + "a" * 1001, 400, "1000"),
        ("/api/stories/en-001?month=2021-13", 400, "month"),
        ("/api/stories/nothing", 404, "nothing"),
        ("/api/pages/%00%ff", 404, "no page"),
        ("/nowhere", 404, "not found"),
    ],
)
def test_errors_name_their_cause(http, path, status, named):
    assert named in http.get(path, status)["error"]["message"]


def test_the_server_sees_other_processes_writes(cli, tmp_path):
    odd_ids = ["https://a.example/x?y=1", "/a//b/", "新闻 1"]
    with cli.serving() as http:
        assert http.get("/api/search")["total"] == 0
        cli(
            "index",
            SAMPLE,
            write_pages(tmp_path / "odd.jsonl", [{"id": id, "title": id} for id in odd_ids]),
        )
        assert "storyloom run" in cli("search", "port").stderr
        for _ in range(8):  # whichever worker answers
            assert http.get("/api/search")["unclustered"] == len(sample_pages()) + 3
        cli("run")
        for _ in range(8):
            assert http.get("/api/search")["groups"][0]["size"] > 3
        assert [http.get(f"/api/pages/{quote(id, safe='')}")["id"] for id in odd_ids] == odd_ids
        assert (
            "cannot listen" in cli("serve", "--port", http.url.rpartition(":")[2], status=1).stderr
        )


def test_page_text_cannot_steer_the_terminal(cli):
    cli("index", "-", stdin='{"title": "alarm \\u001b]0;owned\\u0007"}')
    assert "alarm  ]0;owned" in cli("search", "alarm").stdout
