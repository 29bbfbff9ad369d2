import gzip
import json
from datetime import date, timedelta

import msgspec
import pytest

from storyloom.errors import InputError
from storyloom.plugins import Job, Settings
from tests.engines import a_cluster, both_stores
from tests.support import SAMPLE, eventually, groups_of, hit_ids, sample_pages, write_pages

ADMIN, READER = "admin-secret", "read-secret"


def poll(loom, pages):
    loom.registry.jobs["poll"] = Job(
        "poll", lambda context: context.loom.add(pages), is_source=True
    )
    loom.registry.job_settings["poll"] = Settings()
    assert loom.run("poll")[0].succeeded


def everything(loom):
    return b" ".join(
        value for shelf in loom.store.shelves() for value in loom.store.records(shelf).values()
    )


@both_stores
def test_a_deleted_page_leaves_no_trace(loom):
    loom.add(page | {"title": f"{page['title']} Zq{n}x"} for n, page in enumerate(sample_pages()))
    loom.run()
    story = loom.search(lang="en").groups[0]
    (page,) = hit_ids(loom, f'"{story.label}"')
    mark = story.label.split()[-1].lower().encode()
    assert mark in everything(loom).lower()
    assert loom.admin.delete([page]).pages == 1
    assert mark not in everything(loom).lower()
    assert loom.story(story.id).size == story.size - 1


@both_stores
def test_deleted_pages_stay_out_of_polls_and_blocked_ones_out_of_everything(loom):
    pages = [
        {"id": "a", "title": "x", "site": "m.one.com"},
        {"id": "b", "title": "x", "site": "two.example", "published": "2021-03-01"},
        {"id": "c", "title": "x", "site": "two.example", "published": "2021-03-02"},
        {"id": "d", "title": "x"},
    ]
    loom.add(pages)
    assert loom.admin.delete(["d", "nothing"]).pages == 1
    assert loom.admin.delete(before="2021-03-02").pages == 1
    assert loom.admin.delete(sites=["www.one.com"], block=True).pages == 1
    poll(loom, pages)
    assert hit_ids(loom) == {"c"}
    assert loom.add([*pages, pages[0] | {"id": "new"}]).skipped == {"blocked": 2}
    assert hit_ids(loom) == {"b", "c", "d"}
    assert loom.admin.unblock(sites=["www.one.com"]) == 1
    assert loom.add(pages).added == 1


@both_stores
def test_a_host_is_deleted_and_blocked_without_its_neighbours(cli, tmp_path):
    hosts = {"spam": "spam.blogs.com", "below": "m.spam.blogs.com", "good": "good.blogs.com"}
    pages = [{"id": id, "title": "x", "url": f"https://{host}/1"} for id, host in hosts.items()]
    pages.append({"id": "named", "title": "x", "site": "Spam", "url": "https://spam.blogs.com/2"})
    cli("index", write_pages(tmp_path / "p.jsonl", pages))
    assert "good.blogs.com (1)" in cli("delete", "--site", "blogs.com", status=1).stderr
    warning = cli("delete", "--site", "Spam.blogs.com", "--block", "--yes").stderr
    assert (
        "from spam.blogs.com (2), m.spam.blogs.com (1). It blocks host spam.blogs.com." in warning
    )
    report = cli.json("index", "p.jsonl")
    assert (report["unchanged"], report["skipped"]) == (1, {"blocked": 3})
    assert cli.json("unblock", "--site", "spam.blogs.com") == {"lifted": 1}


@both_stores
def test_deleting_by_age_keeps_out_only_what_it_deleted(loom):
    old, unseen, new = (
        {"id": str(days), "title": "x", "published": date.today() - timedelta(days)}
        for days in (9, 20, 0)
    )
    loom.add([old])
    with pytest.raises(InputError, match="future"):
        loom.admin.delete(before="2099-01-01", block=True)
    assert loom.admin.delete(before="2099-01-01").pages == 1
    loom.store.swap("bars", "before=deleted", None, b"4070908800")  # as format 1 kept that
    poll(loom, [old, unseen, new])
    assert hit_ids(loom) == {"20", "0"}
    loom.admin.unblock(ages=True)
    poll(loom, [old])
    assert hit_ids(loom) == {"9", "20", "0"}


def test_expired_pages_are_deleted_and_refused(open_loom):
    pages = [
        {"id": str(days), "title": "x", "published": date.today() - timedelta(days)}
        for days in (1, 40)
    ]
    open_loom().add([*pages, {"id": "undated", "title": "x"}])
    loom = open_loom(index={"retention_days": 30})
    loom.run()
    assert sum(loom.add(pages).skipped.values()) == 1
    assert hit_ids(loom) == {"1", "undated"}


def test_destructive_commands_say_what_goes_and_need_consent(cli, tmp_path):
    cli(
        "index",
        write_pages(tmp_path / "p.jsonl", [{"id": "a", "title": "x"}, {"id": "b", "title": "y"}]),
    )
    cli("backup", "saved.gz")
    for command in (("delete", "a"), ("restore", "saved.gz"), ("backup", "saved.gz")):
        assert "--yes" in cli(*command, status=1).stderr
    assert "either ids" in cli("delete", "--yes", status=1).stderr
    assert "deletes 1 of 2 pages" in cli("delete", "a", "--yes").stderr
    assert cli.json("status")["pages"] == 1
    assert cli.json("restore", "saved.gz", "--yes")["pages"] == cli.json("status")["pages"] == 2


def snapshot(loom):
    pages = sorted(loom.export_pages(), key=lambda page: page.id)
    kept = [
        shelf
        for shelf in loom.store.shelves()
        if shelf.endswith("redirects") or shelf.startswith(("corrections", "bars", "sources"))
    ]
    return pages, {shelf: loom.store.records(shelf) for shelf in kept}


