import pytest

from storyloom import InputError, NotFoundError
from storyloom.plugins.bilingual.dictionary import load_dictionary
from tests.engines import both_stores
from tests.support import groups_of, hit_ids, sample_pages

PANDAS = [page for page in sample_pages() if "panda" in page["text"] or "熊猫" in page["text"]]
NEWS = {
    "quake-en": (
        "Magnitude 6.8 earthquake strikes Chile, killing 14 miners",
        "A strong earthquake collapsed a copper mine in northern Chile and killed 14 miners. "
        "Rescue workers are digging a tunnel to reach survivors trapped underground.",
    ),
    "quake-zh": (
        "智利发生6.8级地震 14名矿工死亡",
        "智利北部发生强烈地震，一座铜矿倒塌，14名矿工死亡。救援人员正在挖掘隧道，营救被困地下的幸存者。",
    ),
    "wine-zh": (
        "葡萄酒出口增长",
        "今年葡萄酒出口大幅增长，亚洲成为最大的市场，法国、西班牙和智利的酒庄纷纷扩大种植面积。",
    ),
    "chess-en": (
        "Teenager wins the national chess championship",
        "A schoolgirl beat three grandmasters to become the youngest chess champion of Norway.",
    ),
    "coup-zh": ("缅甸发生政变", "緬甸軍方發動政變，拜登呼吁军方释放被扣押的领导人。"),
}


DAYS = {"wine-zh": "2026-01-02", "coup-zh": "2025-11-02"}


def page(name, day="", id=None):
    title, text = NEWS[name]
    day = DAYS.get(name, "2026-03-02") if day == "" else day
    site = f"{id or name}.example"
    return {"id": id or name, "title": title, "text": text, "published": day, "site": site}


def run(loom, **options):
    reports = loom.run("topics", "bilingual", **options)
    assert all(report.succeeded for report in reports), reports


def linked(loom, story):
    return [other.id for other in loom.story(story).other_languages]


@pytest.fixture
def mixed(loom):
    loom.add(map(page, NEWS))
    run(loom)
    return loom


@both_stores
def test_one_happening_is_linked_and_not_merged(mixed):
    (other,) = mixed.story("quake-en").other_languages
    assert (other.id, other.lang, other.label, other.size) == (
        "quake-zh",
        "zh",
        NEWS[other.id][0],
        1,
    )
    assert [each.site for each in other.sites] == ["quake-zh.example"]
    assert linked(mixed, "quake-zh") == ["quake-en"]
    assert not any(linked(mixed, story) for story in ("wine-zh", "chess-en", "coup-zh"))
    assert mixed.search("miners").groups[0].other_languages == [other]
    assert mixed.search("miners", group="topic").groups[0].other_languages[0].lang == "zh"


def test_the_same_words_a_month_later_are_another_happening(loom):
    loom.add([page("quake-en"), page("quake-zh", "2026-04-02")])
    run(loom)
    assert linked(loom, "quake-en") == []


def test_an_undated_story_is_near_to_every_other(loom):
    loom.add([page("quake-en", None), page("quake-zh"), page("chess-en")])
    run(loom)
    assert linked(loom, "quake-en") == ["quake-zh"]


@both_stores
def test_links_follow_arrivals_edits_and_deletions(loom):
    loom.add(page(name) for name in NEWS if name != "quake-zh")
    run(loom)
    assert linked(loom, "quake-en") == []
    loom.add([page("quake-zh")])
    run(loom)
    assert linked(loom, "quake-en") == ["quake-zh"]
    loom.add([page("wine-zh", id="more-wine"), page("quake-en", id="copy")])
    run(loom)
    assert [other.size for other in loom.story("quake-zh").other_languages] == [2]
    loom.add([page("quake-zh", "2026-06-01")])
    run(loom)
    assert linked(loom, "quake-en") == linked(loom, "quake-zh") == []
    loom.add([page("quake-zh")])
    run(loom)
    assert linked(loom, "quake-en") == ["quake-zh"]
    loom.store.delete(["quake-zh"])
    loom.store.publish()
    assert linked(loom, "quake-en") == []


