"""Give groups of pages a label, keywords and entities."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice, pairwise

import numpy as np

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.headlines import headline_merits
from storyloom.algorithms.matrices import Indices, membership, ranked_columns, with_values
from storyloom.algorithms.topic_names import lasting_terms, topic_name
from storyloom.model import Group, Script
from storyloom.text.keywords import SHOWN_KEYWORDS, PhraseFinder
from storyloom.text.language import script_of
from storyloom.text.scripts import simplify

_CANDIDATE_TERMS = 20
# Keywords are sought in this many of a group's pages, and a topic's name in this many.
_KEYWORD_PAGES, _NAME_PAGES = 12, 200
# A label stays while it has this share of the best headline's merit.
_STAYING_MERIT = 0.75
# The other script's best headline serves if it has this share of the best one's merit.
_SCRIPT_MERIT = 0.6


def describe_groups(
    corpus: Corpus,
    rows: Indices,
    labels: Indices,
    ids: list[str],
    former: Mapping[str, Group] | None = None,
    named: Collection[str] = (),
) -> Iterator[tuple[int, Group]]:
    """Label and record of each group of two or more. `labels` gives each row's index into `ids`.

    A label is a page's headline, or for the ids in `named` a short name. A group keeps the label
    of its `former` record unless another is clearly better.
    """
    shared = np.bincount(labels, minlength=len(ids))[labels] > 1
    order = np.flatnonzero(shared)[np.argsort(labels[shared], kind="stable")]
    if not len(order):
        return
    rows = rows[order]
    groups, labels, sizes = np.unique(labels[order], return_inverse=True, return_counts=True)
    merits = headline_merits(corpus, rows, labels)
    best_first = np.lexsort((-merits, labels))
    ranked = list(zip(rows[best_first].tolist(), merits[best_first].tolist(), strict=True))
    members = membership(labels)
    described = zip(
        groups.tolist(),
        pairwise([0, *np.cumsum(sizes).tolist()]),
        _key_terms(corpus, rows, labels),
        ranked_columns(members @ corpus.entity_vectors[rows], _CANDIDATE_TERMS),
        lasting_terms(corpus, rows, labels) if named else [[]] * len(groups),
        strict=True,
    )
    for number, (start, end), terms, columns, lasting in described:
        group = Group(ids[number], "", end - start)
        before, pages = (former or {}).get(group.id), ranked[start:end]
        _choose_headlines(corpus, group, pages, before)
        script = script_of(group.label)
        names = list(map(corpus.entity_name, columns))
        finder = PhraseFinder(terms, *_texts(corpus, pages, script, _KEYWORD_PAGES), names)
        group.entities = names[:SHOWN_KEYWORDS]
        group.keywords = [keyword.text for keyword in islice(finder, SHOWN_KEYWORDS)]
        if group.id in named:
            finder = PhraseFinder(
                lasting, *_texts(corpus, sorted(pages), script, _NAME_PAGES), names
            )
            if name := topic_name(finder, before.label if before else ""):
                group.label, group.labels = name, {}
        yield number, group


def _key_terms(corpus: Corpus, rows: Indices, labels: Indices) -> Iterator[list[str]]:
    members, vectors = membership(labels), corpus.vectors[rows]
    # A word that several of the pages use says more of the group than one page's rare word.
    support = members @ with_values(vectors, corpus.is_telling[vectors.indices])
    weights = (members @ vectors).multiply(support.sqrt()).tocsr()
    for columns in ranked_columns(weights, _CANDIDATE_TERMS):
        yield [corpus.terms[column] for column in columns]


def _texts(
    corpus: Corpus, pages: list[tuple[int, float]], script: Script | None, count: int
) -> tuple[list[str], list[str]]:
    """The headlines and openings of `count` pages from all over the group, in one script."""
    rows = [row for row, _ in pages]
    if script == "traditional":
        rows = [row for row in rows if corpus.scripts[row] != "simplified"]
    rows = rows[:: max(1, len(rows) // count)][:count]
    convert = {row for row in rows if script == "simplified" != corpus.scripts[row]}
    headlines, openings = (
        [simplify(texts[row]) if row in convert else texts[row] for row in rows]
        for texts in (corpus.headlines, corpus.openings)
    )
    return headlines, openings


def _choose_headlines(
    corpus: Corpus, group: Group, pages: list[tuple[int, float]], before: Group | None
) -> None:
    """The label in the collection's usual script, and the best in the other if there is one."""
    kept = {before.label, *before.labels.values()} if before else set()
    best: dict[Script, tuple[str, float]] = {}
    for row, merit in pages:
        headline, script = corpus.headlines[row], corpus.scripts[row] or corpus.usual_script
        if script not in best:
            if merit >= _SCRIPT_MERIT * pages[0][1] or headline in kept:
                best[script] = headline, merit
        elif headline in kept and merit >= _STAYING_MERIT * best[script][1]:
            best[script] = headline, best[script][1]
    labels = {script: headline for script, (headline, _) in best.items()}
    group.label = labels.pop(corpus.usual_script if corpus.usual_script in labels else min(labels))
    group.labels = labels
