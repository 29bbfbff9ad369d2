"""Feeds over HTTPS and through a proxy, with servers and certificates of the test's own."""

import ssl
from base64 import b64encode
from datetime import datetime

import pytest
import trustme

from storyloom.indexer import fetching
from tests.websites import PARAGRAPHS, article, redirect, rss, website

PROXY_LOGIN = f"Basic {b64encode(b'gate:keeper').decode()}"


@pytest.fixture
def authority(monkeypatch):
    authority = trustme.CA()
    with authority.cert_pem.tempfile() as path:
        monkeypatch.setenv("SSL_CERT_FILE", path)
        monkeypatch.setattr(fetching, "_tls", ssl.create_default_context)  # not the cached one
        monkeypatch.setattr(fetching, "resolve", lambda *_: ["127.0.0.1"])
        yield authority


@pytest.fixture
def loom(open_loom):
    feeds = {"host_pause_seconds": 0}
    return open_loom(jobs={"feeds": feeds}, index={"allowed_networks": ["127.0.0.1"]})


@pytest.fixture
def secure(authority):
    with website(authority.issue_cert("localhost")) as site:
        site.routes = {
            "/old": redirect("/feed"),
            "/feed": rss({"title": "Strike", "link": "/strike"}),
            "/strike": article(),
        }
        yield site


@pytest.fixture
def proxy(secure, monkeypatch):
    with website() as proxy, monkeypatch.context() as patch:
        patch.setenv("no_proxy", "")
        for name in ("http_proxy", "https_proxy"):
            patch.setenv(name, proxy.url.replace("//", "//gate:keeper@"))
        yield proxy


def poll(loom, url):
    """The errors, and the texts of all pages."""
    report = loom.feeds.poll([loom.feeds.add(url, full_text=True)])
    return list(report.errors.values()), [page.text for page in loom.export_pages()]


def test_a_feed_and_its_articles_come_over_https(loom, secure):
    assert poll(loom, f"{secure.url}/old") == ([], ["\n".join(PARAGRAPHS)])
    assert {asked.headers["Host"] for asked in secure.asked} == {f"localhost:{secure.server_port}"}


@pytest.mark.parametrize(
    ("issue", "cause"),
    [
        (lambda _: trustme.CA().issue_cert("localhost"), "unable to get local issuer"),
        (lambda own: own.issue_cert("127.0.0.1"), "not valid for 'localhost'"),
        (lambda own: own.issue_cert("localhost", not_after=datetime(2020, 1, 1)), "has expired"),
    ],
    ids=["stranger", "address only", "expired"],
)
def test_a_bad_certificate_is_refused_with_its_cause(loom, authority, issue, cause):
    with website(issue(authority)) as site:
        [error], _ = poll(loom, f"{site.url}/feed")
    assert error.startswith("the TLS certificate is not trusted: ") and cause in error
    assert not site.asked


def test_https_to_a_plain_server_says_that_tls_failed(loom):
    with website() as site:
        [error], _ = poll(loom, site.url.replace("http", "https"))
    assert error.startswith("TLS failed: ") and "_ssl.c" not in error


def test_https_is_tunnelled_and_each_password_goes_to_its_own_server(loom, secure, proxy):
    proxy.routes[f"localhost:{secure.server_port}"] = secure
    url = secure.url.replace("//", "//me:hush@")
    assert poll(loom, f"{url}/feed") == ([], ["\n".join(PARAGRAPHS)])
    assert len(proxy.asked) == len(secure.asked) == 3
    for asked in proxy.asked:
        assert asked.headers["Proxy-Authorization"] == PROXY_LOGIN
        assert "Authorization" not in asked.headers
    assert "Authorization" in secure.asked[0].headers
    assert not any("Proxy-Authorization" in asked.headers for asked in secure.asked)


def test_the_proxy_is_chosen_for_each_hop(loom, secure, proxy, monkeypatch):
    monkeypatch.setenv("no_proxy", "localhost")
    proxy.routes["http://news.example/feed"] = redirect(f"{secure.url}/feed")
    assert poll(loom, "http://news.example/feed") == ([], ["\n".join(PARAGRAPHS)])
    assert [asked.headers["Proxy-Authorization"] for asked in proxy.asked] == [PROXY_LOGIN]


def test_a_proxy_that_refuses_is_named_as_the_cause(loom, secure, proxy):
    [error], _ = poll(loom, f"{secure.url}/feed")
    assert error.startswith("the proxy: ") and "407" in error and "keeper" not in error
