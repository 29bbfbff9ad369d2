"""Judge how well each page's headline states the main happening of its group."""

import re

import numpy as np

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.matrices import (
    Floats,
    Indices,
    Matrix,
    dots,
    membership,
    only,
    present,
    row_numbers,
    with_values,
)
from storyloom.algorithms.weighting import term_vectors
from storyloom.text.scripts import UNSPACED_RUN

# What makes a headline less than a plain statement, and the share of its merit that it keeps.
_FLAWS = [
    (re.compile(pattern), merit)
    for pattern, merit in (
        (
            r"[?？]|为何|為何|如何|什么|什麼"
            r"|^(?:Why|How|What|Who|Here|If)\b|Here['’]s|\b[Ww]hat (?:[Ww]e|[Tt]o) ",
            0.55,
        ),
        (r"[!！]|\b(?:I|[Ww]e|[Yy]ou|[Mm]y|[Oo]ur|[Yy]our)\b", 0.75),
        (r"\.\.\.$|…$", 0.6),  # cut off
        # A digest, a live page or a numbered part.
        (
            r"[;；]|\d/\d|[(（].*\d.*[)）]$|一次看|懒人包|懶人包|情[报報]|简报|簡報|要闻|要聞|直播|即[时時]|[盘盤看][点點]"
            r"|(?i:\b(?:takeaways|highlights|live|guide|recap|round-?up"
            r"|explained|winners and losers|things|opinion|fact.check\w*)\b)",
            0.55,
        ),
        (r"\s[-–—|｜]\s|--|[|｜_]|^[\[【]", 0.8),
        # A reaction to the happening, or what other media make of it.
        (r"[谴譴][责責]|批(?![准次])|回[应應]|警告|[吁籲]|媒(?![体體])(?<!传媒)(?<!傳媒)", 0.85),
        (r"祝[贺賀]|[欢歡][呼迎]|哀悼|抨[击擊]|炮[轰轟]|注意到", 0.8),
        (r"(?i:\b(?:slam|blast|rip|mock|react)s?\b|backlash)", 0.85),
        (r"[:：]|^[\"'“‘「]", 0.88),  # mostly someone's comment on the happening
    )
]
_KICKER_MERIT = 0.75
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
# A report opens by saying when, or who said so. A comment seldom does.
# Each choice opens with a letter, so that `re` skips to the places where one can match.
_REPORT = re.compile(
    "".join(
        rf"{word[0]}(?<!\w.){word[1:]}\b|"
        for word in (*_WEEKDAYS.split(), "said", "announced", "reported")
    )
    + "".join(f"{week}[一二三四五六日]|" for week in "周週期")
    + r"日(?<=\d日)|今[天日早晚]|昨[天日早晚]|表示|宣布"
)
_COMMENT_MERIT = 0.8
_COMMON_USE, _COMMON_POWER = 0.1, 0.5
_TITLE_WEIGHT, _LEAST_CENTRALITY = 2, 0.01
# A headline of a good length has this many characters. A Chinese one counts as three.
_SHORTEST, _LONGEST = 30, 90
# The reports of a happening come within this many days before and after a typical one.
_BEFORE, _AFTER = 0.5, 1.0
_PEAK_POWER = 0.3


def headline_merits(corpus: Corpus, rows: Indices, labels: Indices) -> Floats:
    """A merit from 0 up for each of `rows`, whose groups `labels` numbers in order from 0.

    The best headline is made of the words that the group's other headlines and leads use, comes
    when most of the reports do, and is a plain statement. Each site's pages weigh as the root of
    their number, so that one site's series does not outvote the others.
    """
    sites = corpus.sites[rows]
    pairs = labels.astype(np.int64) * len(corpus.site_names) + sites
    _, places, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    weights = counts[places] ** -0.5
    titles, pages = term_vectors(corpus.title[rows], corpus.idf, sites), corpus.vectors[rows]
    votes, asked, every = titles + pages, _TITLE_WEIGHT * titles + pages, np.arange(len(rows))
    centres = membership(labels).multiply(weights).tocsr() @ votes
    # A page's vote for itself would reward the words that no other page has.
    own = weights * dots(votes, every, asked, every)
    centrality = np.maximum(dots(centres, labels, asked, every) - own, 0) + _LEAST_CENTRALITY
    centrality *= _common_share(titles, pages, labels) ** _COMMON_POWER
    plainness = np.array(
        [_plainness(corpus.headlines[row], corpus.openings[row]) for row in rows.tolist()]
    )
    plainness[corpus.has_kicker[rows]] *= _KICKER_MERIT
    plainness[np.diff(titles.indptr) == 0] *= 0.01  # the start of a text is a last resort
    merits: Floats = centrality * plainness * _crowds(corpus.days[rows], labels) ** _PEAK_POWER
    return merits.round(5)


def _common_share(titles: Matrix, pages: Matrix, labels: Indices) -> Floats:
    """How much of each headline is in words that many of its group's pages use."""
    uses = (membership(labels) @ present(pages)).tocsr()
    fewest = np.floor(_COMMON_USE * np.bincount(labels))
    common = present(only(uses, uses.data >= fewest[row_numbers(uses)]))
    squares = with_values(titles, titles.data**2)
    return np.maximum(dots(common, labels, squares, np.arange(len(labels))), _LEAST_CENTRALITY)


def _plainness(headline: str, opening: str) -> float:
    length = len(headline) + 2 * sum(map(len, UNSPACED_RUN.findall(headline)))
    merit: float = min(1, length / _SHORTEST, _LONGEST / max(length, 1)) ** 0.5
    for pattern, kept in _FLAWS:
        if pattern.search(headline):
            merit *= kept
    return merit if _REPORT.search(opening) else merit * _COMMENT_MERIT


def _crowds(days: Floats, labels: Indices) -> Floats:
    """The number of its group's pages published around each page. The undated are one crowd."""
    days = np.nan_to_num(days, nan=-1e6)
    keys = labels * 1e7 + days
    ordered = np.sort(keys)
    crowds = ordered.searchsorted(keys + _AFTER, "right") - ordered.searchsorted(keys - _BEFORE)
    return crowds.astype(np.float32)
