"""A reader who asks for a download while another is being written."""

import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from storyloom import Storyloom
from storyloom.config import check_config
from storyloom.server.api import downloads
from storyloom.server.app import create_app
from tests.support import Http

EXPECTS_REFUSALS = True


@pytest.fixture(scope="module")
def http(browser, tmp_path_factory):
    """In this process, so that a test can keep a download under way for as long as it likes."""
    settings = {"data": str(tmp_path_factory.mktemp("downloads")), "server": {"request_seconds": 4}}
    with Storyloom(config=check_config(settings, "test")) as loom:
        loom.add([{"title": "Walrus visits"}, {"title": "Walrus leaves"}])
        app = create_app(loom)
        server = make_server("127.0.0.1", 0, app, threaded=True)
        threading.Thread(target=server.serve_forever).start()
        http = Http(f"http://127.0.0.1:{server.port}", None)
        http.app = app
        yield http
        server.shutdown()


@contextmanager
def another_download(http):
    with http.app.test_client().get("/api/export") as unread:
        assert http.send("GET", "/api/export")[0] == 429
        yield unread


def test_a_short_wait_leaves_the_page_as_it_is(page, http):
    page.goto("/search?q=walrus")
    with another_download(http) as other, page.expect_download() as download:
        with page.expect_request("**/download?*"):
            page.get_by_role("link", name="Excel").click(no_wait_after=True)
        page.wait_for_timeout(300)
        other.close()
    assert download.value.suggested_filename == "storyloom-walrus-pages.xlsx"
    expect(page.locator("h1")).to_have_text("walrus")


def test_after_a_long_wait_the_download_starts_by_itself(page, http):
    page.goto("/search?q=walrus&hl=zh")
    with another_download(http) as other, page.expect_download():
        page.get_by_role("link", name="Excel").click()
        expect(page.locator("h1")).to_have_text("下载正在排队")
        other.close()
    page.get_by_role("link", name="返回报道列表").click()
    expect(page.locator("h1")).to_have_text("walrus")


def test_too_many_reports_are_refused_in_words(page, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_PAGES", 1)
    page.goto("/search?q=walrus&hl=zh")
    page.get_by_role("link", name="CSV").click()
    expect(page.locator("h1")).to_have_text("内容太多，无法一次下载")
