"""The paper's Sim_s (equations 22 and 23): how alike a site's interests are from day to day."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date, tzinfo
from itertools import pairwise
from statistics import fmean

import numpy as np

from storyloom.algorithms.interests.event import Event, Model
from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.algorithms.matrices import Floats
from storyloom.plugins.interests.mining import fit
from storyloom.plugins.interests.results import SiteStability

FEWEST_PAGES_A_DAY = 4


def daily_slices(event: Event, zone: tzinfo) -> Iterator[Event]:
    """In order, without the days that have too few pages to mine."""
    rows: defaultdict[date, list[int]] = defaultdict(list)
    for row, page in enumerate(event.copies):
        if day := page[0].page.day(zone):
            rows[day].append(row)
    for day in sorted(rows):
        if len(rows[day]) >= FEWEST_PAGES_A_DAY:
            yield event.part(np.array(rows[day]))


def daily_stability(event: Event, settings: InterestsSettings, zone: tzinfo) -> list[SiteStability]:
    return site_stability((day.sites, fit(day, settings)) for day in daily_slices(event, zone))


def site_stability(slices: Iterable[tuple[list[str], Model]]) -> list[SiteStability]:
    """Equation 22. A site has no interests on a day that it is silent, so the mean is over the
    pairs of neighbouring slices in which it published on both days."""
    found: defaultdict[str, list[float]] = defaultdict(list)
    for (earlier_sites, earlier), (sites, later) in pairwise(slices):
        alike = _subtopic_similarity(earlier.subtopics, later.subtopics)
        before = dict(zip(earlier_sites, earlier.interests, strict=True))
        for site, interests in zip(sites, later.interests, strict=True):
            if site in before:
                found[site].append(float((alike * np.minimum.outer(before[site], interests)).sum()))
    rows = (SiteStability(site, len(sums), round(fmean(sums), 4)) for site, sums in found.items())
    return sorted(rows, key=lambda row: (-row.day_pairs, row.site))


def _subtopic_similarity(earlier: Floats, later: Floats) -> Floats:
    """Equation 23, for every pair."""
    return np.array([np.minimum(subtopic, later).sum(axis=1) for subtopic in earlier])
