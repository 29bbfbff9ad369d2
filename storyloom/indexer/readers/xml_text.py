"""XML other than feeds, and news sitemaps."""

from collections.abc import Iterator
from io import BufferedReader
from xml.etree.ElementTree import Element, ParseError, fromstring

from storyloom.errors import InputError
from storyloom.indexer.records import Item, Reading, Record, Skipped
from storyloom.indexer.streams import read_whole
from storyloom.runtime.encodings import decode

_MAX_SITEMAP_BYTES = 53_000_000  # the protocol allows 50 MiB
_SITEMAP_FIELDS = {
    "url": "{*}loc",
    "title": "{*}news/{*}title",
    "published": "{*}news/{*}publication_date",
    "lang": "{*}news/{*}publication/{*}language",
    "site_name": "{*}news/{*}publication/{*}name",
    "image": "{*}image/{*}loc",
}


def parse_xml(text: str) -> Element:
    if "<!ENTITY" in text:
        raise InputError("the XML defines entities, which can multiply its size")
    try:
        return fromstring(text.strip())
    except ParseError as error:
        raise InputError(f"not XML: {error}") from None


def read_sitemap(stream: BufferedReader, reading: Reading) -> Iterator[Item]:
    root = parse_xml(decode(read_whole(stream, _MAX_SITEMAP_BYTES), reading.options.encoding))
    if root.find(f"{{*}}url/{_SITEMAP_FIELDS['title']}") is None:
        raise InputError("it is a sitemap with no headlines; only a news sitemap has them")
    for url in root.iterfind("{*}url"):
        found = {field: url.findtext(path, "").strip() for field, path in _SITEMAP_FIELDS.items()}
        fields = {field: value for field, value in found.items() if value}
        yield Record(fields, kind="page") if found["title"] else Skipped("links with no headline")
