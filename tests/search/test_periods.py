"""`from` and `to` with a time."""

from datetime import UTC, date, datetime

import pytest

from storyloom import InputError
from storyloom.server.app import create_app
from tests.engines import both_stores
from tests.plugins.following import group
from tests.support import hit_ids

PUBLISHED = {
    "early": "2021-03-24T09:59:59+08:00",
    "ten": "2021-03-24T02:00:00Z",
    "bare": "2021-03-24",
    "late": "2021-03-24T23:30:00+08:00",
    "old": "1960-01-01T00:00:00Z",
    "undated": None,
}


@pytest.fixture
def loom(open_loom):
    loom = open_loom(time_zone="Asia/Shanghai")
    loom.add({"id": page, "title": "Walrus", "published": at} for page, at in PUBLISHED.items())
    return loom


@both_stores
def test_a_time_bounds_a_search_to_the_second(loom):
    for ten in (
        "2021-03-24T10:00",
        "2021-03-24 10:00:00",
        "2021-03-24t02:00:00.000z",
        "2021-03-24T10:00:00+08:00",
        "2021-03-24T10:00:00 08:00",
        datetime(2021, 3, 24, 2, tzinfo=UTC),
    ):
        assert hit_ids(loom, from_day=ten) == {"ten", "bare", "late"}
        assert hit_ids(loom, to_day=ten) == {"old", "early", "ten"}
    assert hit_ids(loom, from_day="2021-03-24T12:01", to_day=date(2021, 3, 24)) == {"late"}
    assert hit_ids(loom, "walrus from:2021-03-24T10:00 to:2021-03-24T04:00Z") == {"ten", "bare"}
    everything = hit_ids(loom, from_day="0001-01-01T00:00+14:00", to_day="9999-12-31T23:59")
    assert everything == PUBLISHED.keys() - {"undated"}


def test_a_wrong_time_is_named(loom):
    for wrong in ("2021-03-24T25:00", "10:30", 5):
        with pytest.raises(InputError, match="`to` needs a day"):
            loom.search(to_day=wrong)
    for to in ("2021-03-24T09:00", "2021-03-23", "2021-03-20T09:00Z"):
        with pytest.raises(InputError, match="is after `to`"):
            loom.search(from_day="2021-03-24T10:00", to_day=to)


def test_the_routes_and_pages_take_a_time(loom):
    client, period = create_app(loom).test_client(), "from=2021-03-24T10:00&to=2021-03-24T12:00"
    assert client.get(f"/api/search?{period}").json["total"] == 2
    page = client.get(f"/search?{period}").text
    assert "24 Mar 10:00 – 24 Mar 2021 12:00" in page and 'value="2021-03-24T10:00:00"' in page
    loom.add([{"title": "Floods reach London", "published": "2021-03-24T11:00"}])
    assert client.get(f"/api/entities/London?{period}").json["total"] == 1
    for path in ("/api/atom", "/api/timeline", "/api/export", "/entity/London"):
        assert client.get(f"{path}?{period}").status_code == 200


@both_stores
def test_a_story_is_new_unless_it_has_a_page_from_before_the_period(loom):
    group(loom, early=["early", "late"], ten=["ten", "bare", "undated"])

    def statuses(**filters):
        return {group.id: group.status for group in loom.search(**filters).groups}

    assert statuses(from_day="2021-03-24T10:00") == {"early": "continuing", "ten": "new"}
    assert statuses(from_day="2021-03-24") == {"early": "new", "ten": "new"}
    assert set(statuses().values()) == {None}
