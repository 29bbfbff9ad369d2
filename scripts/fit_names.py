"""Refit a language's name tagger on the model-labelled passages in scripts/labels.

python -m scripts.fit_names en            writes storyloom/text/data/names-en.npz
python -m scripts.fit_names en --check    scores a fifth of the pages by a model fitted on the rest

A line of `names-LANGUAGE.jsonl` is one passage, with every name in it:

    {"set": "speed/en-full", "id": "406d52129c7f", "field": "title", "start": 0, "end": 35,
     "names": [[0, 5, "person"], [21, 27, "organisation"]]}

All offsets count code points from the start of that field of the page. The text is not ours to
publish, so it is read from the evaluation data.

The English labels were drafted by the model dslim/bert-base-NER. Another model corrected them
wherever a tagger fitted on the other passages disagreed, so `--check` flatters English.

A model read about 6,800 of the Chinese passages and listed their names. The other 2,700 are marked
from those lists and from a vetted list of what an earlier fit found in the collection, so `--check`
flatters Chinese too. No name was passed on from the passages of `stories/zh-stream`.

A language is a module with `TEMPLATES` and `tokens(texts) -> Tokens`.
"""

import argparse
import gzip
import zlib
from collections import Counter
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from benchmarks.harness import DEFAULT_DATA
from scripts import name_variants
from scripts.crf_training import Recipe, fit
from storyloom.text.names import english
from storyloom.text.names.crf import Crf, Numbers, Span

ROOT = Path(__file__).parent.parent
LANGUAGES = {
    "en": ("storyloom.text.names.english", Recipe(dropout=0.4, eagerness=-0.1, smallest=0.06)),
    "zh": ("storyloom.text.names.chinese", Recipe(14, dropout=0.45, smallest=0.16, eagerness=0.1)),
}


class Label(msgspec.Struct):
    set: str
    id: str
    field: Literal["title", "text"]
    start: int
    end: int
    names: list[Span]


class Passage(NamedTuple):
    label: Label
    text: str
    names: list[Span]  # offsets in `text`


def read_passages(language: str, data: Path = DEFAULT_DATA) -> list[Passage]:
    lines = (ROOT / "scripts" / "labels" / f"names-{language}.jsonl").read_bytes()
    labels = msgspec.json.Decoder(Label).decode_lines(lines)
    wanted, pages = {(label.set, label.id) for label in labels}, {}
    for name in {label.set for label in labels}:
        with gzip.open(data / f"{name}.jsonl.gz") as file:
            for page in map(msgspec.json.decode, file):
                if (name, page["id"]) in wanted:
                    pages[name, page["id"]] = page
    return [
        Passage(
            label,
            pages[label.set, label.id][label.field][label.start : label.end],
            [
                Span(start - label.start, end - label.start, kind)
                for start, end, kind in label.names
            ],
        )
        for label in labels
    ]


def train(module: ModuleType, passages: Sequence[Passage], recipe: Recipe) -> dict[str, Numbers]:
    titles, texts = (
        [(text, names) for label, text, names in passages if label.field == field]
        for field in ("title", "text")
    )
    variants = name_variants.english if module is english else name_variants.chinese
    examples = [*titles, *texts, *variants(titles, texts)]
    return fit(
        [(module.tokens([text]), names) for text, names in examples], module.TEMPLATES, recipe
    )


def is_held_out(passage: Passage) -> bool:
    return zlib.crc32(passage.label.id.encode()) % 5 == 0


def report(module: ModuleType, model: Crf, passages: Sequence[Passage], errors: bool) -> None:
    """Precision and recall of whole mentions. As on a screen, the kind "other" is optional."""
    counts: Counter[tuple[str, str]] = Counter()
    for label, text, names in passages:
        marked = {(start, end): kind for start, end, kind in names}
        found = {(start, end): kind for start, end, kind in model.spans(module.tokens([text]))[0]}
        for start, end in sorted(marked.keys() | found.keys()):
            want, got = marked.get((start, end)), found.get((start, end))
            if want == "other" or (got == "other" and not want):
                continue
            outcome = "wrong" if not want else "missed" if got in (None, "other") else "right"
            counts.update([(label.field, outcome), ("all", outcome)])
            counts.update((field, "kind") for field in (label.field, "all") if want == got)
            if errors and outcome != "right":
                before, after = text[max(0, start - 25) : start], text[end : end + 25]
                print(outcome, want, got, repr(f"{before}[{text[start:end]}]{after}"))
    for field in ("title", "text", "all"):
        right, wrong, missed, kind = (
            counts[field, n] for n in ("right", "wrong", "missed", "kind")
        )
        if right:
            print(
                f"{field:6} P {right / (right + wrong):.3f}  R {right / (right + missed):.3f}  "
                f"F1 {2 * right / (2 * right + wrong + missed):.3f}  "
                f"kind right {kind / right:.3f}  {right + missed} names"
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("language", choices=LANGUAGES)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--errors", action="store_true", help="with --check, list the mistakes")
    args = parser.parse_args()
    name, recipe = LANGUAGES[args.language]
    module, passages = import_module(name), read_passages(args.language, args.data)
    if args.check:
        model = Crf(**train(module, [each for each in passages if not is_held_out(each)], recipe))
        report(module, model, list(filter(is_held_out, passages)), args.errors)
    else:
        path = ROOT / "storyloom" / "text" / "data" / f"names-{args.language}.npz"
        np.savez_compressed(path, **train(module, passages, recipe))
        print(f"{path}: {len(passages)} passages, {path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
