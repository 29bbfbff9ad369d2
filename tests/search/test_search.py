import random
from collections import Counter
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyloom.errors import InputError, LayoutError, NotFoundError
from storyloom.text.scripts import UNSPACED_RUN, fold, simplify
from tests.engines import both_stores
from tests.support import groups_of, hit_ids, sample_pages

pytestmark = both_stores

PAGES = [
    {
        "id": "a",
        "title": "Harbour strike ends",
        "text": "Dock workers returned.",
        "site": "m.163.com",
    },
    {
        "id": "b",
        "title": "Pay talks",
        "text": "Workers dock the harbour ferry.",
        "site": "two.example",
    },
    {
        "id": "c",
        "title": "U.S. policies",
        "text": "Trump's café, to be or not to be.",
        "lang": "en-US",
    },
    {
        "id": "d",
        "title": "川普訪問雪梨",
        "text": "A股市場在3月24日上漲。",
        "published": "2021-03-24",
    },
    {"id": "e", "title": "特朗普讲话", "text": "缅甸发生军事政变。", "published": "2021-03-25"},
]


def marked(text, spans):
    return [text[start:end] for start, end in spans]


@pytest.fixture
def small(loom):
    loom.add(PAGES)
    return loom


def test_the_query_language(small):
    expected = {
        "harbour workers": "ab",
        "harbour strikes": "a",
        '"dock workers"': "a",
        "“workers dock”": "b",
        '"ends dock"': "",
        "harbour -strike": "b",
        'harbour -"dock workers"': "b",
        "-harbour": "cde",
        "strike OR ferry": "ab",
        "pay strike OR ferry": "b",
        "the strike of the harbour": "a",
        "to be or not to be": "c",
        "site:news.163.com": "a",
        "site:163.com site:two.example": "ab",
        "harbour -site:163.com": "b",
        "US policy": "c",
        "trump CAFE": "c",
        "Trump's": "c",
        "lang:en": "abc",
        "特朗普": "de",
        "悉尼访问": "d",
        "-川普": "abc",
        "A股": "d",
        "3月24日": "d",
        "缅甸的政变": "e",
        '"缅甸政变"': "",
        "entity:川普": "de",
        "from:2021-03-25": "e",
        "to:2021-03-24": "d",
        "???": "",
        "": "abcde",
    }
    assert {query: "".join(sorted(hit_ids(small, query))) for query in expected} == expected


def test_a_title_match_ranks_first(small):
    assert [group.id for group in small.search("harbour").groups] == ["a", "b"]


def test_snippets_mark_the_original_text(small):
    text = "😀 Filler sentence here. " * 30 + "The U.S. policy on 臺灣 changed. " + "More. " * 50
    small.add([{"id": "long", "title": "Policies", "text": text}])
    hit = small.search("US policies 台湾").groups[0].hits[0]
    assert marked(hit.snippet, hit.highlights) == ["U.S.", "policy", "臺灣"]
    assert marked(hit.title, hit.title_highlights) == ["Policies"]
    assert hit.snippet.startswith("…The U.S.")
    hit = small.search("特朗普 a股").groups[0].hits[0]
    assert marked(hit.title, hit.title_highlights) + marked(hit.snippet, hit.highlights) == [
        "川普",
        "A股",
    ]


def test_chinese_finds_what_substring_search_finds(sample):
    pages = sample.store.scan()
    texts = {each.page.id: f"{each.searched_title}\n{each.searched_text}" for each in pages}
    runs = [run for text in texts.values() for run in UNSPACED_RUN.findall(text)]
    generator = random.Random(1)
    for _ in range(400):
        run = generator.choice(runs)
        start = generator.randrange(len(run))
        word = run[start : start + generator.randint(1, 6)]
        containing = {page for page, text in texts.items() if fold(word) in fold(text)}
        assert hit_ids(sample, f'"{word}"') == hit_ids(sample, f'"{simplify(word)}"') == containing
        found = hit_ids(sample, word)
        assert found == containing if len(word) <= 3 else found >= containing


@given(
    st.text()
    | st.lists(
        st.sampled_from(
            [
                *'"-:()[]*\\^~ \0\ud800',
                "OR",
                "NOT ",
                "title:",
                "what ",
                "site",
                "from",
                "台风",
                "port",
                "é",
            ]
        )
    ).map("".join)
)
def test_no_query_text_breaks_the_search(sample, query):
    with suppress(InputError):
        for group in sample.search(query).groups:
            for hit in group.hits:
                assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.highlights)


