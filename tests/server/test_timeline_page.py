"""A long search's timeline arrives after its results."""

import pytest
from playwright.sync_api import expect

from tests.newsroom import newsroom


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    with newsroom(tmp_path_factory.mktemp("timeline")) as http:
        yield http


def test_the_page_fetches_the_timeline_and_links_to_it_without_scripts(page, browser, http):
    assert b"milestone-1" not in http.send("GET", "/search")[2]
    told = [each["summary"] for each in http.get("/api/timeline")["milestones"]]
    page.goto(f"{http.url}/search")
    expect(page.locator(".told")).to_have_text(told)
    expect(page.locator(".histogram .mark").first).to_be_attached()
    with browser.new_context(java_script_enabled=False) as context:
        plain = context.new_page()
        plain.goto(f"{http.url}/search")
        plain.get_by_text("Show the timeline").click()
        expect(plain.locator(".told")).to_have_text(told)
