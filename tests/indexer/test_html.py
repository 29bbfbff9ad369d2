import gzip
import json
import statistics
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.reading import body_f1
from storyloom.config import Config
from storyloom.indexer import intake
from storyloom.indexer.cleaning import PageCleaner
from storyloom.indexer.html.page import extract
from storyloom.indexer.html.tree import bare
from storyloom.runtime import workers
from tests.support import SHARED, needs_shared
from tests.websites import PARAGRAPHS, article

CHINESE = """<html><head><meta charset="utf-8">
<title>台风登陆：沿海1-2级响应_国内频道_潮汐网</title></head>
<body><div>今天是2024年1月1日</div><table><tr><td><b>台风登陆：沿海1-2级响应</b></td></tr>
<tr><td>2021年03月24日10:05 来源：潮汐日报 作者：林小舟</td></tr>
<tr><td>台风今天凌晨在沿海登陆，当地的学校已经全部停课。<br><br>
气象台说，2019年8月1日以来这是最强的一次。<br>
（责任编辑：某某）</td></tr></table>
<ul><li><a href="/2">另一条新闻的标题，也很长很长很长很长。</a></li></ul>"""


def fields(markup, url=None):
    return extract(markup, url)[0]


def linked_data(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def test_a_page_with_metadata():
    story = {
        "@type": "NewsArticle",
        "datePublished": "2021-03-24T10:05:00-04:00",
        "dateModified": "2021-04-01T00:00:00Z",
        "author": [{"@id": "#a"}],
    }
    head = linked_data({"@graph": [story, {"@id": "#a", "name": "Staff"}]})
    head += (
        '<link rel="canonical" href="/story"><meta property="og:image" content="//i.example/1.jpg">'
    )
    comments = (
        "<div id=comments>"
        + "<p>What a long comment this is, and it goes on and on.</p>" * 9
        + "</div>"
    )
    assert fields(article(head=head, body=comments), "https://a.example/amp/story") == {
        "url": "https://a.example/story",
        "title": "Harbour strike ends after nine days",
        "text": "\n".join(PARAGRAPHS),
        "published": "2021-03-24T10:05:00-04:00",
        "author": "Staff",
        "image": "https://i.example/1.jpg",
    }


def test_a_chinese_page_in_another_encoding_than_it_claims(open_loom, tmp_path):
    saved = "<!-- saved from url=(0024)http://m.tide.example.cn/1 -->"
    (tmp_path / "a.html").write_bytes((saved + CHINESE).encode("gbk"))
    (tmp_path / "a_files").mkdir()
    (tmp_path / "a_files/advert.html").write_text(article())
    loom = open_loom(".data", site_time_zones={"example.cn": "Asia/Shanghai"})
    loom.index(tmp_path)
    [page] = loom.export_pages()
    assert (page.title, page.site) == ("台风登陆：沿海1-2级响应", "example.cn")
    assert (page.published, page.meta) == ("2021-03-24T10:05:00+08:00", {"author": "林小舟"})
    assert [line[:4] for line in page.text.split("\n")] == ["台风今天", "气象台说"]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        (
            "COVID-19 cases fall - again, say doctors in the north - Tide",
            "COVID-19 cases fall - again, say doctors in the north",
        ),
        ("专栏|港口恢复运行的九天--潮汐网", "专栏|港口恢复运行的九天"),
        ("港口恢复运行 工人复工 潮汐新闻网", "港口恢复运行 工人复工"),
    ],
)
def test_a_title_loses_only_the_sites_suffix(title, expected):
    assert fields(f"<title>{title}</title>")["title"] == expected


@pytest.mark.parametrize(
    ("head", "body", "expected"),
    [
        ('<meta name="pubdate" content="2021-03-24">', "2021-03-24 10:05", "2021-03-24T10:05:00"),
        (
            '<meta property="article:modified_time" content="2021-03-25T01:00:00Z">',
            "",
            "2021-03-25T01:00:00+00:00",
        ),
        (
            '<meta name="date" content="0001-01-01">',
            "By Staff | March 24, 2021 3:05 p.m.",
            "2021-03-24T15:05:00",
        ),
        ("", "03/04/2021", None),
        ("", "", None),
    ],
)
def test_the_time_of_publication(head, body, expected):
    assert fields(article(head=head, body=body))["published"] == expected


@pytest.mark.parametrize("canonical", ["https://a.example/", "/read.php", "javascript:go()"])
def test_a_canonical_url_that_all_articles_share_is_ignored(canonical):
    url = "https://a.example/read.php?id=7"
    assert fields(article(head=f'<link rel=canonical href="{canonical}">'), url)["url"] == url


