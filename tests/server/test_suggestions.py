"""The web page and the command line follow a suggestion; the API stays exact."""

import re
from html import unescape

import pytest

from storyloom.server.app import create_app
from tests.support import SAMPLE


@pytest.fixture
def client(sample):
    return create_app(sample).test_client()


def link(html, words):
    return unescape(re.search(rf'<a href="([^"]*)"[^>]*>{words}', html)[1])


def test_the_api_only_suggests(client, sample):
    reply = client.get("/api/search?q=agruond").json
    assert (reply["total"], reply["suggestion"], reply["group_count"]) == (0, "aground", 0)
    assert client.get("/api/search?q=aground").json["suggestion"] is None
    names = client.get("/api/suggest?q=hald").json["names"]
    assert {"name": "Port Halden", "count": sample.search(entity="Port Halden").total} in names


@pytest.mark.parametrize(
    ("language", "said", "offer"),
    [
        ("en", "Showing results for “aground”", "Search for exactly"),
        ("zh", "以下是“aground”", "仍然搜索"),
    ],
)
def test_the_page_follows_and_offers_the_exact_query(client, language, said, offer):
    html = client.get(f"/search?q=agruond&hl={language}&size=1").text
    assert said in html
    assert [each for each in re.findall(r'href="([^"]*)"', html) if "agruond" in each] == [
        link(html, offer).replace("&", "&amp;")
    ]
    exact = client.get(link(html, offer)).text
    assert "data-list" not in exact
    assert said not in exact
    assert "data-list" in client.get(link(exact, "(?:Did you mean|您要找的是不是)")).text


def test_a_query_that_finds_enough_is_not_replaced(loom):
    titles = ["Tell of the ferry"] * 4 + ["Ferry sails"] * 2
    loom.add({"id": str(n), "title": title} for n, title in enumerate(titles))
    html = create_app(loom).test_client().get("/search?q=tell+me+about+ferry").text
    assert "Did you mean “ferry”?" in html
    assert "4 reports" in html


def test_the_page_counts_its_pages_and_filters_by_sites(client, sample):
    stories = sample.search("port", min_sites=2).group_count
    html = client.get("/search?q=port&min_sites=2&size=1").text
    assert f"Page 1 of {stories}" in html
    assert "At least 2 sites" in html


def test_the_command_line(cli):
    cli("index", SAMPLE)
    followed = cli("search", "what happened with agruond").stdout
    assert followed.startswith("Showing results for: aground\nAdd --exact")
    assert followed.endswith(cli("search", "aground").stdout)
    assert cli("search", "agruond", "--exact").stdout == "Did you mean: aground\n0 pages\n"
    assert cli.json("search", "agruond")["total"] == 0
    assert "Port Halden" in cli("suggest", "port", "ha").stdout
