import json
import threading
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from storyloom.errors import InputError, NotFoundError
from tests.engines import both_stores
from tests.support import SHARED, needs_shared
from tests.websites import PARAGRAPHS, article, redirect, rss, website

QUICK = {"feeds": {"host_pause_seconds": 0}}


@pytest.fixture
def site():
    with website() as site:
        yield site


@pytest.fixture
def loom(open_loom):
    return open_loom(jobs=QUICK)


@pytest.fixture
def allowing(open_loom):
    return open_loom("allowing", jobs=QUICK, index={"allowed_networks": ["127.0.0.1"]})


def poll(loom):
    return loom.feeds.poll(loom.feeds.all())


def texts(loom):
    return {page.title: page.text for page in loom.export_pages()}


def stories(site, *names):
    site.routes |= {f"/{name}": article(f"Story {name}") for name in names}
    items = (
        {"title": name, "link": f"{site.url}/{name}", "description": "Short"} for name in names
    )
    site.routes["/feed"] = 200, {"ETag": '"1"'}, rss(*items)


@needs_shared
def test_real_feeds_give_a_page_for_each_entry(open_loom):
    for name, count in json.loads((SHARED / "data/feeds.gold.json").read_bytes()).items():
        loom = open_loom(name)
        report = loom.index(SHARED / "data/feeds" / name)
        assert (name, report.added, report.failed) == (name, count, 0)
        assert not any("\ufffd" in page.title for page in loom.export_pages())


def test_the_three_formats_give_the_same_page(open_loom, tmp_path):
    link, when = "https://a.example/1", "2021-03-24T10:05:00+08:00"
    item = {"title": "台风 & 暴雨", "link": link, "description": "<p>一。</p><p>二。</p>"}
    entry = {"id": 1, "url": link, "title": item["title"], "content_html": item["description"]}
    files = {
        "a.rss": rss(item | {"pubDate": "Wed, 24 Mar 2021 10:05:00 +0800"}),
        "b.atom": f"""<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>tag:1</id>
            <title>台风 &amp; 暴雨</title><link href="{link}"/><updated>{when}</updated>
            <content type="xhtml"><div>{item["description"]}</div></content></entry></feed>""",
        "c.json": json.dumps(
            {
                "items": [entry | {"date_published": when}],
                "version": "https://jsonfeed.org/version/1",
            },
            indent=1,
        ),
    }
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.encode("gbk"))
    loom = open_loom()
    assert [loom.index(name).unchanged for name in files] == [0, 1, 1]
    [page] = loom.export_pages()
    assert (page.title, page.text, page.published) == ("台风 & 暴雨", "一。\n二。", when)


def test_entities_reach_no_file_and_do_not_multiply(loom, tmp_path):
    (tmp_path / "own.txt").write_text("hush")
    definitions = f'<!ENTITY a SYSTEM "{(tmp_path / "own.txt").as_uri()}"><!ENTITY b "{"x" * 999}">'
    feed = rss({"title": "Hi"}).replace("<rss", f"<!DOCTYPE rss [\n{definitions}]>\n<rss")
    (tmp_path / "a.rss").write_text(feed.replace("Hi", "Hi &a; &b;"))
    assert loom.index("a.rss").added == 1
    [title] = texts(loom)
    assert "hush" not in title and len(title) < 20


