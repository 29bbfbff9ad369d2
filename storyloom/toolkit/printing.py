"""Results as text for a terminal."""

from zoneinfo import ZoneInfo

import click
from msgspec.structs import astuple

from storyloom.indexer.report import IndexReport
from storyloom.model import Page
from storyloom.search.results import Counterpart, ResultGroup, SearchResult, Span
from storyloom.toolkit.terminal import counted, plain


def print_result(result: SearchResult, page: int) -> None:
    undated = f", {result.undated:,} undated" if result.undated else ""
    several = result.group_count not in (None, result.total)
    groups = f" in {counted(result.group_count or 0, 'group')}" if several else ""
    click.echo(counted(result.total, "page") + groups + undated)
    for facet in (result.facets.sites, result.facets.entities):
        if facet:
            click.echo(plain(", ".join(f"{astuple(item)[0]} {item.count}" for item in facet)))
    for group in result.groups:
        print_group(group, result.time_zone)
    if result.has_more:
        click.echo(f"\nMore with --page {page + 1}")


def print_group(group: ResultGroup, time_zone: str) -> None:
    days = " to ".join(filter(None, dict.fromkeys((group.first, group.last)))) or "undated"
    pages = counted(group.size, "page")
    pages = pages if group.count == group.size else f"{group.count:,} of {pages}"
    click.secho(f"\n{plain(group.label)}", bold=True)
    click.secho(
        plain(f"{days} · {pages} · {counted(group.site_count, 'site')} · id {group.id}"), dim=True
    )
    if group.first != group.last:
        timeline = [f"{day.day[5:]}: {day.count}" for month in group.timeline for day in month.days]
        if len(timeline) > 8:
            timeline = [f"{month.month}: {month.count}" for month in group.timeline]
        click.secho(", ".join(timeline), dim=True)
    for other in group.other_languages:
        click.secho(counterpart_line(other), dim=True)
    for hit in group.hits:
        moment = Page("", published=hit.published).moment(ZoneInfo(time_zone))
        origin = plain(" ".join(filter(None, (str(moment.date()) if moment else "", hit.site))))
        others = hit.reprints.site_count - bool(hit.site) if hit.reprints else 0
        also = f" (also at {counted(others, 'site')})" if others else ""
        click.echo(f"  {origin}  {_marked(hit.title, hit.title_highlights)}{also}")
        if hit.snippet != hit.title:
            click.echo(f"    {_marked(hit.snippet, hit.highlights)}")


def counterpart_line(other: Counterpart) -> str:
    return plain(f"{other.lang}: {other.label} · {counted(other.size, 'page')} · id {other.id}")


def _marked(text: str, spans: list[Span]) -> str:
    text = plain(text)
    for start, end in reversed(spans):
        text = text[:start] + click.style(text[start:end], fg="yellow") + text[end:]
    return text


def index_summary(
    report: IndexReport, counts: tuple[str, ...] = ("added", "updated", "unchanged", "failed")
) -> str:
    parts = [f"{getattr(report, name):,} {name}" for name in counts]
    parts += [f"{count:,} skipped ({why})" for why, count in report.skipped.items()]
    return ", ".join(parts)
