"""Saved searches and their webhooks, which go to a receiver on loopback."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from storyloom import InputError
from storyloom.jobs.runner import Runner
from storyloom.server.app import create_app
from tests.engines import both_stores
from tests.newsroom import ADMIN, TOKEN
from tests.plugins.following import HOOK_PATH, receiver
from tests.plugins.test_changes import delete, note
from tests.websites import redirect


@pytest.fixture
def site():
    with receiver() as site:
        yield site


@pytest.fixture
def loom(open_loom):
    return open_loom(jobs={"webhooks": {"retry_seconds": 0}, "changes": {"most_at_once": 5}})


def add(loom, pages, title="Walrus", days_ago=0):
    """Each page is from a site of its own."""
    at = None if days_ago is None else (datetime.now(UTC) - timedelta(days_ago)).isoformat()
    loom.add(
        {"id": page, "title": f"{title} {page}", "site": f"{page}.example", "published": at}
        for page in pages
    )


def sent(loom, site):
    """The stories of the requests that one run makes."""
    before = len(site.received)
    assert (report := Runner(loom, loom.registry).run_alone("webhooks")).succeeded, report
    bodies = [each.json for each in site.received[before:]]
    return sorted(body["story"]["id"] if body["story"] else body["type"] for body in bodies)


@both_stores
def test_a_story_is_sent_once_signed_when_it_is_born(loom, site):
    secret = loom.searches.add("walruses", "walrus", webhook=site.hook).secret
    add(loom, "a")
    add(loom, "s", "Seal")
    note(loom)
    assert sent(loom, site) == ["a"]
    assert site.received[0].is_signed_with(secret)
    assert site.received[0].json["search"]["name"] == "walruses"
    add(loom, "bcd")
    note(loom, a="bc")
    assert sent(loom, site) == ["d"]
    note(loom, s="abcd")
    add(loom, "e")
    note(loom, s="e", c="c")
    add(loom, "f")
    note(loom, c="f")
    assert sent(loom, site) == [], "neither a merge nor a split-off part is news"
    assert loom.searches.get("walruses").delivered == 2


@both_stores
def test_a_story_is_sent_once_when_it_passes_the_sites(loom, site):
    add(loom, "xyz")
    add(loom, "pq", days_ago=30)
    note(loom, x="xyz", p="pq")
    loom.searches.add("wide", "walrus", min_sites=3, webhook=site.hook)
    add(loom, "abcw")
    note(loom, a="ab", x="w")
    assert sent(loom, site) == [], "x had its sites before the search was saved"
    add(loom, "r")
    note(loom, a="c", p="r")
    assert sent(loom, site) == ["a", "p"]
    delete(loom, "c")
    note(loom)
    add(loom, "de")
    note(loom, d="abde")
    assert sent(loom, site) == []


@both_stores
def test_deliveries_wait_for_the_receiver_and_follow_merges(loom, site, caplog):
    loom.searches.add("all", webhook=site.hook)
    add(loom, "abc")
    add(loom, "d", "Private matter")
    note(loom)
    site.answer = 503, {}, ""
    assert len(sent(loom, site)) == 1, "one failure a run"
    assert "HTTP 503" in loom.admin.status().warnings[-1]
    add(loom, "e")
    delete(loom, "d")
    note(loom, e="ab")
    assert loom.searches.get("all").waiting == 2
    kept = [loom.store.records(name) for name in loom.store.shelves() if "changes" in name]
    assert "Private" not in str(kept) and "d.example" not in str(kept)
    for _ in range(2):
        sent(loom, site)
    site.answer = 204, {}, ""
    assert sent(loom, site) == ["c", "e"]
    for story in "ce":
        assert len({each.id for each in site.received if each.json["story"]["id"] == story}) == 1
    assert (loom.searches.get("all").error, sent(loom, site)) == (None, [])
    assert "HTTP 503" in caplog.text and HOOK_PATH not in caplog.text


def test_retries_pause_and_end(open_loom, site):
    loom = open_loom()
    loom.searches.add("all", webhook=site.hook)
    loom.searches.test("all")
    site.answer = redirect("/elsewhere")
    assert (sent(loom, site), sent(loom, site)) == (["test"], [])
    assert site.paths == [HOOK_PATH]
    assert sent(open_loom(jobs={"webhooks": {"give_up_days": 1e-9}}), site) == []
    assert (loom.searches.get("all").given_up, loom.searches.get("all").waiting) == (1, 0)


def test_an_archive_sends_no_flood(loom, site):
    loom.searches.add("all", webhook=site.hook)
    add(loom, "abcdefg", days_ago=400)
    add(loom, "h")
    note(loom)
    assert sent(loom, site) == ["h"]
    add(loom, "ijklmno", days_ago=5)
    note(loom, a="bc")
    assert sent(loom, site) == []
    add(loom, "pqrstuv", days_ago=None)
    note(loom)
    assert sent(loom, site) == ["stories.too_many"]


def test_a_restore_keeps_searches_and_repeats_no_story(loom, open_loom, site):
    secret = loom.searches.add("all", webhook=site.hook).secret
    add(loom, "a")
    loom.run("webhooks")
    loom.admin.backup("backup.gz")
    other = open_loom("other")
    other.admin.restore("backup.gz")
    add(other, "b", "Comet")
    other.run("webhooks")
    assert [each.json["story"]["id"] for each in site.received] == ["a", "b"]
    assert site.received[1].is_signed_with(secret)


@pytest.mark.parametrize("allowed", [[], ["127.0.0.1/32"]])
def test_a_webhook_set_over_http_obeys_the_rule_on_private_addresses(open_loom, site, allowed):
    loom = open_loom(server={"admin_token": TOKEN}, index={"allowed_networks": allowed})
    http, path = create_app(loom).test_client(), "/api/admin/searches"
    hook = site.hook.replace("//", "//user:a-password@")
    wanted = {"name": "all", "from": "2021-03-24T10:00", "webhook": hook}
    assert http.post(path, json=wanted).status_code == http.get(path).status_code == 401
    saved = http.post(path, json=wanted, headers=ADMIN).json
    assert http.post(f"{path}/{saved['id']}/test", headers=ADMIN).json["waiting"] == 1
    assert sent(loom, site) == (["test"] if allowed else [])
    shown = "".join(http.get(each, headers=ADMIN).text for each in (path, "/admin/searches"))
    assert ("private address" in shown) != bool(allowed)
    assert not any(secret in shown for secret in (saved["secret"], HOOK_PATH, "a-password"))
    assert http.delete(f"{path}/{saved['id']}", headers=ADMIN).status_code == 200
    assert not loom.store.records("changes.queue") and not loom.searches.all()


def test_a_search_that_cannot_be_used_is_refused(loom):
    loom.searches.add("one")
    for values, cause in (
        ({"name": " one "}, "no other saved search"),
        (
            {"name": "two", "webhook": "hooks.example/secret"},
            r"^`webhook` is not an http\(s\) URL$",
        ),
        ({"name": "two", "q": "from:yesterday"}, "needs a day"),
    ):
        with pytest.raises(InputError, match=cause):
            loom.searches.add(**values)


def test_the_admin_page_keeps_a_searchs_filters_and_what_was_typed(open_loom, site):
    loom = open_loom(server={"admin_token": TOKEN})
    http, path = create_app(loom).test_client(), "/admin/searches?site=a.example&q=seal"
    key = re.search(r'name="csrf_token" value="([^"]+)', http.get(path, headers=ADMIN).text)[1]
    form = {"csrf_token": key, "name": "<b>Walruses", "q": "walrus", "min_sites": ""}
    refused = http.post(path, data=form | {"webhook": "x"}, headers=ADMIN)
    assert refused.status_code == 400 and 'value="&lt;b&gt;Walruses"' in refused.text
    assert "whsec_" in http.post(path, data=form | {"webhook": site.hook}, headers=ADMIN).text
    (search,) = loom.searches.all()
    assert (search.filters.q, search.filters.site) == ("walrus", ["a.example"])
    for _ in range(2):
        form = {"csrf_token": key, "search": search.id}
        assert http.post("/admin/searches/remove", data=form, headers=ADMIN).status_code == 303
    assert not loom.searches.all()


def test_the_commands(cli, site):
    added = cli("searches", "add", "Canal", "canal", "-suez", "--webhook", site.hook).stdout
    assert cli.json("searches", "test", "Canal")["filters"]["q"] == "canal -suez"
    assert HOOK_PATH not in cli("-v", "run", "webhooks").stderr
    assert site.received[0].is_signed_with(added.split()[-1])
    assert f"{site.url}: 1 delivered, 0 waiting" in cli("searches", "list").stdout
    cli("searches", "remove", "Canal")
    assert "no saved search" in cli("searches", "remove", "Canal", status=1).stderr
