import json
import random

import pytest

from storyloom.store import matching, ranking
from storyloom.store.protocol import Move, Outcome
from tests.engines import both_stores
from tests.support import groups_of, hit_ids

pytestmark = both_stores
FILLER = "Officials met on the quay and spoke at length of many other matters. " * 3


def add_stories(loom, copied=(), **stories):
    """Each story is a list of (site, title, text). Those that are `copied` share one text."""
    pages, moves = [], []
    for story, members in stories.items():
        for n, (site, title, text) in enumerate(members):
            page = f"{story}-{n}"
            day = f"2021-03-{n % 28 + 1:02}"
            pages.append({"id": page, "site": site, "title": title, "text": text, "published": day})
            moves.append(Move(page, "story", f"{story}-0"))
            moves += [Move(page, "reprint_of", f"{story}-0")] if story in copied else []
    loom.add(pages)
    with loom.store.writing():
        loom.store.commit(Outcome("test", moves=moves))


def reports(count, title, text=FILLER, site=None):
    return [(site or f"site{n}.example", title, text) for n in range(count)]


def order(loom, query, **options):
    return [group.id.removesuffix("-0") for group in loom.search(query, **options).groups]


def test_sites_count_and_copies_and_mentions_hardly_do(loom):
    add_stories(
        loom,
        copied=["wire"],
        lone=reports(1, "Canal canal", "The canal, the canal."),
        wide=reports(6, "Ship blocks the canal for days as crews wait"),
        some=reports(4, "Tolls on the canal are to rise next year"),
        wire=reports(15, "Canal museum reopens"),
        flood=reports(12, "Canal water level today", site="one.example"),
        passing=reports(30, "Election results", f"{FILLER} It is near the canal. {FILLER}"),
    )
    found = order(loom, "canal")
    assert found[:2] == ["wide", "some"]
    assert found[-2:] == ["lone", "passing"]


def test_a_small_story_asked_for_precisely_wins(loom):
    add_stories(
        loom,
        large=reports(25, "Ship blocks canal", f"{FILLER} A museum looks on. {FILLER}"),
        small=reports(1, "Canal museum reopens"),
    )
    assert order(loom, "canal museum") == ["small", "large"]
    assert order(loom, "canal") == ["large", "small"]


def test_without_headlines_the_widely_reported_story_leads(loom):
    add_stories(
        loom, one=reports(1, "", "A canal story."), many=reports(8, "", "A canal was shut.")
    )
    assert order(loom, "canal") == ["many", "one"]


def test_paging_through_several_rounds_shows_each_story_once(loom, monkeypatch):
    monkeypatch.setattr(ranking, "_ROUND_GROUPS", 2)
    monkeypatch.setattr(ranking, "_ROUND_PAGES", 5)
    generator = random.Random(5)
    sizes = {f"s{n}": generator.randint(1, 6) for n in range(30)} | {"top": 9}
    titles = {story: "Canal shut" if size % 2 else "Port shut" for story, size in sizes.items()}
    add_stories(loom, **{each: reports(sizes[each], titles[each], "A canal.") for each in sizes})
    whole = order(loom, "canal", size=100)
    assert (whole[0], sorted(whole)) == ("top", sorted(sizes))
    assert [each for n in range(1, 9) for each in order(loom, "canal", size=4, page=n)] == whole


@pytest.mark.parametrize("group", ["story", "topic", "none"])
@pytest.mark.parametrize("sort", ["relevance", "newest", "size"])
def test_the_number_of_groups_is_that_of_all_pages_of_results(sample, group, sort):
    for query in ("", "port", "nothingness"):
        expected = len(sample.search(query, group=group, size=1000, hits=0).groups)
        for page, size in ((1, 2), (1, 500), (90, 100)):
            found = sample.search(query, group=group, sort=sort, page=page, size=size, hits=0)
            assert found.group_count == expected


def test_the_groups_of_many_matches_are_counted_on_request(sample, monkeypatch):
    monkeypatch.setattr(matching, "FEW_MATCHES", 5)
    assert sample.search().group_count is None
    assert sample.search(count_groups=True).group_count == len(set(groups_of(sample).values()))


def test_min_sites(loom):
    add_stories(
        loom,
        wide=reports(4, "Canal shut"),
        flood=reports(5, "Canal level", site="one.example"),
        partly=[*reports(2, "Canal tolls"), ("third.example", "Tolls", "")],
        nowhere=[(None, "Canal walk", "")] * 3,
    )
    found = loom.search("canal", min_sites=3, facets=True)
    assert ([group.id for group in found.groups], found.total) == (["wide-0"], 4)
    assert order(loom, "canal", min_sites=2) == ["wide", "partly"]
    assert order(loom, "", min_sites=3) == ["wide", "partly"]
    assert loom.search("canal", min_sites=5).total == 0
    for site in found.facets.sites:
        assert loom.search("canal", min_sites=3, site=site.site).total == site.count
    exported = b"".join(loom.export("pages", "canal", min_sites=3)).splitlines()
    assert {json.loads(line)["id"] for line in exported} == hit_ids(loom, "canal", min_sites=3)
