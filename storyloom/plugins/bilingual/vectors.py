"""Stories of both languages as weights of English stems."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter

import numpy as np
from scipy import sparse

from storyloom.algorithms.matrices import Matrix, only, row_numbers, unit_rows, with_values
from storyloom.plugins import StoredPage
from storyloom.plugins.bilingual.dictionary import load_dictionary
from storyloom.text.scripts import fold
from storyloom.text.words import WORD, Memo, stem, stop_words

_LEAD_REPEATS, _BODY_TERMS = 2, 100
# As if a store had this many more stories, so that in a small one a shared word is still rare.
_UNSEEN_STORIES = 20
_DAMPING, _PASSING = 0.5, 0.1
# Analysis cuts a decimal in two, and it is as telling as a name.
_DECIMAL, _DECIMAL_REPEATS, _OPENING = re.compile(r"\d+\.\d+"), 4, 600
_PLACEHOLDERS = ("sb", "sb's", "sth", "etc", "oneself")


def story_vectors(
    english: Sequence[Sequence[StoredPage]], chinese: Sequence[Sequence[StoredPage]]
) -> tuple[Matrix, Matrix]:
    """A row of length 1 for each story, in the same columns for both languages."""
    stems: dict[str, int] = {}
    words: dict[str, int] = {}
    left = _matrix([_term_weights(story) for story in english], stems)
    right = _matrix([_term_weights(story) for story in chinese], words)
    people = {
        entity.name
        for story in chinese
        for stored in story
        for entity in stored.analysis.entities
        if entity.kind == "person"
    }
    # Looking words up takes most of the time, so what a large story says only in passing is not.
    top = np.maximum.reduceat(np.append(right.data, 0), right.indptr[:-1])
    right = only(right, right.data >= _PASSING * top[row_numbers(right)])
    used = np.bincount(right.indices, minlength=len(words)).tolist()
    glosses = _matrix(
        [_gloss(word, word in people) if used[n] else {} for word, n in words.items()], stems
    )
    left.resize((len(english), len(stems)))
    right = (right @ unit_rows(glosses)).tocsr()
    # Many Chinese words share a stem such as "state", which must not add up to a subject.
    return _weighted(left), _weighted(with_values(right, right.data**_DAMPING))


def _weighted(matrix: Matrix) -> Matrix:
    stories = np.bincount(matrix.indices, minlength=matrix.shape[1])
    rarity = np.log((matrix.shape[0] + _UNSEEN_STORIES) / (stories + 1))
    return unit_rows(with_values(matrix, matrix.data * rarity[matrix.indices]))


def _term_weights(story: Sequence[StoredPage]) -> dict[str, float]:
    """What all of a story's pages say counts for more than what one of them repeats."""
    weights: dict[str, float] = {}
    for stored in story:
        analysis, opening = stored.analysis, f"{stored.clean_title} {stored.clean_text[:_OPENING]}"
        counts = Counter(
            f"{analysis.title} {analysis.lead}".split() * _LEAD_REPEATS
            + analysis.body.split(None, _BODY_TERMS)[:_BODY_TERMS]
            + sorted(set(_DECIMAL.findall(opening))) * _DECIMAL_REPEATS
        )
        for term, count in counts.items():
            weights[term] = weights.get(term, 0) + count**0.5
    return weights


def _matrix(rows: Sequence[dict[str, float]], columns: dict[str, int]) -> Matrix:
    """`columns` gains the terms that it lacks."""
    indices = [columns.setdefault(term, len(columns)) for row in rows for term in row]
    values = np.array([value for row in rows for value in row.values()], np.float32)
    ends = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    shape = len(rows), len(columns)
    return sparse.csr_array((values, np.array(indices, np.int32), ends), shape=shape)


@lru_cache(200_000)
def _gloss(word: str, is_person: bool) -> dict[str, float]:
    """The stems that a term of a Chinese page may stand for."""
    if word.isascii():
        return {word: 1}
    dictionary = load_dictionary()
    senses = dictionary.senses(word)
    if not senses and is_person:
        return dict.fromkeys(map(stem, dictionary.pinyin(word)), 1)
    parts = (
        []
        if senses or len(word) < 3
        else [part for part in dictionary.known_words(word) if len(part) > 1]
    )
    meanings = senses or [each for part in parts for each in dictionary.senses(part)]
    # The weightiest sense of a stem comes last, and so stands.
    return {
        token: weight**0.5
        for english, weight, _, _ in sorted(meanings, key=attrgetter("weight"))
        for word in english.split()
        for token in _content_stems[word]
    }


def _stems_of(word: str) -> list[str]:
    is_empty = word in stop_words() or word in _PLACEHOLDERS
    return [] if is_empty else list(map(stem, WORD.findall(fold(word))))


_content_stems = Memo(_stems_of)
