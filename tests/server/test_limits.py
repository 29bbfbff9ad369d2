"""What every route gets: the check of `Host`, a deadline, and no waiting for a job."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from storyloom.jobs.tasks import list_tasks
from storyloom.plugins.stories.corrections import Corrections
from storyloom.runtime import deadline
from storyloom.scheduler import do_tasks
from storyloom.server.app import create_app
from storyloom.store.lease import leased
from tests.engines import both_stores
from tests.newsroom import ADMIN, TOKEN
from tests.support import SAMPLE, eventually, groups_of


@pytest.mark.parametrize(
    ("settings", "known", "unknown"),
    [
        (
            {},
            ["localhost:8000", "LOCALHOST.", "a.localhost", "127.0.0.1:80", "[::1]:8000", "[::1]"],
            ["rebind.example", "localhost.a.example", "127.0.0.1.a.example", "a.local", "laptop"],
        ),
        (
            {"host": "0.0.0.0"},
            ["192.0.2.7:8000", "storyloom:8000", "host.docker.internal", "news.svc.cluster.local"],
            ["rebind.example:8000", "internal.example"],
        ),
        (
            {"allowed_hosts": ["News.example:443", ".wire.example"]},
            ["news.example", "wire.example", "a.wire.example:8443"],
            ["a.news.example", "firewire.example"],
        ),
        ({"allowed_hosts": ["*"]}, ["any.example"], []),
    ],
)
def test_only_local_and_configured_names_are_answered(open_loom, settings, known, unknown):
    client = create_app(open_loom(server=settings)).test_client()
    for host in known:
        assert client.get("/api/search", headers={"Host": host}).status_code == 200, host
    for host in unknown:
        for path in ("/api/search", "/", "/static/base.css"):
            reply = client.get(path, headers={"Host": host})
            assert (reply.status_code, "server.allowed_hosts" in reply.text) == (400, True), host


def test_a_chunked_body_gets_413_from_any_wsgi_server(loom):
    chunked = {"wsgi.input_terminated": True, "HTTP_TRANSFER_ENCODING": "chunked"}
    client, body = create_app(loom).test_client(), io.BytesIO(b" " * 11_000_000)
    reply = client.post("/api/cluster", input_stream=body, environ_overrides=chunked)
    assert reply.status_code == 413


@both_stores
def test_anonymous_requests_have_a_deadline(open_loom):
    loom = open_loom(server={"request_seconds": 1e-9, "admin_token": TOKEN})
    loom.add([{"title": "Ship blocks canal"}])
    client = create_app(loom).test_client()
    for path in ("/api/search", "/api/trending", "/api/atom", "/api/interests", "/api/export", "/"):
        reply = client.get(path)
        assert (reply.status_code, "took over" in reply.text) == (503, True), path
    assert client.get("/api/admin/status", headers=ADMIN).status_code == 200
    assert loom.search("canal").total == 1


def test_work_in_another_process_has_a_deadline(open_loom):
    loom = open_loom(server={"background_seconds": 0.001})
    loom.index(SAMPLE)
    client = create_app(loom).test_client()
    replies = [client.get("/api/export"), client.get("/api/interests?q=port")]
    for reply in (*replies, client.post("/api/cluster", json={"hits": []})):
        assert (reply.status_code, "took over" in reply.text) == (503, True)


def test_slow_requests_leave_half_the_threads_free(loom, monkeypatch):
    find, inside, done = loom.store.find, threading.Semaphore(0), threading.Event()

    def find_slowly(lookup):
        found = find(lookup)
        inside.release()
        done.wait(60)
        return found

    monkeypatch.setattr(deadline, "_QUICK_SECONDS", 0)
    monkeypatch.setattr(loom.store, "find", find_slowly)
    app = create_app(loom)
    with ThreadPoolExecutor(2) as threads:
        slow = [threads.submit(app.test_client().get, "/api/search") for _ in range(2)]
        assert all(inside.acquire(timeout=60) for _ in slow)
        statuses = [app.test_client().get(path).status_code for path in ("/api/atom", "/healthz")]
        done.set()
    assert statuses + [each.result().status_code for each in slow] == [429, 200, 200, 200]


@pytest.fixture
def edited(open_loom):
    loom = open_loom(server={"admin_token": TOKEN})
    loom.index(SAMPLE)
    loom.run("stories")
    return loom


def correct(client, action, **body):
    return client.post(f"/api/admin/corrections/{action}", json=body, headers=ADMIN)


@both_stores
def test_corrections_during_a_run_are_queued_and_applied_in_order(edited):
    client, stories = create_app(edited).test_client(), groups_of(edited)
    assert not correct(client, "rename", story="en-001", label="At once").json["queued"]
    with leased(edited.store, "stories", 60):
        for label in ("First", "Second"):
            reply = correct(client, "rename", story="en-001", label=label)
            assert (reply.json["story"], reply.json["queued"]) == (stories["en-001"], True)
        correct(client, "detach", page="en-024")
        correct(client, "merge", story="zh-001", into="en-001")
        assert correct(client, "detach", page="nothing").status_code == 404
        assert "4 corrections are saved" in client.get("/admin/corrections", headers=ADMIN).text
        edited.store.delete(["en-024"])
    eventually(lambda: not edited.corrections.queued())
    eventually(lambda: edited.story("zh-001").label == "Second")


def test_a_queued_correction_outlives_its_server(edited, monkeypatch):
    with monkeypatch.context() as stopped, leased(edited.store, "stories", 60):
        stopped.setattr(Corrections, "resume", lambda self: None)
        correct(create_app(edited).test_client(), "rename", story="en-001", label="Kept")
    assert edited.story("en-001").label != "Kept"
    create_app(edited).test_client().get("/healthz")
    eventually(lambda: edited.story("en-001").label == "Kept")


def test_deleting_during_a_run_queues_the_regrouping(edited):
    client, body = create_app(edited).test_client(), {"ids": ["en-001"], "confirm": True}
    with leased(edited.store, "stories", 60):
        assert client.post("/api/admin/delete", json=body, headers=ADMIN).json["deleted"] == 1
        assert client.get("/api/pages/en-001").status_code == 404
    assert [task.status for task in list_tasks(edited.store)] == ["queued"]
    do_tasks(edited)
    assert not edited.store.pending("stories")
