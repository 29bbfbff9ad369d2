"""Rebuild the classes of English words that the name tagger sees.

python -m scripts.make_word_classes FOLDER > storyloom/text/data/english-word-classes.txt

FOLDER holds `vocab.txt` and `model.safetensors` of google-bert/bert-base-cased. Words with like
vectors share a class, so what the tagger learns of "Kenya" or "said" holds for "Ghana" or "added".
Needs the `safetensors` package. Refit the tagger afterwards.
"""

import sys
import textwrap
from pathlib import Path

import numpy as np
from safetensors import safe_open
from sklearn.cluster import KMeans

from storyloom.text.names.english import FINE_CLASSES

BROAD_CLASSES = 64

folder = Path(sys.argv[1])
vocabulary = (folder / "vocab.txt").read_text("utf-8").split("\n")
rows = [n for n, word in enumerate(vocabulary) if word.isalpha() and len(word) > 1]
with safe_open(folder / "model.safetensors", "numpy") as model:
    vectors = model.get_tensor("bert.embeddings.word_embeddings.weight")[rows]
vectors -= vectors.mean(axis=0)
vectors = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -128:]
vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

broad = KMeans(BROAD_CLASSES, n_init=2, random_state=0).fit_predict(vectors)
classes = broad * FINE_CLASSES
for each in range(BROAD_CLASSES):
    members = broad == each
    classes[members] += KMeans(FINE_CLASSES, n_init=2, random_state=0).fit_predict(vectors[members])

print("# English words, commonest first, each with its class. From BERT's vectors (see NOTICE).")
pairs = (f"{vocabulary[row]}:{each}" for row, each in zip(rows, classes, strict=True))
print(textwrap.fill(" ".join(pairs), 100))
