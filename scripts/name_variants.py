"""More examples for the name tagger, made from the labelled ones."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from storyloom.text.names.crf import Span

Example = tuple[str, list[Span]]
_LOWER_CASE_START = re.compile(
    r"(?<![\w'’])(?!(?:an?|the|of|in|on|to|for|and|at|by|as|or|with|from|al|de|bin)\b)[a-z]"
)


def english(titles: Sequence[Example], texts: Sequence[Example]) -> Iterator[Example]:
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
    for example in (*titles, *texts):
        yield _swapped(
            example,
            lambda name, kind: name if kind == "other" else rng.choice(choices[_sort(name, kind)]),
        )


def chinese(titles: Sequence[Example], texts: Sequence[Example]) -> Iterator[Example]:
    """Each passage that names people, with other people.

    Many get two characters, because the segmenter joins such a name to the next word (赵婷夺).
    """
    examples, rng = [*titles, *texts], random.Random(0)
    people = {text[a:b] for text, names in examples for a, b, kind in names if kind == "person"}
    two, three = (sorted(name for name in people if len(name) == size) for size in (2, 3))
    choices = 3 * two + three
    for example in examples:
        if any(span.kind == "person" for span in example[1]):
            yield _swapped(
                example, lambda name, kind: rng.choice(choices) if kind == "person" else name
            )


def _swapped(example: Example, replace: Callable[[str, str], str]) -> Example:
    (text, names), swapped, spans, done = example, "", [], 0
    for start, end, kind in names:
        name = replace(text[start:end], kind)
        swapped += text[done:start] + name
        spans.append(Span(len(swapped) - len(name), len(swapped), kind))
        done = end
    return swapped + text[done:], spans


def _sort(name: str, kind: str) -> tuple[str, bool, bool]:
    return kind, " " in name, name.isupper()
