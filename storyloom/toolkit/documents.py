"""A brief as one Markdown or HTML document that needs no server. Pages' text stays text."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from html import escape
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias
from urllib.parse import quote
from zoneinfo import ZoneInfo

from storyloom.answers.results import Brief, BriefStory
from storyloom.model import BARE_DAY_LENGTH
from storyloom.search.results import FirstReport, Source
from storyloom.toolkit.links import web_address
from storyloom.toolkit.terminal import counted, plain

DocumentFormat: TypeAlias = Literal["markdown", "html"]
POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = (
    "body{max-width:44rem;margin:2rem auto;padding:0 1rem;font:1rem/1.6 system-ui,sans-serif}"
    "h2{margin-top:2.2rem;border-bottom:1px solid #8886}h3{margin:1.8rem 0 0}"
    "li{margin:.5rem 0}ul{padding-left:1.2rem}:root{color-scheme:light dark}"
)
_CHINESE = {
    "All stories": "全部事件",
    "No report matches.": "没有匹配的报道。",
    "Timeline": "时间线",
    "Main stories": "主要事件",
    "Who had it first:": "谁最先报道：",
    "tied": "并列",
    "and {} more": "及另外 {} 家",
    "report": "篇报道",
    "site": "家网站",
    "Every sentence is quoted from the report beside it. Times are in {}.": (
        "每句话均摘自其后所注的报道。时间按 {} 时区。"
    ),
}
_SITES_NAMED = 5
# What Markdown or one of its common extensions would take for markup, or turn into a link.
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~$@]|&(?=#?\w+;)|:(?=//)|(?<=www)\.|^[-+=]", re.I)
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")


class Run(NamedTuple):
    text: str
    url: str | None = None
    strong: bool = False


class Block(NamedTuple):
    tag: Literal["h1", "h2", "h3", "p", "ul"]
    lines: Sequence[Sequence[Run]]


def write_brief(brief: Brief, format: DocumentFormat = "markdown") -> str:
    outline = _Outline(brief)
    blocks = [block for block in outline.blocks() if block.lines]
    if format == "markdown":
        return "\n\n".join(map(_markdown, blocks)) + "\n"
    return (
        f'<!doctype html>\n<html lang="{brief.language}">\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="referrer" content="no-referrer">\n'
        f"<title>{escape(plain(outline.title))}</title>\n<style>{_STYLE}</style>\n"
        + "".join(map(_html, blocks))
        + "</html>\n"
    )


class _Outline:
    """What a brief says, in either format."""

    def __init__(self, brief: Brief) -> None:
        self._brief, self._chinese = brief, brief.language == "zh"
        self.title = brief.title or self._words("All stories")

    def _words(self, english: str) -> str:
        return _CHINESE[english] if self._chinese else english

    def _count(self, number: int, noun: str) -> str:
        return f"{number:,} {_CHINESE[noun]}" if self._chinese else counted(number, noun)

    def blocks(self) -> Iterator[Block]:
        brief = self._brief
        yield _line("h1", self.title)
        facts = self._count(brief.total, "report"), _span(brief.first, brief.last), *brief.filters
        yield _line("p", *facts)
        if not brief.total:
            yield _line("p", self._words("No report matches."))
            return
        if brief.milestones:
            yield _line("h2", self._words("Timeline"))
        days = [
            [Run(each.day, strong=True), Run(f" {each.summary}"), *_cited(each.source)]
            for each in brief.milestones
        ]
        yield Block("ul", days)
        if brief.stories:
            yield _line("h2", self._words("Main stories"))
        for story in brief.stories:
            yield from self._story(story)
        note = self._words("Every sentence is quoted from the report beside it. Times are in {}.")
        yield _line("p", note.format(brief.time_zone))

    def _story(self, story: BriefStory) -> Iterator[Block]:
        yield _line("h3", story.label)
        sites = self._count(story.site_count, "site") if story.site_count else ""
        yield _line("p", _span(story.first, story.last), self._count(story.size, "report"), sites)
        yield Block("ul", [[Run(each.text), *_cited(each.source)] for each in story.summary])
        if len(story.first_reports) > 1:
            yield Block("p", [list(self._firsts(story.first_reports))])

    def _firsts(self, reports: Sequence[FirstReport]) -> Iterator[Run]:
        yield Run(self._words("Who had it first:"), strong=True)
        named = 0
        for _, equals in groupby(reports, lambda report: report.place):
            if named < _SITES_NAMED:
                yield Run(" → " if named else " ")
                tied = list(equals)
                yield from self._place(tied, _SITES_NAMED - named)
                named += len(tied)

    def _place(self, reports: Sequence[FirstReport], room: int) -> Iterator[Run]:
        for n, report in enumerate(reports[:room]):
            yield Run(", " if n else "")
            yield Run(report.source.site or "", web_address(report.source.url))
        if reports[room:]:
            yield Run(f" {self._words('and {} more').format(len(reports) - room)}")
        # The shortest is a bare day, if that is why they are tied.
        moment = min(
            (local_time(each.published, self._brief.time_zone) for each in reports), key=len
        )
        yield Run(f" ({moment}, {self._words('tied')})" if reports[0].tied else f" ({moment})")


def local_time(published: str, time_zone: str) -> str:
    """To the minute, or the bare day where no more is known."""
    if len(published) == BARE_DAY_LENGTH:
        return published
    local = datetime.fromisoformat(published).astimezone(ZoneInfo(time_zone))
    return local.replace(tzinfo=None).isoformat(" ", "minutes")


def _line(tag: Literal["h1", "h2", "h3", "p"], *parts: str) -> Block:
    return Block(tag, [[Run(" · ".join(filter(None, parts)))]])


def _span(first: str | None, last: str | None) -> str:
    return " – ".join(filter(None, dict.fromkeys((first, last))))


def _cited(source: Source) -> list[Run]:
    return [Run(" ("), Run(source.site or source.id, web_address(source.url)), Run(")")]


def _markdown(block: Block) -> str:
    def written(run: Run) -> str:
        text = _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", plain(run.text)))
        if run.url:
            return f"[{text}]({quote(run.url, ':/?#@!$&*+,;=%', errors='replace')})"
        return f"**{text}**" if run.strong else text

    start = {"h1": "# ", "h2": "## ", "h3": "### ", "p": "", "ul": "- "}[block.tag]
    return "\n".join(start + "".join(map(written, line)).strip() for line in block.lines)


def _html(block: Block) -> str:
    def written(run: Run) -> str:
        text = escape(plain(run.text))
        if run.url:
            return f'<a href="{escape(run.url)}">{text}</a>'
        return f"<b>{text}</b>" if run.strong else text

    lines = ["".join(map(written, line)) for line in block.lines]
    inner = "".join(f"<li>{line}</li>\n" for line in lines) if block.tag == "ul" else lines[0]
    return f"<{block.tag}>{inner}</{block.tag}>\n"
