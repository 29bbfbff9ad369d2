"""What a release stored opens, whole, in every later one.

Each archive was written by the release that brought its format, and is never written again. It has
the pages as `export` gave them, and either a data folder with its backup, or a cluster's indexes.
"""

import json
import re
import shutil

import msgspec
import pytest

from storyloom.plugins.interests.requests import Scope
from storyloom.store.elastic import indexes
from storyloom.store.embedded import schema
from tests.engines import a_cluster, both_stores
from tests.support import ROOT, groups_of, hit_ids


def formats(name, latest):
    return pytest.mark.parametrize("archive", [f"{name}-{n + 1}" for n in range(latest)])


@pytest.fixture
def old_pages(archive, tmp_path):
    shutil.unpack_archive(ROOT / f"tests/data/{archive}.zip", tmp_path)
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


def assert_work_goes_on(loom):
    assert loom.search().unclustered == 1
    assert all(report.succeeded for report in loom.run("interests"))
    assert loom.search().unclustered == 0
    assert groups_of(loom)["en-013"] == "en-019"


@formats("format", schema.FORMAT_VERSION)
def test_a_data_folder(old_pages, open_loom):
    loom = open_loom("data")
    assert_whole(loom, old_pages)
    assert_work_goes_on(loom)


@a_cluster
@formats("elasticsearch-format", indexes.FORMAT_VERSION)
def test_the_indexes_of_a_cluster(old_pages, open_loom, place, engines, engine, tmp_path):
    # The prefix that they were made with is in their names, aliases and marks.
    prefix = place("data")["elasticsearch"]["prefix"]
    dump = re.sub(r'"format-\d+', f'"{prefix}', (tmp_path / "indexes.json").read_text("utf-8"))
    with engines.cluster(engine) as cluster:
        for name, index in json.loads(dump).items():
            cluster.call("PUT", f"/{name}", index["definition"])
            for each in index["documents"]:
                version = {"version": str(each["_version"]), "version_type": "external"}
                cluster.call("PUT", f"/{name}/_doc/{each['_id']}", each["_source"], **version)
            cluster.call("POST", f"/{name}/_refresh")
    loom = open_loom("data")
    assert_whole(loom, old_pages)
    assert_work_goes_on(loom)
    loom.add([{"id": "new", "title": "Vitamin C"}])
    assert hit_ids(loom, "vitamin C++") == set()
    # The old pages have no marks, so they are found as they were.
    assert hit_ids(loom, "aground++") == hit_ids(loom, "aground")
    assert any("earlier version" in warning for warning in loom.admin.status().warnings)
    assert loom.admin.reindex().pages == len(old_pages) + 1
    assert (hit_ids(loom, "aground++"), loom.store.warnings()) == (set(), [])
    assert loom.story("en-001").label == "An editor's label"


@both_stores
@formats("format", schema.FORMAT_VERSION)
def test_a_backup(old_pages, open_loom):
    loom = open_loom("restored")
    loom.admin.restore("backup.gz")
    assert_whole(loom, old_pages)
