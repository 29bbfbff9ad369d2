import pytest

from tests.engines import both_stores

pytestmark = both_stores

TITLES = [
    "Lebanon holds elections",
    "Lebanon counts its votes",
    "Lebanon picks a speaker",
    "Netanyahu meets the cabinet",
    "Fox News hires a host",
    "Fox seen in New York",
    "York floods again",
    "Iran deal is signed",
    "Iran names an envoy",
    "Bank of Halden raises rates",
    "苏伊士运河恢复通航",
    "苏伊士运河堵塞数日",
    "缅甸军方宣布戒严",
    "缅甸民众上街",
    "特朗普抵达东京",
    "蘇格蘭舉行選舉",
    "土耳其货币下跌",
    "阿富汗停火",
    "Halden protests grow",
    "Law protects birds",
    "Fence protects lambs",
]


@pytest.fixture
def news(loom):
    loom.add({"id": str(n), "title": title} for n, title in enumerate(TITLES))
    return loom


def assert_suggests(loom, expected):
    assert {query: loom.search(query).suggestion for query in expected} == expected


def test_typos(news):
    assert_suggests(
        news,
        {
            "leabnon": "Lebanon",
            "lebnon elecitons": "Lebanon elections",
            "Lebanan -votes lang:en": "Lebanon -votes lang:en",
            'title:"lebannon holds"': 'title:"Lebanon holds"',
            "netenyaho": "Netanyahu",
            "苏依士运河": "苏伊士运河",
            "苏一世运河": "苏伊士运河",
            "苏依士运河通航": "苏伊士运河通航",
            "Halden protets": "Halden protests",
            "阿富汉": "阿富汗",
            "缅店": "缅甸",
            "特郎普 东京": "特朗普 东京",
            "士耳其": "土耳其",
            "蘇隔蘭": "蘇格蘭",
        },
    )
    assert news.search("leabnon").total == 0


def test_a_right_query_gets_no_suggestion(news):
    queries = ["Lebanon", "Iraq", "voter", "ghost", "zzyzx", "海啸", "缅甸", "Fox News", ""]
    queries += ["what happened", "最近发生了什么", "Lebanon -leabnon", "site:leabnon"]
    assert_suggests(news, dict.fromkeys(queries))
    assert news.search("leabnon", lang="zh").suggestion is None


def test_questions(news):
    assert_suggests(
        news,
        {
            "what happened with Lebanon": "Lebanon",
            "What's Going On In Lebanon?": "Lebanon",
            "can you bring me up to speed on lebanon, please": "lebanon",
            "what's the scoop on Lebanon": "Lebanon",
            "Lebanon latest news": "Lebanon",
            "how is Lebanon coping these days?": "Lebanon",
            "what is happening at Fox News": "Fox News",
            "any news from new york?": "new york",
            "tell me about the iran deal": "iran deal",
            "what's the deal with Iran": "Iran",
            "what happened to Bank of Halden": "Bank of Halden",
            "what happened in the leabnon elections": "Lebanon elections",
            'what is the latest on "Iran deal" lang:en': '"Iran deal" lang:en',
            "缅甸最近发生了什么": "缅甸",
            "緬甸是怎麼回事？": "緬甸",
            "帮我查一下苏依士运河的最新消息": "苏伊士运河",
            "跟我说说缅甸又上热搜的事": "缅甸",
            "缅甸那边现在啥情况": "缅甸",
            "缅甸军方为什么宣布戒严": "缅甸军方 宣布戒严",
        },
    )


def test_names_are_completed(sample):
    for typed in ("port h", "HALD", "pört"):
        assert "Port Halden" in [each.name for each in sample.suggest(typed).names]
    names = sample.suggest("p", size=5).names
    assert [each.count for each in names] == sorted((each.count for each in names), reverse=True)
    assert all(sample.search(entity=each.name).total == each.count for each in names)
    chinese = sample.search(lang="zh", facets=True).facets.entities[0].entity
    assert chinese in [each.name for each in sample.suggest(chinese[0]).names]
    for typed in (
        "",
        " ",
        ".*",
        "alden",
        'x[("\\|~<@&#',
        "a" * 100,
        "o a" * 30,
        "a e i o u" * 9,
        "台" * 100,
        "\ud800",
    ):
        assert sample.suggest(typed).names == []


def test_gibberish_reads_few_pages(news, monkeypatch):
    lookups, find = [], news.store.find
    monkeypatch.setattr(news.store, "find", lambda lookup: lookups.append(lookup) or find(lookup))
    assert news.search(" ".join(f"苏卡{each}姆涅茨" for each in "啊波次得额佛")).suggestion is None
    assert len(lookups) <= 21
