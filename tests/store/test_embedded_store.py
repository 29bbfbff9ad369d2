import shutil
import sqlite3
from contextlib import closing

import pytest

from storyloom.errors import StoreError
from storyloom.model import AnalysedPage, Analysis, Page
from tests.support import SAMPLE, hit_ids, sample_pages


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
