"""Rebuild the classes of Chinese words that the name tagger sees.

python -m scripts.make_chinese_classes > storyloom/text/data/chinese-word-classes.txt

Words that stand beside the same words in the news share a class, so what the tagger learns of
发言人 or 成都 holds for 总裁 or 釜山. Refit the tagger afterwards.
"""

import gzip
import json

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from benchmarks.harness import DEFAULT_DATA
from storyloom.config import TextSettings
from storyloom.text.names.chinese import FINE_CLASSES
from storyloom.text.scripts import simplify
from storyloom.text.segmenter import load_segmenter

WORDS, NEIGHBOURS, BROAD_CLASSES = 45_000, 4000, 64
WEIGHT_AT_DISTANCE = {1: 1.0, 2: 0.4}

cut, numbers, pages = load_segmenter(TextSettings()).cut, {}, []
for name in ("speed/zh-full", "speed/zh-year"):
    with gzip.open(DEFAULT_DATA / f"{name}.jsonl.gz") as file:
        for page in map(json.loads, file):
            words = cut(simplify(f"{page['title']}\n{page['text'][:2000]}\n"))
            pages.append(np.array([numbers.setdefault(word, len(numbers)) for word in words]))
stream = np.concatenate(pages)
commonest_first = np.argsort(-np.bincount(stream), kind="stable")
vocabulary = np.array(list(numbers), object)[commonest_first[:WORDS]]
stream = np.argsort(commonest_first)[stream]

blocks = []
for distance, weight in WEIGHT_AT_DISTANCE.items():
    pair = stream[:-distance], stream[distance:]
    for word, neighbour in (pair, pair[::-1]):
        kept = (word < WORDS) & (neighbour < NEIGHBOURS)
        cells = np.ones(kept.sum(), np.float32), (word[kept], neighbour[kept])
        blocks.append(weight * sparse.csr_array(cells, (WORDS, NEIGHBOURS)).sqrt())
counts = sparse.hstack(blocks).tocsr()
contexts = normalize(counts.multiply(1 / np.sqrt(counts.sum(axis=0) + 20)))
vectors, strengths, _ = randomized_svd(contexts, 100, n_iter=3, random_state=0)
vectors = normalize(vectors * np.sqrt(strengths))

print("# Chinese words, one class a line. Made by scripts/make_chinese_classes.py.")
broad = KMeans(BROAD_CLASSES, n_init=1, random_state=0).fit_predict(vectors)
for each in range(BROAD_CLASSES):
    fine = KMeans(FINE_CLASSES, n_init=1, random_state=0).fit_predict(vectors[broad == each])
    for number in range(FINE_CLASSES):
        print(*sorted(word for word in vocabulary[broad == each][fine == number] if word.strip()))
