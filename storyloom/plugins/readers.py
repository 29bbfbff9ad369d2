"""The built-in readers, as a plugin. Each one's libraries load when it is first used."""

import re

from storyloom.plugins import Reader, hookimpl
from storyloom.runtime.lazy import lazy


def _reader(
    name: str, suffixes: str, function: str, start: str | None = None, claim: bytes | None = None
) -> Reader:
    module, _, function = f"storyloom.indexer.{function}".rpartition(".")
    recognises = re.compile(start, re.DOTALL).match if start else None
    claims = re.compile(claim, re.DOTALL).match if claim else None
    return Reader(name, tuple(suffixes.split()), lazy(module, function), recognises, claims)


@hookimpl
def register_readers() -> list[Reader]:
    prolog = r"(?:<\?.*?>\s*|<!--.*?-->\s*|<!doctype (?:[^>\[]|\[.*?\])*>\s*)*+"
    return [
        _reader("jsonl", ".jsonl .ndjson", "readers.json_text.read_json"),
        _reader("json", ".json", "readers.json_text.read_json", r"\{|\[\s*[{\]]"),
        _reader("csv", ".csv", "readers.delimited.read_delimited"),
        _reader("tsv", ".tsv .tab", "readers.delimited.read_delimited"),
        _reader("xlsx", ".xlsx .xlsm .xls .ods", "readers.workbook.read_workbook", "pk\x03\x04"),
        _reader("parquet", ".parquet", "readers.parquet.read_parquet", claim=rb"PAR1\x15"),
        _reader(
            "sitemap",
            "",
            "readers.xml_text.read_sitemap",
            claim=rb"(?:\xef\xbb\xbf)?\s*%b<urlset\b" % prolog.encode(),
        ),
        _reader("warc", ".warc", "readers.warc.read_warc", "warc/"),
        _reader(
            "feed",
            ".rss .atom .rdf .xml",
            "readers.feed.read_feed",
            rf"{prolog}<(?:\w+:)?(?:rss|feed|rdf)\b",
        ),
        _reader("html", ".html .htm .shtml .xhtml", "html.page.read_html", r"<|.*<html\b"),
    ]
