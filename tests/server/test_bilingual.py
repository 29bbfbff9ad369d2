"""Both languages on the reader's and the editor's screens, and over HTTP."""

import pytest
from playwright.sync_api import expect

from tests.newsroom import ADMIN, newsroom
from tests.server.test_browser import sign_in


@pytest.fixture(scope="module")
def http(browser, tmp_path_factory):
    with newsroom(tmp_path_factory.mktemp("bilingual")) as http:
        yield http


def test_a_reader_goes_from_a_search_to_the_other_language(page):
    page.goto("/search?q=panda+twins")
    expect(page.locator("[data-translation]")).to_contain_text("2 reports")
    page.get_by_role("link", name="Search in both languages").click()
    expect(page.locator("[data-total]")).to_contain_text("4 reports")
    both = page.url
    page.goto("/search?q=panda+twins&across=true")
    assert page.url == both
    page.locator(".counterpart a[lang=zh]").click()
    expect(page.locator("h1")).to_contain_text("熊猫")
    expect(page.locator("#other-languages")).to_contain_text("harborpost.example")
    expect(page.locator("#other-languages form")).to_have_count(0)


def test_an_editor_links_compares_and_unlinks(page, http):
    ship, storm = (http.loom.search(q, sort="size").groups[0] for q in ("Corvane", "台风"))
    sign_in(page, http.url)
    page.goto(f"/story/{ship.id}")
    page.get_by_label("The other story’s id or address").fill(f"{http.url}/story/{storm.id}")
    page.get_by_role("button", name="Add a link").click()
    expect(page.locator("#other-languages")).to_contain_text(storm.label)
    page.goto(f"/topic/{ship.topic}")
    page.get_by_role("link", name="Compare the two languages’ coverage").click()
    expect(page.locator(".side-by-side h2")).to_have_text(["Only in English", "Only in Chinese"])
    assert len(http.get("/api/bilingual", topic=ship.topic)["topics"]) == 2
    page.goto(f"/story/{storm.id}")
    page.get_by_role("button", name="Remove this link").click()
    expect(page.locator("#other-languages .headline")).to_have_count(0)


def test_only_an_admin_changes_links_over_http(http):
    pair, json = {"story": "en-076", "other": "zh-071"}, {"Content-Type": "application/json"}
    assert http.send("POST", "/api/admin/bilingual/unlink", pair, json)[0] == 401
    for action, count in (("unlink", 0), ("link", 1)):
        assert http.send("POST", f"/api/admin/bilingual/{action}", pair, json | ADMIN)[0] == 200
        assert len(http.get("/api/stories/zh-071")["other_languages"]) == count
