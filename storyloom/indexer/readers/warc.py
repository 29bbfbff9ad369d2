"""Web archives, such as Common Crawl's news crawl."""

from collections.abc import Iterator
from io import BufferedReader
from types import SimpleNamespace
from typing import Any

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed

from storyloom.errors import InputError
from storyloom.indexer.html.page import read_crawled_page
from storyloom.indexer.records import BadRecord, Deferred, Item, Reading, Skipped
from storyloom.indexer.streams import HEAD_BYTES, read_whole
from storyloom.indexer.urls import web_link


def read_warc(stream: BufferedReader, reading: Reading) -> Iterator[Item]:
    number = 0
    try:
        # `read` would throw away what it has gathered on meeting damage further on.
        for number, record in enumerate(WARCIterator(SimpleNamespace(read=stream.read1)), 1):
            item = _item(record, reading.options.encoding)
            while record.raw_stream.read(HEAD_BYTES):
                pass
            if getattr(record.raw_stream, "limit", 0):
                raise InputError(f"it ends in the middle of record {number}")
            yield item
    except (ArchiveLoadFailed, AttributeError):  # the latter for a record that lacks its URL
        raise InputError(f"record {number + 1} is not a WARC record") from None
    stream.peek()  # the library takes a damaged gzip stream for a finished one


def _item(record: Any, encoding: str | None) -> Item:
    url, headers = web_link(record.rec_headers["WARC-Target-URI"], None), record.http_headers
    if record.rec_type != "response" or not url or not headers:
        return Skipped("WARC records that are not web responses")
    if headers.get_statuscode() != "200":
        return Skipped("redirects and error pages")
    if "html" not in headers.get_header("Content-Type", "html").lower():
        return Skipped("responses that are not HTML")
    try:
        return Deferred(read_crawled_page, read_whole(record.content_stream()), (url, encoding))
    except InputError as error:
        return BadRecord(f"{url[:200]}: {error}")
