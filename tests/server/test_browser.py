"""Walk the pages in headless Chromium."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from storyloom.scheduler import do_tasks
from tests.newsroom import HOSTILE_ID, HOSTILE_SITE, MARKUP, TOKEN, newsroom, serving
from tests.server.tls_proxy import tls_proxy

_INJECTED = "main img, main script, #injected, [onerror], [onfocus], a[href^='javascript' i]"


@pytest.fixture(scope="module")
def http(browser, tmp_path_factory):
    with newsroom(tmp_path_factory.mktemp("browser")) as http:
        yield http


def arrive(page, path):
    page.wait_for_url(re.compile(path))
    assert page.locator(_INJECTED).count() == 0
    assert page.locator("h1").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "it is too wide"


@pytest.mark.parametrize("width", [1280, 360])
def test_from_search_to_story_to_topic_to_site(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto("/")
    arrive(page, "/$")
    expect(page.locator(".card").first).to_be_visible()
    page.get_by_role("searchbox").fill("Halden aground")
    page.keyboard.press("Enter")
    arrive(page, r"/search\?q=Halden")
    page.locator(".card", has_text="Runs Aground").locator("h3 a").first.click()
    arrive(page, "/story/")
    expect(page.get_by_text("Who had it first")).to_be_visible()
    expect(page.locator(".thread .headline", has_text=MARKUP)).to_be_visible()
    page.locator(".panel", has_text="Part of the topic").get_by_role("link").click()
    arrive(page, "/topic/")
    expect(page.locator(".milestones li").first).to_be_visible()
    expect(page.locator(".wheel text").first).to_be_visible()
    cell = page.locator(".heat td a").first
    reports = int(cell.text_content().split()[0])
    cell.click()
    arrive(page, "/coverage/reports")
    expect(page.locator(".card")).to_have_count(reports)
    page.go_back()
    page.locator(".heat").get_by_role("link", name=HOSTILE_SITE).click()
    arrive(page, "/site/")
    expect(page.locator("h1")).to_have_text(HOSTILE_SITE)
    expect(page.locator(".shares li").first).to_be_visible()
    page.locator("aside .brief a").first.click()
    arrive(page, r"/site/\w+\.example")


def test_bars_and_filters_narrow_a_search(page, http):
    def shows(**filters):
        total = http.get("/api/search", q="Halden", **filters)["total"]
        expect(page.locator(".heading .facts span").first).to_have_text(re.compile(f"^{total} "))
        return total

    page.goto("/search?q=Halden")
    everything = shows()
    page.locator(".histogram a").first.click()
    assert 0 < shows(**{"from": "2026-03-02", "to": "2026-03-02"}) < everything
    page.locator(".chip.chosen").click()
    page.locator("#filters").get_by_role("link", name="harborpost.example").click()
    assert 0 < shows(site="harborpost.example") < everything
    with page.expect_download() as download:
        page.get_by_role("link", name="JSON Lines").click()
    assert len(download.value.path().read_bytes().splitlines()) == shows(site="harborpost.example")


def test_markup_stays_text(page):
    page.goto("/search?q=zebra")
    arrive(page, "zebra")
    page.locator(".card h3 a").click()
    arrive(page, re.escape(quote(HOSTILE_ID, safe="")))
    expect(page.locator("h1")).to_contain_text(MARKUP)
    page.goto(f"/search?q={quote(MARKUP)}&site={quote(MARKUP)}&entity={quote(MARKUP)}")
    arrive(page, "entity")
    expect(page.get_by_role("searchbox")).to_have_value(MARKUP)


def test_language_colours_and_keyboard(page):
    def paper():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.goto("/search?q=台风")
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_focused()
    light = paper()
    page.emulate_media(color_scheme="dark")
    assert paper() != light
    page.get_by_role("link", name="Light").click()
    page.get_by_role("link", name="中文").click()
    expect(page.get_by_role("searchbox", name="搜索新闻")).to_have_value("台风")
    page.goto("/")
    expect(page.locator("h1")).to_have_text("热门事件")
    assert paper() == light


def test_the_reference_works_offline(page):
    page.goto("/api/docs")
    page.get_by_text("The process is up.").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"status": "ok"')


def test_the_admin_pages(page, http):
    page.goto("/admin")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    arrive(page, r"\d/admin$")
    expect(page.locator(".figures dd").first).to_have_text(str(http.loom.store.count()))
    for button, rows in (("Run all plugins", 1), ("Reindex", 2)):
        page.get_by_role("button", name=button).click()
        expect(page.locator("#tasks .queued")).to_be_visible()
        do_tasks(http.loom)
        expect(page.locator("#tasks .done")).to_have_count(rows)  # with no reload

    page.locator(".tabs").get_by_role("link", name="Feeds").click()
    page.get_by_label("Address of a feed").fill(f"{http.url}/api/atom")
    page.get_by_role("button", name="Follow").click()
    expect(page.locator(".ledger")).to_contain_text("/api/atom")
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("No feed is followed yet")).to_be_visible()

    before = http.get("/api/stories/en-001")
    page.goto("/story/en-001")
    page.get_by_role("link", name="Correct this story").click()
    page.get_by_label("Headline").fill(MARKUP)
    page.get_by_role("button", name="Rename").click()
    arrive(page, "saved")
    expect(page.locator(".panel .headline")).to_have_text(MARKUP)
    page.get_by_role("button", name="Detach").last.click()
    expect(page.locator(".panel .facts")).to_contain_text("1 report")
    page.get_by_label("A story’s id or address").fill(f"{http.url}/story/{before['id']}")
    page.get_by_role("button", name="Move").click()
    expect(page.locator(".panel .facts")).to_contain_text(f"{before['size']} reports")
    with page.expect_navigation():
        page.get_by_role("button", name="Merge into this").first.click()
    assert http.get("/api/stories/en-001")["size"] > before["size"]

    page.get_by_role("button", name="Sign out").click()
    arrive(page, r"\d/$")
    page.goto("/admin")
    arrive(page, "/sign-in")


def sign_in(page, url):
    page.goto(f"{url}/admin")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{url}/admin")


def test_back_shows_nothing_private_after_signing_out(launch, tmp_path):
    with (
        serving(tmp_path, admin_token=TOKEN, read_token="r") as http,
        launch(ignore_default_args=["--disable-back-forward-cache"]) as browser,
    ):
        page = browser.new_page()
        sign_in(page, http.url)
        page.goto(f"{http.url}/search?q=secret")
        page.get_by_role("link", name="Admin").first.click()
        page.get_by_role("button", name="Sign out").click()
        page.wait_for_url(re.compile("/sign-in"))
        for wanted in ("admin", "secret"):
            page.evaluate("history.back()")
            expect(page).to_have_url(re.compile(f"/sign-in.*{wanted}"))
            expect(page.get_by_label("Token")).to_be_visible()


def test_the_cookie_is_secure_behind_tls(browser, http):
    with tls_proxy(http.url) as secure:
        for url in (http.url, secure):
            with browser.new_context(ignore_https_errors=True) as context:
                sign_in(context.new_page(), url)
                [cookie] = context.cookies()
                assert (cookie["secure"], cookie["httpOnly"]) == (url == secure, True)


def test_the_search_box_completes_names(page):
    page.goto("/")
    box, halden = page.get_by_role("searchbox"), page.get_by_role("option", name="Port Halden")
    box.fill("aground hald")
    expect(halden.first).to_have_text("aground Port Halden")
    box.press("Escape")
    expect(halden).to_have_count(0)
    box.fill("port hal")
    expect(halden.first).to_be_visible()
    box.press("ArrowDown")
    box.press("Enter")
    arrive(page, r"q=Port\+Halden")
    box.fill("hald")
    halden.first.click()
    expect(page.locator("#completions")).to_be_hidden()
    expect(box).to_have_value("Port Halden")
