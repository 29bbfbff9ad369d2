import zipfile
from pathlib import Path

import pytest

from tests.indexer.test_exports import DAY, TEXT, TIME, TITLE, read, values
from tests.support import SHARED, needs_shared

PAGE = {"title": TITLE, "text": f"{TEXT}\nTalks resume.", "site": "Harbour Post", "published": TIME}
BODY = f'<p class="articleParagraph">{TEXT}</p><p class="articleParagraph">Talks resume.</p>'
CODED = {"HD": TITLE, "PD": "24 mars 2021", "ET": "10:15", "SN": "Harbour Post", "TD": BODY}
ROWS = "".join(
    f'<tr><td class="index">{code}</td><td>{value}</td></tr>' for code, value in CODED.items()
)
WHEN = "March 24, 2021 Wednesday 10:15 AM GMT"
NEXIS = ["1 of 2 DOCUMENTS", "Harbour Post", WHEN, TITLE, "BYLINE: A Reporter", "LENGTH: 9 words"]
NEXIS += [TEXT.replace(" at ", "\nat "), "Talks resume.", "LOAD-DATE: March 25, 2021", "Copyright"]
UNCODED = f"""<div class="article enArticle"><div id="hd"><b class="enHeadline">{TITLE}</b></div>
    <div>9 words</div><div>24 March 2021</div><div>10:15</div><div>Harbour Post</div>{BODY}</div>"""
XML = f"""<article><headline><paragraph>{TITLE}</paragraph></headline>
    <publicationDate><dateTime>{TIME}</dateTime></publicationDate>
    <sourceName>Harbour Post</sourceName>
    <leadParagraph><paragraph>{TEXT}</paragraph></leadParagraph>
    <tailParagraphs><paragraph>Talks resume.</paragraph></tailParagraphs></article>"""
DOWNLOADS = {
    "coded.html": f'<div class="article frArticle"><table>{ROWS}</table></div>' * 2,
    "uncoded.html": UNCODED * 2,
    "factiva.xml": f"<ppsArticleResponse>{XML * 2}</ppsArticleResponse>",
    "nexis.txt": "\n\n".join(["Download Request", *NEXIS * 2]),
    "nexis.html": "".join(f"<div>{block}</div>" for block in NEXIS * 2),
}


def word_file(path, lines):
    paragraphs = "".join(f"<p><r><t>{line}</t></r></p>" for line in lines)
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("word/document.xml", f'<document xmlns="w">{paragraphs}</document>')


@pytest.mark.parametrize("name", DOWNLOADS)
def test_each_article_of_a_download_is_a_page(name):
    Path(name).write_text(DOWNLOADS[name])
    assert values(read(name)[0], PAGE) == [PAGE, PAGE]


def test_a_folder_gives_its_nexis_files_and_no_other_documents():
    Path("in").mkdir()
    article = [TITLE, "Harbour Post", WHEN, "Byline: A Reporter", "Body", TEXT, "Talks resume."]
    word_file(
        "in/a.docx",
        ["Documents (1)", "25 March 2021", *article, f"Load-Date: {DAY}", "End of Document"],
    )
    word_file("in/letter.docx", ["Dear all"])
    pages, report = read("in")
    assert (values(pages, PAGE), pages[0].meta) == ([PAGE], {"author": "A Reporter"})
    assert (report.failed, report.skipped) == (0, {"files that no reader takes": 1})
    assert "a Word document" in read("in/letter.docx")[1].problems[0].cause


@needs_shared
@pytest.mark.parametrize(
    ("name", "count"),
    [("factiva.html", 2), ("factiva.xml", 3), ("nexis.txt", 10), ("nexis-uni.docx", 10)],
)
def test_real_downloads(name, count):
    pages, report = read(SHARED / "data/exports" / name)
    assert len({page.id for page in pages}) == count
    assert all(page.title and page.text and page.site and page.published for page in pages)
    assert not report.problems + report.warnings
