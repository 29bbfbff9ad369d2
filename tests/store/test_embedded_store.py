import os
import random
import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from storyloom.errors import StoreError
from storyloom.model import AnalysedPage, Analysis, Page
from storyloom.store.embedded.index import SearchIndex
from storyloom.store.protocol import Fence
from tests.support import ROOT, SAMPLE, hit_ids, sample_pages


def test_a_newer_format_is_refused_untouched(loom, open_loom, tmp_path):
    path = tmp_path / "data/storyloom.sqlite"
    loom.close()
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="format version 999"):
        open_loom()
    assert path.read_bytes() == before


def test_a_search_finishes_the_work_of_a_writer_that_died(loom, open_loom):
    loom.store.put([AnalysedPage(Page("p", title="orphan"), Analysis())])
    assert hit_ids(open_loom(), "orphan") == {"p"}


def test_a_lost_search_index_is_rebuilt(loom, open_loom, tmp_path):
    loom.index(SAMPLE)
    loom.run()
    before = loom.search(size=100).groups
    loom.close()
    shutil.rmtree(tmp_path / "data/search")
    assert open_loom().search(size=100).groups == before


def test_two_index_commands_at_once(cli):
    processes = [cli.start("index", file) for file in SAMPLE.glob("*.jsonl")]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0], errors
    assert cli.json("search")["total"] == len(sample_pages())


def holders_of(word, folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and word in path.read_bytes()]


def test_reindex_erases_deleted_text_while_a_server_is_open(loom, open_loom, cli, tmp_path):
    loom.index(SAMPLE)
    loom.add({"id": f"x{n}", "title": "zqxjk", "text": "a zqxjk b " * 40**n} for n in range(3))
    loom.run("topics")
    assert len(hit_ids(loom, "zqxjk")) == 3
    old_indexes = list(tmp_path.glob("data/search/*/"))
    with closing(sqlite3.connect(tmp_path / "data/storyloom.sqlite", isolation_level=None)) as db:
        db.execute("PRAGMA secure_delete = OFF")  # leaves text in free pages, as format 1 did
        db.execute("CREATE TABLE freed AS SELECT * FROM contents")
        db.execute("DROP TABLE freed")
    cli("--data", "data", "delete", "x0", "x1", "x2", "--yes")
    cli("--data", "data", "reindex")
    assert not holders_of(b"zqxjk", tmp_path / "data")
    assert old_indexes and not any(path.exists() for path in old_indexes)
    assert loom.search().total == len(sample_pages())


def test_reindex_waits_for_a_reader_that_keeps_deleted_text(loom, tmp_path):
    loom.add([{"id": "x", "title": "zqxjk"}, {"id": "y", "title": "kept"}])
    path = tmp_path / "data/storyloom.sqlite"
    with closing(sqlite3.connect(path, check_same_thread=False)) as reader:
        rows = reader.execute("SELECT * FROM contents")
        loom.store.delete(["x"])
        threading.Timer(2, rows.close).start()
        loom.store.rebuild(lambda pages: iter([list(pages)]), Fence())
        assert not holders_of(b"zqxjk", path.parent)


def test_a_write_outlives_the_removal_of_its_index(loom, open_loom, monkeypatch):
    loom.add([{"id": "a", "title": "x"}])
    catch_up = SearchIndex.catch_up

    def after_a_reindex(index):
        monkeypatch.setattr(SearchIndex, "catch_up", catch_up)
        open_loom().store.rebuild(lambda pages: iter([list(pages)]), Fence())
        catch_up(index)

    monkeypatch.setattr(SearchIndex, "catch_up", after_a_reindex)
    loom.add([{"id": "b", "title": "x"}])
    assert hit_ids(loom) == {"a", "b"}


def modes(folder):
    paths = folder, folder / "search", *folder.glob("storyloom.sqlite*")
    return [path.stat().st_mode & 0o777 for path in paths]


def test_a_new_folder_is_private(open_loom, tmp_path):
    before = os.umask(0)
    try:
        open_loom().add([{"title": "x"}])
    finally:
        os.umask(before)
    assert modes(tmp_path / "data") == [0o700, 0o700, 0o600, 0o600, 0o600]


@pytest.mark.parametrize(
    ("old", "other_file", "new"),
    [
        (0o755, False, [0o700, 0o700, 0o600]),
        (0o755, True, [0o755, 0o700, 0o600]),
        (0o775, False, [0o770, 0o770, 0o660]),
        (0o750, False, [0o750, 0o750, 0o640]),
    ],
)
def test_an_older_folder_is_closed_to_strangers(open_loom, tmp_path, old, other_file, new):
    shutil.unpack_archive(ROOT / "tests/data/format-1.zip", tmp_path)
    folder = tmp_path / "data"
    if other_file:
        (folder / "notes.txt").touch()
    for path in (folder, *folder.iterdir()):
        path.chmod(old if path.is_dir() else old & 0o666)
    open_loom().search()
    assert modes(folder) == [*new, new[-1], new[-1]]


def test_sqlite_is_called_as_later_pythons_demand(open_loom, monkeypatch):
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, /, **options: connect(path, **options))
    assert open_loom().store.count() == 0


def test_a_panic_on_a_damaged_index_is_an_error_that_reindex_mends(loom, open_loom, tmp_path):
    loom.index(SAMPLE)
    expected = hit_ids(loom, "port")
    loom.close()
    generator, causes = random.Random(1), set()
    whole = {path: path.read_bytes() for path in tmp_path.glob("data/search/*/*.fast")}
    for _ in range(40):
        for path, data in whole.items():
            start = generator.randrange(len(data) - 200)
            path.write_bytes(data[:start] + b"\xff" * 100 + data[start + 100 :])
        with open_loom() as damaged:
            try:
                damaged.search("port", facets=True)
            except StoreError as error:
                assert "`storyloom reindex`" in str(error)
                causes.add(type(error.__cause__).__name__)
        if "PanicException" in causes:
            break
    assert "PanicException" in causes
    open_loom().admin.reindex()
    assert hit_ids(open_loom(), "port") == expected
