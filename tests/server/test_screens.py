"""What a reader sees and can choose, in Chromium: on a desk and on a phone, in both languages."""

import json
import re
from datetime import date, timedelta

import feedparser
import pytest
from playwright.sync_api import expect

from storyloom import Storyloom
from storyloom.server.app import create_app
from tests.engines import both_stores
from tests.newsroom import serving
from tests.support import Cli, sample_pages, write_pages

EXPECTS_REFUSALS = True
_WIRE = (
    "Rescuers reached the flooded Oskerby mine on Monday, where twelve miners have been trapped "
    "since a wall of the lower gallery gave way. Pumps ran all night, the mine's owner said."
)


def reports():
    """A ferry report a day for 100 days, a story with a reprint, and a Chinese report."""
    pages = [
        {
            "id": f"ferry-{n}",
            "title": f"Ferry w{n}a w{n}b w{n}c",
            "site": ("a.example", "b.example", "c.example")[n % 3],
            "published": str(date(2021, 1, 6) + timedelta(n)),
        }
        for n in range(100)
    ]
    mine = [
        ("mine", "a", "03-05T09:00Z", "Rescuers reach flooded Oskerby mine", _WIRE),
        ("copy", "b", "03-06T10:30Z", "Rescuers reach flooded Oskerby mine", _WIRE),
        ("late", "c", "03-08T09:00Z", "Oskerby mine flooded: rescuers reach miners", "Pumps ran."),
        ("inquiry", "a", "03-07T09:00Z", "矿难调查组成立", "调查组今天成立。"),
    ]
    return pages + [
        {"id": name, "title": title, "text": text, "published": f"2021-{time}"}
        | {"site": f"{site}.example", "url": f"https://{site}.example/{name}"}
        for name, site, time, title, text in mine
    ]


@pytest.fixture(scope="module")
def http(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("screens")
    with Storyloom(folder / "data") as loom:
        assert not loom.add(reports()).failed
        loom.run("stories")
        loom.corrections.merge("late", "mine")
        loom.run("stories")
    with serving(folder) as http:
        yield http


@pytest.fixture(params=[(1280, "en"), (360, "zh")], ids=["desk-en", "phone-zh"])
def says(request, page, http):
    """Sets the screen and the language, and picks that language's wording."""
    width, language = request.param
    page.set_viewport_size({"width": width, "height": 800})
    page.context.add_cookies([{"name": "hl", "value": language, "url": http.url}])
    yield lambda english, chinese: english if language == "en" else chinese
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "it is too wide"


def shows(page, count):
    expect(page.locator("[data-total]")).to_have_text(re.compile(rf"^\s*{count} "))


def test_the_outer_bars_stay_within_the_dates(page, says):
    for end in ("first", "last"):
        page.goto("/search?q=ferry&from=2021-01-08&to=2021-04-13")
        bar = getattr(page.locator(".histogram:visible a:not(.mark)"), end)
        count = re.search(r"· (\d+)", bar.text_content())[1]
        bar.click()
        shows(page, count)
        assert "2021-01-08" in page.url or "2021-04-13" in page.url


def test_a_month_the_oldest_and_a_second_site_can_be_chosen(page, says):
    page.goto("/search?q=ferry")
    for month, count in (
        (says("February 2021", "2021年2月"), 28),
        (says("March 2021", "2021年3月"), 31),
    ):
        page.locator(".periods").get_by_role("link", name=month).click()
        shows(page, count)
    page.get_by_role("link", name=says("Oldest", "最早"), exact=True).click()
    expect(page.locator("[data-list] h3").first).to_contain_text("w54a")
    page.locator("#filters").get_by_role("link", name="a.example").click()
    shows(page, 11)
    page.get_by_role("link", name=says("Add b.example", "加上 b.example")).click()
    shows(page, 21)
    page.get_by_role("link", name=says("Take away a.example", "去掉 a.example")).click()
    shows(page, 10)


def test_the_front_page_counts_its_own_period(page, says):
    page.goto("/")
    assert sum(map(int, page.locator("aside .tally i").all_text_contents())) == 7
    page.goto("/?day=2001-01-01")
    expect(page.locator("main")).not_to_contain_text("storyloom index")
    page.get_by_role("link", name=says("See the latest news", "查看最新新闻")).click()
    expect(page.locator(".card")).to_have_count(7)


def test_a_story_lists_every_report_and_leads_to_the_copy(page, says):
    page.goto("/story/mine")
    shows(page, 3)
    expect(page.locator("[data-list] article")).to_have_count(3)
    for address in (page.url, "/search?q=rescuers"):
        page.goto(address)
        page.get_by_text(says("also at 1 site", "另有 1 家网站刊登")).click()
        copy = page.locator(".reprints li")
        expect(copy).to_contain_text(says("6 Mar 2021 10:30", "2021年3月6日 10:30"))
        expect(copy.get_by_role("link")).to_have_attribute("href", "https://b.example/copy")


@pytest.mark.parametrize(
    ("mistake", "english", "chinese"),
    [
        ("&from=2021-02-30", "“2021-02-30” is not a day", "“2021-02-30”不是有效的日期"),
        ("+to:soon", "“soon” is not a day", "“soon”不是有效的日期"),
        ("&from=2021-03-02&to=2021-03-01", "first day is after", "开始日期晚于"),
        ("&page=9", "ends before page 9", "没有第 9 页"),
        ("&page=99999999", "ends before page", "没有第"),
        ("&topic=nothing", "That topic is not here", "找不到指定的专题"),
        ("&sort=best&meta.desk=1", "“sort=best” in the address", "“sort=best”无效"),
    ],
)
def test_a_mistake_is_named_and_the_search_is_kept(page, says, mistake, english, chinese):
    page.goto(f"/search?site=a.example&q=ferry{mistake}")
    expect(page.get_by_role("alert")).to_contain_text(says(english, chinese))
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("[name=q]").first).to_have_value(re.compile("^ferry"))
    shows(page, 34)
    page.get_by_role("link", name=says("Next", "下一页")).click()
    shows(page, 34)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_bad_date_is_mended_on_the_form(page, says):
    page.goto("/search?q=ferry&from=2021-02-30&to=2021-03-10")
    field = page.get_by_role("alert").locator("[aria-invalid]")
    expect(field).to_have_value("2021-02-30")
    field.fill("2021-03-01")
    page.keyboard.press("Enter")
    shows(page, 10)


