import csv
import io
import json
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyloom.errors import InputError
from storyloom.exporting import csv_bytes, export, rows, spreadsheets, tables
from storyloom.search.request import Filters
from tests.engines import both_stores
from tests.support import hit_ids

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "＝1", "{=A1}", "<r><f>1</f></r>", "internal:A1"]


def exported(loom, what, form, query="", **filters):
    content = b"".join(loom.export(what, query, format=form, **filters))
    if form == "jsonl":
        return [json.loads(line) for line in content.splitlines()]
    if form == "csv":
        assert content.startswith(b"\xef\xbb\xbf")
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    found = []
    for sheet in openpyxl.load_workbook(io.BytesIO(content)):
        assert all(cell.data_type != "f" and not cell.hyperlink for row in sheet for cell in row)
        header, *cells = sheet.values
        found += [dict(zip(header, row, strict=True)) for row in cells]
    return found


@both_stores
@pytest.mark.parametrize("form", ["jsonl", "csv", "xlsx"])
def test_every_match_is_written_with_its_story(sample, form, monkeypatch):
    monkeypatch.setattr(rows, "_CHUNK_PAGES", 4)
    monkeypatch.setattr(spreadsheets, "SHEET_ROWS", 6)
    groups = {group.id: group for group in sample.search("port", lang="en", size=999).groups}
    pages = exported(sample, "pages", form, "port", lang="en")
    assert sorted(page["id"] for page in pages) == sorted(
        hit_ids(sample, "port", lang="en", fold=False)
    )
    assert len(pages) > 10
    for page in pages:
        group = groups[page["story"]]
        assert (page["story_label"], int(page["story_size"])) == (group.label, group.size)
        assert page["topic_label"] == sample.topic(page["topic"]).label
    assert {
        row["story"]: (int(row["pages"]), int(row["site_count"]), str(row["first"])[:10])
        for row in exported(sample, "stories", form, "port", lang="en")
    } == {id: (group.count, group.site_count, group.first) for id, group in groups.items()}


@both_stores
def test_reprints_are_marked(sample):
    marked = {page["id"]: page["reprint_of"] for page in exported(sample, "pages", "csv")}
    assert any(marked.values())
    assert marked == {page.id: page.reprint_of or "" for page in sample.export_pages()}


def test_the_users_columns_come_back_under_their_names(open_loom, monkeypatch):
    monkeypatch.setattr(tables, "MAX_EXTRA_COLUMNS", 4)
    loom = open_loom(time_zone="Asia/Shanghai")
    first = {"title": "a", "published": "2021-03-24T18:05:00Z", "story": "mine", "tags": ["x", "y"]}
    loom.add([first, {"title": "b", "big": 2**70, "views": -5, "fifth": 1}])
    one, two = exported(loom, "pages", "xlsx")
    assert (one["published"], one["day"]) == (datetime(2021, 3, 25, 2, 5), datetime(2021, 3, 25))
    assert (one["meta.story"], one["tags"], one["views"]) == ("mine", "x, y", None)
    assert (two["big"], two["views"], two["meta"]) == (str(2**70), -5, '{"fifth":1}')


def test_no_cell_becomes_a_formula_or_outgrows_excel(loom):
    long = "😀" * 20_000
    loom.add(
        [*({"title": text, "=key": text} for text in FORMULAS), {"title": "\x07", "text": long}]
    )
    *pages, last = exported(loom, "pages", "xlsx")
    assert [page["title"] for page in pages] == [page["=key"] for page in pages] == FORMULAS
    *pages, last_in_csv = exported(loom, "pages", "csv")
    assert [page["'=key"] for page in pages[:5]] == [f"'{text}" for text in FORMULAS[:5]]
    assert last["text"] == last_in_csv["text"] == long[:16_383] + "…"


@given(st.lists(st.text('=+-@ \t\r\n",;a', max_size=5), min_size=1, max_size=4))
def test_csv_cells_keep_their_text_and_never_start_a_formula(texts):
    [cells] = csv.reader(io.StringIO(b"".join(csv_bytes([texts])).decode("utf-8-sig"), newline=""))
    assert [cell.removeprefix("'") for cell in cells] == texts
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_json_lines_read_back_unchanged(loom, tmp_path):
    (tmp_path / "a.csv").write_text("id,text,source\n7,<p>Write &lt;p&gt;Hi&lt;/p&gt;</p>,Wire")
    loom.index("a.csv")
    (tmp_path / "out.jsonl").write_bytes(b"".join(loom.export()))
    assert loom.index("out.jsonl").unchanged == 1
    [line] = export(loom.searcher, "pages", Filters(), "jsonl", sources=False)
    assert (json.loads(line)["text"], json.loads(line)["source"]) == ("Write <p>Hi</p>", None)


def test_a_bad_filter_is_refused_before_any_byte(loom):
    with pytest.raises(InputError, match="filter_fields"):
        loom.export(meta={"desk": "port"}, format="csv")
    assert exported(loom, "pages", "xlsx") == exported(loom, "stories", "csv") == []


def test_from_a_spreadsheet_to_a_report(cli, tmp_path):
    (tmp_path / "in.csv").write_text(
        "标题,日期\n台风登陆,2021/3/24\n台风减弱,2021/3/26\n港口复工,2021/3/24"
    )
    cli("index", "in.csv")
    cli("export", "pages", "台风", "--to", "2021-03-25", "--output", "out.xlsx")
    _, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert {"台风登陆", datetime(2021, 3, 24)} <= set(row)
    assert "cannot write" in cli("export", "pages", "--output", "no/out.csv", status=1).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "in.csv",
        "out.xlsx",
        "storyloom-data",
    ]
