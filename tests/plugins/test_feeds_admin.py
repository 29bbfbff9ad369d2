"""Editing feeds, polling them on request, and what their state says."""

from base64 import b64encode

import pytest

from storyloom.errors import InputError
from storyloom.scheduler import do_tasks
from storyloom.server.app import create_app
from tests.engines import both_stores
from tests.newsroom import ADMIN, TOKEN
from tests.plugins.test_feeds import QUICK, poll, stories
from tests.websites import article, website


@pytest.fixture
def site():
    with website() as site:
        stories(site, "one", "two")
        yield site


@pytest.fixture
def loom(open_loom):
    index = {"allowed_networks": ["127.0.0.1"]}
    return open_loom(jobs=QUICK, index=index, server={"admin_token": TOKEN})


@pytest.fixture
def client(loom):
    app = create_app(loom)
    app.testing = True
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = ADMIN["Authorization"]
    return client


def submit(client, path, **form):
    key = client.get("/sign-in").text.split('name="csrf_token" value="')[1].split('"')[0]
    return client.post(path, data={"csrf_token": key, **form}, follow_redirects=True)


@both_stores
def test_following_again_or_editing_changes_only_what_is_given(loom, client, site):
    url = f"{site.url}/feed"
    feed = loom.feeds.add(url.replace("//", "//ann:s%40cret@"), full_text=True)
    page = submit(client, "/admin/feeds", url=url, every_minutes="30").text
    assert "Every 30 minutes · Whole articles · With a password" in page and "cret" not in page
    assert "cret" not in client.get(f"/admin/feeds/edit?feed={feed.id}").text
    submit(client, "/admin/feeds/edit", feed=feed.id, url=url, user="ann", password="")
    shown = client.patch(f"/api/admin/feeds/{feed.id}", json={}).json
    assert (shown["every_minutes"], shown["full_text"], shown["url"]) == (None, False, url)
    do_tasks(loom)
    assert site.asked[0].headers["Authorization"] == f"Basic {b64encode(b'ann:s@cret').decode()}"
    assert not loom.feeds.edit(url, user="").has_password


def test_a_new_address_keeps_the_password_only_on_the_same_server(loom, client):
    loom.feeds.add("https://ann:secret@a.example/old", every_minutes=5)
    moved = loom.feeds.edit("a.example/old", url="a.example/new")
    assert (moved.url, moved.every_minutes) == ("https://ann:secret@a.example/new", 5)
    client.patch(f"/api/admin/feeds/{moved.id}", json={"url": "b.example/rss"})
    [feed] = loom.feeds.all()
    assert (feed.url, feed.trusted) == ("https://b.example/rss", False)
    with pytest.raises(InputError, match="followed already"):
        loom.feeds.edit(loom.feeds.add("c.example/rss").id, url=feed.url)


def test_edit_from_the_command_line(cli):
    cli("feeds", "add", "https://ann:secret@a.example/rss", "--no-poll", "--full-text")
    feed = cli.json("feeds", "edit", "a.example/rss", "--every", "7")
    assert (feed["every_minutes"], feed["full_text"], feed["has_password"]) == (7, True, True)


@both_stores
def test_a_poll_that_is_asked_for_happens_though_none_is_due(loom, client, site):
    feed = loom.feeds.add(f"{site.url}/feed")
    poll(loom)
    for ask in (
        lambda: submit(client, "/admin/run", job="feeds"),
        lambda: submit(client, "/admin/feeds/poll", feed=feed.id),
        lambda: client.post("/api/admin/poll", json={}),
    ):
        site.asked.clear()
        ask()
        assert loom.feeds.get(feed.id).state == "queued"
        do_tasks(loom)
        assert (site.paths, loom.feeds.get(feed.id).state) == (["/feed"], "ok")


@both_stores
@pytest.mark.parametrize(
    ("fault", "shown", "warned"),
    [
        ("blocked", "0 of 2 entries stored", "none of its entries was stored: blocked"),
        ("articles", "2 whole articles could not", "could not be fetched: HTTP 404"),
        ("cut", "was cut short", "cut short"),
    ],
)
def test_a_feed_that_brings_less_than_it_lists_says_so(loom, client, site, fault, shown, warned):
    feed = loom.feeds.add(f"{site.url}/feed", full_text=fault == "articles")
    if fault == "blocked":
        loom.admin.delete(sites=["127.0.0.1"], block=True)
    elif fault == "cut":
        site.routes["/feed"] = site.routes["/feed"][2][:-40]
    else:
        del site.routes["/one"], site.routes["/two"]
    for _ in range(2):  # the second poll finds nothing new
        assert warned in poll(loom).incomplete[feed.url][0]
        page = client.get("/admin/feeds").text
        assert shown in page and "state done" not in page
        assert warned in loom.admin.status().warnings[0]
    assert client.get("/api/admin/feeds").json["feeds"][0]["state"] == "incomplete"


def test_a_feed_recovers_once_its_articles_come(loom, site):
    feed = loom.feeds.add(f"{site.url}/feed", full_text=True)
    site.routes["/one"] = 503, {}, ""
    assert poll(loom).incomplete
    site.routes |= {"/one": article(), "/feed": (304, {}, "")}
    poll(loom)
    feed = loom.feeds.get(feed.id)
    assert (feed.state, feed.result.stored) == ("ok", 2)


def test_mistakes_lead_back_to_the_list(loom, client):
    reply = submit(client, "/admin/feeds", url="htp:/news", every_minutes="5")
    assert reply.status_code == 400
    assert "not a web address" in reply.text and 'value="htp:/news"' in reply.text
    feed = loom.feeds.add("a.example/rss")
    for note in ("no longer followed", "removed already"):
        reply = submit(client, "/admin/feeds/remove", feed=feed.id)
        assert (reply.status_code, note in reply.text) == (200, True)