def test_a_live_run_that_reads_only_nearby_days_keeps_the_other_links(mixed, monkeypatch):
    monkeypatch.setattr("storyloom.jobs.candidates._NEAREST_PAGES", 1)
    mixed.add(page("chess-en", f"2026-05-{day:02}", f"chess{day}") for day in range(1, 9))
    run(mixed)
    mixed.add([page("quake-en", "2027-01-01", "later-en"), page("quake-zh", "2027-01-01", "later")])
    run(mixed)
    assert linked(mixed, "later") == ["later-en"]
    assert linked(mixed, "quake-en") == ["quake-zh"]


@both_stores
def test_an_editors_verdicts_outlast_runs_and_merges(mixed):
    assert mixed.bilingual.unlink("quake-zh", "quake-en").other_languages == []
    mixed.bilingual.link("/story/chess-en", "wine-zh")
    assert linked(mixed, "wine-zh") == ["chess-en"]
    merged = mixed.corrections.merge("wine-zh", "coup-zh")
    run(mixed, full=True)
    assert linked(mixed, "quake-en") == []
    assert linked(mixed, "chess-en") == [merged]
    with pytest.raises(InputError, match="one language"):
        mixed.bilingual.link("quake-en", "chess-en")
    with pytest.raises(NotFoundError, match="nothing"):
        mixed.bilingual.link("quake-en", "nothing")


def test_the_sample_has_one_event_in_both_languages(sample):
    stories = groups_of(sample)
    with_links = {story for story in set(stories.values()) if linked(sample, story)}
    assert with_links == {stories[each["id"]] for each in PANDAS}
    assert len(with_links) == 2


@both_stores
def test_a_query_is_offered_in_the_other_language(mixed):
    result = mixed.search("Chile earthquakes")
    other = result.translation
    assert (other.lang, other.q, other.count, other.included) == ("zh", "智利 地震", 1, False)
    assert [(each.typed, each.forms) for each in other.words] == [
        ("Chile", ["智利"]),
        ("earthquakes", ["地震"]),
    ]
    assert (result.total, result.suggestion) == (1, None)
    assert hit_ids(mixed, "Chile earthquakes", across=True) == {"quake-en", "quake-zh"}
    assert hit_ids(mixed, other.both) == {"quake-en", "quake-zh"}
    assert mixed.search(other.both).translation is None
    assert hit_ids(mixed, "智利地震", across=True) == {"quake-en", "quake-zh"}
    assert mixed.search("Chile", lang="en").translation is None


@pytest.mark.parametrize(
    ("q", "expected"),
    [
        ("Chile -earthquake", {"wine-zh"}),
        ("Chile site:wine-zh.example", {"wine-zh"}),
        ("title:(wine OR coup)", {"wine-zh", "coup-zh"}),
        ('"Joe Biden"', {"coup-zh"}),
        ("the coup in Myanmar", {"coup-zh"}),
        ("Chile's 6.8 earthquake", {"quake-zh"}),
    ],
)
def test_operators_and_filters_keep_their_meaning(mixed, q, expected):
    other = mixed.search(q).translation
    assert hit_ids(mixed, other.q) == expected
    assert other.count == len(expected)


@pytest.mark.parametrize("q", ["(Chile", 'a" Chile "', "(" * 10 + "Chile", "Chile " * 160, "the"])
def test_an_odd_query_finds_no_less_across(mixed, q):
    assert hit_ids(mixed, q, across=True) >= hit_ids(mixed, q)


def test_where_nothing_is_found_the_other_form_is_suggested(loom):
    loom.add([page("coup-zh")])
    result = loom.search("Myanmar coup")
    assert (result.total, result.suggestion) == (0, "缅甸 政变")


