"""Exports in the layouts that news APIs, databases, monitors and crawlers write."""

import json
from pathlib import Path

import pytest

from storyloom.config import Config
from storyloom.indexer.pipeline import read_pages
from storyloom.indexer.records import ReadOptions
from storyloom.indexer.urls import url_id
from storyloom.plugins import press_archives, readers

CASES = Path(__file__).parents[1] / "data/cases"
READERS = {
    each.name: each for plugin in (readers, press_archives) for each in plugin.register_readers()
}
TITLE, TEXT = "Ferry strike halts harbour", "Crews walked out at dawn over pay."
URL, DAY, TIME = "https://a.example/n/1", "2021-03-24", "2021-03-24T10:15:00+00:00"
PAGE = {"title": TITLE, "text": TEXT, "url": URL, "published": TIME}


def read(path, limit=None, **columns):
    options = ReadOptions(columns=columns)
    return read_pages(Config(), READERS, [str(path)], options=options, limit=limit)


def written(content, name="news.json"):
    path = Path(name)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def values(pages, names=PAGE):
    return [{name: getattr(page, name) for name in names} for page in pages]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("export-chinese-crawler-names/cn-ctime.jsonl", {"published": TIME}),
        ("export-chinese-crawler-names/cn-list.csv", {"url": URL, "id": url_id(URL)}),
        ("export-elasticsearch/esdump.jsonl", PAGE | {"published": DAY, "id": "1"}),
        ("export-elasticsearch/essearch.json", PAGE | {"published": DAY, "id": "1"}),
        ("export-eventregistry/er.json", {"lang": "en", "published": f"{DAY}T09:45:00+00:00"}),
        ("export-eventregistry/er.jsonl", {"lang": "en", "published": f"{DAY}T09:45:00+00:00"}),
        ("export-gdelt-undated/gdelt.json", {"published": TIME}),
        ("export-newsapi-null-content/empty-content.json", PAGE),
        ("export-news-sitemap/sitemap.xml", PAGE | {"text": "", "published": DAY}),
        ("export-parquet/news.parquet", {"title": TITLE}),
        ("export-nyt/nyt.json", PAGE),
        ("export-nyt/nyt.jsonl", PAGE),
        ("export-wordpress-drafts/wp.xml", {"title": TITLE}),
        ("table-date-and-time-columns/cn-date-time.csv", {"published": TIME}),
        ("table-date-and-time-columns/date-time.csv", {"published": TIME}),
    ],
)
def test_each_export_gives_its_page(name, expected):
    pages, report = read(CASES / name)
    assert (values(pages, expected), report.problems) == ([expected], [])


def test_dates_as_twitter_and_chinese_sites_write_them():
    pages, _ = read(CASES / "table-date-spellings/dates.csv")
    assert [page.published[:16] for page in pages] == [f"{DAY}T10:05", f"{DAY}T13:30"]


def test_a_body_in_several_wrappers_is_whole():
    [page], _ = read(CASES / "html-split-body/split.html")
    assert len(page.text.splitlines()) == 12


def test_a_short_body_gets_a_second_opinion():
    rest = "".join(f'<p class="subscriber-only">Day {n} came. {TEXT} {TEXT}</p>' for n in range(9))
    head = f'<title>{TITLE}</title><meta property="og:type" content="article">'
    markup = f"<html><head>{head}</head><body><article><p>{TEXT} It rained.</p>{rest}</article>"
    [page], _ = read(written(markup, "news.html"))
    assert len(page.text.splitlines()) == 10


