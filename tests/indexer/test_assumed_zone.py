"""A time that was written with no zone, after `time_zone` has changed."""

from datetime import datetime

import msgspec

from tests.engines import both_stores
from tests.support import hit_ids

ROWS = [
    {"id": "none", "title": "a", "published": "2021-03-24 20:00"},
    {"id": "named", "title": "b", "published": "2021-03-24 20:00 UTC"},
    {"id": "site", "title": "c", "published": "2021-03-24 20:00", "site": "Tide"},
]
SITE_ZONES = {"site_time_zones": {"Tide": "UTC"}}
EXPECTED = {
    "none": "2021-03-24T20:00:00+08:00",
    "named": "2021-03-24T20:00:00+00:00",
    "site": "2021-03-24T20:00:00+00:00",
}


def check(loom):
    assert {page.id: page.published for page in loom.export_pages()} == EXPECTED
    assert hit_ids(loom, to_day="2021-03-24") == {"none"}
    for stored in loom.store.scan():
        assert stored.state.time == datetime.fromisoformat(EXPECTED[stored.page.id]).timestamp()
    assert b"zone_assumed" not in msgspec.json.encode(list(loom.export_pages()))


@both_stores
def test_it_keeps_its_clock_time(open_loom, engine):
    open_loom(**SITE_ZONES).add(ROWS)
    loom = open_loom(time_zone="Asia/Shanghai", **SITE_ZONES)
    if engine != "embedded":
        loom.admin.reindex()
    check(loom)


@both_stores
def test_it_does_so_through_a_backup(open_loom, tmp_path):
    first, second = open_loom(**SITE_ZONES), open_loom("second", time_zone="Asia/Shanghai")
    first.add(ROWS)
    first.admin.backup(tmp_path / "news.gz")
    second.admin.restore(tmp_path / "news.gz")
    check(second)