def test_from_a_list_of_feeds_to_stories(cli, site, tmp_path):
    stories(site, "one", "two")
    site.routes["/other?a=1&region=2"] = rss({"title": "Red \x1b[31m alert"})
    (tmp_path / "mine.opml").write_text(
        f"""<opml><body><outline text="News"><outline xmlUrl="{site.url}/feed"/>
        <outline xmlurl="{site.url}/other?a=1&region=2"/><outline xmlUrl="{site.url}/gone"/>
        <outline xmlUrl="file:///own.rss"/></outline></body></opml>""",
        "utf-16",
    )
    cli.environment["STORYLOOM_JOBS__FEEDS__HOST_PAUSE_SECONDS"] = "0"
    done = cli("feeds", "add", "mine.opml", status=1)
    assert "Following 3 feeds" in done.stdout and "3 added" in done.stdout
    assert "mine.opml, line 3: 'file:///own.rss' is not" in done.stderr
    assert "1 failure: HTTP 404" in cli("feeds", "list").stdout
    cli("feeds", "remove", f"{site.url}/gone")
    assert [feed["entries"] for feed in cli.json("feeds", "list")] == [2, 1]
    assert cli.json("feeds", "poll")["polled"] == 2


@both_stores
def test_the_job_polls_only_what_is_due_and_asks_conditionally(loom, site):
    stories(site, "one")
    feed = loom.feeds.add(f"{site.url}/feed", every_minutes=30)
    assert [loom.run("feeds")[0].counts["polled"] for _ in range(2)] == [1, 0]
    feed = loom.feeds.get(feed.id)
    assert (feed.title, feed.next_poll - feed.last_success) == ("Tide", timedelta(minutes=30))
    site.routes["/feed"] = 304, {}, ""
    assert not poll(loom).errors
    assert [request.headers["If-None-Match"] for request in site.asked] == [None, '"1"']
    assert [page.source for page in loom.export_pages()] == [feed.url]


def test_a_dead_feed_backs_off_is_reported_and_recovers(loom, site):
    url = loom.feeds.add(f"{site.url}/feed").url

    def minutes_after(answer):
        site.routes["/feed"] = answer
        poll(loom)
        return (
            round((loom.feeds.get(url).next_poll - datetime.now(UTC)) / timedelta(minutes=10)) * 10
        )

    assert [minutes_after((500, {}, "")) for _ in range(3)] == [10, 20, 40]
    assert minutes_after((429, {"Retry-After": 36000}, "")) == 600
    [warning] = loom.registry.jobs["feeds"].warnings(loom)
    assert url in warning and "429" in warning
    assert minutes_after(rss()) == 10
    assert not loom.feeds.warnings()


def test_a_hanging_feed_holds_up_no_other(loom, site, monkeypatch):
    indexed, add = threading.Event(), loom.add
    stories(site, "one")
    site.routes["/a-slow"] = lambda _: rss() if indexed.wait(15) else (500, {}, "")
    monkeypatch.setattr(
        loom, "add", lambda *given, **named: (add(*given, **named), indexed.set())[0]
    )
    for path in ("a-slow", "feed"):
        loom.feeds.add(f"{site.url}/{path}")
    report = poll(loom)
    assert (report.pages.added, report.errors) == (1, {})


def test_requests_to_one_host_are_spaced(open_loom, site, monkeypatch):
    waits = []
    monkeypatch.setattr("storyloom.plugins.feeds.crawler.time.sleep", waits.append)
    loom = open_loom(jobs={"feeds": {"host_pause_seconds": 100}})
    for number in range(3):
        loom.feeds.add(f"{site.url}/{number}")
    poll(loom)
    assert [round(b - a, -2) for a, b in pairwise(sorted(waits))] == [100, 100]


def test_a_site_leads_to_its_feed_but_not_to_another_private_server(loom, site):
    stories(site, "one")
    with website() as inner:
        for path, target in (("/", "/feed"), ("/sly", f"{inner.url}/feed")):
            site.routes[path] = article(
                head=f'<link rel=alternate type=application/rss+xml href="{target}">'
            )
            loom.feeds.add(site.url + path)
        report = poll(loom)
    assert (report.pages.added, list(report.errors), inner.asked) == (1, [f"{site.url}/sly"], [])


def test_a_list_from_the_web_names_no_private_feed(cli, site):
    site.routes["/list.opml"] = f'<opml><outline xmlUrl="{site.url}/feed"/></opml>'
    assert "private address" in cli("feeds", "add", f"{site.url}/list.opml").stderr
    assert site.paths == ["/list.opml"]