LAYOUTS = {
    "guardian": {"response": {"results": [{"webTitle": TITLE, "apiUrl": f"{URL}/api", "webUrl": URL,
        "webPublicationDate": TIME, "fields": {"trailText": "A short line.", "bodyText": TEXT}}]}},
    "wordpress": [{"title": {"rendered": TITLE}, "excerpt": {"rendered": "A short line."},
        "content": {"rendered": f"<p>{TEXT}</p>"}, "link": URL, "date": TIME}],
    "mongo": {"_id": {"$oid": "ab"}, "title": TITLE, "body": TEXT, "story_url": URL,
        "crawled_at": "2022-01-01", "created": {"$date": {"$numberLong": "1616580900000"}}},
    "solr": {"response": {"docs": [{name: [value] for name, value in PAGE.items()}]}},
    "graphql": {"data": {"posts": {"edges": [{"node": PAGE}]}}},
    "reddit": {"data": {"children": [{"data": {"title": TITLE, "selftext": TEXT, "url": URL,
        "created_utc": 1616580900.0}}]}},
    "titled list": {"title": "My export", "description": "All of it.", "articles": [PAGE]},
    "with related": PAGE | {"items": [{"title": "Another"}], "related": [{"title": "More"}]},
    "other things": {"source": {"title": "Post", "url": f"{URL}/about"},
        "image": {"url": f"{URL}/p"}, "doc": PAGE},
    "by value": {"title": TITLE, "text": TEXT, "a": URL, "b": TIME},
    "paragraphs": PAGE | {"text": None, "body": [{"type": "p", "text": TEXT}, {"type": "img"}]},
    "pandas": {name: {"0": value} for name, value in PAGE.items()},
    "pandas split": {"columns": list(PAGE), "data": [list(PAGE.values())]},
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_records_and_fields_are_found_wherever_they_nest(layout):
    pages, report = read(written(LAYOUTS[layout]))
    assert (values(pages), report.problems, report.warnings) == ([PAGE], [], [])


@pytest.mark.parametrize("content", [{"a1": PAGE, "b2": PAGE}, {"home": [PAGE], "sport": [PAGE]}])
def test_every_group_of_pages_is_read(content):
    assert values(read(written(content))[0]) == [PAGE, PAGE]


def test_a_table_with_unusual_names():
    table = f"Story Title,Hit Sentence,Link to Story,Date Posted\n{TITLE},{TEXT},{URL},{TIME}"
    assert values(read(written(table, "news.csv"))[0]) == [PAGE]


def test_a_spreadsheets_day_number_is_joined_with_its_time():
    [page], _ = read(written(f"Title,Date,Time\n{TITLE},44279,10:15", "news.csv"))
    assert page.published == TIME


def test_values_that_only_resemble_a_field_are_left_alone():
    others = {"domain": "sport", "public_id": 1616580900, "content_type": "text/html"}
    [page], _ = read(written({"title": TITLE, "image_url": URL, **others}))
    assert (page.site, page.published, page.text, page.url) == (None, None, "", None)


def test_a_guessed_url_that_pages_share_does_not_merge_them():
    pages, _ = read(written([{"title": title, "list_url": URL} for title in "AB"]))
    assert len({page.id for page in pages}) == 2


def test_map_takes_paths_and_refuses_one_that_matches_nothing():
    path = written([{"_source": {"text": "A"}}, {"_source": {"text": "B", "a": [{"b": TITLE}]}}])
    for mapped in ("a.0.b", "_source.a.b"):
        assert [page.title for page in read(path, title=mapped)[0]] == ["", TITLE]
    pages, report = read(path, title="a.c")
    assert not pages
    assert "no record has 'a.c'" in report.problems[0].cause


def test_a_field_that_most_pages_lack_is_reported_with_the_likely_column():
    path = written([{"title": TITLE, "text": TEXT, "crawled_at": TIME}] * 9)
    [warning] = read(path, limit=5)[1].warnings
    assert "5 of 5 pages have no date" in warning.cause
    assert "--map published=crawled_at" in warning.cause
    assert read(path, published="")[1].warnings == []


@pytest.mark.parametrize(
    ("content", "name"),
    [(b"%PDF-1.7\n", "PDF"), (b"{\\rtf1\\ansi}", "RTF"), (b"SQLite format 3\0", "SQLite"),
     (b"\x28\xb5\x2f\xfd\0", "Zstandard"), (b'<?xml version="1.0"?><opml/>', "OPML"),
     (b"<urlset><url><loc>x</loc></url></urlset>", "sitemap"), (b"PAR1\x15\0", "Parquet")],
)  # fmt: skip
def test_another_format_is_refused_by_its_name(content, name):
    for suffix in ("", ".csv", ".json", ".xml", ".html"):
        Path(f"news{suffix}").write_bytes(content)
        pages, report = read(f"news{suffix}")
        assert not pages
        assert name in report.problems[0].cause


@pytest.mark.parametrize(
    "form",
    ["<article><h2>{0}</h2><p>{1}</p></article>", "<html><title>{0}</title><p>{1}</p></html>\n"],
)
def test_a_file_of_many_articles_gives_many_pages(form):
    expected = [{"title": f"{TITLE} {n}", "text": " ".join([TEXT] * n)} for n in (5, 6)]
    path = written("".join(form.format(*page.values()) for page in expected), "news.html")
    assert values(read(path)[0], ("title", "text")) == expected
