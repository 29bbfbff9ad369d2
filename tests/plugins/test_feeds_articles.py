"""Full text from servers that limit us. The job runs once a minute, by a simulated clock."""

import time
from datetime import datetime
from itertools import pairwise
from types import SimpleNamespace

import pytest

from storyloom.plugins.feeds import articles, crawler, polling, subscriptions
from tests.engines import both_stores
from tests.plugins.test_feeds import stories, texts
from tests.websites import PARAGRAPHS, article, redirect, rss, website

WHOLE = "\n".join(PARAGRAPHS)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=time.time())

    def sleep(seconds):
        clock.now += seconds

    class Datetime(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.fromtimestamp(clock.now, zone)

        fromtimestamp = datetime.fromtimestamp

    for module in (articles, crawler, polling):
        monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: clock.now, sleep=sleep))
    for module in (polling, subscriptions):
        monkeypatch.setattr(module, "datetime", Datetime)
    return clock


@pytest.fixture
def site(clock, monkeypatch):
    monkeypatch.setattr("tests.websites.time", SimpleNamespace(monotonic=lambda: clock.now))
    with website() as site:
        yield site


@pytest.fixture
def loom(open_loom, site):
    loom = open_loom(index={"allowed_networks": ["127.0.0.1"]})
    loom.feeds.add(f"{site.url}/feed", full_text=True)
    return loom


@pytest.fixture
def run(loom, clock):
    def run(rounds, minutes_apart=1):
        for _ in range(rounds):
            start = clock.now
            assert loom.run("feeds")[0].succeeded
            clock.now = start + 60 * minutes_apart

    return run


def times(site, *names):
    return [asked.time for asked in site.asked if asked.path[1:] in names]


@both_stores
@pytest.mark.parametrize("delay", [30, 150])
def test_a_crawl_delay_holds_across_runs_and_costs_no_more_polls(loom, site, run, delay):
    stories(site, "a", "b", "c")
    site.routes |= {
        "/robots.txt": f"User-agent: *\nCrawl-delay: {delay}",
        "/b": redirect("/b/"),
        "/b/": article(),
    }
    run(8)
    assert texts(loom) == dict.fromkeys("abc", WHOLE)
    assert site.paths == ["/feed", "/robots.txt", "/a", "/b", "/b/", "/c"]
    assert all(later - earlier >= delay for earlier, later in pairwise(times(site, *"abc")))


@pytest.mark.parametrize(
    ("limited", "status", "headers", "seconds"),
    [
        ("/a", 429, {"Retry-After": 3600}, 3600),
        ("/a", 429, {}, 600),
        ("/robots.txt", 503, {"Retry-After": 3600}, 3600),
    ],
)
def test_retry_after_stops_a_servers_articles_and_loses_none(
    loom, site, run, limited, status, headers, seconds
):
    stories(site, "a", "b")
    site.routes[limited] = status, headers, ""
    run(50, minutes_apart=11)
    asked = times(site, "a", "b", limited[1:])
    refused = times(site, limited[1:])
    assert len(refused) > articles.MOST_TRIES
    assert all(
        later - earlier >= seconds for earlier, later in pairwise(asked) if earlier in refused
    )
    site.routes |= {"/robots.txt": "", "/a": article(), "/feed": rss()}  # the entries have left
    run(2, minutes_apart=61)
    assert texts(loom) == {"a": WHOLE, "b": WHOLE}


def test_an_article_that_is_always_refused_blocks_no_other_and_is_given_up(loom, site, run):
    stories(site, "a", "b")
    site.routes["/a"] = 429, {"Retry-After": 3600}, ""
    run(30, minutes_apart=24 * 60)
    assert texts(loom) == {"a": "Short", "b": WHOLE}
    assert len(times(site, "a")) == 26


def test_an_article_outlasts_an_outage_of_hours(loom, site, run):
    stories(site, "a")
    site.routes["/a"] = 500, {}, ""
    run(12, minutes_apart=11)
    assert len(times(site, "a")) == 4
    site.routes |= {"/a": article(), "/feed": (304, {}, "")}
    run(2, minutes_apart=4 * 60)
    assert texts(loom) == {"a": WHOLE}


def test_a_postponed_article_brings_its_new_title_but_no_deleted_page(loom, site, run):
    stories(site, "a", "b", "c")
    site.routes["/robots.txt"] = "User-agent: *\nCrawl-delay: 1000"
    run(1)
    loom.store.delete([page.id for page in loom.export_pages() if page.title == "c"])
    site.routes["/feed"] = site.routes["/feed"][2].replace("<title>a", "<title>edited")
    run(2, minutes_apart=11)
    site.routes["/feed"] = 304, {}, ""
    run(4, minutes_apart=20)
    assert texts(loom) == {"edited": WHOLE, "b": WHOLE}
