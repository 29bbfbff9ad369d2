"""JSON Lines, JSON arrays, and arrays inside an object, as APIs send them."""

import json
import re
from collections.abc import Iterator
from io import BufferedReader, TextIOWrapper
from typing import Any

from storyloom.indexer.columns import Columns
from storyloom.indexer.nesting import once_mapped, records_in
from storyloom.indexer.readers.feed import json_feed_records
from storyloom.indexer.records import BadRecord, Item, Reading, Record, Skipped
from storyloom.indexer.streams import HEAD_BYTES, misdecoded, open_text

MAX_VALUE_LENGTH = 64_000_000
# Python and pandas write NaN for a missing value, although JSON has no such word.
_decoder = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
# An array, or an object whose first line neither ends it nor is followed by the next object.
_SPANS_LINES = re.compile(r"\s*(?:\[|\{[^\r\n]*+(?<!\})(?<!\} )\s++[^{])")
_BETWEEN_VALUES = re.compile(r"[\s,\[\]\ufeff]*")
_TOO_LONG = f"one JSON value is over {MAX_VALUE_LENGTH:,} characters; use JSON Lines"
Value = tuple[Any, int]  # and its line


def read_json(stream: BufferedReader, reading: Reading) -> Iterator[Item]:
    columns = Columns(reading.options.columns)
    return once_mapped(_items(stream, reading, columns), columns)


def _items(stream: BufferedReader, reading: Reading, columns: Columns) -> Iterator[Item]:
    text, head = open_text(stream, reading.options.encoding)
    for found in _values(text) if _SPANS_LINES.match(head) else _lines(text):
        if isinstance(found, BadRecord):
            yield found
            continue
        value, line = found
        if not isinstance(value, dict):
            yield BadRecord('expected one JSON object a page, such as {"title": "…"}', line)
        elif "items" in value and "jsonfeed.org" in str(value.get("version")):
            yield from json_feed_records(value, reading.url)
        elif len(value) == 1 and _is_bulk_action(value):
            yield Skipped("action lines of an Elasticsearch bulk file")
        else:
            for fields in records_in(value, columns):
                yield Record(fields, line)


def _is_bulk_action(value: dict[str, Any]) -> bool:
    action = value.get("index", value.get("create"))
    return isinstance(action, dict) and all(key.startswith("_") for key in action)


def _lines(text: TextIOWrapper) -> Iterator[Value | BadRecord]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_VALUE_LENGTH), ""), 1):
        if len(line) == MAX_VALUE_LENGTH and not line.endswith("\n"):
            yield BadRecord(_TOO_LONG, number)
            while (rest := text.readline(HEAD_BYTES)) and not rest.endswith("\n"):
                pass
        elif line := line.lstrip("\ufeff").strip():  # files joined with `cat` keep their BOMs
            try:
                cause = misdecoded(line, text)
                yield BadRecord(cause, number) if cause else (_decoder.decode(line), number)
            except (ValueError, RecursionError) as error:
                yield BadRecord(_cause(error), number)


def _values(text: TextIOWrapper) -> Iterator[Value | BadRecord]:
    """The members of top-level arrays, and top-level objects, one in memory at a time."""
    buffer, start, line, open_arrays, ended = "", 0, 1, 0, False
    while True:
        gap = _BETWEEN_VALUES.match(buffer, start)
        assert gap
        start, line = gap.end(), line + gap[0].count("\n")
        open_arrays += gap[0].count("[") - gap[0].count("]")
        if ended and start == len(buffer):
            if open_arrays > 0:
                yield BadRecord("not JSON: the file ends inside an array", line)
            return
        try:
            value, end = _decoder.raw_decode(buffer, start)
        except (ValueError, RecursionError) as error:
            unparsed = buffer[start:]
            if isinstance(error, json.JSONDecodeError) and not ended and _may_be_cut(error):
                if len(unparsed) >= MAX_VALUE_LENGTH:
                    yield BadRecord(_TOO_LONG, line)
                    return
                more = text.read(max(HEAD_BYTES, len(unparsed)))
                buffer, start, ended = unparsed + more, 0, not more
                continue
            line += buffer.count("\n", start, getattr(error, "pos", start))
            yield BadRecord(f"{_cause(error)}; the rest of the file is not read", line)
            return
        cause = misdecoded(buffer[start:end], text)
        yield BadRecord(cause, line) if cause else (value, line)
        start, line = end, line + buffer.count("\n", start, end)


def _may_be_cut(error: json.JSONDecodeError) -> bool:
    """Whether the error may be due to the buffer's end. A cut token is reported at its start."""
    return error.msg.startswith("Unterminated") or len(error.doc) - error.pos < len(r"\ud83d\ude00")


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        place = error.doc[error.pos : error.pos + 20]
        return f"not JSON: {error.msg.removesuffix(' at')} at {repr(place) if place else 'the end'}"
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    return "a number has too many digits"