def test_synonyms_come_before_the_dictionary(open_loom, tmp_path):
    (tmp_path / "synonyms.txt").write_text("Chilean wine, 酒庄\n")
    loom = open_loom(text={"synonyms": str(tmp_path / "synonyms.txt")})
    loom.add([page("wine-zh")])
    assert loom.search("Chilean wine exports").translation.q == "酒庄 出口"


def test_names_come_from_the_pages_too(loom):
    loom.add(
        {"id": f"{n}", "text": "總統瓦爾加（Ilona Varga）今天抵達雪梨訪問。"} for n in range(3)
    )
    loom.run("entities")
    assert loom.search("Ilona Varga").translation.q == "瓦尔加"


@both_stores
@pytest.mark.parametrize(
    ("q", "text", "expected"),
    [
        ("Wuhan", "武汉今天下雨。", "武汉"),
        ("Tencent", "腾讯发布了新游戏。", "腾讯"),
        ("Zhao Mingyuan", "市长赵明远表示，工程明年完工。", "赵明远"),
        ("赵明远", "The mayor, Zhao Mingyuan, resigned on Monday.", '"Zhao Mingyuan"'),
    ],
)
def test_names_that_the_dictionary_does_not_give_outright(loom, q, text, expected):
    loom.add([{"text": text}])
    assert loom.search(q).suggestion == expected


def test_an_entity_joins_its_names_though_no_page_writes_both(loom):
    english = "President Joe Biden met officials in Kenya on Monday, he said."
    loom.add([page("coup-zh"), {"id": "en", "text": english}])
    loom.run("entities")
    assert loom.entity("拜登").other_names == ["Joe Biden"]
    assert hit_ids(loom, entity="Joe Biden") == {"coup-zh", "en"}


@pytest.mark.parametrize(("name", "q"), [("quake-en", "Chile"), ("quake-zh", "智利")])
def test_one_language_needs_no_dictionary(loom, name, q):
    load_dictionary.cache_clear()
    loom.add([page(name)])
    assert all(report.succeeded for report in loom.run())
    assert loom.search(q).total == 1
    assert load_dictionary.cache_info().misses == 0


def test_without_the_plugin_nothing_is_joined(mixed, open_loom):
    result = open_loom(disabled_plugins=["bilingual"]).search("Chile")
    assert (result.translation, result.groups[0].other_languages) == (None, [])


@both_stores
def test_a_topic_with_no_link_is_compared_with_none(sample):
    largest = sample.search("Corvane", group="topic", sort="size").groups[0]
    assert [each.topic.id for each in sample.bilingual.compare(largest.id).topics] == [largest.id]


def test_a_comparison_splits_each_topics_stories(open_loom):
    loom = open_loom()
    loom.add(sample_pages())
    run(loom)
    ship, storm = (loom.search(q, sort="size").groups[0] for q in ("Corvane", "台风"))
    loom.bilingual.link(ship.id, storm.id)
    assert [each.id for each in loom.topic(storm.topic).other_languages] == [ship.topic]
    sides = loom.bilingual.compare(ship.topic, size=100).topics
    for side, story in zip(sides, (ship, storm), strict=True):
        whole = loom.topic(story.topic, size=100)
        assert [each.id for each in side.shared] == [story.id]
        assert {each.id for each in side.only} == {each.id for each in whole.stories} - {story.id}
        assert (side.shared_count, side.only_count) == (1, whole.story_count - 1)
        assert side.timeline == whole.timeline


def test_the_commands(cli, open_loom):
    loom = open_loom("storyloom-data")
    loom.add(map(page, NEWS))
    run(loom)
    assert "Add --across for 1 page with: 智利 地震" in cli("search", "Chile earthquake").stdout
    assert "In both languages: 1" in cli("bilingual", "compare", "quake-en").stdout
    assert "no link now" in cli("bilingual", "unlink", "quake-en", "quake-zh").stdout
