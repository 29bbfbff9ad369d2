"""Records with no id or URL, indexed again after a change of settings."""

from hashlib import blake2b

import pytest

from storyloom.model import AnalysedPage, Analysis, Page
from tests.engines import both_stores

SHANGHAI = {"time_zone": "Asia/Shanghai"}
ALIAS = {"site_aliases": {"Tide": "tide.example"}}
SETTINGS = [
    {},
    SHANGHAI,
    ALIAS,
    {"site_aliases": {"Tide": "The Tide"}, "site_time_zones": {"Tide": "America/Chicago"}},
]
# The first two are one report on two sites.
ROWS = [
    {"site": "Gull", "title": "Strike ends", "published": "2021-03-24 20:00"},
    {"site": "Tide", "title": "Strike ends", "published": "2021-03-24 20:00"},
    {"site": "Tide", "title": "Ships move", "published": "2021-03-24T20:00:00+02:00"},
    {"site": "Tide", "title": "No date"},
]


def released_id(site, published, title):
    return blake2b(f"{site}\n{published}\n{title}\n".encode(), digest_size=10).hexdigest()


def store_as_released(loom, site="Tide", offset="+00:00"):
    """Store ROWS as 0.1.0 did, with settings that gave Tide this name and times this offset."""
    values = [
        ("Gull", f"2021-03-24T20:00:00{offset}", "Strike ends"),
        (site, f"2021-03-24T20:00:00{offset}", "Strike ends"),
        (site, "2021-03-24T20:00:00+02:00", "Ships move"),
        (site, None, "No date"),
    ]
    pages = [
        Page(released_id(*each), None, each[0], each[2], "", each[1], "en", source="old/news.csv")
        for each in values
    ]
    with loom.store.writing():
        loom.store.put([AnalysedPage(page, Analysis()) for page in pages])
    return [page.id for page in pages]


def index(loom, rows=ROWS):
    return loom.add(rows, source="news.csv")


def sites(loom):
    return {page.id: page.site for page in loom.export_pages()}


def test_no_setting_changes_an_id(open_loom):
    index(open_loom())
    for settings in SETTINGS:
        loom = open_loom(**settings)
        assert (index(loom).added, loom.store.count()) == (0, 4)


@both_stores
@pytest.mark.parametrize("settings", SETTINGS)
def test_released_pages_keep_their_ids_under_other_settings(open_loom, settings):
    loom = open_loom(**settings)
    ids = store_as_released(loom, "an alias since removed", "+05:45")
    assert [index(loom, ROWS[::-1]).updated, index(loom).unchanged] == [4, 4]
    assert sites(loom).keys() == set(ids) and sites(loom)[ids[0]] == "Gull"


@pytest.mark.parametrize(
    ("settings", "stored"), [({}, ()), (SHANGHAI | ALIAS, ("tide.example", "+08:00"))]
)
def test_released_pages_are_unchanged_under_the_same_settings(open_loom, settings, stored):
    loom = open_loom(**settings)
    store_as_released(loom, *stored)
    assert index(loom).unchanged == 4


def test_a_new_reprint_overwrites_no_released_page(loom):
    store_as_released(loom)
    assert loom.add([ROWS[0] | {"site": "Tern"}], source="other.csv").added == 1
    index(loom, [ROWS[0] | {"site": "Wren"}])
    index(loom)
    assert sorted(sites(loom).values()) == ["Gull", "Tern", "Tide", "Tide", "Tide", "Wren"]


def test_a_page_that_is_blocked_by_its_released_id_stays_out(open_loom):
    loom = open_loom(**SHANGHAI)
    loom.admin.delete(store_as_released(loom, offset="+08:00")[:1], block=True)
    assert index(loom).skipped == {"blocked": 1}
