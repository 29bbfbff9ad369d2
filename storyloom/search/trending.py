"""The stories that are growing fastest, on the most sites."""

import math
from datetime import date, datetime

from msgspec.structs import asdict, replace

from storyloom.search.request import SearchRequest, TrendingRequest
from storyloom.search.results import Trending, TrendingStory
from storyloom.search.searcher import Searcher

_CANDIDATES = 100


def trending(searcher: Searcher, request: TrendingRequest) -> Trending:
    zone = searcher.config.time_zone
    search = SearchRequest(q=request.q, site=request.site, lang=request.lang, hits=0)
    last = request.day or _newest_day(searcher, search)
    if last is None:
        return Trending(None, None, zone, [])

    def back(days: int) -> date:
        return date.fromordinal(max(last.toordinal() - days, 1))

    days = request.days
    period = replace(search, from_day=back(days - 1), to_day=last, sort="size", size=_CANDIDATES)
    candidates = {story.id: story for story in searcher.search(period).groups}
    earlier = replace(period, from_day=back(2 * days - 1), to_day=back(days))
    before = {story.id: story.count for story in searcher.search(earlier, candidates).groups}
    scores = {
        story.id: max(story.site_count, 1)
        * math.log2(1 + story.count / (before.get(story.id, 0) + 1))
        for story in candidates.values()
    }
    top = sorted(scores, key=lambda story: (-scores[story], story))[: request.size]
    stories = [
        TrendingStory(
            **asdict(story), before=before.get(story.id, 0), score=round(scores[story.id], 2)
        )
        for story in searcher.search(replace(period, hits=request.hits), top).groups
    ]
    searcher.tell_new_from_continuing(period, stories)
    stories.sort(key=lambda story: top.index(story.id))
    return Trending(back(days - 1).isoformat(), last.isoformat(), zone, stories)


def _newest_day(searcher: Searcher, search: SearchRequest) -> date | None:
    """Up to today, so that one misdated page cannot empty the list."""
    today = datetime.now(searcher.config.zone).date()
    timeline = searcher.search(replace(search, to_day=today, group="none", size=1)).timeline
    return date.fromisoformat(timeline[-1].days[-1].day) if timeline else None
