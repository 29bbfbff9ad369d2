"""What a release stored opens, whole, in every later one.

Each archive was written by the release that brought its format, and is never written again. It has
a data folder, a backup of it, and its pages as `export` gave them.
"""

import json
import shutil

import msgspec
import pytest

from storyloom.plugins.interests.requests import Scope
from storyloom.store.embedded.schema import FORMAT_VERSION
from tests.engines import both_stores
from tests.support import ROOT, groups_of, hit_ids

pytestmark = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


@pytest.fixture
def old_pages(version, tmp_path):
    shutil.unpack_archive(ROOT / f"tests/data/format-{version}.zip", tmp_path)
    return list(map(json.loads, (tmp_path / "pages.jsonl").read_bytes().splitlines()))


def assert_whole(loom, old_pages):
    pages = {page.id: msgspec.to_builtins(page) for page in loom.export_pages()}
    assert pages.keys() == {page["id"] for page in old_pages} == hit_ids(loom)
    for old in old_pages:
        assert pages[old["id"]].items() <= old.items()
    assert "en-001" in hit_ids(loom, "aground", entity="Port Halden")
    assert "zh-001" in hit_ids(loom, "台风")
    assert loom.story("en-001").label == "An editor's label"
    assert (loom.story("en-013").id, loom.story("en-013").size) == ("en-019", 10)
    assert [feed.url for feed in loom.feeds.all()] == ["https://news.example/feed.xml"]
    assert loom.add([{"id": "zh-006", "title": "It was blocked"}]).skipped == {"blocked": 1}
    assert loom.interests.overview(Scope(topic="en-001")).pages == 24


def test_a_data_folder(old_pages, open_loom):
    loom = open_loom("data")
    assert_whole(loom, old_pages)
    assert loom.search().unclustered == 1
    assert all(report.succeeded for report in loom.run("interests"))
    assert loom.search().unclustered == 0
    assert groups_of(loom)["en-013"] == "en-019"


@both_stores
def test_a_backup(old_pages, open_loom):
    loom = open_loom("restored")
    loom.admin.restore("backup.gz")
    assert_whole(loom, old_pages)
