"""Every address here is a server of the test's own."""

import gzip
import time
from base64 import b64encode

import pytest

from storyloom.indexer import fetching
from tests.websites import article, redirect, rss, website


@pytest.fixture
def site():
    with website() as site:
        yield site


@pytest.fixture
def inner():
    with website() as site:
        site.routes["/secret"] = article("Payroll of the whole newsroom")
        yield site


def cause(report):
    [problem] = report.problems
    return problem.cause


def test_a_url_is_read_by_its_content_after_redirects_within_its_server(loom, site):
    site.routes = {
        "/a": redirect("/b?x=1"),
        "/b?x=1": (200, {"Content-Encoding": "gzip"}, gzip.compress(article().encode())),
        "/%E6%96%B0%E9%97%BB": rss({"title": "From a feed", "link": "/story"}),
    }
    assert loom.index(f"{site.url}/a", f"{site.url}/新闻").added == 2
    assert {page.url for page in loom.export_pages()} == {f"{site.url}/b?x=1", f"{site.url}/story"}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_a_redirect_does_not_lead_to_another_private_server(loom, site, inner, host):
    site.routes["/a"] = redirect(f"http://{host}:{inner.server_port}/secret")
    assert "private address" in cause(loom.index(f"{site.url}/a"))
    assert not inner.asked


def test_a_name_is_judged_by_its_address_and_looked_up_once(open_loom, site, inner, monkeypatch):
    asked = []
    monkeypatch.setattr(fetching, "resolve", lambda host, _: asked.append(host) or ["127.0.0.1"])
    site.routes["/a"] = redirect(f"http://news.example:{inner.server_port}/secret")
    assert "news.example is a private" in cause(open_loom().index(f"{site.url}/a"))
    allowing = open_loom("allowing", index={"allowed_networks": ["127.0.0.0/8"]})
    assert allowing.index(f"{site.url}/a").added == 1
    assert asked.count("news.example") == 2
    assert [request.headers["Host"] for request in inner.asked] == [
        f"news.example:{inner.server_port}"
    ]


def test_a_redirect_does_not_lead_to_a_file(loom, site, tmp_path):
    (tmp_path / "own.html").write_text(article())
    site.routes["/a"] = redirect((tmp_path / "own.html").as_uri())
    assert "no http(s) URL" in cause(loom.index(f"{site.url}/a"))


def test_a_password_goes_only_to_its_server_and_is_never_shown(open_loom, site, inner):
    loom = open_loom(index={"allowed_networks": ["127.0.0.1"]})
    site.routes["/a"] = redirect(f"{inner.url}/secret")
    url = site.url.replace("//", "//me:hush@")
    report = loom.index(f"{url}/a", f"{url}/missing")
    assert site.asked[0].headers["Authorization"] == f"Basic {b64encode(b'me:hush').decode()}"
    assert inner.asked[0].headers["Authorization"] is None
    assert cause(report) == "cannot read it: HTTP 404 Not Found"
    assert "hush" not in repr([report, *loom.export_pages()])


def test_the_next_address_is_tried_when_one_refuses(loom, site, monkeypatch):
    monkeypatch.setattr(fetching, "resolve", lambda *_: ["::1", "127.0.0.1"])
    site.routes["/a"] = article()
    assert loom.index(f"http://news.example:{site.server_port}/a").added == 1


def test_a_password_may_hold_any_character_and_follows_a_relative_redirect(loom, site):
    site.routes = {"/a": redirect("/b"), "/b": article()}
    assert loom.index(site.url.replace("//", "//me:密%40码@") + "/a").added == 1
    expected = f"Basic {b64encode('me:密@码'.encode()).decode()}"
    assert [request.headers["Authorization"] for request in site.asked] == [expected] * 2
    assert "hush" not in cause(loom.index("http://me:hush@127.0.0.1:99999/a"))


def test_a_proxy_is_used_and_the_guard_still_holds(loom, site, inner, monkeypatch):
    monkeypatch.setattr(fetching, "resolve", lambda *_: ["127.0.0.1"])
    monkeypatch.setattr(fetching, "getproxies", lambda: {"http": site.url})
    monkeypatch.setattr(fetching, "proxy_bypass", lambda _: False)
    origin = f"http://news.example:{site.server_port}"
    site.routes = {f"{origin}/a": article(), f"{origin}/b": redirect(f"{inner.url}/secret")}
    report = loom.index(f"{origin}/a", f"{origin}/b")
    assert (report.added, len(site.asked)) == (1, 2)
    assert "private address" in cause(report)


def drip(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
    trickle(request)


def drip_body(request):
    request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    trickle(request)


def trickle(request):
    for _ in range(200):
        request.wfile.write(b"x")
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (redirect("/feed"), "over 10 redirects"),
        (drip, "timed out"),
        ((200, {"Content-Length": 9999}, rss({"title": "a"})), "the answer was cut short"),
        (lambda _: gzip.compress(b" " * 17_000_000, 1), "it is over 16 MB"),
        (drip_body, "timed out"),
        (lambda _: None, "Remote end closed connection without response"),
        ("Moved elsewhere", "it is not an RSS, Atom or JSON feed"),
    ],
    ids=range(7),
)
def test_a_misbehaving_server_is_given_up(open_loom, site, answer, expected):
    seconds = 0.3 if expected == "timed out" else 20
    feeds = open_loom(jobs={"feeds": {"timeout_seconds": seconds, "host_pause_seconds": 0}}).feeds
    site.routes["/feed"] = answer
    assert feeds.poll([feeds.add(f"{site.url}/feed")]).errors == {f"{site.url}/feed": expected}
