import re

from storyloom.server.app import create_app
from tests.engines import both_stores

NEWS = "临澜市今天宣布全市停课，沿海十二万名群众已经提前转移。"
WRAPPED = {
    "id": "wrapped",
    "title": "台风登陆临澜 全市停课 – 法国国际广播电台 - RFI",
    "text": f"渔船停在东岬港。（资料照片）\n（法新社巴黎2日电）{NEWS}\n责任编辑：王大同",
}


@both_stores
def test_the_news_is_searched_and_shown_and_the_page_stays(loom):
    loom.add([WRAPPED])
    assert [loom.search(word).total for word in ("法国", "巴黎", "王大同", "停课")] == [0, 0, 0, 1]
    (group,) = loom.search("停课").groups
    assert (group.label, group.hits[0].title) == ("台风登陆临澜 全市停课",) * 2
    assert group.hits[0].snippet == NEWS
    page = loom.page("wrapped")
    assert (page.title, page.text, page.credit) == (WRAPPED["title"], WRAPPED["text"], "法新社")
    shown = [*page.keywords, *(entity.name for entity in page.entities)]
    assert all(word in f"台风登陆临澜{NEWS}" for word in shown)


def test_a_match_in_a_caption_is_found_and_shown(loom):
    loom.add([WRAPPED])
    hit = loom.search("东岬港").groups[0].hits[0]
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["东岬港"]


@both_stores
def test_a_sites_suffix_is_learned_across_runs_and_reindex_applies_it_to_all(open_loom):
    for number in range(6):
        title = f"Ferry {number} is back in port - Tide Table"
        open_loom().add([{"id": str(number), "site": "quay.example", "title": title}])
    loom = open_loom()
    assert loom.search("tide").total == 4
    loom.admin.reindex()
    assert (loom.search("tide").total, loom.search("ferry").total) == (0, 6)


def test_a_label_is_in_the_readers_script(loom):
    titles = [
        "台风青鹭登陆临澜 全市停课停工",
        "台风青鹭登陆 临澜转移十二万人",
        "颱風青鷺登陸臨瀾 全市停課停工",
    ]
    loom.add([{"title": title, "text": f"{NEWS}{number}"} for number, title in enumerate(titles)])
    loom.run("stories")
    assert loom.search("台风").groups[0].label in titles[:2]
    assert loom.search("颱風").groups[0].label == titles[2]
    client = create_app(loom).test_client()
    for language, is_traditional in (("en, zh-TW;q=0.8", True), ("zh-CN", False)):
        reply = client.get(
            "/search?q=台风&hits=1&sort=oldest", headers={"Accept-Language": language}
        )
        label = re.search(r'href="/story/[^>]*>(.*?)</a>', reply.text)[1]
        assert ("臨瀾" in label) == is_traditional