def test_full_text_is_fetched_once_and_where_robots_allow(allowing, site):
    stories(site, "open", "closed", "moved")
    site.routes |= {"/robots.txt": "User-agent: *\nDisallow: /clo*", "/moved": redirect("/closed")}
    allowing.feeds.add(f"{site.url}/feed", full_text=True)
    poll(allowing)
    site.routes["/feed"] = site.routes["/feed"][2].replace("Short", "Short, edited")
    poll(allowing)
    short = "Short, edited"
    assert texts(allowing) == {"open": "\n".join(PARAGRAPHS), "closed": short, "moved": short}
    assert site.paths == ["/feed", "/robots.txt", "/open", "/moved", "/feed"]


@pytest.mark.parametrize("failing", ["/robots.txt", "/one"])
def test_an_article_that_fails_is_tried_again(allowing, site, failing):
    stories(site, "one")
    site.routes[failing] = 503, {}, ""
    allowing.feeds.add(f"{site.url}/feed", full_text=True)
    poll(allowing)
    assert texts(allowing) == {"one": "Short"}
    site.routes |= {"/robots.txt": "", "/one": article()}
    assert poll(allowing).pages.updated == 1


def test_an_entrys_link_leads_to_no_private_address(loom, site):
    stories(site, "one")
    loom.feeds.add(f"{site.url}/feed", full_text=True)
    poll(loom)
    assert (site.paths, texts(loom)) == (["/feed"], {"one": "Short"})


def test_a_second_feed_does_not_shorten_an_article(allowing, site):
    stories(site, "one")
    site.routes["/second"] = site.routes["/feed"]
    allowing.feeds.poll([allowing.feeds.add(f"{site.url}/feed", full_text=True)])
    allowing.feeds.poll([allowing.feeds.add(f"{site.url}/second")])
    assert texts(allowing) == {"one": "\n".join(PARAGRAPHS)}


def test_an_entry_dated_now_keeps_its_first_date_and_stays_deleted(loom, site):
    loom.feeds.add(f"{site.url}/feed")
    for day in (1, 2):
        item = {"title": "One", "link": "/one", "guid": str(day), "pubDate": f"2021-03-0{day}"}
        site.routes["/feed"] = rss(item)
        poll(loom)
    [page] = loom.export_pages()
    assert page.published == "2021-03-01"
    loom.store.delete([page.id])
    poll(loom)
    assert loom.store.count() == 0


def test_a_feed_removed_during_its_poll_stays_removed(loom, site):
    feed = loom.feeds.add(f"{site.url}/feed")
    site.routes["/feed"] = lambda _: loom.feeds.remove(feed.id) and rss({"title": "One"})
    poll(loom)
    assert loom.store.records("sources.feeds") == loom.store.records("sources.feed-entries") == {}
    with pytest.raises(NotFoundError):
        loom.feeds.remove(feed.url)


def test_urls_as_people_type_them(loom):
    assert loom.feeds.add(" a.example/rss ").id == loom.feeds.add("feed:https://a.example/rss").id
    for url in ("news", "ftp://a.example/rss", "http://", "http://[", "http://a.example/\x1b"):
        with pytest.raises(InputError, match="not an http"):
            loom.feeds.add(url)


@pytest.mark.parametrize("full_text", [False, True])
def test_unblocked_entries_come_back_with_the_next_poll(allowing, site, full_text):
    stories(site, "a", "b")
    allowing.feeds.add(f"{site.url}/feed", full_text=full_text)
    poll(allowing)
    before = texts(allowing)
    gone = [page.id for page in allowing.export_pages()]
    allowing.admin.delete(gone)
    allowing.admin.unblock(gone[:1])
    poll(allowing)
    assert len(texts(allowing)) == 1
    allowing.admin.unblock(gone)
    poll(allowing)
    assert texts(allowing) == before
