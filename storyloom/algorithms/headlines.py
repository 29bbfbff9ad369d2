"""Judge how well each page's headline states the main happening of its group."""

import re

import numpy as np

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.matrices import Floats, Indices, dots, membership, unit_rows
from storyloom.algorithms.weighting import term_vectors
from storyloom.text.scripts import UNSPACED_RUN

# What makes a headline less than a plain statement, and the share of its merit that it keeps.
_FLAWS = [
    (re.compile(pattern), merit)
    for pattern, merit in (
        (
            r"[?？]|为何|為何|如何|什么|什麼"
            r"|^(?:Why|How|What|Who|Here)\b|\b[Ww]hat (?:[Ww]e|[Tt]o) ",
            0.55,
        ),
        (r"[!！]|\b(?:I|[Ww]e|[Yy]ou|[Mm]y|[Oo]ur|[Yy]our)\b", 0.75),
        (r"\.\.\.$|…$", 0.6),  # cut off
        # A digest, a live page or a numbered part.
        (
            r"[;；]|\d/\d|[(（].*\d.*[)）]$|一次看|懒人包|懶人包|情[报報]|简报|簡報|要闻|要聞|直播|[盘盤看][点點]"
            r"|(?i:\b(?:takeaways|highlights|live|recap|round-?up"
            r"|explained|winners and losers|things)\b)",
            0.55,
        ),
        (r"\s[-–—|｜]\s|--|[|｜_]|^[\[【]", 0.8),
        (
            r"[谴譴][责責]|批[评評]?(?![准准次])|回[应應]|警告|呼[吁籲]|[媒](?![体體])",
            0.85,
        ),  # a reaction
        (r"[:：]|^[\"'“‘「]", 0.88),  # mostly someone's comment on the happening
    )
]
_KICKER_MERIT = 0.75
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
    members = membership(labels).multiply(counts[places] ** -0.5).tocsr()
    titles, pages = term_vectors(corpus.title[rows], corpus.idf, sites), corpus.vectors[rows]
    centres, every = unit_rows((members @ (titles + pages)).tocsr()), np.arange(len(rows))
    centrality = dots(centres, labels, titles + pages, every)
    plainness = np.array([_plainness(corpus.headlines[row]) for row in rows.tolist()])
    plainness[corpus.has_kicker[rows]] *= _KICKER_MERIT
    plainness[np.diff(titles.indptr) == 0] *= 0.01  # the start of a text is a last resort
    merits: Floats = centrality * plainness * _crowds(corpus.days[rows], labels) ** _PEAK_POWER
    return merits.round(4)


def _plainness(headline: str) -> float:
    length = len(headline) + 2 * sum(map(len, UNSPACED_RUN.findall(headline)))
    merit: float = min(1, length / _SHORTEST, _LONGEST / max(length, 1)) ** 0.5
    for pattern, kept in _FLAWS:
        if pattern.search(headline):
            merit *= kept
    return merit


def _crowds(days: Floats, labels: Indices) -> Floats:
    """The number of its group's pages published around each page. The undated are one crowd."""
    days = np.nan_to_num(days, nan=-1e6)
    keys = labels * 1e7 + days
    ordered = np.sort(keys)
    crowds = ordered.searchsorted(keys + _AFTER, "right") - ordered.searchsorted(keys - _BEFORE)
    return crowds.astype(np.float32)
