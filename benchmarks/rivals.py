"""Small versions of other methods, as a plugin. Each has one `level` for the benchmark to sweep."""

from collections import defaultdict

import numpy as np
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.feature_extraction.text import TfidfTransformer

from storyloom.algorithms.corpus import Corpus
from storyloom.algorithms.matrices import Indices, Matrix, components, incidence, present
from storyloom.algorithms.stories import tlfic
from storyloom.algorithms.stories.settings import TlficSettings
from storyloom.plugins import Algorithm, Settings, hookimpl
from storyloom.text.tokens import phrase_tokens


class Level(Settings, frozen=True):
    level: float = 0.5


def _tf_idf(corpus: Corpus, rows: Indices) -> Matrix:
    return TfidfTransformer(sublinear_tf=True).fit_transform(corpus.whole_counts[rows])


def k_means(corpus: Corpus, rows: Indices, settings: Level) -> Indices:
    """`level` is the number of clusters as a share of the pages."""
    model = KMeans(
        max(int(settings.level * len(rows)), 1),
        init="random",
        n_init=1,
        max_iter=10,
        random_state=0,
    )
    return model.fit_predict(TfidfTransformer().fit_transform((corpus.title + corpus.lead)[rows]))


def tf_idf_by_time(corpus: Corpus, rows: Indices, settings: Level) -> Indices:
    vectors, days = _tf_idf(corpus, rows), corpus.days[rows]
    similarity = (vectors @ vectors.T).toarray() * np.exp(
        -np.nan_to_num(abs(days[:, None] - days)) / 7
    )
    model = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=1 - settings.level
    )
    return model.fit_predict(1 - similarity)


def lfic(corpus: Corpus, rows: Indices, settings: Level) -> Indices:
    """TLFIC with no regard for time."""
    return tlfic.cluster(
        corpus, rows, TlficSettings(refine_similarity=settings.level, decay_days=1e9)
    )


def min_hash(corpus: Corpus, rows: Indices, settings: Level) -> Indices:
    """Connect the pages whose keywords' signatures agree in `level` of their places."""
    terms = (corpus.title + corpus.lead)[rows]
    generator, filled = np.random.default_rng(0), np.flatnonzero(np.diff(terms.indptr))
    agreement = np.zeros((len(filled),) * 2, np.uint8)
    for _ in range(100):
        lowest = np.minimum.reduceat(
            generator.permutation(terms.shape[1])[terms.indices], terms.indptr[filled]
        )
        agreement += lowest[:, None] == lowest
    first, second = np.nonzero(agreement >= 100 * settings.level)
    return components(filled[first], filled[second], len(rows))


def suffix_phrases(corpus: Corpus, rows: Indices, settings: Level) -> Indices:
    """STC on headlines: pages that share a phrase are a base cluster; overlapping ones merge."""
    pages_of = defaultdict(set)
    for index, row in enumerate(rows.tolist()):
        tokens = phrase_tokens(corpus.headlines[row])
        for length in range(2, 7):
            for start in range(len(tokens) - length + 1):
                pages_of[tokens[start : start + length]].add(index)
    scores: dict[tuple[int, ...], int] = {}
    for phrase, pages in pages_of.items():
        if 1 < len(pages) < len(rows) / 20:
            key = tuple(sorted(pages))
            scores[key] = max(scores.get(key, 0), len(pages) * len(phrase))
    bases = sorted(scores, key=scores.__getitem__)
    sizes = np.array([len(base) for base in bases])
    members = incidence(
        np.repeat(np.arange(len(bases)), sizes), np.concatenate(bases), (len(bases), len(rows))
    )
    shared = sparse.coo_array(present(members) @ members.T)
    close = shared.data > settings.level * np.maximum(sizes[shared.row], sizes[shared.col])
    labels = len(bases) + np.arange(len(rows))
    for base, label in zip(
        bases, components(shared.row[close], shared.col[close], len(bases)), strict=True
    ):
        labels[list(base)] = label  # a page ends in its best base cluster
    return labels


RIVALS = {
    "tf-idf-time": (tf_idf_by_time, (0.06, 0.09, 0.12, 0.16)),
    "lfic": (lfic, (0.23, 0.3, 0.4)),
    "k-means": (k_means, (0.1, 0.3, 0.6)),
    "stc": (suffix_phrases, (0.5, 0.7, 0.9)),
    "minhash": (min_hash, (0.2, 0.3, 0.4)),
}


@hookimpl
def register_algorithms() -> list[Algorithm]:
    return [Algorithm(name, cluster, Level) for name, (cluster, _) in RIVALS.items()]
