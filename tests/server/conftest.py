"""Headless Chromium. A console error, a dialog or a foreign request fails the test of a `page`."""

import os
import re
import shutil
from functools import partial

import pytest
from playwright.sync_api import expect, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
# What Chromium logs for a page that names a mistake, or asks the reader to wait.
_REFUSAL = re.compile(r"status of (400|404|429)")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def launch():
    path = os.environ.get("TEST_CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    if not path:
        missing = pytest.fail if os.environ.get("CI_REQUIRE_SERVICES") else pytest.skip
        missing("no Chromium: run .ci/install-browser, or name one in TEST_CHROMIUM")
    with sync_playwright() as playwright:
        yield partial(playwright.chromium.launch, executable_path=path, args=["--disable-quic"])


@pytest.fixture(scope="module")
def browser(launch):
    return launch()


@pytest.fixture
def page(browser, http, request):
    faults = []

    def on_console(message):
        expected = getattr(request.module, "EXPECTS_REFUSALS", False) and _REFUSAL.search(
            message.text
        )
        if message.type in ("error", "warning") and not expected:
            faults.append(message.text)

    def on_dialog(dialog):
        if dialog.type != "confirm":
            faults.append(f"a dialog: {dialog.message}")
        dialog.accept()

    def on_foreign_request(route):
        faults.append(f"a request for {route.request.url}")
        route.abort()

    with browser.new_context(base_url=http.url, locale="en-GB") as context:
        context.route(re.compile(f"^(?!{re.escape(http.url)}/)"), on_foreign_request)
        page = context.new_page()
        page.on("console", on_console)
        page.on("pageerror", faults.append)
        page.on("dialog", on_dialog)
        yield page
    assert not faults
