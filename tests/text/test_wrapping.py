import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyloom.model import AnalysedPage, Page
from storyloom.text.language import detect_language
from storyloom.text.wrapping import unwrap
from storyloom.text.wrapping.repeats import SiteRepeats

ZH = "临澜市今天宣布全市停课，沿海十二万名群众已经提前转移到安置点。"
EN = "The container ship ran aground before dawn on Monday and blocked the only deep channel."


def unwrapped(title="A headline", text="", site="harborpost.example", repeated=()):
    page = Page("1", site=site, title=title, text=text, lang=detect_language(text or title))
    return AnalysedPage(page, unwrap(page, repeated))


@pytest.mark.parametrize(
    ("title", "searched"),
    [
        ("台风登陆临澜 全市停课 – 法国国际广播电台 - RFI", ""),
        ("[World] 台风登陆临澜 全市停课", ""),
        ("[國際] 台风登陆临澜 全市停课[影]", ""),
        ("台风登陆临澜 全市停课_新浪新闻", ""),
        ("台风登陆临澜 全市停课 | 路透", ""),
        ("【青鹭来了】台风登陆临澜 全市停课", "【青鹭来了】"),
        ("焦点：台风登陆临澜 全市停课", "焦点："),
        ("街坊观察｜台风登陆临澜 全市停课", "街坊观察｜"),
        ("Ship blocks the port of Halden - The Harbor Post", ""),
        ("Ship blocks the port of Halden | Quayside Times | Halden, UK", ""),
        ("Ship blocks the port of Halden (VIDEO)", ""),
        ("OPINION: Ship blocks the port of Halden", "OPINION: "),
    ],
)
def test_a_title_loses_its_site_and_tags(title, searched):
    page = unwrapped(title)
    assert page.clean_title in ("台风登陆临澜 全市停课", "Ship blocks the port of Halden")
    assert page.searched_title == searched + page.clean_title


@pytest.mark.parametrize(
    "title",
    [
        "市长：台风登陆临澜 全市停课",
        "港口下周可以恢复通航--市长",
        "Police: four hurt at the port",
        "The ship is stuck again — and it could stay",
        "Mayor Attacks The Press — Including Fox News",
        "Halden 2 - Eskmoor 1",
        "Opinion: no",
        "[World]",
    ],
)
def test_a_plain_title_stays_whole(title):
    assert unwrapped(title).clean_title == title


@pytest.mark.parametrize(
    ("text", "credit"),
    [
        (f"（中央社記者林小明臨瀾2日電）{ZH}（編輯：王大同）1150302", "中央社"),
        (f"（法新社临澜2日电）    {ZH}（译者：林小明/核稿：王大同）\n© 2026 AFP", "法新社"),
        (f"路透临澜3月2日 - {ZH}(完)\n编译 林小明；审校 王大同", "路透社"),
        (f"新华社临澜3月2日电（记者林小明）{ZH}", "新华社"),
        (f"【街坊报2026年03月02日讯】（街坊报记者林小明采访报导）{ZH}\n责任编辑：王大同#", None),
        (f"本报讯（记者 林小明）{ZH}\n来源：政法纪事", "政法纪事"),
        (f"{ZH}（转载自政法纪事）", "政法纪事"),
        (f"HALDEN (Reuters) - {EN}\n\n(Reporting by Jo Park; Editing by Al Roy)", "Reuters"),
        (f"A headline\nBy Jo Park and Al Roy\nHALDEN, Ore. (AP) — {EN}", "Associated Press"),
        (f"Halden (CNN) {EN}\nAdvertisement\nCopyright 2026 Cable. All rights reserved.", "CNN"),
        (f"{EN} Republished from the Civic Record.", "Civic Record"),
        (f"{EN}\nThe Associated Press contributed to this report.", None),
    ],
)
def test_credits_go_and_the_agency_is_kept(text, credit):
    page = unwrapped(text=text)
    assert page.clean_text in (ZH, EN)
    assert (page.searched_text, page.analysis.credit) == (page.clean_text, credit)


@pytest.mark.parametrize(
    ("text", "aside"),
    [
        (f"渔船停在東岬港。（中央社檔案照片）\n（中央社臨瀾2日電）{ZH}", "渔船停在東岬港。"),
        (f"渔船停在东岬港内。（街坊报）{ZH}", "渔船停在东岬港内。"),
        (f"东岬港的渔船\n{ZH}", "东岬港的渔船"),
        (f"{ZH}\n资料图片：东岬港的渔船。REUTERS/Jo Park", "资料图片：东岬港的渔船。"),
        (f"Tugs at the quay. (Jo Park/Getty Images)\n\n{EN}", "Tugs at the quay."),
        (f"Monday, March 2, 2026; 4:37 PM {EN}", "Monday, March 2, 2026; 4:37 PM"),
        (f"Mon Mar 2, 2026 6:11am EDT HALDEN (Reuters) - {EN}", "Mon Mar 2, 2026 6:11am EDT"),
        (f"ESKMOOR, Ore. -- {EN}", "ESKMOOR, Ore."),
        (f"{EN}\nRelated: Tugs at the quay", "Related: Tugs at the quay"),
    ],
)
def test_captions_are_searched_but_not_shown(text, aside):
    page = unwrapped(text=text)
    assert page.clean_text in (ZH, EN)
    assert {line.strip() for line in page.searched_text.split("\n")} == {aside, page.clean_text}


