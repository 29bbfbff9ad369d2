"""Follow stock tickers, written as $ACME, through the news. Uses every hook once."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from flask import Blueprint

from storyloom import Storyloom
from storyloom.model import Analysis, Entity, Page
from storyloom.plugins import (
    Algorithm,
    Analyser,
    BadRecord,
    Job,
    JobContext,
    Reader,
    Reading,
    Record,
    Settings,
    hookimpl,
    typed,
)

if TYPE_CHECKING:
    from storyloom.plugins.corpus import Corpus
    from storyloom.plugins.matrices import Indices

TICKER = re.compile(r"\$[A-Z]{2,5}\b")


class TickerSettings(Settings, frozen=True):
    """The table `[jobs.tickers]`."""

    fewest_stories: int = 1


def read_wire(stream: BinaryIO, reading: Reading) -> Iterator[Record | BadRecord]:
    for number, line in enumerate(stream, 1):
        published, bar, title = line.decode().partition("|")
        if bar:
            yield Record({"published": published, "title": title}, number)
        elif line.strip():
            yield BadRecord("expected DAY|HEADLINE", number)


def add_tickers(page: Page, analysis: Analysis) -> Analysis:
    tickers = sorted(set(TICKER.findall(f"{page.title} {page.text}")))
    analysis.entities += [Entity(ticker, "organisation") for ticker in tickers]
    return analysis


def list_stories(context: JobContext) -> None:
    stories = defaultdict(set)
    for stored in context.store.scan():
        for entity in stored.analysis.entities:
            if TICKER.fullmatch(entity.name):
                stories[entity.name].add(stored.state.story)
    fewest = context.settings.fewest_stories
    context.save("all", {name: sorted(ids) for name, ids in stories.items() if len(ids) >= fewest})


def group_by_ticker(corpus: "Corpus", rows: "Indices", settings: Settings) -> list[str]:
    def label(row: int) -> str:
        ticker = TICKER.search(corpus.headlines[row])
        return ticker[0] if ticker else corpus.states[row].id

    return [label(row) for row in rows]


@hookimpl
def register_readers() -> list[Reader]:
    return [Reader("wire", (".wire",), read_wire)]


@hookimpl
def register_analysers() -> list[Analyser]:
    return [Analyser("tickers", add_tickers)]


@hookimpl
def register_jobs() -> list[Job]:
    return [Job("tickers", list_stories, requires=("stories",), settings=TickerSettings)]


@hookimpl
def register_algorithms() -> list[Algorithm]:
    return [Algorithm("by-ticker", group_by_ticker)]


@hookimpl
def register_routes(loom: Storyloom) -> list[Blueprint]:
    routes = Blueprint("tickers", __name__)

    @routes.get("/api/tickers")
    @typed()
    def tickers() -> dict[str, list[str]]:
        """The ids of each ticker's stories."""
        return loom.result("tickers", "all") or {}

    return [routes]