@a_cluster
def test_a_backup_moves_everything_between_the_stores(open_loom, tmp_path):
    first, last = (open_loom(data=str(tmp_path / name), elasticsearch={}) for name in "ab")
    cluster = open_loom()
    first.index(SAMPLE)
    first.run()
    kept, gone = first.search(size=2).groups
    first.corrections.rename(first.corrections.merge(gone.id, kept.id), "Named")
    first.store.swap("sources.example", "key", None, b"1")
    first.admin.delete([first.search(sort="newest").groups[0].id], block=True)
    first.run(full=True)
    cluster.add([{"title": "to be replaced"}])
    for source, target in ((first, cluster), (cluster, last)):
        source.admin.backup(tmp_path / "saved.gz")
        target.admin.restore(tmp_path / "saved.gz", replace=True)
        assert snapshot(target) == snapshot(first)
        assert target.story(gone.id).label == "Named"


@pytest.mark.parametrize("damage", ["cut", "no end", "not gzip", "newer"])
def test_a_damaged_backup_changes_nothing(sample, loom, tmp_path, damage):
    path = tmp_path / "saved.gz"
    sample.admin.backup(path)
    whole = path.read_bytes()
    lines = gzip.decompress(whole).splitlines(keepends=True)
    path.write_bytes(
        {
            "cut": whole[: len(whole) // 2],
            "no end": gzip.compress(b"".join(lines[:-1])),
            "not gzip": b"".join(lines),
            "newer": gzip.compress(b"".join([lines[0].replace(b"}", b"99}"), *lines[1:]])),
        }[damage]
    )
    loom.add([{"id": "mine", "title": "x"}])
    with pytest.raises(InputError, match=r"saved\.gz"):
        loom.admin.restore(path, replace=True)
    assert list(groups_of(loom)) == ["mine"]


def call(http, path, body=None, status=200, token=ADMIN):
    headers = {"Content-Type": "application/json"} | (
        {"Authorization": f"Bearer {token}"} if token else {}
    )
    found, _, reply = http.send("GET" if body is None else "POST", path, body, headers)
    assert found == status, reply
    return json.loads(reply)


def test_writes_and_cors_are_off_by_default(cli):
    with cli.serving() as http:
        call(http, "/api/admin/pages", {"pages": [{"title": "x"}]}, 403)
        call(http, "/api/admin/status", status=403, token=None)
        headers = http.send("GET", "/api/search", headers={"Origin": "https://a.example"})[1]
        assert "Access-Control-Allow-Origin" not in headers


def test_a_secret_in_the_file_is_refused(cli):
    (cli.folder / "config.toml").write_text(f"[server]\nadmin_token = '{ADMIN}'")
    errors = cli("status", status=1).stderr
    assert "STORYLOOM_SERVER__ADMIN_TOKEN" in errors and ADMIN not in errors


@both_stores
def test_the_admin_api(cli):
    cli.environment |= {
        "STORYLOOM_SERVER__ADMIN_TOKEN": ADMIN,
        "STORYLOOM_SERVER__READ_TOKEN": READER,
        "STORYLOOM_SERVER__CORS_ORIGINS": "https://a.example",
        "STORYLOOM_SCHEDULE__JOBS__STORIES": "off",
    }
    pages = [{"id": "a", "title": "Ferry sinks"}, {"text": ""}, {"id": "b", "title": "Budget vote"}]
    with cli.serving() as http:

        def finish(path, body):
            task = f"/api/admin/tasks/{call(http, path, body, 202)['id']}"
            eventually(lambda: call(http, task)["ended"])
            assert call(http, task)["status"] == "done"

        for token in (None, "wrong", READER):
            call(http, "/api/admin/pages", {"pages": pages}, 401, token)
        call(http, "/api/search", status=401, token=None)
        call(http, "/healthz", token=None)
        results = call(http, "/api/admin/pages", {"pages": pages})["results"]
        assert [(each["id"], each["result"]) for each in results] == [
            ("a", "added"),
            (None, "failed"),
            ("b", "added"),
        ]
        assert call(http, "/api/search", token=READER)["unclustered"] == 2
        metrics = http.send("GET", "/metrics", headers={"Authorization": f"Bearer {READER}"})[2]
        assert b"storyloom_unclustered_pages 2.0" in metrics
        call(http, "/api/admin/run", {"jobs": ["nothing"]}, 400)
        finish("/api/admin/run", {"jobs": ["stories"]})
        assert call(http, "/api/admin/corrections/merge", {"story": "a", "into": "b"}) == {
            "story": "b",
            "queued": False,
            "correction": 1,
        }
        finish("/api/admin/reindex", {})
        assert call(http, "/api/stories/a")["size"] == 2
        assert call(http, "/api/admin/delete", {"ids": ["a"]}) == {
            "matched": 1,
            "deleted": 0,
            "hosts": {"no site": 1},
        }
        assert call(http, "/api/admin/delete", {"ids": ["a"], "confirm": True})["deleted"] == 1
        status = call(http, "/api/admin/status")
        assert (status["pages"], status["unclustered"]) == (1, 0)
        for origin, allowed in (("https://a.example", True), ("https://a.example.org", False)):
            headers = http.send("OPTIONS", "/api/search", headers={"Origin": origin})[1]
            assert ("Access-Control-Allow-Origin" in headers) == allowed
    log = (cli.folder / "server.log").read_text()
    assert all(map(msgspec.json.decode, log.splitlines())) and "secret" not in log + str(status)
