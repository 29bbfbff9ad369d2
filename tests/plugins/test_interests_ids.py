"""Sub-topics keep whole stories and lasting ids, and claims need more than a count."""

import random
from datetime import UTC

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyloom.algorithms.interests.clusters import story_clusters
from storyloom.algorithms.interests.event import build_event
from storyloom.algorithms.interests.labels import describe
from storyloom.algorithms.interests.numbering import pass_on_ids
from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.model import AnalysedPage, Page
from storyloom.plugins.interests.mining import METHODS, mine
from storyloom.plugins.interests.requests import PagesRequest, RankingRequest, Scope
from storyloom.plugins.interests.service import Interests
from storyloom.plugins.interests.views import evidence_pages
from storyloom.store.protocol import Move, Outcome
from tests.engines import both_stores
from tests.plugins.test_interests import SIDES, TASTES, planted, sides
from tests.support import SAMPLE


def ids_by_side(overview):
    return dict(zip(sides(overview), (each.id for each in overview.subtopics), strict=True))


@both_stores
def test_ids_last_through_new_and_deleted_pages(loom):
    interests, pages = Interests(loom, guarded=False), planted()
    loom.add(pages)
    loom.run("interests")
    first = interests.overview(Scope())
    before = ids_by_side(first)
    loom.add(planted({"new.example": {"plot": 30}, "newer.example": {"plot": 30}}))
    assert ids_by_side(interests.overview(Scope())) == before | {"plot": 3}

    loom.store.delete([page["id"] for page in pages if "/school/" in page["id"]])
    loom.run("interests")
    overview, school = interests.overview(Scope()), before.pop("school")
    assert (ids_by_side(overview), overview.map) == (before | {"plot": 3}, first.map)
    found = interests.pages(PagesRequest(subtopic=3, map=first.map))
    assert (found.total, found.outdated, found.label(3)) == (60, None, overview.subtopics[2].label)
    assert interests.ranking(RankingRequest(subtopic=3)).sites[0].site.startswith("new")
    for link in (PagesRequest(subtopic=school), PagesRequest(subtopic=3, map="another")):
        found = interests.pages(link)
        assert found.outdated
        assert not found.pages


def test_a_topics_ids_outlast_a_deletion_and_a_full_run(loom):
    loom.index(SAMPLE)
    loom.run("interests")
    scope = Scope(topic=loom.interests.topics().topics[0].id)
    interests = Interests(loom, guarded=False)

    def members():
        ids = [each.id for each in interests.overview(scope).subtopics]
        found = {n: interests.pages(PagesRequest(topic=scope.topic, subtopic=n)) for n in ids}
        return {page.id: n for n in ids for page in found[n].pages}

    before = members()
    loom.run("interests", full=True)
    assert members() == before
    loom.store.delete([before.popitem()[0]])
    assert members() == before
    loom.run("interests")
    assert members() == before


def test_a_link_to_a_subtopic_that_was_joined_to_another_leads_there(loom):
    loom.add(planted())
    pages = list(loom.store.scan())
    last = mine(pages, InterestsSettings(), UTC).numbering()
    school = next(n for page, n in last.pages.items() if "/school/" in page)
    last.pages |= {page: 3 for page in last.pages if page.startswith("alpha.example/school")}
    last.next_id = 4
    mined = mine(pages, InterestsSettings(), UTC, last=last, afresh=True)
    found = evidence_pages(loom.store, mined, PagesRequest(subtopic=3), ())
    assert (found.subtopic, found.total) == (school, 37)
    assert "has become part of" in found.outdated


@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(0, 3))))
def test_no_id_is_given_twice_and_every_old_one_leads_somewhere(pages):
    former, found = [old for old, _ in pages], [new for _, new in pages]
    ids, ended = pass_on_ids(former, found, 4, 5)
    assert len(set(ids)) == 4
    assert all(each >= 5 or (each, number) in pages for number, each in enumerate(ids))
    assert ended.keys() == set(former) - {-1, *ids}
    assert set(ended.values()) <= set(ids)


@pytest.mark.parametrize("method", METHODS)
def test_a_story_is_in_one_subtopic_whatever_its_pages_words(loom, method):
    loom.add(planted())
    pages = list(loom.store.scan())
    story = {"alpha.example/money/0", "beta.example/money/1", "delta.example/school/0"}
    for stored in pages:
        if stored.page.id in story:
            stored.state.story = "one"
    mined = mine(pages, InterestsSettings(method), UTC)
    assert {sides(mined.overview)[page.place] for page in mined.pages if page.id in story} == {
        "money"
    }


def passed_over(loom, **scope):
    gaps = Interests(loom, guarded=False).outliers(Scope(**scope)).passed_over
    return [gap.site for gap in gaps]


def test_a_site_does_not_pass_over_what_it_mentions(loom):
    loom.add(planted())
    assert passed_over(loom) == ["gamma.example"]
    words = SIDES["school"].split()

    def style(site, text):
        return f"{text} {' '.join(random.Random(text).sample(words, 3))}"

    loom.add(planted({"gamma.example": TASTES["gamma.example"]}, style))
    [row] = (row for row in loom.interests.overview(Scope()).sites if row.site == "gamma.example")
    assert 0 in row.counts
    assert passed_over(loom) == []


def test_a_site_does_not_pass_over_stories_that_it_has_outside_the_search(loom):
    pages = planted()
    school = [page for page in pages if "/school/" in page["id"]][:10]
    later = {"site": "gamma.example", "published": "2021-03-19"}
    loom.add(pages + [page | later | {"id": f"late {page['id']}"} for page in school])
    assert passed_over(loom, to_day="2021-03-18") == ["gamma.example"]
    moves = [Move(f"late {page['id']}", "story", page["id"]) for page in school]
    with loom.store.writing():
        loom.store.commit(Outcome("stories", moves=moves))
    assert passed_over(loom, to_day="2021-03-18") == []


def test_subtopics_need_no_store_site_or_story(loom):
    loom.add(planted())
    plain = [
        AnalysedPage(Page(each.page.id, title=each.page.title, text=each.page.text), each.analysis)
        for each in loom.store.scan()
    ]
    event = build_event([[page] for page in plain])
    labels = [each.label for each in describe(event, story_clusters(event, InterestsSettings()))]
    words = [set(label.replace(",", "").split()) for label in labels]
    found = [side for each in words for side in SIDES if each <= set(SIDES[side].split())]
    assert sorted(found) == ["health", "money", "school"]
