"""What editors and admins do, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from storyloom.scheduler import do_tasks
from storyloom.store.lease import leased
from tests.newsroom import newsroom
from tests.server.test_browser import sign_in
from tests.websites import rss, website


@pytest.fixture(scope="module")
def http(browser, tmp_path_factory):
    with newsroom(tmp_path_factory.mktemp("admin")) as http:
        yield http


def test_the_overview_follows_a_run_that_no_task_asked_for(page, http):
    sign_in(page, http.url)
    page.locator("#jobs summary").first.click()
    with leased(http.loom.store, "topics", 60):
        expect(page.locator("#jobs .running")).to_be_visible()
    expect(page.locator("#jobs .running")).to_have_count(0)
    expect(page.locator("#jobs details[open] summary")).to_be_focused()


def test_a_feed_is_edited_and_polled_and_its_row_follows(page, http):
    with website() as site:
        site.routes["/feed"] = rss({"title": "Walrus seen in the harbour"})
        http.loom.feeds.add(f"{site.url}/feed")
        sign_in(page, http.url)
        page.goto("/admin/feeds")
        page.get_by_role("link", name="Edit").click()
        page.get_by_label("Minutes between polls").fill("45")
        page.get_by_role("button", name="Save").click()
        for _ in range(2):
            expect(page.locator("#feeds .state")).to_have_text("Queued")
            do_tasks(http.loom)
            expect(page.locator("#feeds .state")).to_have_text("1 report")  # with no reload
            page.get_by_role("button", name="Poll now").click()
        assert site.paths == ["/feed", "/feed"]
    expect(page.locator("#feeds")).to_contain_text("Every 45 minutes")
