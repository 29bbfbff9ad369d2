"""Questions that a mined event answers. None of them mines anything."""

import math
from calendar import monthrange
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import date
from operator import mul
from typing import NamedTuple

from storyloom.errors import InputError
from storyloom.plugins.interests.records import Mined, MinedPage
from storyloom.plugins.interests.requests import PagesRequest, Period, RankingRequest
from storyloom.plugins.interests.results import (
    Evidence,
    EvidencePages,
    KeywordNetwork,
    PeriodInterests,
    RankedSite,
    Ranking,
    SiteTimeline,
    Timeline,
)
from storyloom.store.protocol import Among, Store

_LONGEST_BY_DAY, _LONGEST_BY_WEEK = 21, 180
_NOTABLE_WEIGHT = 0.1
_RANKING_DEVIATIONS = 1.64


class _Asked(NamedTuple):
    place: int | None
    outdated: str | None = None


def keywords(mined: Mined) -> KeywordNetwork:
    return KeywordNetwork(mined.nodes, mined.links, **mined.view)


def timeline(mined: Mined, sites: Collection[str], period: Period | None) -> Timeline:
    pages = [page for page in mined.pages if not sites or page.site in sites]
    days = [page.day for page in pages if page.day]
    if period is None:
        span = (max(days) - min(days)).days if days else 0
        period = "day" if span < _LONGEST_BY_DAY else "week" if span < _LONGEST_BY_WEEK else "month"
    by_site = defaultdict(list)
    for page in pages:
        by_site[page.site].append(page)
    rows = [
        SiteTimeline(row.site, _by_period(by_site[row.site], period))
        for row in mined.overview.sites
        if row.site in by_site
    ]
    problem = mined.overview.problem
    if not days and not problem:
        problem = "These pages have no dates." if pages else "No page here is from that site."
    undated, together = len(pages) - len(days), _by_period(pages, period)
    return Timeline(period, undated, together, rows, **mined.view | {"problem": problem})


def _by_period(pages: Sequence[MinedPage], period: Period) -> list[PeriodInterests]:
    found: defaultdict[tuple[date, date], list[MinedPage]] = defaultdict(list)
    for page in pages:
        if page.day:
            found[_bounds(page.day, period)].append(page)
    periods = []
    for (start, end), members in sorted(found.items()):
        weights, places = _mean_weights(members), Counter(page.place for page in members)
        counts = [places[place] for place in range(len(weights))]
        periods.append(PeriodInterests(start, len(members), weights, end, counts))
    return periods


def _bounds(day: date, period: Period) -> tuple[date, date]:
    if period == "month":
        return day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1])
    if period == "day":
        return day, day
    monday = day.toordinal() - day.weekday()
    return date.fromordinal(monday), date.fromordinal(min(monday + 6, date.max.toordinal()))


def _mean_weights(pages: Sequence[MinedPage]) -> list[float]:
    columns = zip(*(page.weights for page in pages), strict=True)
    return [round(sum(column) / len(pages), 4) for column in columns]


def rank_for_subtopic(mined: Mined, request: RankingRequest) -> Ranking:
    place, outdated = _find_subtopic(mined, request)
    if place is None:
        return Ranking([], [], outdated, **mined.view)
    focus = [float(number == place) for number in range(len(mined.ids))]
    pages = [page for page in mined.pages if page.place == place]
    ranking = _ranking(mined, focus, pages, request.size)
    ranking.outdated = outdated
    return ranking


def rank_for_pages(mined: Mined, ids: Collection[str], size: int) -> Ranking:
    """By interest in the sub-topics where these pages are common."""
    pages = [page for page in mined.pages if page.id in ids]
    rates = zip(_mean_weights(pages), _mean_weights(mined.pages), strict=bool(pages))
    part = len(pages) / max(len(mined.pages), 1)
    focus = [round(min(1.0, part * own / usual), 4) if usual else 0.0 for own, usual in rates]
    return _ranking(mined, focus, pages, size)


def _ranking(mined: Mined, focus: list[float], pages: Sequence[MinedPage], size: int) -> Ranking:
    if not focus:
        problem = mined.overview.problem or "None of these pages has those words."
        return Ranking([], [], **mined.view | {"problem": problem})
    matching = Counter(page.site for page in pages)
    ranked = []
    for row in mined.overview.sites:
        interest = min(1.0, sum(map(mul, row.interests, focus)))
        score = round(_surely_at_least(interest, row.pages), 4)
        ranked.append(
            RankedSite(row.site, row.pages, matching[row.site], round(interest, 4), score)
        )
    ranked.sort(key=lambda site: -site.score)
    return Ranking(focus, ranked[:size], **mined.view)


def _surely_at_least(share: float, pages: int) -> float:
    """Wilson's lower bound, so that one page of one does not beat forty of fifty."""
    pull = _RANKING_DEVIATIONS**2 / pages
    spread = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(0.0, (share + pull / 2 - spread) / (1 + pull))


def evidence_pages(
    store: Store, mined: Mined, request: PagesRequest, sites: Collection[str]
) -> EvidencePages:
    """With no other choice, a site's pages on a sub-topic are those that the overview counts."""
    place, outdated = _find_subtopic(mined, request)
    if outdated and place is None:
        return EvidencePages(0, False, [], outdated=outdated, **mined.view)
    pages = [page for page in mined.pages if not sites or (page.site in sites) != request.others]
    if request.since or request.until:
        first, last = request.since or date.min, request.until or date.max
        pages = [page for page in pages if page.day and first <= page.day <= last]
    listed = pages if place is None else pages_on(pages, place, request.touching)
    end = request.page * request.size
    shown = evidence(store, listed[end - request.size : end], place)
    subtopic = None if place is None else mined.ids[place]
    return EvidencePages(
        len(listed), end < len(listed), shown, subtopic, len(pages), outdated, **mined.view
    )


def pages_on(pages: Sequence[MinedPage], place: int, touching: bool = False) -> list[MinedPage]:
    """Those mainly about a sub-topic, then any that touch on it; the weightiest first."""
    found = (
        page
        for page in pages
        if page.place == place or (touching and page.weights[place] >= _NOTABLE_WEIGHT)
    )
    return sorted(found, key=lambda page: (page.place != place, -page.weights[place]))


def evidence(store: Store, pages: Sequence[MinedPage], place: int | None) -> list[Evidence]:
    found = store.scan(Among("id", [page.id for page in pages]))
    contents = {stored.page.id: stored for stored in found}
    return [
        Evidence(
            page.id,
            page.site,
            whole.headline,
            whole.page.url,
            whole.page.published,
            page.weights[page.place if place is None else place],
        )
        for page in pages
        if (whole := contents.get(page.id))
    ]


def _find_subtopic(mined: Mined, request: PagesRequest | RankingRequest) -> _Asked:
    asked, overview, ids = request.subtopic, mined.overview, mined.ids
    if asked is None or not ids:
        return _Asked(None)
    if request.map not in (None, overview.map):
        return _Asked(None, "The sub-topics have been found anew since that `map`.")
    if asked in ids:
        return _Asked(ids.index(asked))
    if (heir := overview.replaced.get(asked)) is not None:
        return _Asked(ids.index(heir), f"Sub-topic {asked} has become part of sub-topic {heir}.")
    if asked < mined.next_id:
        return _Asked(None, f"Sub-topic {asked} has ended.")
    raise InputError(f"`subtopic` is {asked}, but the last one is {ids[-1]}")
