"""JSON Lines: one object a line."""

import io
import json
from collections.abc import Iterator
from typing import BinaryIO, cast

from storyloom.indexer.records import BadRecord, Reader, Record

MAX_LINE_LENGTH = 16_000_000
# Python and pandas write NaN for a missing value, although JSON has no such word.
_decoder = json.JSONDecoder(parse_constant=lambda _: None, strict=False)


def read_json_lines(stream: BinaryIO) -> Iterator[Record | BadRecord]:
    encoding = json.detect_encoding(cast(io.BufferedReader, stream).peek(4)[:4])
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH), ""), 1):
        if len(line) == MAX_LINE_LENGTH and not line.endswith("\n"):
            yield BadRecord(f"the line is over {MAX_LINE_LENGTH:,} characters", number)
            while (rest := text.readline(MAX_LINE_LENGTH)) and not rest.endswith("\n"):
                pass
        elif line := line.lstrip("\ufeff").strip():  # files joined with `cat` keep their BOMs
            yield _parse(line, number)


def _parse(line: str, number: int) -> Record | BadRecord:
    try:
        line.encode()
        fields = _decoder.decode(line)
    except UnicodeEncodeError as error:
        return BadRecord(f"not UTF-8 at column {error.start + 1}: save the file as UTF-8", number)
    except json.JSONDecodeError as error:
        return BadRecord(f"not JSON: {error.msg} (column {error.colno})", number)
    except RecursionError:
        return BadRecord("the JSON is nested too deeply", number)
    except ValueError:
        return BadRecord("a number has too many digits", number)
    if not isinstance(fields, dict):
        return BadRecord('expected one JSON object a line, such as {"title": "…"}', number)
    return Record(fields, number)


READER = Reader("jsonl", (".jsonl", ".ndjson", ".json"), read_json_lines)
