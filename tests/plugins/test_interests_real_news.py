"""On real news: chance and wording give no claims, ids last, and figures equal their lists."""

import gzip
import json
import random
from collections import defaultdict
from datetime import UTC

import pytest
from msgspec.structs import replace

from storyloom import Storyloom
from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.plugins.interests.claims import Claims
from storyloom.plugins.interests.mining import mine
from storyloom.plugins.interests.requests import Scope
from storyloom.plugins.interests.service import Interests
from storyloom.server.app import create_app
from tests.engines import both_stores
from tests.support import SHARED, needs_shared

pytestmark = needs_shared
SETTINGS = InterestsSettings()


def read(name):
    with gzip.open(SHARED / f"data/events/{name}.jsonl.gz") as lines:
        return list(map(json.loads, lines))


@pytest.fixture(scope="module")
def news(tmp_path_factory):
    with Storyloom(tmp_path_factory.mktemp("events")) as loom:
        loom.add(read("zh-myanmar") + read("en-covid"))
        assert all(report.succeeded for report in loom.run("topics"))
        yield loom


@pytest.fixture(scope="module")
def events(news):
    """Each language's pages, and the topics of 25 pages or more."""
    groups = defaultdict(list)
    for stored in news.store.scan():
        groups[stored.page.lang].append(stored)
        groups[stored.state.topic].append(stored)
    return [pages for _, pages in sorted(groups.items()) if len(pages) >= 25]


def claims_of(store, mined):
    found = Claims(store, mined).listed()
    return [*found.outliers, *found.passed_over]


def dealt(pages, chance, unit):
    """The sites are shuffled among the units. New names keep the store from knowing better."""
    units = defaultdict(list)
    for stored in pages:
        units[unit(stored)].append(stored)
    sites = [members[0].page.site for members in units.values()]
    chance.shuffle(sites)
    return [
        replace(stored, page=replace(stored.page, site=f"dealt {site}"))
        for members, site in zip(units.values(), sites, strict=True)
        for stored in members
    ]


@pytest.mark.parametrize(
    "unit",
    [lambda stored: stored.page.id, lambda stored: (stored.state.story, stored.page.site)],
    ids=["page by page", "a site's pages of a story together"],
)
def test_pages_dealt_at_random_give_claims_in_one_event_in_ten_at_most(news, events, unit):
    chance = random.Random(1)
    trials = [mine(dealt(pages, chance, unit), SETTINGS, UTC) for pages in events * 3]
    assert sum(bool(mined.pages) for mined in trials) >= 20
    assert sum(bool(claims_of(news.store, mined)) for mined in trials) <= len(trials) / 10


def test_a_taste_is_found_among_pages_dealt_at_random(news, events):
    """So the placebo can fail."""
    pages = dealt(max(events, key=len), random.Random(1), lambda stored: stored.page.id)
    first = mine(pages, SETTINGS, UTC)
    taken = {page.id for page in first.pages if page.place == 0}
    for stored in [stored for stored in pages if stored.page.id in taken][::3]:
        stored.page.site = "keen"
    found = claims_of(news.store, mine(pages, SETTINGS, UTC))
    assert "keen" in {claim.site for claim in found}


def test_five_percent_more_pages_leave_nine_in_ten_in_their_subtopic(events):
    for pages in events:
        older = sorted(pages, key=lambda stored: stored.state.order)[: round(len(pages) / 1.05)]
        before = mine(older, SETTINGS, UTC).numbering()
        after = mine(pages, SETTINGS, UTC, last=before).numbering()
        kept = sum(after.pages.get(page) == subtopic for page, subtopic in before.pages.items())
        assert after.map == before.map
        assert kept >= 0.9 * len(before.pages) > 0


# The synonyms know only the first pair.
TAIWANESE = {
    "昂山素季": "翁山苏姬",
    "曼德勒": "瓦城",
    "敏昂莱": "敏昂来",
    "内比都": "奈比多",
    "罗兴亚": "洛兴雅",
}


def test_another_regions_names_change_no_claim(loom):
    """The second fit starts from the first, as it does in a running store."""

    def claims(pages):
        loom.add(pages)
        loom.run("stories")
        found = Interests(loom, guarded=False).outliers(Scope())
        kinds = found.outliers, found.passed_over
        return [{(claim.site, claim.subtopic) for claim in kind} for kind in kinds]

    def rewritten(page):
        text = json.dumps(page, ensure_ascii=False)
        for usual, other in TAIWANESE.items():
            text = text.replace(usual, other)
        return json.loads(text)

    pages = read("zh-myanmar")
    changed = [rewritten(page) if page["site"] == "voachinese.com" else page for page in pages]
    assert sum(one != other for one, other in zip(pages, changed, strict=True)) > 50
    before = claims(pages)
    assert any(before)
    assert claims(changed) == before


@both_stores
def test_every_figure_of_the_api_equals_its_list(loom):
    loom.add(read("zh-myanmar")[:150])
    assert all(report.succeeded for report in loom.run("interests"))
    client, topic = create_app(loom).test_client(), loom.interests.topics().topics[0].id

    def get(view="", **asked):
        reply = client.get(f"/api/interests{view}", query_string=event | asked)
        assert reply.status_code == 200, reply.text
        return reply.json

    def listed(**asked):
        found = get("/pages", size=1000, **asked)
        assert found["total"] == len({page["id"] for page in found["pages"]})
        return found["total"]

    Interests(loom, guarded=False).overview(Scope(q="军方", method="intuitive"))
    for event in ({"topic": topic}, {"q": "军方", "method": "intuitive"}):
        overview = get()
        ids = [subtopic["id"] for subtopic in overview["subtopics"]]
        matches = loom.search(event.get("q", ""), topic=event.get("topic")).total
        assert listed() == overview["pages"] == matches - sum(overview["left_out"].values())
        assert [listed(subtopic=n) for n in ids] == [
            each["pages"] for each in overview["subtopics"]
        ]
        for row in overview["sites"][:4]:
            site = row["site"]
            assert listed(site=site) == row["pages"]
            assert [listed(site=site, subtopic=n) for n in ids] == row["counts"]
        for side in get(f"/sites/{site}")["topics"][0]["sides"]:
            others = listed(site=site, subtopic=side["subtopic"], others=True)
            assert side["others_share"] == others / listed(site=site, others=True)
        for period in get("/timeline", site=site)["periods"]:
            days = {"site": site, "since": period["start"], "until": period["end"]}
            assert [listed(subtopic=n, **days) for n in ids] == period["counts"]
