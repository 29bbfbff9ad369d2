"""Lay a keyword network round a circle, each sub-topic's words together, so that none overlap."""

import math
from typing import NamedTuple

from storyloom.plugins.interests.results import KeywordNetwork

_RADIUS, _MOST_WORDS, _GAP = 215, 72, 0.8


class Word(NamedTuple):
    keyword: str
    subtopic: int
    angle: float  # in degrees, clockwise from three o'clock
    size: float

    @property
    def on_left(self) -> bool:
        return 90 < self.angle < 270

    @property
    def point(self) -> complex:
        turn = math.radians(self.angle)
        return _RADIUS * complex(math.cos(turn), math.sin(turn))


class Thread(NamedTuple):
    path: str
    width: float
    subtopic: int | None  # None between two sub-topics


class Wheel(NamedTuple):
    words: list[Word]
    threads: list[Thread]
    radius: int = _RADIUS


def lay_out(network: KeywordNetwork) -> Wheel:
    sides: dict[int, list[int]] = {}
    for place, node in sorted(enumerate(network.nodes), key=lambda item: -item[1].weight):
        sides.setdefault(node.subtopic, []).append(place)
    most = max(_MOST_WORDS // max(len(sides), 1), 1)
    slots = sum(len(places[:most]) + _GAP for places in sides.values())
    words: dict[int, Word] = {}
    slot = _GAP
    for subtopic, places in sorted(sides.items()):
        heaviest = network.nodes[places[0]].weight or 1
        for place in places[:most]:
            node, angle = network.nodes[place], (slot / slots * 360 - 90) % 360
            size = 2.5 + 4 * math.sqrt(node.weight / heaviest)
            words[place] = Word(node.keyword, subtopic, round(angle, 1), round(size, 1))
            slot += 1
        slot += _GAP
    links = [link for link in network.links if link.source in words and link.target in words]
    strongest = max((link.weight for link in links), default=0) or 1
    threads = [
        _thread(words[link.source], words[link.target], link.weight / strongest) for link in links
    ]
    return Wheel(list(words.values()), sorted(threads, key=lambda each: each.subtopic is not None))


def _thread(one: Word, other: Word, strength: float) -> Thread:
    start, end = one.point, other.point
    # The further apart the two words, the nearer the centre their thread passes.
    bend = (start + end) / 2 * max(0.85 - abs(end - start) / _RADIUS / 1.6, 0)
    a, b, c = (f"{point.real:.0f} {point.imag:.0f}" for point in (start, bend, end))
    shared = one.subtopic if one.subtopic == other.subtopic else None
    return Thread(f"M{a}Q{b} {c}", round(0.6 + 2.2 * strength, 1), shared)