@pytest.mark.parametrize("query", ["", "port", "台风"])
@pytest.mark.parametrize("sort", ["relevance", "newest", "oldest", "size"])
def test_paging_covers_every_match_once(sample, query, sort):
    stories, groups, page, more = groups_of(sample), [], 0, True
    while more:
        page += 1
        result = sample.search(query, sort=sort, page=page, size=3, hits=1)
        groups, more = groups + result.groups, result.has_more
    matches = Counter(stories[page] for page in hit_ids(sample, query))
    assert sorted((group.id, group.count) for group in groups) == sorted(matches.items())
    assert result.total == matches.total() == result.undated + sum(m.count for m in result.timeline)
    for group in groups:
        assert group.size == list(stories.values()).count(group.id)
        assert group.count == group.undated + sum(month.count for month in group.timeline)
        assert group.count == sum(site.count for site in group.sites)
    keys = {"size": lambda group: group.count, "newest": lambda group: group.last or ""}
    if sort in keys:
        assert groups == sorted(groups, key=keys[sort], reverse=True)


def test_an_empty_query_lists_the_top_stories_of_the_range(sample):
    result = sample.search(from_day="2026-03-02", to_day="2026-03-04", facets=True)
    counts = [group.count for group in result.groups]
    assert counts == sorted(counts, reverse=True)
    assert {day.day[-2:] for day in result.timeline[0].days} == {"02", "03", "04"}
    assert sum(site.count for site in result.facets.sites) == result.total
    top = result.facets.entities[0]
    assert (
        sample.search(from_day="2026-03-02", to_day="2026-03-04", entity=top.entity).total
        == top.count
    )


@pytest.mark.parametrize(
    "zone", ["UTC", "Asia/Shanghai", "America/Los_Angeles", "Pacific/Kiritimati"]
)
def test_days_are_in_the_configured_zone(open_loom, engine, zone):
    late = "2021-03-31T23:30:00+00:00"
    open_loom().add(
        [{"title": "late", "published": late}, {"title": "bare", "published": "2021-03-31"}]
    )
    loom = open_loom(time_zone=zone)
    if engine != "embedded":
        loom.admin.reindex()
    day = datetime.fromisoformat(late).astimezone(ZoneInfo(zone)).date()
    assert loom.search("late", from_day=day, to_day=day).groups[0].first == day.isoformat()
    assert loom.search("bare").groups[0].first == "2021-03-31"


def test_listed_extra_fields_filter(open_loom, engine):
    pages = [
        {"id": "a", "title": "x", "desk": "Sport", "tags": [1, 2]},
        {"id": "b", "title": "x", "desk": "art"},
    ]
    open_loom().add(pages)
    loom = open_loom(index={"filter_fields": ["desk", "tags"]})
    if engine != "embedded":
        with pytest.raises(LayoutError, match="reindex"):
            loom.search()
        loom.admin.reindex()
    assert hit_ids(loom, meta={"desk": "sport"}) == hit_ids(loom, "tags:2") == {"a"}
    assert hit_ids(loom, meta={"desk": ["sport", "art"]}) == {"a", "b"}
    with pytest.raises(InputError, match="filter_fields"):
        loom.search(meta={"author": "x"})


def test_a_new_page_is_found_at_once_as_a_group_of_one(loom):
    pages = sample_pages()
    loom.add(pages[1:])
    loom.run()
    loom.add(pages[:1])
    result = loom.search(f'"{pages[0]["title"]}"')
    assert result.unclustered == 1
    assert (pages[0]["id"], 1) in [(group.id, group.size) for group in result.groups]
    loom.run()
    assert loom.search().unclustered == 0
    assert loom.story(pages[0]["id"]).size > 1


def test_a_story_lists_its_pages_by_page_month_and_day(sample):
    top = sample.search("aground", sort="size").groups[0]
    story = sample.story(top.id, size=1000)
    times = [datetime.fromisoformat(page.published).date() for page in story.pages]
    assert (len(story.pages), times) == (top.size, sorted(times))
    assert sample.story(top.id, page=2, size=2).pages == story.pages[2:4]
    month = story.timeline[0]
    assert sample.story(top.id, month=month.month).total == month.count
    assert sample.story(top.id, day=month.days[0].day).total == month.days[0].count
    with pytest.raises(NotFoundError):
        sample.story("no such story")
