"""Comparing the sites on a search, in Chromium."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from storyloom import Storyloom
from storyloom.store.lease import leased
from tests.newsroom import serving
from tests.plugins.test_interests import TASTES, planted

_SEARCH = "q=bank OR doctor OR teacher OR 台风&site=alpha.example&site=beta.example&to=2021-03-17"


@pytest.fixture(scope="module")
def http(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparison")
    chinese = [
        {"site": "alpha.example", "title": f"台风第{n}号", "published": "2021-03-02"}
        for n in range(5)
    ]
    small = {f"small{n}.example": {"money": 1} for n in range(20)}
    with Storyloom(folder / "data") as loom:
        assert not loom.add(planted(TASTES | small) + chinese).failed
        with serving(folder) as http:
            http.loom = loom
            yield http


def compared(page):
    expect(page.locator(".wheel")).to_be_attached(timeout=120_000)


def test_a_search_is_compared_with_its_filters_after_its_turn(page, http):
    page.goto(f"/search?{_SEARCH}")
    matches = int(page.locator("[data-total] span").first.text_content().split()[0])
    with leased(http.loom.store, "interests request 1", 60):
        assert http.send("GET", "/coverage?q=loan")[0] == 202
        page.get_by_role("link", name="Compare the sites on this search").click()
        expect(page.locator("[aria-current=step]")).to_have_text(
            "Waiting behind 1 other comparison"
        )
        assert http.send("GET", page.url.removeprefix(http.url))[0] == 202  # a second click
    compared(page)
    expect(page.locator(".heading .facts")).to_contain_text(
        re.compile(f"^{matches - 5} reports2 sites1 Mar – 17 Mar 2021Map made ")
    )
    expect(page.locator(".left-out")).to_contain_text("5 reports in another language (中文)")
    word = parse_qs(urlsplit(page.locator(".wheel a").first.get_attribute("href")).query)
    wanted = parse_qs(_SEARCH)
    assert word.pop("q")[0].startswith(wanted.pop("q")[0] + " ")
    assert word == wanted | {"lang": ["en"], "exact": ["true"]}


def test_claims_show_their_evidence_and_headings_stay_in_view(page):
    page.goto("/coverage?lang=en")
    compared(page)
    expect(page.locator("tr", has_text="tiny.example")).to_contain_text("too few to judge")
    page.locator(".heat tbody tr").last.scroll_into_view_if_needed()
    expect(page.locator(".heat tbody tr").first).not_to_be_in_viewport()
    expect(page.locator(".heat thead")).to_be_in_viewport()
    expect(
        page.locator(".claim", has_text="gamma.example passes over").locator("li")
    ).to_have_count(37)
    for link, shown in ((0, "20 of 24 reports83%"), (1, "17 of 93 reports18%")):
        lead = page.locator(".claim", has_text="delta.example pushes")
        expect(lead.locator("li")).to_have_count(5)
        expect(lead.locator(".facts a").nth(link)).to_contain_text(shown[-3:])
        lead.locator(".facts a").nth(link).click()
        expect(page.locator("[data-total]")).to_contain_text(shown)
        page.go_back()
    page.goto("/coverage/reports?lang=en&subtopic=0&map=earlier")
    expect(page.locator("h1")).to_have_text("This link is outdated")
    expect(page.locator("article")).to_have_count(0)
