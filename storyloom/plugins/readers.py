"""The built-in readers, as a plugin."""

from storyloom.indexer.readers import json_lines
from storyloom.plugins import Reader, hookimpl


@hookimpl
def register_readers() -> list[Reader]:
    return [json_lines.READER]
