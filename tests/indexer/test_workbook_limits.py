"""Small files whose values span a huge rectangle."""

import io
import zipfile

import openpyxl
import pytest
import xlwt

from tests.indexer.test_tables import read


def xlsx(cells):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for (row, column), value in cells.items():
        book.active.cell(row, column, value)
    book.save(content)
    return content.getvalue()


def xls(cells, sheets=1):
    book, content = xlwt.Workbook(), io.BytesIO()
    for number in range(sheets):
        sheet = book.add_sheet(str(number))
        for (row, column), value in cells.items():
            sheet.write(row - 1, column - 1, value)
    book.save(content)
    return content.getvalue()


def ods(*rows):
    """Each row is (its repeats, its cell's repeats, the cell's text)."""
    table = "".join(
        f'<table:table-row table:number-rows-repeated="{down}"><table:table-cell '
        f'table:number-columns-repeated="{across}" office:value-type="string">'
        f"<text:p>{text}</text:p></table:table-cell></table:table-row>"
        for down, across, text in rows
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<a><table:table table:name="a">{table}</table:table></a>')
    return content.getvalue()


TABLE = {(1, 1): "title", (2, 1): "Strike ends"}
HEADER = (1, 1, "title")
HUGE = {
    "far.xlsx": lambda: xlsx(TABLE | {(6000, 16384): "x"}),
    "far.xls": lambda: xls(TABLE | {(65536, 256): "x"}),
    "sheets.xls": lambda: xls(TABLE | {(20000, 256): "x"}, sheets=5),
    "repeats.ods": lambda: ods(HEADER, (3000, 16000, "x")),
    "long.ods": lambda: ods(HEADER, (1000, 100, "x" * 10_000)),
}
SOUND = {
    "plain.xls": lambda: xls(TABLE),
    "plain.ods": lambda: ods(HEADER, (1, 1, "Strike ends")),
    "note.xlsx": lambda: xlsx(TABLE | {(1, 700): "note", (5000, 700): "x"}),
    "low.xlsx": lambda: xlsx(
        {(10**6, 1): "title", (10**6, 16384): "x", (10**6 + 1, 1): "Strike ends"}
    ),
}


@pytest.mark.parametrize("name", HUGE)
def test_a_small_workbook_that_asks_for_gigabytes_is_refused(name):
    pages, report = read(HUGE[name](), name)
    assert not pages
    assert "delete any value far outside the table" in report.problems[0].cause


@pytest.mark.parametrize("name", SOUND)
def test_a_sparse_workbook_within_the_limit_is_read(name):
    pages, report = read(SOUND[name](), name)
    assert ([page.title for page in pages], report.problems) == (["Strike ends"], [])
