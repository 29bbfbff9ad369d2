"""Nexis downloads: the Word files of Nexis Uni, and the text and HTML of the older service."""

import re
import zipfile
from collections.abc import Iterator
from io import BufferedReader, BytesIO
from typing import Any

from storyloom.indexer.readers.xml_text import parse_xml
from storyloom.indexer.streams import HEAD_BYTES, read_whole
from storyloom.plugins import InputError, Reading, Record
from storyloom.runtime.encodings import decode

_MAX_BYTES = 200_000_000
_COUNTER = r"(?:\d+ of \d+ DOCUMENTS?|Dokument \d+ von \d+|Document \d+ de \d+)"
_HAS_COUNTER = re.compile(rf"[\r\n>] *{_COUNTER} *[\r\n<]".encode())
_NEXT_DOCUMENT = re.compile(rf"^ *{_COUNTER} *$", re.MULTILINE)
# A table or JSON may quote a download.
_STARTS_AS_DATA = re.compile(rb'[^<\r\n]*[\[{,;"\t]')
_END = "End of Document"
_BODY = ("Body", "Textkörper", "Corps")
_LABELLED = re.compile(r"([A-ZÄÖÜ][\w-]{2,20}): *(.*)")
_HEAD_LABELS = {"byline", "section", "length", "dateline", "highlight", "autor", "rubrik", "länge"}
_FOOT_LABELS = {"load-date", "language", "publication-type", "graphic", "url", "update", "sprache"}
_FIELDS = {"byline": "author", "autor": "author", "section": "section", "rubrik": "section"}
_FIELDS |= {"language": "lang", "url": "url"}
_DATE_LINE = re.compile(r"(?:\w+,? )?(?:\w+ \d\d?,|\d\d?\.? \w+) (?:19|20)\d\d\b")


def is_nexis(head: bytes) -> bool:
    if not head.startswith(b"PK"):
        return not _STARTS_AS_DATA.match(head) and bool(_HAS_COUNTER.search(head))
    if b"word/" not in head:
        return False
    try:
        return len(head) >= HEAD_BYTES or _END in _word_paragraphs(head)
    except InputError:
        return False


def read_nexis(stream: BufferedReader, reading: Reading) -> Iterator[Record]:
    content = read_whole(stream, _MAX_BYTES)
    if content.startswith(b"PK"):
        documents = [
            part.split("\n") for part in "\n".join(_word_paragraphs(content)).split(_END)[:-1]
        ]
        articles = [_from_word([line for line in lines if line]) for lines in documents]
    else:
        parts = _NEXT_DOCUMENT.split(_plain_text(decode(content, reading.options.encoding)))[1:]
        articles = [_from_text(part) for part in parts]
    if not articles:
        raise InputError("it holds no Nexis articles")
    yield from (Record(fields, kind="page") for fields in articles)


def _word_paragraphs(content: bytes) -> list[str]:
    try:
        with zipfile.ZipFile(BytesIO(content)).open("word/document.xml") as member:
            markup = read_whole(member, _MAX_BYTES)
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"it is not a sound Word document: {error}") from None
    return [
        " ".join(
            "".join(
                (each.text or "")
                if each.tag.endswith("}t")
                else " " * each.tag.endswith(("}br", "}tab"))
                for each in paragraph.iter()
            ).split()
        )
        for paragraph in parse_xml(markup.decode(errors="replace")).iterfind(".//{*}p")
    ]


def _plain_text(text: str) -> str:
    """With an empty line between paragraphs."""
    if not text.lstrip().startswith("<"):
        return "\n".join(line.rstrip() for line in text.splitlines())
    from storyloom.indexer.html.tree import fragment_text

    return fragment_text(text).replace("\n", "\n\n")


def _from_word(lines: list[str]) -> dict[str, Any]:
    """The headline, source and date; labelled lines; "Body", and the text."""
    body = next((n for n, line in enumerate(lines) if line in _BODY), len(lines))
    # The first article follows a cover page, which has dates too.
    dated = max((n for n in range(2, body) if _DATE_LINE.match(lines[n])), default=2)
    head = dict(zip(("title", "site", "published"), lines[dated - 2 :], strict=False))
    return head | _rest(lines[dated + 1 : body], lines[body + 1 :])


def _from_text(document: str) -> dict[str, Any]:
    """The source and date; the headline; labelled lines, and the text."""
    blocks = [" ".join(block.split()) for block in document.split("\n\n") if block.strip()]
    dated = next((n for n, block in enumerate(blocks[:4]) if _DATE_LINE.match(block)), 1)
    head = {"site": " ".join(blocks[:dated][-1:]), "published": "".join(blocks[dated : dated + 1])}
    rest = blocks[dated + 1 :]
    labelled = [n for n, block in enumerate(rest[:8]) if _label(block) in _HEAD_LABELS]
    title, body = (labelled[0], labelled[-1] + 1) if labelled else (1, 1)
    return head | {"title": " ".join(rest[:title][-1:])} | _rest(rest[title:body], rest[body:])


def _rest(labelled: list[str], body: list[str]) -> dict[str, str]:
    ends = (
        n
        for n, line in enumerate(body)
        if line in ("Classification", "Graphic") or _label(line) in _FOOT_LABELS
    )
    end = next(ends, len(body))
    found = {
        _FIELDS[label]: line.partition(":")[2].strip()
        for line in labelled + body[end:]
        if (label := _label(line)) in _FIELDS
    }
    return found | {"text": "\n".join(body[:end])}


def _label(line: str) -> str:
    """In lower case. A sentence of the text may start with "Update:", so that needs capitals."""
    match = _LABELLED.fullmatch(line)
    return match[1].lower() if match and match[1] not in ("Update", "Graphic") else ""
