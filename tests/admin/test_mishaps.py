"""A full disk, damaged files, a read-only folder, Ctrl-C and huge input: a message, and no loss."""

import gzip
import os
import random
import resource
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from tests.support import (
    ROOT,
    SAMPLE,
    copies_of_sample,
    groups_of,
    hit_ids,
    sample_pages,
    write_pages,
)

KEPT = len(sample_pages())


@pytest.fixture
def data(samples, tmp_path):
    """A copy of the clustered sample, where `cli` looks for its store."""
    # In another process: closing a database's file here would drop this process's locks on it.
    subprocess.run(["cp", "-R", samples("embedded").config.data, "storyloom-data"], check=True)
    return tmp_path / "storyloom-data"


def limited(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


@pytest.mark.parametrize(
    ("command", "most_bytes"),
    [
        (["index", "more.jsonl"], 2_000_000),
        (["reindex"], 40_000),
        (["run", "stories", "--full"], 40_000),
        (["backup", "saved.gz", "--yes"], 40_000),
        (["export", "pages", "--output", "saved.gz"], 40_000),
        (["export", "pages", "--format", "xlsx", "--output", "saved.gz"], 40_000),
    ],
    ids=["index", "reindex", "run", "backup", "export", "xlsx"],
)
def test_a_full_disk(cli, data, open_loom, sample, tmp_path, command, most_bytes):
    write_pages(tmp_path / "more.jsonl", copies_of_sample(0, 20))
    (tmp_path / "saved.gz").write_text("an earlier file")
    result = cli(*command, status=1, **limited(resource.RLIMIT_FSIZE, most_bytes))
    assert any(place in result.stderr for place in (data.name, "saved.gz"))
    assert (tmp_path / "saved.gz").read_text() == "an earlier file"
    loom = open_loom(data.name)
    assert groups_of(loom).items() >= groups_of(sample).items()
    assert loom.search().total == loom.store.count()
    cli(*command)


@pytest.mark.parametrize("command", [["search", "port"], ["run"], ["reindex"]], ids=str)
def test_a_full_output(cli, data, command):
    if not os.path.exists("/dev/full"):  # noqa: PTH110
        pytest.skip("this system has no device that is always full")
    with open("/dev/full", "w") as full:  # noqa: PTH123
        assert "No space left" in cli(*command, "--json", status=1, stdout=full).stderr


def cut_short(path):
    path.write_bytes(path.read_bytes()[:50])


def scramble(path):
    content = path.read_bytes()  # Tantivy reads a footer first, so that stays
    path.write_bytes(random.Random(1).randbytes(max(len(content) - 120, 0)) + content[-120:])


@pytest.mark.parametrize(
    ("files", "damage"),
    [
        ("meta.json", cut_short),
        ("*.term", cut_short),
        ("*.fast", os.remove),
        ("*.idx", scramble),
        ("*.store", scramble),
    ],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_a_damaged_search_index(cli, data, open_loom, sample, files, damage):
    for path in data.glob(f"search/*/{files}"):
        damage(path)
    assert "`storyloom reindex`" in cli("search", "port", status=1).stderr
    cli("reindex")
    assert hit_ids(open_loom(data.name), "port") == hit_ids(sample, "port")


def test_a_search_index_that_lost_its_list_of_files_is_made_anew(cli, data):
    for path in data.glob("search/*/meta.json"):
        path.unlink()
    assert cli.json("search")["total"] == KEPT


def test_a_damaged_database_is_named_and_left_alone(cli, data):
    for path in data.glob("storyloom.sqlite-*"):
        path.unlink()
    (data / "storyloom.sqlite").write_bytes(junk := random.Random(1).randbytes(10_000))
    for command in (["search"], ["index", SAMPLE]):
        errors = cli(*command, status=1).stderr
        assert "storyloom.sqlite" in errors and "backup" in errors
    assert (data / "storyloom.sqlite").read_bytes() == junk


def test_a_read_only_folder(cli, data):
    if os.geteuid() == 0:  # whom no permission binds
        cli.launcher = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    paths = [data, *data.rglob("*")]
    for path in paths:
        path.chmod(0o555)
    for command in (
        ["index", SAMPLE],
        ["search"],
        ["run"],
        ["serve", "--port", 0],
        ["--data", data / "x", "index", SAMPLE],
    ):
        errors = cli(*command, status=1).stderr
        assert str(data) in errors and "Permission denied" in errors
    for path in paths:
        path.chmod(0o755)
    assert cli.json("search")["total"] == KEPT


@pytest.mark.parametrize("command", [["index", "more.jsonl"], ["run"], ["reindex"]], ids=str)
def test_ctrl_c(cli, data, open_loom, tmp_path, command):
    loom, more = open_loom(data.name), copies_of_sample(-40, 20)
    write_pages(tmp_path / "more.jsonl", more)
    if command[0] != "index":
        loom.add(more)
    before = groups_of(loom).keys()
    cli.environment |= {"STORYLOOM_PLUGINS": "tests.ready", "PYTHONPATH": str(ROOT)}
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    process = cli.start(*command, start_new_session=True, preexec_fn=heed)
    process.stderr.readline()
    time.sleep(1)
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does: to the workers too
    errors = process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert "Interrupted" in errors and "Traceback" not in errors
    assert groups_of(loom).keys() >= before
    assert loom.search().total == loom.store.count()
    assert not any(job.running_in for job in loom.admin.status().jobs)


TOO_LARGE = {
    "page.html": (lambda: b"<h1>A</h1>" + b"<p>word</p>" * 1_500_000, "16 MB"),
    "feed.rss": (lambda: b"<rss>" + b"<item/>" * 2_400_000, "16 MB"),
    "nested.html": (lambda: b"<h1>A</h1>" + b"<div>" * 500_000, "nested"),
    "line.csv": (lambda: b"title\n" + b"a" * 17_000_000, "16,000,000"),
    "line.jsonl": (lambda: b'{"title": "' + b"a" * 65_000_000 + b'"}\n', "64,000,000"),
    "nested.json": (lambda: b'{"title": "a", "x": ' + b"[" * 500_000 + b"\n", "nested"),
    "text.jsonl": (lambda: b'{"text": "' + b"a " * 1_100_000 + b'"}\n', "2,000,000"),
    "bomb.jsonl.gz": (lambda: gzip.compress(b" " * 10_000_000) * 1000, "200 times"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
@pytest.mark.parametrize("name", TOO_LARGE)
def test_input_past_a_limit_is_refused_within_caps(cli, tmp_path, name):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1_500_000_000,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    content, limit = TOO_LARGE[name]
    (tmp_path / name).write_bytes(content())
    good = write_pages(tmp_path / "good.jsonl", [{"title": "Kept"}])
    result = cli("index", name, good, status=1, preexec_fn=cap)
    assert name in result.stderr and limit in result.stderr
    assert result.stdout.startswith("1 added")
