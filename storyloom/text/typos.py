"""What a writer may have meant, each with the relative likelihood of the slip."""

from functools import cache
from string import ascii_lowercase

from storyloom.text.words import bundled_text, entries

# A letter can be dropped or swapped in one way, but replaced or added in 25.
LIKELY, UNLIKELY = 1.0, 0.1
_SHORTEST_FOR_ANY_EDIT = 5  # in shorter words, another letter makes another word: Iran, Iraq
_NEAR_SOUND, _SHAPE = "~", "="


def one_edit_away(word: str) -> dict[str, float]:
    likely, unlikely = set[str](), set[str]()
    for place in range(len(word) + 1):
        head, tail = word[:place], word[place:]
        likely |= {head + letter + tail for letter in ascii_lowercase}
        likely.add(head + tail[1:2] + tail[:1] + tail[2:])
        (likely if head[-1:] == tail[:1] else unlikely).add(head + tail[1:])
        unlikely |= {head + letter + tail[1:] for letter in ascii_lowercase}
    edits = dict.fromkeys(unlikely if len(word) >= _SHORTEST_FOR_ANY_EDIT else (), UNLIKELY)
    edits |= dict.fromkeys(likely, LIKELY)
    del edits[word]
    return edits


@cache
def _groups() -> dict[str, list[tuple[str, str]]]:
    groups: dict[str, list[tuple[str, str]]] = {}
    for _, line in entries(bundled_text("alike-characters.txt")):
        kind, members = line.split()
        for character in members:
            groups.setdefault(character, []).append((kind, members))
    return groups


def homophones(character: str) -> str:
    """The other folded Chinese characters with one of its readings, in any tone."""
    groups = _groups().get(character, [])
    same = {each for kind, group in groups if kind not in (_NEAR_SOUND, _SHAPE) for each in group}
    return "".join(sorted(same - {character}))


def alike_characters(character: str) -> dict[str, float]:
    """Its homophones, and those of nearly its sound or shape."""
    others = {each for _, group in _groups().get(character, []) for each in group} - {character}
    return dict.fromkeys(sorted(others), UNLIKELY) | dict.fromkeys(homophones(character), LIKELY)
