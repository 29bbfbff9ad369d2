"""What the interests say of invented events in which the truth is planted."""

import random
import subprocess
import sys
from datetime import UTC

import msgspec
import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.errors import InputError, NotFoundError
from storyloom.model import Analysis, Page, PageState, StoredPage
from storyloom.plugins.interests.mining import METHODS, mine
from storyloom.plugins.interests.requests import (
    GraphRequest,
    PagesRequest,
    RankingRequest,
    Scope,
    TimelineRequest,
)
from storyloom.plugins.interests.service import Interests
from tests.support import SHARED, needs_shared

SIDES = {
    "money": "bank market stock profit loan price export tariff budget debt investor currency",
    "health": "doctor nurse vaccine clinic patient fever virus surgeon ward drug symptom therapy",
    "school": "teacher pupil exam lesson campus tutor degree homework library essay diploma quiz",
    "plot": "hoax cabal puppet secret traitor coverup sabotage spy forgery scheme agent bribe",
}
EVEN = {"money": 8, "health": 8, "school": 8}
TASTES = {
    "alpha.example": EVEN,
    "beta.example": EVEN,
    "gamma.example": {"money": 12, "health": 12},
    "delta.example": {"money": 2, "health": 2, "school": 20},
    "tiny.example": {"school": 1},
}


def planted(tastes=TASTES, style=lambda site, text: text):
    """Each side is in the news in a week of its own."""
    chance = random.Random(5)
    return [
        {
            "id": f"{site}/{side}/{number}",
            "site": site,
            "title": " ".join(chance.sample(SIDES[side].split(), 4)),
            "text": style(site, " ".join(chance.choices(SIDES[side].split(), k=25))),
            "published": f"2021-03-{1 + 7 * list(SIDES).index(side) + number % 4:02}",
        }
        for site, taste in tastes.items()
        for side, count in taste.items()
        for number in range(count)
    ]


@pytest.fixture
def mined(loom):
    def mined(pages):
        loom.add(pages)
        return Interests(loom, guarded=False)

    return mined


def sides(overview):
    """The planted side of each sub-topic, which must have no keyword from elsewhere."""
    found = [
        [side for side, words in SIDES.items() if set(subtopic.keywords) <= set(words.split())]
        for subtopic in overview.subtopics
    ]
    assert all(found), overview.subtopics
    return [side for [side] in found]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_planted_interests(mined, method):
    overview = mined(planted()).overview(Scope(method=method))
    names = sides(overview)
    assert sorted(names) == sorted(EVEN)
    for row in overview.sites:
        wanted = [TASTES[row.site].get(side, 0) for side in names]
        assert (row.pages, row.counts) == (sum(wanted), wanted)
        if row.pages > 1:
            assert row.interests == pytest.approx([n / row.pages for n in wanted], abs=0.06)
    for subtopic, side in zip(overview.subtopics, names, strict=True):
        assert f"/{side}/" in subtopic.page
    if method in ("intuitive", "iterative"):
        assert sum(map(len, overview.communities.pages)) == overview.pages
        assert {site for group in overview.communities.sites for site in group} == set(TASTES)


@pytest.mark.parametrize("method", [None, "wtm"])
@pytest.mark.parametrize("count", [1, 2, 7])
def test_the_number_of_subtopics_can_be_set(mined, count, method):
    assert len(mined(planted()).overview(Scope(subtopics=count, method=method)).subtopics) == count


@pytest.mark.parametrize("method", METHODS)
def test_house_style_and_language_are_no_subtopics(mined, method):
    footer = "subscribe newsletter copyright cookie privacy advert podcast licence syndicate "

    def style(site, text):
        if site == "alpha.example":
            return f"{text} {footer * 4}"
        if site == "beta.example":  # a byline, a name and a pet word, never in the same company
            words = text.split()
            for place, word in enumerate(["quillon", "beta", "whilst"] * 3):
                words.insert(3 * place, word)
            return " ".join(words)
        return text

    chinese = [
        {"site": site, "title": f"台风登陆沿海城市，渔船回港第{number}批"}
        for number, site in enumerate([*TASTES] * 4)
    ]
    overview = mined(planted(style=style) + chinese).overview(Scope(method=method))
    assert sorted(sides(overview)) == sorted(EVEN)
    assert (overview.lang, overview.left_out.other_language) == ("en", 20)


def test_regional_spellings_are_one_keyword(mined):
    def style(site, text):
        words = "labour defence" if site in ("alpha.example", "beta.example") else "labor defense"
        return text.replace("bank", words.split()[0]).replace("loan", words.split()[1])

    graph = nx.parse_graphml(mined(planted(style=style)).graphml(GraphRequest()))
    keywords = set(nx.get_node_attributes(graph, "label").values())
    assert len(keywords & {"labour", "labor"}) == len(keywords & {"defence", "defense"}) == 1


def test_a_side_of_one_site_alone_is_kept_and_is_a_lead(mined):
    interests = mined(planted(TASTES | {"odd.example": {"plot": 9, "money": 1}}))
    names, leads = sides(interests.overview(Scope())), interests.outliers(Scope()).outliers
    assert [(lead.site, names[lead.subtopic]) for lead in leads] == [
        ("odd.example", "plot"),
        ("delta.example", "school"),
    ]
    assert (leads[0].subtopic_pages, leads[0].pages, leads[0].others_share) == (9, 10, 0)
    assert [page.id[:-1] for page in leads[0].evidence] == ["odd.example/plot/"] * 5


