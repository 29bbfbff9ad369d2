"""Results as short text. Every quotation is followed by the page that it comes from."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from storyloom.answers.results import Timeline
from storyloom.model import Page
from storyloom.search.results import Hit, ResultGroup, SearchResult, Source, Story, Trending
from storyloom.toolkit.documents import local_time
from storyloom.toolkit.terminal import counted, plain

if TYPE_CHECKING:
    from storyloom.api import SiteComparison

LONGEST_TEXT, LONGEST_URL = 400, 500
FIRST_REPORTS, SIDES, SITES, CLAIMS = 3, 12, 12, 5
Lines = Iterator[str]


def as_text(lines: Lines) -> str:
    """A page's own line breaks go, so that its text cannot pass for a line of the reply."""
    return "\n".join(" ".join(plain(line).split()) for line in lines)


def _short(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"


def _cite(page: Hit | Source | Page) -> str:
    if page.url and len(page.url) <= LONGEST_URL:
        return f"<{page.url}>"
    return f"[{_short(page.site or 'no site')}, page {page.id}]"


def _reach(pages: int, sites: int) -> str:
    return f"{counted(pages, 'page')}, {counted(sites, 'site')}"


def _span(first: object, last: object) -> str:
    return " to ".join(str(day) for day in dict.fromkeys((first, last)) if day) or "undated"


def _part(shown: int, total: int) -> str:
    return f" ({shown} of {total:,})" if total > shown else ""


def _hit(hit: Hit, time_zone: str) -> str:
    moment = local_time(hit.published, time_zone) if hit.published else "undated"
    words = " | ".join(_short(text) for text in (hit.title, hit.snippet) if text)
    return f"- {moment} {words} {_cite(hit)}"


def _group(group: ResultGroup, time_zone: str, note: str = "") -> Lines:
    reach, days = _reach(group.count, group.site_count), _span(group.first, group.last)
    yield ""
    yield f"Story {group.id}: {_short(group.label)} ({reach}, {days}{note})"
    yield from (_hit(hit, time_zone) for hit in group.hits)


def search(found: SearchResult, page: int) -> Lines:
    stories = counted(found.group_count or 0, "story", "stories")
    yield f"Found {counted(found.total, 'page')} in {stories}. Times are in {found.time_zone}."
    if other := found.translation:
        yield f"In {other.lang}, {counted(other.count, 'page')} with the query: {_short(other.q)}"
    for group in found.groups:
        yield from _group(group, found.time_zone)
    if found.has_more:
        yield f"More with page={page + 1}."
    elif found.total and not found.groups:
        yield f"The stories end before page={page}."


def timeline(found: Timeline) -> Lines:
    if not found.milestones:
        yield "No matching page tells of a day."
    for each in found.milestones:
        about = f"story {each.story}: {_reach(each.count, each.site_count)}"
        yield f"- {each.day} {_short(each.summary)} {_cite(each.source)} ({about})"


def story(found: Story, page: int) -> Lines:
    reach, days = _reach(found.size, found.site_count), _span(found.first, found.last)
    yield f"Story {found.id}: {_short(found.label)} ({reach}, {days})"
    yield f"Times are in {found.time_zone}."
    if page == 1:
        yield from _story_head(found)
    yield f"Pages{_part(len(found.pages), found.total)}, oldest first:"
    yield from (_hit(hit, found.time_zone) for hit in found.pages)
    if found.has_more:
        yield f"More with page={page + 1}."


def _story_head(found: Story) -> Lines:
    for other in found.other_languages:
        yield f"In {other.lang} it is story {other.id}: {_short(other.label)}"
    if found.summary:
        yield "Summary:"
    yield from (f"- {_short(each.text)} {_cite(each.source)}" for each in found.summary)
    if found.first_reports:
        yield "Who had it first:"
    for each in found.first_reports[:FIRST_REPORTS]:
        moment = local_time(each.published, found.time_zone)
        place = f"{each.place}{' (tied)' if each.tied else ''}"
        yield f"- {place}: {each.source.site}, {moment} {_cite(each.source)}"


def trending(found: Trending) -> Lines:
    if not found.stories:
        yield "No story is trending there."
        return
    yield f"Trending {_span(found.first, found.last)}. Times are in {found.time_zone}."
    for each in found.stories:
        before = f"; {counted(each.before, 'page')} in the period before"
        yield from _group(each, found.time_zone, before)


def comparison(found: "SiteComparison", page: Callable[[str], Page]) -> Lines:
    event = found.overview
    if event.problem:
        yield event.problem
        return
    reach = _reach(event.pages, len(event.sites))
    yield f"Compared {reach}, in {event.lang}, {_span(event.first, event.last)}."
    if left_out := str(event.left_out):
        yield f"Left out: {left_out}."
    labels = {side.id: _short(side.label) for side in event.subtopics}
    yield f"Sub-topics{_part(SIDES, len(labels))}, each with a typical page:"
    for side in sorted(event.subtopics, key=lambda side: -side.pages)[:SIDES]:
        typical = f"{_short(side.headline)} {_cite(page(side.page))}"
        yield f"- #{side.id} {labels[side.id]} ({counted(side.pages, 'page')}): {typical}"
    yield f"Sites{_part(SITES, len(event.sites))}, with their pages in each sub-topic:"
    for site in sorted(event.sites, key=lambda site: -site.pages)[:SITES]:
        yield f"- {site.site} ({counted(site.pages, 'page')}): {_counts([*labels], site.counts)}"
    yield from _claims(found, labels, page)


def _claims(found: "SiteComparison", labels: dict[int, str], page: Callable[[str], Page]) -> Lines:
    claims = found.outliers
    if not claims.outliers and not claims.passed_over:
        yield "No site clearly stands out."
        return
    yield claims.caution
    evidence = {
        (each.site, each.subtopic): _cite(page(each.evidence[0].id))
        for each in claims.outliers[:CLAIMS]
        if each.evidence
    }
    for verb, listed in (("stresses", claims.outliers), ("passes over", claims.passed_over)):
        for each in listed[:CLAIMS]:
            yield (
                f"- {each.site} {verb} #{each.subtopic} {labels[each.subtopic]}: "
                f"{each.subtopic_pages} of its {each.pages} pages, "
                f"against {each.others_share:.0%} of the others' "
                f"{evidence.get((each.site, each.subtopic), '')}"
            )
        if len(listed) > CLAIMS:
            yield f"- and {len(listed) - CLAIMS} more"


def _counts(sides: Sequence[int], counts: Sequence[int]) -> str:
    ranked = sorted(zip(sides, counts, strict=True), key=lambda pair: -pair[1])
    return ", ".join(f"{count} in #{side}" for side, count in ranked if count)
