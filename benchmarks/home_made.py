"""What a user would build instead: rjieba, Tantivy and scikit-learn, on all cores.

`python -m benchmarks.home_made STEP LANGUAGE FILE FOLDER` runs one step in a process of its own,
as our commands do. It finds no names, keywords, reprints or labels.
"""

import gzip
import json
import sys
from collections.abc import Iterator
from multiprocessing import get_context
from pathlib import Path

from loky import cpu_count

_CHUNK = 100
# Stories are found from the title and the opening, as ours mostly are.
_OPENING = {"zh": 500, "en": 1500}


def _cut(page: dict[str, str]) -> dict[str, str]:
    import rjieba

    return page | {"words": " ".join(rjieba.cut(page["words"]))}


def segmented(language: str, path: Path) -> Iterator[dict[str, str]]:
    with gzip.open(path) as lines:
        rows = map(json.loads, lines)
        pages = (
            {
                "words": f"{row.get('title', '')}\n{row.get('text', '')}",
                "page": json.dumps(row, ensure_ascii=False),
            }
            for row in rows
        )
        if language != "zh":
            yield from pages
            return
        with get_context("fork").Pool(cpu_count()) as pool:
            yield from pool.imap(_cut, pages, _CHUNK)


def index(language: str, path: Path, folder: Path) -> None:
    """Stores each page whole, and keeps its opening's words for `stories`."""
    import tantivy

    builder = tantivy.SchemaBuilder()
    builder.add_text_field("words", tokenizer_name="whitespace" if language == "zh" else "en_stem")
    builder.add_bytes_field("page", stored=True)
    schema, openings = builder.build(), []
    writer = None
    for page in segmented(language, path):
        # Only now, because the pool must fork before Tantivy has threads.
        writer = writer or tantivy.Index(schema, str(folder)).writer(256_000_000, cpu_count())
        writer.add_document(tantivy.Document(words=page["words"], page=page["page"].encode()))
        openings.append(page["words"][: _OPENING[language]])
    if writer:
        writer.commit()
        writer.wait_merging_threads()
    (folder / "openings.json").write_text(json.dumps(openings))


def stories(language: str, folder: Path) -> None:
    from sklearn.cluster import DBSCAN
    from sklearn.feature_extraction.text import TfidfVectorizer

    # Without the commonest words the products stay sparse, which makes DBSCAN much quicker.
    stop_words = "english" if language == "en" else None
    vectorizer = TfidfVectorizer(sublinear_tf=True, max_df=0.1, stop_words=stop_words)
    vectors = vectorizer.fit_transform(json.loads((folder / "openings.json").read_text()))
    clusterer = DBSCAN(0.6, min_samples=2, metric="cosine", n_jobs=cpu_count())
    (folder / "stories.json").write_text(json.dumps(clusterer.fit_predict(vectors).tolist()))


def cut(path: Path) -> None:
    """The limit: each core segments its share of the text, and nothing is kept."""
    with gzip.open(path) as lines:
        every = lines.readlines()
    with get_context("fork").Pool(cores := cpu_count()) as pool:
        pool.map(_cut_lines, [every[core::cores] for core in range(cores)])


def _cut_lines(lines: list[bytes]) -> None:
    import rjieba

    for row in map(json.loads, lines):
        rjieba.cut(f"{row.get('title', '')}\n{row.get('text', '')}")


if __name__ == "__main__":
    step, language, path, folder = sys.argv[1:]
    {
        "index": lambda: index(language, Path(path), Path(folder)),
        "stories": lambda: stories(language, Path(folder)),
        "cut": lambda: cut(Path(path)),
    }[step]()
