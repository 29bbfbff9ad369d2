"""Factiva's XML, and its HTML with or without field codes."""

import re
from collections.abc import Iterator
from io import BufferedReader
from typing import Any
from xml.etree.ElementTree import Element as XmlElement

from storyloom.indexer.html.tree import Element, lines_of, one_line, parse
from storyloom.indexer.readers.xml_text import parse_xml
from storyloom.indexer.streams import read_whole
from storyloom.plugins import InputError, Reading, Record
from storyloom.runtime.encodings import decode

_MAX_BYTES = 64_000_000
_XML_FIELDS = {"id": "accessionNo", "title": "headline", "site": "sourceName"}
_XML_FIELDS |= {"lang": "baseLanguage", "author": "byline", "section": "sectionName"}
_CODES = {"title": "HD", "site": "SN", "lang": "LA", "author": "BY", "section": "SE"}
_WORD_COUNT = re.compile(r"[\d,. ]+ ?[^\W\d]+")
_CLOCK = re.compile(r"\d\d?:\d\d")
_ACCESSION = re.compile(r"\w+ ([A-Za-z0-9]{25})")


def read_factiva(stream: BufferedReader, reading: Reading) -> Iterator[Record]:
    text = decode(read_whole(stream, _MAX_BYTES), reading.options.encoding)
    if "<ppsArticleResponse" in text:
        articles = [_from_xml(each) for each in parse_xml(text).iterfind(".//{*}article")]
    else:
        found = parse(text).css("div.article[class*=Article]")
        articles = [_from_html(each) for each in found]
    if not articles:
        raise InputError("it holds no Factiva articles")
    for fields in articles:
        yield Record({name: value for name, value in fields.items() if value}, kind="page")


def _from_xml(article: XmlElement) -> dict[str, Any]:
    def texts(path: str) -> list[str]:
        return [one_line("".join(each.itertext())) for each in article.iterfind(path)]

    return {field: " ".join(texts(f"{{*}}{tag}")) for field, tag in _XML_FIELDS.items()} | {
        "text": "\n".join(texts("{*}leadParagraph/*") + texts("{*}tailParagraphs/*")),
        "published": "".join(texts("{*}publicationDate")),
        "tags": texts("{*}newsSubject/{*}name"),
    }


def _from_html(article: Element) -> dict[str, Any]:
    lines = lines_of(article)
    coded = {
        code.text().strip(): one_line(value.text())
        for code in article.css("td.index")
        if code.parent and (value := code.parent.css("td")[-1])
    } or _by_position(article)
    paragraphs = article.css(".articleParagraph")
    number = _ACCESSION.fullmatch(coded.get("AN") or (lines[-1] if lines else ""))
    return {field: coded.get(code) for field, code in _CODES.items()} | {
        "id": number and number[1],
        "text": "\n".join(line for each in paragraphs for line in lines_of(each)),
        "published": f"{coded.get('PD', '')} {coded.get('ET', '')}".strip(),
    }


def _by_position(article: Element) -> dict[str, str]:
    """Without codes, the count of words is followed by the day, perhaps a time, and the source."""
    lines = [one_line(each.text()) for each in article.css("div:not(.article, #hd)")]
    start = next((n for n, line in enumerate(lines) if _WORD_COUNT.fullmatch(line)), len(lines))
    after = lines[start + 1 :]
    codes = ("PD", "ET", "SN") if after[1:] and _CLOCK.match(after[1]) else ("PD", "SN")
    marked = {"HD": article.css_first("[class*=Headline]"), "BY": article.css_first(".author")}
    found = {code: one_line(element.text()) for code, element in marked.items() if element}
    return found | dict(zip(codes, after, strict=False))