def test_pages_past_the_limits_are_refused_and_the_rest_kept(loom, tmp_path):
    pages = {"deep": "<div>" * 99_000, "large": "x" * 16_000_001, "good": article(), "blank": "<p>"}
    for name, markup in pages.items():
        (tmp_path / f"{name}.html").write_text(markup)
    report = loom.index(*(f"{name}.html" for name in pages))
    assert (report.added, report.skipped) == (1, {"web pages with no text": 1})
    assert [problem.cause[16:] for problem in report.problems] == [
        "the HTML is nested over 4,000 levels deep",
        "it is over 16 MB",
    ]


def warc_record(url, body, kind="response", status="200 OK", headers="Content-Type: text/html"):
    block = f"HTTP/1.1 {status}\r\n{headers}\r\n\r\n".encode() + body
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nContent-Length: {len(block)}"
    )
    return f"{head}\r\n\r\n".encode() + block + b"\r\n\r\n"


def crawl(count):
    story = article(head='<meta property="og:type" content="article">').encode()
    return [
        warc_record("https://a.example/", b"", "request"),
        warc_record("https://a.example/", story),
        warc_record("https://a.example/old", b"", status="301 Moved"),
        warc_record("https://a.example/a.png", b"", headers="Content-Type: image/png"),
        warc_record("https://a.example/z", gzip.compress(story), headers="Content-Encoding: gzip"),
        *(warc_record(f"https://a.example/{number}", story) for number in range(count)),
    ]


def test_a_crawl_keeps_its_articles_in_order_on_several_cores(open_loom, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_CHARACTERS_BEFORE_POOL", 0)
    monkeypatch.setattr(intake, "_DEFERRED_BYTES", 10_000)
    (tmp_path / "a.warc.gz").write_bytes(b"".join(map(gzip.compress, crawl(20))))
    loom = open_loom(index={"workers": 2})
    report = loom.index("a.warc.gz")
    assert (report.failed, list(report.skipped.values())) == (0, [1, 1, 1, 1])
    assert [page.url.rpartition("/")[2] for page in loom.export_pages()] == [
        "z",
        *map(str, range(20)),
    ]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("ending", [lambda record: record[:-100], lambda _: b"Rubbish\r\n"])
def test_a_damaged_crawl_keeps_what_it_had(loom, tmp_path, pack, ending):
    *sound, last = map(pack, crawl(2))
    (tmp_path / "a.warc").write_bytes(b"".join(sound) + ending(last))
    report = loom.index("a.warc")
    assert (report.added, report.failed) == (2, 1)
    assert "cannot read it" in report.problems[0].cause


KEYS = ["@type", "@graph", "@id", "name", "url", "author", "headline", "datePublished", "image"]
JSON = st.recursive(
    st.none()
    | st.integers()
    | st.text(max_size=9)
    | st.sampled_from(["NewsArticle", "//[", "2021-03-24"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(KEYS),
            inner,
        )
    ),
    max_leaves=12,
)
MARKUP = st.sampled_from(
    [
        *("<title>", "</title>", "<h1>", "</h1>", "<p>", "<div class=comments>", "</div>", "<br>"),
        *("<a href=x>", "<meta name content>", "<link rel=canonical href=//[>", "<time datetime>"),
        *(
            "<frameset>",
            "<body class=cookie>",
            "<svg>",
            "<!--",
            " | ",
            "_",
            "台风网",
            "2021-13-45 99:99",
        ),
        *("<html hidden lang>", "<article>", "<div class=content>", PARAGRAPHS[0]),
    ]
)


@given(st.lists(MARKUP, max_size=15), JSON)
def test_no_markup_crashes_the_extraction(pieces, data):
    found = fields(
        linked_data(data) + linked_data({"@type": "Article", "author": data}) + "".join(pieces)
    )
    page = PageCleaner(Config())(found | {"text": "x"}, None)
    assert page.url is None or page.url.startswith("http")
    assert "\0" not in found["text"]


@needs_shared
def test_real_pages_reach_the_quality_floors(loom):
    folder = SHARED / "data/html"
    assert not loom.index(folder / "pages", SHARED / "data/warc").failed
    pages = {Path(page.source).name: page for page in loom.export_pages()}
    right, bodies = [], []
    for gold in map(json.loads, (folder / "gold.jsonl").read_bytes().splitlines()):
        page = pages[Path(gold["file"]).name]
        right += [bare(page.title) == bare(gold["title"])] if gold["title"] else []
        right += (
            [(page.published or "")[:10] == gold["published"][:10]] if gold["published"] else []
        )
        bodies += [body_f1(page.text, gold["body"])] if gold["body"] else []
        original = gzip.decompress((folder / gold["file"]).read_bytes()).decode(
            gold["encoding"], "replace"
        )
        assert len(set(page.text) - set(original)) < 10, gold["file"]  # entities add a few
    assert statistics.mean(right) >= 0.92
    assert statistics.mean(bodies) >= 0.90