def test_other_pages_forgive_too(page, says):
    for path in ("/story/mine?day=soon", "/story/mine?page=2", "/topic/mine?page=5000", "/?day=1"):
        page.goto(path)
        expect(page.get_by_role("alert")).to_be_visible()
        expect(page.locator("article").first).to_be_visible()
    for path, count in (("/search/?q=ferry", 100), ("/story/mine/?day=2021-03-06", 1)):
        page.goto(path)
        shows(page, count)
    assert page.goto("/topic/nothing/").status == 404
    expect(page.locator("h1")).to_have_text(says("There is no such topic", "找不到这个专题"))
    expect(page.locator("main")).not_to_contain_text("nothing")


def test_a_download_holds_what_is_shown_and_is_named_for_it(page, says):
    for address, name, ids in (
        ("/story/mine?day=2021-03-06", r"storyloom-.*Oskerby-mine.*-2021-03-06-pages", ["copy"]),
        ("/search?q=矿难&site=a.example", "storyloom-矿难-a-example-pages", ["inquiry"]),
    ):
        page.goto(address)
        with page.expect_download() as download:
            page.get_by_role("link", name="JSON Lines").click()
        assert re.fullmatch(rf"{name}\.jsonl", download.value.suggested_filename)
        lines = download.value.path().read_bytes().splitlines()
        assert [json.loads(line)["id"] for line in lines] == ids


def test_a_download_with_a_mistake_is_refused(http):
    status, headers, _ = http.send("GET", "/download?from=soon")
    assert (status, headers.get_content_type()) == (400, "text/html")


def test_a_feed_is_filled_after_reprints_are_dropped(http):
    feed = feedparser.parse(http.send("GET", "/api/atom?story=mine&size=2")[2])
    assert [entry.link.rpartition("/")[2] for entry in feed.entries] == ["late", "mine"]


@pytest.mark.parametrize("last", ["2021-01-18", "2021-02-20", "2021-04-15"])
def test_bars_fit_a_finger_on_a_phone(page, last):
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto(f"/search?q=ferry&to={last}")
    widths = [slot.bounding_box()["width"] for slot in page.locator(".slot:visible").all()]
    assert len(widths) > 5
    assert min(widths) >= 24


def test_a_topic_shows_the_days_that_it_is_sorted_by(browser, loom, tmp_path):
    pages = [page for page in sample_pages() if page["id"].startswith("en-")]
    loom.add([*pages, {"id": "late", "title": "Halden remembered", "published": "2026-03-25"}])
    loom.run("stories")
    loom.corrections.merge("late", "en-001")  # so that the first story ends after later ones
    loom.run("stories", "topics")
    topic = loom.story("en-001").topic
    firsts = [story.first for story in loom.topic(topic, sort="newest").stories]
    assert firsts != sorted(firsts, reverse=True)
    cli = Cli(tmp_path, STORYLOOM_DATA=str(loom.config.data))
    listed = cli("topic", topic, "--sort", "newest").stdout.partition("\nStories\n")[2]
    days = re.findall(r"^\d{4}-\d\d-\d\d", listed, re.MULTILINE)
    assert days == sorted(days, reverse=True) != []
    with browser.new_page() as page:
        page.set_content(create_app(loom).test_client().get(f"/topic/{topic}?sort=newest").text)
        margin = page.locator("[data-list] .clock:not(:empty)").all_text_contents()
    assert [int(day.split()[0]) for day in margin] == [int(day[-2:]) for day in dict.fromkeys(days)]


def test_the_command_line_prints_every_day_in_the_zone(tmp_path):
    cli = Cli(tmp_path, STORYLOOM_TIME_ZONE="Asia/Shanghai")
    late = {"title": "Walrus visits", "published": "2021-03-24T20:00:00Z"}
    cli("index", write_pages(tmp_path / "news.jsonl", [late]))
    for command in ("search", "trending"):
        printed = cli(command, "walrus").stdout.partition("Walrus visits")[2]
        assert re.findall(r"2021-03-\d\d", printed) == ["2021-03-25"] * 2


@both_stores
def test_copies_and_other_sites_are_found_in_any_store(loom):
    loom.add(reports()[-4:])
    loom.run("stories")
    text = create_app(loom).test_client().get("/search?q=rescuers&site=a.example").text
    assert 'href="https://b.example/copy"' in text
    assert "Add c.example" in text
