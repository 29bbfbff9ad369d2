"""Feeds with the faults that real ones have. Each case is served, polled, changed and polled."""

from pathlib import Path

import pytest

from tests.websites import PARAGRAPHS, article, rss, website

CASES = Path(__file__).parents[1] / "data/cases"


@pytest.fixture
def site():
    with website() as site:
        yield site


@pytest.fixture
def follow(open_loom, site):
    loom = open_loom(
        jobs={"feeds": {"host_pause_seconds": 0}}, index={"allowed_networks": ["127.0.0.1"]}
    )

    def follow(*polls, full_text=False):
        if isinstance(polls[0], str) and "<" not in polls[0]:
            folder = CASES / f"feed-{polls[0]}"
            site.routes |= {f"/{page.name}": page.read_bytes() for page in folder.glob("*.html")}
            polls = [path.read_bytes() for path in sorted(folder.glob("poll*.xml"))]
            polls = [each.replace(b"BASE", site.url.encode()) for each in polls]
        loom.feeds.add(f"{site.url}/feed", full_text=full_text)
        for content in polls:
            site.routes["/feed"] = content
            follow.report = loom.feeds.poll(loom.feeds.all())
        return sorted(loom.export_pages(), key=lambda page: (page.url, page.title))

    return follow


@pytest.mark.parametrize(
    ("case", "field", "expected"),
    [
        ("aggregator-site", "site", ["harbourpost.example", "citywire.example"]),
        (
            "aggregator-site",
            "title",
            ["Ferry strike halts harbour", "Crews walk out on Lanmouth ferries"],
        ),
        ("aggregator-site", "text", ["", ""]),
        ("declared-encoding", "title", ["Паромы снова вышли в море"]),
        (
            "local-month-undated",
            "published",
            [*(f"2021-03-24T20:19:00+0{h}:00" for h in "881"), None],
        ),
        (
            "one-link-overwrites",
            "published",
            ["2021-03-24T10:00:00+00:00", "2021-07-20T10:00:00+00:00"],
        ),
        ("photo-caption", "text", ["Crews walked out at dawn."]),
        (
            "rotating-link-stale",
            "url",
            [f"https://mp.chat.example/s?src=11&timestamp=200&signature=s{n}200" for n in "123"],
        ),
        ("slug-fixed", "url", ["https://a.example/build-ferry"]),
        ("text-title-stripped", "title", ["Browsers drop <b> and </b> tags"]),
        ("wrong-date-sticks", "published", ["2021-03-24T10:00:00+00:00"] * 3),
        ("wrong-date-sticks", "meta", [{}] * 3),
        (
            "zone-ignored",
            "published",
            [
                f"2021-03-24T{end}:00"
                for end in ("20:19:00-07", "08:19:00+09", "08:19:00+11", "01:19:00+03")
            ],
        ),
    ],
)
def test_the_right_value_is_stored(follow, case, field, expected):
    assert [getattr(page, field) for page in follow(case)] == expected


def test_a_date_that_cannot_be_read_is_warned_of(follow):
    follow("local-month-undated")
    [warning] = follow.report.pages.warnings
    assert "3月24日 20:19" in warning.cause


def test_a_check_for_robots_does_not_replace_the_text(follow):
    [page] = follow("challenge-page", full_text=True)
    assert page.text.startswith("Crews walked out at dawn")
    assert "robots" in str(follow.report.incomplete)


def test_nor_does_any_other_page_that_is_not_the_article(follow, site):
    site.routes["/a"] = "<title>Anmeldung</title><p>Bitte melden Sie sich an, um weiterzulesen.</p>"
    item = {"title": "Ferry strike halts harbour", "link": "/a", "description": "Crews left."}
    assert [page.text for page in follow(rss(item), full_text=True)] == ["Crews left."]


def test_a_corrected_date_leaves_the_full_text(follow, site):
    site.routes["/a"] = article()
    polls = [rss({"title": "One", "link": "/a", "pubDate": f"2021-03-{day}"}) for day in (24, 14)]
    [page] = follow(*polls, full_text=True)
    assert (page.published, page.text) == ("2021-03-14", "\n".join(PARAGRAPHS))


@pytest.mark.parametrize(("link", "pages"), [("/status", 2), ("/news/56501234", 1)])
def test_a_rewritten_article_is_told_from_the_next_notice(follow, link, pages):
    items = [
        {"title": word, "description": f"{word}.", "link": link, "pubDate": f"2021-03-24 {hour}:00"}
        for word, hour in (("Closed", 10), ("Open", 12))
    ]
    assert len(follow(*map(rss, items))) == pages


@pytest.mark.parametrize(
    ("header", "declared", "real"),
    [("koi8-r", "", "koi8-r"), ("", "koi8-r", "koi8-r"), ("iso-8859-1", "windows-1251", "utf-8")],
)
def test_a_declared_encoding_counts_unless_it_is_wrong(follow, header, declared, real):
    title = "Паромы снова вышли в море"
    feed = (
        f'<?xml version="1.0" encoding="{declared}"?><rss><item><title>{title}</title></item></rss>'
    )
    [page] = follow((200, {"Content-Type": f"text/xml; charset={header}"}, feed.encode(real)))
    assert page.title == title
