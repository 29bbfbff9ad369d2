"""Interests as rows, for a terminal or a spreadsheet."""

import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from unicodedata import east_asian_width

import click
from msgspec import Struct
from msgspec.structs import astuple

from storyloom.exporting.spreadsheets import csv_bytes
from storyloom.plugins.interests import results
from storyloom.toolkit.terminal import counted, plain

Rows = list[Sequence[object]]  # the first is the header
_SHOWN_STORIES = 5


def print_csv(view: str, result: Any) -> None:
    rows = _ROWS[view](result)
    if view in ("overview", "timeline"):  # their last columns are headed by numbers
        labels = _labels(result)
        rows[0] = [labels[cell] if isinstance(cell, int) else cell for cell in rows[0]]
    sys.stdout.buffer.writelines(
        csv_bytes([plain(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    )


def print_tables(view: str, result: Any) -> None:
    if getattr(result, "problem", None):
        return
    if view == "outliers":
        _print_outliers(result)
        return
    if view == "overview":
        _print_subtopics(result)
    elif view == "timeline":
        _print_rows([("sub-topic", "label"), *zip(result.subtopics, result.labels, strict=True)])
        click.echo()
    _print_rows(_ROWS[view](result))


def remarks(result: object) -> Iterator[str]:
    """What a reader should know besides the rows."""
    if outdated := getattr(result, "outdated", None):
        yield outdated
    if problem := getattr(result, "problem", None):
        yield problem
    elif isinstance(result, results.Overview) and str(result.left_out):
        yield f"Pages left out: {result.left_out}."
    elif isinstance(result, results.Outliers):
        yield result.caution if result.outliers or result.passed_over else "No site stands out."
    elif isinstance(result, results.MinedTopics) and not result.total:
        yield "No topic is mined: run `storyloom run`, or index more pages and sites."
    elif isinstance(result, results.EvidencePages) and result.has_more:
        yield f"There are {result.total:,} pages: see the rest with --page or --size."


def _print_subtopics(overview: results.Overview) -> None:
    sites = counted(len(overview.sites), "site")
    click.echo(f"{counted(overview.pages, 'page')} from {sites}, by {overview.method}\n")
    for subtopic in overview.subtopics:
        pages = counted(subtopic.pages, "page")
        click.secho(plain(f"{subtopic.id:2}  {subtopic.label} ({pages})"), bold=True)
        click.secho(plain(f"    {' '.join(subtopic.keywords)}"), dim=True)
        click.echo(plain(f"    {subtopic.headline}"))
    click.echo()


def _print_outliers(result: results.Outliers) -> None:
    for lead in result.outliers:
        click.secho(plain(f"{lead.site}: {result.label(lead.subtopic)}"), bold=True)
        click.echo(
            f"  {lead.subtopic_pages} of its {lead.pages} pages ({lead.share:.0%}); "
            f"other sites {lead.others_share:.0%}"
        )
        for page in lead.evidence:
            click.echo(plain(f"  - {page.title}  {page.url or page.id}"))
    for gap in result.passed_over:
        click.secho(plain(f"{gap.site} passes over: {result.label(gap.subtopic)}"), bold=True)
        click.echo(
            f"  {gap.subtopic_pages} of its {gap.pages} pages; other sites {gap.others_share:.0%}"
        )
        for story in gap.skipped[:_SHOWN_STORIES]:
            click.echo(plain(f"  - skipped {story.label}  {story.id}"))


def _print_rows(rows: Rows) -> None:
    cells = [[_shown(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    is_number = [type(cell) in (int, float) for cell in rows[-1]]
    for number, row in enumerate(cells):
        padded = (
            " " * (width - _width(cell)) + cell if right else cell + " " * (width - _width(cell))
            for cell, width, right in zip(row, widths, is_number, strict=True)
        )
        click.secho("  ".join(padded).rstrip(), bold=not number)


def _shown(cell: object) -> str:
    if isinstance(cell, bool):
        return "yes" * cell
    return f"{cell:.2f}" if isinstance(cell, float) else plain("" if cell is None else str(cell))


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def _labels(result: results.Overview | results.View) -> dict[int, str]:
    if isinstance(result, results.View):
        return dict(zip(result.subtopics, result.labels, strict=True))
    return {subtopic.id: subtopic.label for subtopic in result.subtopics}


def _struct_rows(kind: type[Struct], items: Sequence[Struct]) -> Rows:
    return [kind.__struct_fields__, *map(astuple, items)]


def _overview_rows(overview: results.Overview) -> Rows:
    rows = ((row.site, row.pages, *row.interests) for row in overview.sites)
    return [("site", "pages", *_labels(overview)), *rows]


def _timeline_rows(timeline: results.Timeline) -> Rows:
    together = [results.SiteTimeline("(together)", timeline.periods)] * (len(timeline.sites) > 1)
    rows = (
        (row.site, period.start, period.pages, *period.interests)
        for row in (*together, *timeline.sites)
        for period in row.periods
    )
    return [("site", timeline.period, "pages", *timeline.subtopics), *rows]


def _page_rows(result: results.EvidencePages) -> Rows:
    rows = ((page.weight, page.site, page.published, page.title, page.url) for page in result.pages)
    return [("weight", "site", "published", "title", "url"), *rows]


def _outlier_rows(result: results.Outliers) -> Rows:
    fields = results.Outlier.__struct_fields__[:-1]
    rows = (
        (*astuple(lead)[:-1], result.label(lead.subtopic), page.title, page.url)
        for lead in result.outliers
        for page in lead.evidence
    )
    return [(*fields, "label", "title", "url"), *rows]


def _side_rows(profile: results.SiteProfile) -> Rows:
    rows = ((topic.label, *astuple(side)[:-1]) for topic in profile.topics for side in topic.sides)
    return [("topic", *results.Side.__struct_fields__[:-1]), *rows]


def _link_rows(network: results.KeywordNetwork) -> Rows:
    names = [node.keyword for node in network.nodes]
    rows = ((names[link.source], names[link.target], link.weight) for link in network.links)
    return [results.KeywordLink.__struct_fields__, *rows]


_ROWS: dict[str, Callable[[Any], Rows]] = {
    "overview": _overview_rows,
    "timeline": _timeline_rows,
    "ranking": lambda ranking: _struct_rows(results.RankedSite, ranking.sites),
    "pages": _page_rows,
    "outliers": _outlier_rows,
    "site": _side_rows,
    "similar": lambda profile: _struct_rows(results.SimilarSite, profile.similar),
    "topics": lambda listed: _struct_rows(results.MinedTopic, listed.topics),
    "keywords": _link_rows,
    "stability": lambda stability: _struct_rows(results.SiteStability, stability.sites),
}
