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
_SMALL_PLACE = re.compile("..[市县区镇乡村河江湖山岛湾港路街]")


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
    """Each passage that names people or small places, with other people and made-up places.

    Many people get two characters, because the segmenter joins those to the next word (赵婷夺).
    A place keeps its ending, such as 县 or 河, so the tagger learns to trust that.
    """
    examples, rng = [*titles, *texts], random.Random(0)
    named = sorted({(text[a:b], kind) for text, names in examples for a, b, kind in names})
    people = [name for name, kind in named if kind == "person" and len(name) <= 3]
    people += 2 * [name for name in people if len(name) == 2]
    stems = [name[:2] for name, kind in named if kind == "place" and _SMALL_PLACE.fullmatch(name)]

    def replace(name: str, kind: str) -> str:
        if kind == "place" and _SMALL_PLACE.fullmatch(name):
            return rng.choice(stems)[0] + rng.choice(stems)[1] + name[2:]
        return rng.choice(people) if kind == "person" else name

    return (variant for each in examples if (variant := _swapped(each, replace))[0] != each[0])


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