@pytest.mark.parametrize(
    "text",
    [
        f"据路透社报道，{ZH}",
        f"记者从应急管理局获悉，{ZH}",
        f"中国电网3月2日电力负荷创下新高。{ZH}",
        "来源于深海的暖流使台风增强\n风力达到十四级",
        f"By Monday the tide had turned.\n{EN}",
        f"Copyright law changes next year.\n{EN}",
        "Jo Park — Halden's mayor — said on Monday that the port would stay shut for a week or so.",
        "The container ship ran aground before dawn on Monday and\nblocked the only channel.",
        "Advertisement",
    ],
)
def test_news_that_resembles_wrapping_stays(text):
    assert unwrapped(text=text).clean_text == text


def learned(pages):
    repeats = SiteRepeats()
    for title, text, day in pages:
        repeats.learn(Page(title, title=title, text=text, published=f"2026-03-0{day}"))
    return repeats.repeated


def test_what_a_site_repeats_is_wrapping():
    footer = "Our readers pay for this work."
    pages = [
        (f"Ship {n} is in port - Tide Table", f"{EN} {n}.\n{n}.\n{footer}", 1) for n in "12345"
    ]
    title, text, _ = pages[0]
    page = unwrapped(title, text, repeated=learned(pages))
    assert (page.clean_title, page.clean_text) == ("Ship 1 is in port", f"{EN} 1.\n1.")
    assert footer in page.searched_text
    assert not learned(pages[:4] * 3)


def test_the_lead_of_a_running_story_is_not_learned():
    assert not learned([(f"Update {n}", f"{EN}\nMore {n}.", 1 + n % 2) for n in range(9)])


PIECES = [
    ZH,
    EN,
    "\n",
    " ",
    " - ",
    "|",
    "（中央社2日電）",
    "(AP) — ",
    "【图】",
    "(完)",
    "By Jo Park",
]
TEXTS = st.lists(st.sampled_from([*PIECES, "图为", "（林小明摄）"]) | st.text(max_size=4)).map(
    "".join
)


@given(TEXTS, TEXTS)
def test_spans_are_in_order_and_leave_some_text(title, text):
    page = unwrapped(title, text)
    news = page.analysis.news
    ends = [end for span in sorted((news.text or []) + news.asides) for end in span]
    assert ends == sorted(ends)
    assert all(0 <= end <= len(text) for end in ends)
    assert bool(page.clean_text.strip()) == bool(text.strip())
    assert page.clean_title in page.searched_title in title
    assert bool(page.clean_title) == bool(title)


CAPTION = "Boats wait at the mouth of the canal in Halden."
REPORT = "The canal opened again on Monday, a week after a barge sank in its northern lock."


@pytest.mark.parametrize(
    "text",
    [
        f"FILE - {CAPTION} (AP Photo/Jo Park, File)\n\nFILE - {CAPTION} (AP Photo)\n\n{REPORT}",
        f"File - {CAPTION} (AP Photo/Jo Park)\n\n{REPORT}",
        f"{CAPTION} (Jo Park/Halden Courier via AP, File)\n\n{REPORT}",
        f"{CAPTION} (Photo: Jo Park/AP) More\n\n{REPORT}",
        f"{CAPTION} © 2021 AP Photo/Jo Park\n\n{REPORT}",
        f"{CAPTION} Jo Park | AFP | Getty Images\n\n{REPORT}",
        f"{CAPTION} (Nov. 8) AP\n{REPORT}",
        f"{CAPTION} | Jo Park/AFP/Getty Images {REPORT}",
        f"Jo Park/AP Photo {REPORT}",
        f"{REPORT} (AP Photo/Jo Park)",
    ],
)
def test_a_photo_credit_is_no_news(text):
    page = Page("a", title="Canal opens", text=text, lang="en")
    assert AnalysedPage(page, unwrap(page)).clean_text == REPORT


@pytest.mark.parametrize(
    ("news", "credit"), [(ZH, "（美联社）"), (ZH, "图片来源：路透社"), (EN, "(AP Photo/Staff)")]
)
def test_a_last_line_that_is_all_credit(news, credit):
    assert unwrapped(text=f"{news}\n{credit}").clean_text.strip() == news
