"""Questions that a mined event answers. None of them mines anything."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import date, timedelta
from itertools import product
from operator import mul

from storyloom.errors import InputError
from storyloom.plugins.interests.records import Mined, MinedPage
from storyloom.plugins.interests.requests import PagesRequest, Period
from storyloom.plugins.interests.results import (
    Evidence,
    EvidencePages,
    Outlier,
    Outliers,
    Overview,
    PeriodInterests,
    RankedSite,
    Ranking,
    SiteInterests,
    SiteTimeline,
    Timeline,
)
from storyloom.store.protocol import Among, Store

_LONGEST_BY_DAY, _LONGEST_BY_WEEK = 21, 180
_NOTABLE_WEIGHT = 0.1
_RANKING_DEVIATIONS = 1.64
_OUTLIER_PAGES, _OUTLIER_RATIO, _OUTLIER_EVIDENCE, _FALSE_LEADS = 3, 2, 5, 0.1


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
    return Timeline(period, undated, together, rows, labels=mined.labels, problem=problem)


def _by_period(pages: Sequence[MinedPage], period: Period) -> list[PeriodInterests]:
    found: defaultdict[date, list[MinedPage]] = defaultdict(list)
    for page in pages:
        if day := page.day:
            since_start = {"day": 0, "week": day.weekday(), "month": day.day - 1}[period]
            found[day - timedelta(since_start)].append(page)
    return [
        PeriodInterests(start, len(members), _mean_weights(members))
        for start, members in sorted(found.items())
    ]


def _mean_weights(pages: Sequence[MinedPage]) -> list[float]:
    columns = zip(*(page.weights for page in pages), strict=True)
    return [round(sum(column) / len(pages), 4) for column in columns]


def rank_for_subtopic(mined: Mined, subtopic: int, size: int) -> Ranking:
    _check_subtopic(mined, subtopic)
    focus = [float(number == subtopic) for number in range(len(mined.labels))]
    return _ranking(mined, focus, [page for page in mined.pages if page.subtopic == subtopic], size)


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
        return Ranking([], [], labels=mined.labels, problem=problem)
    matching = Counter(page.site for page in pages)
    ranked = []
    for row in mined.overview.sites:
        interest = min(1.0, sum(map(mul, row.interests, focus)))
        score = round(_surely_at_least(interest, row.pages), 4)
        ranked.append(
            RankedSite(row.site, row.pages, matching[row.site], round(interest, 4), score)
        )
    ranked.sort(key=lambda site: -site.score)
    return Ranking(focus, ranked[:size], labels=mined.labels, problem=None)


def _surely_at_least(share: float, pages: int) -> float:
    """Wilson's lower bound, so that one page of one does not beat forty of fifty."""
    pull = _RANKING_DEVIATIONS**2 / pages
    spread = math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max(0.0, (share + pull / 2 - spread) / (1 + pull))


def evidence_pages(
    store: Store, mined: Mined, request: PagesRequest, sites: Collection[str]
) -> EvidencePages:
    _check_subtopic(mined, request.subtopic)
    pages = _pages_on(mined, request.subtopic, sites)
    end = request.page * request.size
    shown = _evidence(store, pages[end - request.size : end], request.subtopic)
    problem = mined.overview.problem
    return EvidencePages(len(pages), end < len(pages), shown, labels=mined.labels, problem=problem)


def _pages_on(mined: Mined, subtopic: int, sites: Collection[str]) -> list[MinedPage]:
    """Those mainly about it, then those that touch on it; the weightiest first."""
    pages = (
        page
        for page in mined.pages
        if (not sites or page.site in sites)
        and (page.subtopic == subtopic or page.weights[subtopic] >= _NOTABLE_WEIGHT)
    )
    return sorted(pages, key=lambda page: (page.subtopic != subtopic, -page.weights[subtopic]))


def _evidence(store: Store, pages: Sequence[MinedPage], subtopic: int) -> list[Evidence]:
    found = store.scan(Among("id", [page.id for page in pages]))
    contents = {stored.page.id: stored for stored in found}
    return [
        Evidence(
            page.id,
            page.site,
            whole.headline,
            whole.page.url,
            whole.page.published,
            page.weights[subtopic],
        )
        for page in pages
        if (whole := contents.get(page.id))
    ]


def outliers(store: Store, mined: Mined) -> Outliers:
    """Sites whose share of pages on a sub-topic is far above the others', and not by chance."""
    overview, found = mined.overview, []
    judged = [row for row in overview.sites if row.pages >= _OUTLIER_PAGES]
    for row, subtopic in product(judged, overview.subtopics):
        count, others = row.counts[subtopic.id], others_share(overview, row, subtopic.id)
        if count >= max(_OUTLIER_PAGES, _OUTLIER_RATIO * others * row.pages):
            chance = _chance_of(count, row.pages, subtopic.pages, overview.pages)
            # Among many sites and sub-topics some stand out by luck, so the bar rises with them.
            if chance * len(judged) * len(overview.subtopics) < _FALSE_LEADS:
                pages = _pages_on(mined, subtopic.id, [row.site])[: min(count, _OUTLIER_EVIDENCE)]
                evidence, share = _evidence(store, pages, subtopic.id), round(count / row.pages, 4)
                lead = Outlier(row.site, subtopic.id, row.pages, count, share, others, evidence)
                found.append((chance, lead))
    leads = [lead for _, lead in sorted(found, key=lambda pair: pair[0])]
    return Outliers(leads, labels=mined.labels, problem=overview.problem)


def others_share(overview: Overview, row: SiteInterests, subtopic: int) -> float:
    pages = overview.subtopics[subtopic].pages - row.counts[subtopic]
    return round(pages / (overview.pages - row.pages), 4)


def _chance_of(count: int, drawn: int, marked: int, total: int) -> float:
    """Fisher's exact test: that `count` or more of so many pages drawn blindly are marked."""
    ways = sum(
        math.comb(marked, hits) * math.comb(total - marked, drawn - hits)
        for hits in range(count, min(drawn, marked) + 1)
    )
    return ways / math.comb(total, drawn)


def _check_subtopic(mined: Mined, subtopic: int) -> None:
    if 0 < len(mined.labels) <= subtopic:
        raise InputError(f"`subtopic` is {subtopic}, but the last one is {len(mined.labels) - 1}")
