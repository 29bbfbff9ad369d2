"""The default algorithm in a live run, which starts from the stories that readers have seen."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.linkage import cores_of, subdivide
from storyloom.algorithms.matrices import Floats, Indices
from storyloom.algorithms.stories.group_features import group_features
from storyloom.algorithms.stories.learned import (
    BLOCK_PAGES,
    bundled_model,
    cluster,
    link_pages,
    merge_groups,
)
from storyloom.algorithms.stories.pair_features import PairFeatures
from storyloom.algorithms.stories.settings import LearnedSettings

# Below this chance of belonging with the core of its story, a part may go to other pages.
_LEAVING_CHANCE = 0.35
# One old page may move for so many changed ones. In a crowded day, doubtful parts are countless.
_CHANGES_PER_MOVE = 5
# In log odds. Published stories are compared in run after run, so a near miss must not merge them.
_MERGE_CAUTION = 0.5


def revise(
    corpus: Corpus,
    rows: Indices,
    published: Indices,
    changed: NDArray[np.bool_],
    settings: LearnedSettings,
) -> Indices:
    """Bring published stories up to date, moving as few of their pages as the evidence allows.

    For each of `rows`, `published` numbers its story from 0 up, and `changed` says whether it is
    new or edited. Returns a label for each. Equal labels are one story.

    The pages are clustered afresh, which cuts each story into a core and other parts. A part is set
    loose only if the group model finds it unlike the core. Stories, loose parts and new pages are
    then merged as in a full run. If too many old pages would move, the least like their cores do.
    """
    if changed.all() or len(rows) > BLOCK_PAGES:
        return cluster(corpus, rows, settings)
    model, shift = bundled_model(), float(logit(settings.granularity))
    pages = PairFeatures(corpus, rows)
    links = link_pages(pages, lambda features: expit(model.pages(features) - shift))

    def judge(labels: Indices, first: Indices, second: Indices, features: Floats) -> Floats:
        chances: Floats = expit(model.groups(features) - shift)
        return chances

    def judge_with_caution(
        labels: Indices, first: Indices, second: Indices, features: Floats
    ) -> Floats:
        old = np.bincount(labels, ~changed) > 0
        caution = _MERGE_CAUTION * (old[first] & old[second])
        chances: Floats = expit(model.groups(features) - shift - caution)
        return chances

    afresh = merge_groups(pages, links, judge)
    parts = subdivide(published, afresh)
    old_pages = np.bincount(parts, ~changed)
    cores = cores_of(published, parts, old_pages + np.bincount(parts) / (len(rows) + 1))[1]
    belonging = (cores == np.arange(len(cores))).astype(np.float64)
    first, second, features, _ = group_features(pages, parts, links.merged(parts), 1 - belonging)
    chances = judge(parts, first, second, features)
    for part, other in ((first, second), (second, first)):
        with_core = cores[part] == other
        belonging[part[with_core]] = chances[with_core]
    loose = belonging < _LEAVING_CHANCE
    start = subdivide(published, np.where(loose[parts], parts, -1))
    labels = merge_groups(pages, links, judge_with_caution, start)
    label_of = labels[np.unique(parts, return_index=True)[1]]
    # A group of nothing but old loose parts has met no news, so they go back.
    has_cause = np.bincount(labels, changed | ~loose[parts]) > 0
    leaves = loose & has_cause[label_of] & (label_of != label_of[cores])
    allowance = int(changed.sum()) // _CHANGES_PER_MOVE
    for part in np.flatnonzero(leaves)[np.argsort(belonging[leaves], kind="stable")].tolist():
        if old_pages[part] <= allowance:
            allowance -= old_pages[part]
        else:
            leaves[part] = False
    labels = np.where((loose & ~leaves)[parts], label_of[cores[parts]], labels)
    return _with_late_pages_joined(labels, afresh, changed)


def _with_late_pages_joined(
    labels: Indices, afresh: Indices, changed: NDArray[np.bool_]
) -> Indices:
    """New pages start no story if a full run would put them with an old page.

    A wide story, such as one that an editor merged, is on the whole unlike each of its follow-ups.
    """
    home = np.full(afresh.max() + 1, -1)
    home[afresh[~changed]] = labels[~changed]
    all_new = np.bincount(labels, ~changed)[labels] == 0
    return np.where(all_new & (home[afresh] >= 0), home[afresh], labels)
