import gzip
import signal
import subprocess
import sys

import pytest

from storyloom.errors import InputError
from storyloom.exporting.files import replacing
from storyloom.store.protocol import Move, Outcome
from tests.engines import both_stores
from tests.support import SAMPLE, groups_of, sample_pages


@pytest.mark.parametrize(
    "command",
    ["backup saved.gz --yes", "status", "run", "search x", "export pages", "reindex", "feeds list"],
)
def test_a_command_that_adds_nothing_creates_no_store(cli, tmp_path, command):
    (tmp_path / "saved.gz").write_text("good")
    assert "no store" in cli(*command.split(), status=1).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("saved.gz", "good")]


def test_an_empty_store_never_replaces_a_backup_with_pages(sample, loom, tmp_path):
    sample.admin.backup(path := tmp_path / "saved.gz")
    with pytest.raises(InputError, match="holds no pages"):
        loom.admin.backup(path)
    assert loom.admin.restore(path).pages == sample.store.count()


def as_format_1(path):
    header, *lines, end = gzip.decompress(path.read_bytes()).splitlines()
    kept = [
        line for line in lines if b'"type":"pending"' not in line and b"job.versions" not in line
    ]
    pages = sum(b'"type":"page"' in line for line in kept)
    end = b'{"type":"end","pages":%d,"records":%d}' % (pages, len(kept) - pages)
    path.write_bytes(gzip.compress(b"\n".join([header.replace(b"2", b"1"), *kept, end, b""])))


@both_stores
@pytest.mark.parametrize("version", [1, 2])
def test_a_restore_keeps_the_groups_of_the_file(open_loom, tmp_path, version):
    first, second, path = open_loom("first"), open_loom("second"), tmp_path / "saved.gz"
    first.index(SAMPLE)
    first.run("topics")
    story = first.search(size=1, hits=100, fold=False).groups[0]
    # No run would split the story so, and any would mend it.
    split = [Move(hit.id, "story", hit.id) for hit in story.hits]
    first.store.commit(Outcome("test", moves=split))
    first.admin.backup(path)
    if version == 1:
        as_format_1(path)
    second.add([sample_pages()[0] | {"id": story.id + "-extra"}])
    second.admin.restore(path, replace=True)
    assert [report.status for report in second.run("topics")] == ["idle", "idle"]
    for kind in ("story", "topic"):
        assert groups_of(second, kind) == groups_of(first, kind)


@both_stores
def test_pages_that_waited_still_wait_after_a_restore(open_loom, tmp_path):
    first, second = open_loom("first"), open_loom("second")
    *early, late = sample_pages()[:20]
    first.add(early)
    first.run("stories")
    first.add([late])
    first.store.swap("job.mine", "key", None, b"1")
    first.admin.backup(tmp_path / "saved.gz")
    second.admin.restore(tmp_path / "saved.gz")
    assert [state.id for state in second.store.pending("stories")] == [late["id"]]
    assert second.store.records("job.mine") == {"key": b"1"}


@pytest.mark.parametrize(
    ("old", "new"), [(None, 0o600), (0o600,) * 2, (0o644, 0o600), (0o640,) * 2]
)
def test_a_backup_is_private(sample, tmp_path, old, new):
    path = tmp_path / "saved.gz"
    if old:
        path.touch()
        path.chmod(old)
    sample.admin.backup(path)
    assert path.stat().st_mode & 0o777 == new


def test_the_next_backup_removes_what_a_killed_one_left(sample, tmp_path):
    killed = (
        "import os, pathlib; from storyloom.exporting.files import replacing\n"
        "with replacing(pathlib.Path('monday.gz')): os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", killed]).returncode == -signal.SIGKILL
    assert len(list(tmp_path.glob("*.part"))) == 1
    with replacing(tmp_path / "under-way.csv"):
        sample.admin.backup(tmp_path / "tuesday.gz")
    assert {path.name for path in tmp_path.iterdir()} == {"tuesday.gz", "under-way.csv"}
