"""More English examples for the name tagger, made from the labelled ones."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from storyloom.text.names.crf import Span

Example = tuple[str, list[Span]]
_LOWER_CASE_START = re.compile(
    r"(?<![\w'’])(?!(?:an?|the|of|in|on|to|for|and|at|by|as|or|with|from|al|de|bin)\b)[a-z]"
)


def variants(titles: Sequence[Example], texts: Sequence[Example]) -> Iterator[Example]:
    """Headlines in Title Case, and each passage with other names in the places of its own.

    The second makes rare names as frequent as "Trump", so the tagger learns from the context.
    """
    for text, names in titles:
        capitalised = _LOWER_CASE_START.sub(lambda letter: letter[0].upper(), text)
        if capitalised != text:
            yield capitalised, names
    alike = defaultdict(set)
    for text, names in (*titles, *texts):
        for start, end, kind in names:
            alike[_sort(text[start:end], kind)].add(text[start:end])
    choices, rng = {sort: sorted(each) for sort, each in alike.items()}, random.Random(0)
    for text, names in (*titles, *texts):
        swapped, spans, done = "", [], 0
        for start, end, kind in names:
            name = text[start:end]
            name = name if kind == "other" else rng.choice(choices[_sort(name, kind)])
            swapped += text[done:start] + name
            spans.append(Span(len(swapped) - len(name), len(swapped), kind))
            done = end
        yield swapped + text[done:], spans


def _sort(name: str, kind: str) -> tuple[str, bool, bool]:
    return kind, " " in name, name.isupper()
