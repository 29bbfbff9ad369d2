"""Order stories by how widely they were reported as being about the query.

A story weighs about as much as the sites that have the query in a headline of their own. Copies,
further pages of one site, and mentions in the text add a little. BM25 settles what is left.

Weighing every match would be slow, so stories are ranked in rounds. A round takes the stories with
the most headline matches, or when few of those are left, the stories of the best pages. The rounds
do not depend on the page that was asked for, so paging shows each story once.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import log2
from typing import Any, Protocol

from msgspec import Struct

from storyloom.runtime.deadline import check_deadline

# Engines add this to the BM25 of a page whose headline matches, which sorts and marks such pages.
HEADLINE_BONUS = 10_000
# The size of the first round. Each further one is twice as large.
_ROUND_GROUPS, _ROUND_PAGES, _PAGES_PER_GROUP = 20, 120, 100
# A very broad query has many stories of about one size, so its rounds take more of them.
WIDER, _VERY_BROAD = 2, 25
_MOST_PAGES = 10_000  # Elasticsearch returns no more at once
_FURTHER_TEXTS, _COPIES, _MENTIONS, _BEST_PAGE = 0.5, 0.2, 0.4, 0.6


class Hit(Struct, gc=False):
    score: float
    group: int
    site: int  # 0 for none
    copy: int  # equal for the pages that share one text
    key: int
    address: Any = None  # the engine's own


Groups = dict[int, list[Hit]]


class Matches(Protocol):
    """One search on one engine. Groups are named by their keys."""

    def headline_count(self, without: list[int]) -> int:
        """The pages whose headline matches, outside these groups."""

    def most_headlines(self, without: list[int], limit: int) -> list[int]:
        """The other groups with the most such pages."""

    def best(self, limit: int, within: list[int], without: list[int]) -> list[Hit]:
        """The pages of the highest score; `within` these groups, if any are given."""


def round_size(scale: int = 1) -> tuple[int, int]:
    """In groups, if it goes by headlines, and else in pages."""
    return scale * _ROUND_GROUPS, min(scale * _ROUND_PAGES, _MOST_PAGES)


def all_sizes(ranked: Groups, total: int) -> dict[int, int] | None:
    """The matches of every group, if the ranking has met them all."""
    sizes = dict(zip(ranked, map(len, ranked.values()), strict=True))
    return sizes if sum(sizes.values()) == total else None


def rank_groups(matches: Matches, total: int, wanted: int) -> Groups:
    """At least the `wanted` best groups, if there are as many, each with its best hits."""
    ranked: Groups = {}
    scale = 1
    while len(ranked) < wanted:
        check_deadline()
        seen, within, (groups, limit) = list(ranked), [], round_size(scale)
        headlines = matches.headline_count(seen) if total > limit else 0
        if headlines > limit:
            groups *= WIDER if headlines > _VERY_BROAD * limit else 1
            within = matches.most_headlines(seen, groups)
            limit = min(groups * _PAGES_PER_GROUP, _MOST_PAGES)
        hits = matches.best(limit, within, seen)
        ranked |= _by_weight(hits)
        if not hits or (len(hits) < limit and not within):
            break
        scale *= 2
    return ranked


def _by_weight(hits: list[Hit]) -> Groups:
    groups: Groups = defaultdict(list)
    for hit in hits:
        groups[hit.group].append(hit)
    scores = [own[0].score % HEADLINE_BONUS for own in groups.values()]
    top = max(scores, default=0) or 1
    relevances = [score / top for score in scores]
    weights = dict(zip(groups, map(_weight, groups.values(), relevances), strict=True))
    return {key: groups[key] for key in sorted(groups, key=weights.__getitem__, reverse=True)}


def _weight(hits: list[Hit], relevance: float) -> float:
    """`relevance` is the BM25 of the group's best page, as a share of the round's highest."""
    if len(hits) == 1:  # most groups, so it is worth a short cut
        headlines = float(hits[0].score >= HEADLINE_BONUS)
        mentions = 1 - headlines
    else:
        first = [hit for hit in hits if hit.score >= HEADLINE_BONUS]
        headlines, mentions = _voices(first), log2(1 + _voices(hits[len(first) :]))
    return headlines + relevance * (_BEST_PAGE + _MENTIONS * relevance * mentions)


def _voices(hits: Sequence[Hit]) -> float:
    if len(hits) < 2:
        return len(hits)
    texts = len({hit.copy for hit in hits})
    independent = min(texts, len({hit.site or hit.key for hit in hits}))
    further = _FURTHER_TEXTS * log2(1 + texts - independent)
    return independent + further + _COPIES * log2(1 + len(hits) - texts)