def test_a_reprint_is_one_page_of_several_sites(loom, mined):
    pages = planted(style=lambda _, text: text * 3)
    interests = mined([*pages, pages[0] | {"id": "copy", "site": "copier.example"}])
    loom.run("stories")
    overview = interests.overview(Scope())
    assert (overview.pages, overview.reprints) == (len(pages) + 1, 1)
    [copier] = (row for row in overview.sites if row.site == "copier.example")
    assert copier.interests[sides(overview).index("money")] > 0.7
    graph = nx.parse_graphml(interests.graphml(GraphRequest(layer="pages")))
    assert len(graph) == len(pages)
    assert sum("," in sites for _, sites in graph.nodes(data="sites")) == 1


def test_the_views_answer_what_people_ask(mined):
    interests = mined(planted())
    school = sides(interests.overview(Scope())).index("school")
    for request in (RankingRequest(subtopic=school), RankingRequest(words="teachers")):
        ranked = [row.site for row in interests.ranking(request).sites]
        assert (ranked[0], ranked[-1]) == ("delta.example", "gamma.example")
    assert "those words" in interests.ranking(RankingRequest(words="zebra")).problem

    cell = interests.pages(PagesRequest(subtopic=school, site=["ALPHA.example"], size=5, page=2))
    assert (cell.total, cell.has_more) == (8, False)
    assert [page.id[:-1] for page in cell.pages] == ["alpha.example/school/"] * 3

    weeks = interests.timeline(TimelineRequest(site=["alpha.example"], period="week")).periods
    assert [(week.start.day, week.pages) for week in weeks] == [(1, 8), (8, 8), (15, 8)]
    assert [round(week.interests[school]) for week in weeks] == [0, 0, 1]

    assert interests.site("alpha.example", Scope()).similar[0].site == "beta.example"
    [topic] = interests.site("gamma.example", Scope()).topics
    [gap] = (side for side in topic.sides if side.passed_over)
    assert (gap.subtopic, len(gap.skipped)) == (school, 37)
    assert all("/school/" in story.id for story in gap.skipped)
    assert not any(
        side.passed_over for side in interests.site("tiny.example", Scope()).topics[0].sides
    )

    network = interests.keywords(Scope())
    ends = [(network.nodes[link.source], network.nodes[link.target]) for link in network.links]
    assert len(ends) >= 27
    assert all(one.subtopic == other.subtopic for one, other in ends)
    assert interests.stability(Scope()).sites[0].day_pairs == 11


def test_too_little_data_is_explained(mined):
    interests = mined([*planted({"a.example": EVEN, "b.example": EVEN}), {"title": "bank loan"}])
    overview = interests.overview(Scope())
    assert (overview.subtopics, overview.sites) == ([], [])
    assert "from 3 sites, and this has 48 from 2" in overview.problem
    assert "1 with no site" in overview.problem
    assert interests.outliers(Scope()).problem == overview.problem
    assert interests.timeline(TimelineRequest(q="zebra")).problem == "No page matches."


def test_a_large_event_is_thinned_over_its_whole_time(open_loom):
    loom = open_loom(jobs={"interests": {"max_pages": 48}})
    loom.add(planted())
    overview = Interests(loom, guarded=False).overview(Scope())
    assert (overview.pages, overview.left_out.over_limit) == (48, 49)
    assert sorted(sides(overview)) == sorted(EVEN)


def test_bad_requests_name_their_cause(mined):
    interests = mined(planted())
    for scope, cause in (
        (Scope(rho=2), "rho"),
        (Scope(rho=0.5), "only for the method `iterative`"),
        (Scope(subtopics=51), "subtopics"),
        (Scope(q="x" * 1001), "q"),
        (Scope(topic="\ud800"), "Unicode"),
    ):
        with pytest.raises(InputError, match=cause):
            interests.overview(scope)
    with pytest.raises(InputError, match="the last one is 2"):
        interests.pages(PagesRequest(subtopic=3))
    with pytest.raises(NotFoundError, match="nothing"):
        interests.overview(Scope(topic="nothing"))


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.sampled_from("abcd"), st.lists(st.sampled_from("klmnopqrstuv"), max_size=6)),
        min_size=5,
        max_size=30,
    ),
    st.sampled_from(list(METHODS)),
    st.integers(0, 5),
)
def test_any_pages_give_whole_interests_or_a_reason_in_any_order(drawn, method, subtopics):
    pages = [
        StoredPage(
            Page(str(number), site=site),
            Analysis(lead=" ".join(words)),
            PageState(str(number), 1, None, *[str(number)] * 3),
        )
        for number, (site, words) in enumerate(drawn)
    ]
    small = InterestsSettings(method, 4, 2, subtopics=subtopics, burn_in=5, samples=5)
    result = mine(pages, small, UTC)
    overview = result.overview
    assert result == mine(pages[::-1], small, UTC)
    assert bool(overview.problem) != bool(overview.sites)
    assert overview.pages + sum(msgspec.structs.astuple(overview.left_out)) == len(pages)
    for row in overview.sites:
        assert len(row.interests) == len(overview.subtopics)
        assert sum(row.interests) == pytest.approx(1, abs=0.002)


@needs_shared
def test_planted_interests_are_recovered_from_real_pages(monkeypatch):
    monkeypatch.setenv("STORYLOOM", f"{sys.executable} -m storyloom")
    score = [sys.executable, SHARED / "tools/score.py", "interests", "--floor", "0.97"]
    assert subprocess.run(score, check=False).returncode == 0
