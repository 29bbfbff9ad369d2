import csv
import gzip
import io
import json
import subprocess
import sys
import zipfile
from datetime import date, datetime, timedelta
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from storyloom.config import Config
from storyloom.indexer import streams
from storyloom.indexer.columns import Columns
from storyloom.indexer.pipeline import read_pages
from storyloom.indexer.readers import json_text
from storyloom.indexer.records import ReadOptions, Record
from storyloom.plugins.readers import register_readers

READERS = {reader.name: reader for reader in register_readers()}
ROWS = [
    ["Headline", "正文", "Link", "Published At", "desk"],
    [
        "台风登陆广东沿海",
        '多地停课，"全力"防御。\n第二段; 完',
        "https://a.example/1",
        "2021-03-24 10:05",
        "气象",
    ],
    ["Strike ends, at last", "Ships move", "https://b.example/2", "2021-03-04 18:30", "port"],
]
OBJECTS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def delimited(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def read(content, name="news.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    pages, report = read_pages(Config(), READERS, [name], options=ReadOptions(**options))
    return [replace(page, source=None) for page in pages], report


def causes(*arguments, **options):
    return [(each.line, each.cause) for each in read(*arguments, **options)[1].problems]


def test_usual_names_are_fields_and_the_rest_is_meta():
    [page, _], _ = read(delimited())
    assert (page.title, page.text, page.url) == tuple(ROWS[1][:3])
    assert (page.published, page.meta) == ("2021-03-24T10:05:00+00:00", {"desk": "气象"})


SAVED = {
    "bom.csv": delimited().encode("utf-8-sig"),
    "gbk.csv": delimited().encode("gbk"),
    "unicode.txt": delimited(delimiter="\t").encode("utf-16"),
    "semicolons.csv": f"sep=;\n{delimited(delimiter=';')}",
    "bars.csv.gz": gzip.compress(delimited(delimiter="|", quoting=csv.QUOTE_ALL).encode()),
    "titled.csv": delimited([["Title", "March"], [], ROWS[0], ROWS[1], [""] * 5, ROWS[2]]),
    "joined.csv": f"{delimited(ROWS[:2])}\ufeff{delimited(ROWS[::2])}",
    "total.csv": delimited([*ROWS, ["", "", "", "", "2 rows"]]),
    "named-total.csv": delimited([*ROWS, ["合计：", "", "", "", "2"]]),
    "fenced.csv": f"```csv\n{delimited()}```\n",
    "book.xlsx": workbook(
        notes=[["Read me"]],
        news=[["March"], [], ROWS[0]]
        + [[*row[:3], datetime.fromisoformat(row[3]), row[4]] for row in ROWS[1:]],
    ),
    "no-suffix": workbook(news=ROWS),
    "array.json": json.dumps(OBJECTS, indent=2),
    "wrapped.json": json.dumps({"status": "ok", "articles": OBJECTS}),
    "pretty.jsonl": "\n".join(json.dumps(each, indent=1) for each in OBJECTS),
    "gbk.jsonl": "\r\n".join(json.dumps(each, ensure_ascii=False) for each in OBJECTS).encode(
        "gbk"
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_pages(name):
    pages, report = read(SAVED[name], name)
    assert (pages, report.problems) == (read(delimited())[0], [])


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("颱風登陸，花蓮停班停課", "big5"), ("Zürich’s café", "cp1252"), ("台风登陆广东", "gbk")],
)
def test_an_encoding_is_found_from_a_late_row(title, encoding):
    pages, _ = read(("title\n" + "plain words, in a row\n" * 2000 + title).encode(encoding))
    assert (pages[0].title, pages[-1].title) == ("plain words, in a row", title)


def test_a_damaged_byte_costs_its_row_and_garbles_no_other():
    pages, report = read("title\n台风登陆广东，多地停课\n".encode() + b"a\xff\n")
    assert [page.title for page in pages] == ["台风登陆广东，多地停课"]
    assert str(report.problems[0]).startswith("news.csv, line 3: not UTF-8")
    assert read("title\nПривет".encode("cp1251"), encoding="cp1251")[0][0].title == "Привет"


def test_a_column_is_the_id_only_when_mapped():
    table = "id,Wortlaut,title\n1,{},Dr\n"
    first, second = (read(table.format(word), columns={"title": "wortlaut"})[0][0] for word in "ab")
    assert first.id != second.id
    assert (first.title, first.meta) == ("a", {"id": "1", "title": "Dr"})
    assert read(table, columns={"id": "id"})[0][0].id == "1"
    assert "no column is named 'Nr'; there are: 'id'" in causes(table, columns={"id": "Nr"})[0][1]
    assert "'a', 'b'. Name one with --map" in causes("a;b\n1;2")[0][1]


def test_a_source_names_the_site_if_nothing_else_does():
    pages, _ = read("标题,来源,链接\n甲,新华网,\n乙,新华网,http://a.example/1")
    assert [page.site for page in pages] == ["新华网", "a.example"]


def test_a_likely_name_does_not_spoil_a_record():
    record = {
        "_id": {"oid": "1"},
        "title": "台风登陆",
        "content": [{"a": 1}],
        "language": "Chinese",
    }
    [page], _ = read(json.dumps(record), "a.jsonl")
    assert (page.lang, list(page.meta)) == ("zh", ["_id", "content"])


def test_a_stray_quote_or_separator_costs_one_row_at_most():
    table = 'title,desk\n"Open,a\n"Yes" she said,b\nOne, two,c\n"Two\nlines",d\nLast,e\n'
    pages, report = read(table)
    assert [page.title for page in pages] == ['"Yes" she said', "Two\nlines", "Last"]
    assert [problem.line for problem in report.problems] == [2, 4]


def test_html_becomes_text_and_text_stays():
    texts = {
        "<p>One &amp; <b>two</b></p><script>x()</script><p>三</p>": "One & two\n三",
        "AT&amp;T&#39;s": "AT&T's",
        "if a <b and c> d, see ?x=1&copy=2 &notit;": "if a <b and c> d, see ?x=1&copy=2 &notit;",
    }
    pages, _ = read(delimited([["text"], *zip(texts)]))
    assert [page.text for page in pages] == list(texts.values())


def dated(*dates):
    return delimited([["title", "date"], *enumerate(dates)])


def test_day_and_month_order_is_the_whole_columns():
    def days(*dates, **options):
        return [page.published[5:10] for page in read(dated(*dates), **options)[0]]

    assert days("03/04/2021", "2021-01-02", "24/03/2021") == ["04-03", "01-02", "03-24"]
    assert days("3/4/21 10:05", "3/24/21 10:05") == ["03-04", "03-24"]
    assert days("03/04/2021", date_order="mdy") == ["03-04"]
    assert days("03/04/2021", "05/05/2021") == ["05-05"]
    assert "--date-order" in causes(dated("03/04/2021"))[0][1]
    mixed = causes(dated("24/03/2021", "03/04/2021", "03/24/2021"))
    assert len(mixed) == 3 and "'03/24/2021' in line 4" in mixed[0][1]


def test_a_date_far_ahead_is_reported_and_left_off():
    tomorrow = str(date.today() + timedelta(1))
    pages, report = read(dated("2921-03-24", tomorrow))
    assert [page.published for page in pages] == [None, tomorrow]
    assert pages[0].meta == {"published_as_written": "2921-03-24"}
    assert ([warning.line for warning in report.warnings], report.failed) == ([2, None], 0)


def test_every_sheet_is_read_and_named_in_problems():
    book = workbook(a=[["title"], [2021]], b=[[], [], [None, "title", "date"], [None, "x", "soon"]])
    pages, report = read(book, "b.xlsx")
    assert [page.title for page in pages] == ["2021", "x"]
    assert str(report.warnings[2]).startswith("b.xlsx, sheet b, line 4: `published`")
    assert not causes(book, "b.xlsx", sheet="a")
    assert "not a sound workbook" in causes(book[:-99], "b.xlsx")[0][1]


def test_archives_that_swell_are_refused(monkeypatch):
    monkeypatch.setattr(streams, "_EXPANSION_ALLOWANCE", 100_000)
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 3_000_000)
    assert "200 times" in causes(zipped.getvalue(), "b.xlsx")[0][1]
    assert "200 times" in causes(gzip.compress(b" " * 3_000_000), "a.jsonl.gz")[0][1]


def test_a_json_array_streams_and_keeps_what_precedes_damage(monkeypatch):
    objects = [{"title": f"😀 {number}", "flag": False} for number in range(40)]
    text = json.dumps(objects, indent=1)
    for piece in range(1, 30):
        monkeypatch.setattr(json_text, "HEAD_BYTES", piece)
        pages, report = read(text, "a.json")
        assert (len(pages), report.failed) == (40, 0)
    pages, report = read(text[:-20], "a.json")
    assert (len(pages), report.problems[0].line) == (39, 160)
    assert "ends inside an array" in causes(text[:-1], "a.json")[0][1]


def test_a_dry_run_shows_the_first_pages_and_stores_nothing(cli, tmp_path):
    (tmp_path / "a.csv").write_text("Wortlaut,desk\n" + "Red \x1b[31m,port\n" * 99)
    shown = cli("index", "a.csv", "--dry-run", "--map", "title=Wortlaut").stdout
    assert shown.count("title      Red  [31m\n") == shown.count("meta.desk  port") == 5
    assert not (tmp_path / "storyloom-data").exists()


def test_json_lines_load_no_other_formats_libraries(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"title": "x"}')
    script = "import sys, storyloom.cli.main as m; m.cli(['index', 'a.jsonl'])"
    done = subprocess.run(
        [sys.executable, "-Ximporttime", "-c", script], capture_output=True, text=True
    )
    assert "1 added" in done.stdout
    for library in ("selectolax", " feedparser", "calamine", "xlsxwriter", "warcio", "protego"):
        assert library not in done.stderr


CELLS = st.text('ab ,;\t|"\n台=', max_size=8).filter(str.strip)


@settings(max_examples=60)
@given(st.lists(st.tuples(CELLS, CELLS), max_size=4), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_writes_is_read_back(rows, separator):
    pages, report = read(delimited([("title", "note"), *rows], delimiter=separator))
    assert not report.failed
    assert [(page.title, page.meta["note"]) for page in pages] == [
        (a.strip(), b.strip()) for a, b in rows
    ]


PIECES = [
    b"title",
    b"date",
    b",",
    b"\t",
    b'"',
    b"\n",
    b"\xff",
    b"\0",
    b"3/4/21",
    b"{",
    b"}",
    b"[",
    b"]",
    b":",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(["a.csv", "a.json", "a"]))
def test_no_bytes_crash_a_reader(pieces, name):
    assert not [cause for _, cause in causes(b"".join(pieces), name) if "failed" in cause]


@given(
    st.lists(
        st.text(max_size=5) | st.sampled_from(["id", "Title", "title", "标题", "date", "BODY"])
    )
)
def test_every_column_ends_in_exactly_one_place(names):
    row = {name: f"cell {number}" for number, name in enumerate(names)}
    fields = Columns({}).sort(Record(row, kind="row"))
    assert sorted([*fields.known.values(), *fields.meta.values()]) == sorted(row.values())
    assert "id" not in fields.known
