"""What editors and admins do, in headless Chromium."""

import re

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


def test_a_wrong_merge_is_named_undone_and_not_built_on_by_going_back(page, http):
    story, questions = http.loom.story("en-001"), []
    page.on("dialog", lambda dialog: questions.append(dialog.message))
    sign_in(page, http.url)
    address = f"/admin/corrections?story={story.id}&find=Halden"
    second_tab = page.context.new_page()
    second_tab.on("dialog", lambda dialog: dialog.accept())
    for tab in (page, second_tab):
        tab.goto(address)
    rows = page.locator("#found tr")
    others = [
        http.loom.story(row.locator("button").get_attribute("value")) for row in rows.all()[:2]
    ]
    rows.first.get_by_role("button").click()
    page.wait_for_url(re.compile("saved"))
    assert all(f"“{each.label}” ({each.size} report" in questions[0] for each in (story, others[0]))

    second_tab.locator("#found button").nth(1).click()
    expect(second_tab.get_by_role("alert")).to_contain_text("out of date")
    assert http.loom.story(others[1].id).size == others[1].size
    page.go_back()
    expect(page.get_by_text("That story has been merged")).to_be_visible()
    expect(page.get_by_role("button", name="Merge into this")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#subject .headline")).to_have_text(story.label)
    assert [http.loom.story(each.id).size for each in others] == [each.size for each in others]


def test_the_merge_list_shows_whole_stories(page, http):
    story = http.loom.story("en-001")
    sign_in(page, http.url)
    page.goto("/admin/corrections")
    page.get_by_label("Words in the story").fill(f'"{story.pages[0].title}"')
    page.keyboard.press("Enter")
    facts = page.locator("#found tr", has_text=story.label).locator(".facts span")
    expect(facts).to_contain_text(
        [re.compile(f"^{story.size} reports"), f"{story.site_count} sites"]
    )


def test_a_topic_is_renamed_from_its_page(page, http):
    sign_in(page, http.url)
    page.goto("/topic/zh-001?hl=zh")
    page.get_by_role("link", name="重命名此专题").click()
    page.get_by_role("textbox", name="名称").fill("海象行动")
    page.get_by_role("button", name="重命名").click()
    page.locator("#subject a").click()
    expect(page.locator("h1")).to_have_text("海象行动")
