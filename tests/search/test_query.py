import random

import pytest

from storyloom.errors import InputError
from tests.engines import both_stores
from tests.support import hit_ids

pytestmark = both_stores


def add(loom, **pages):
    loom.add(
        {"id": name, "title": page.partition("/")[0], "text": page.partition("/")[2]}
        for name, page in pages.items()
    )


def assert_finds(loom, expected):
    assert {query: "".join(sorted(hit_ids(loom, query))) for query in expected} == expected


def test_operators_brackets_and_titles(loom):
    add(
        loom,
        a="Mayor opens bridge/The governor stayed away.",
        b="Governor opens tunnel/A 401(k) paid for it.",
        c="Mayor resigns/The bridge cost too much.",
        d="市长视察港口/台风将至",
        e="省长视察大桥/港口停运",
    )
    assert_finds(
        loom,
        {
            "mayor NOT governor": "c",
            "mayor AND NOT governor": "c",
            "mayor AND bridge": "ac",
            "NOT mayor": "bde",
            "NOT NOT mayor": "ac",
            "tunnel OR NOT opens": "bcde",
            "(mayor resigns) OR (governor tunnel)": "bc",
            "（市长 台风） OR （省长 大桥）": "de",
            "opens -(mayor bridge)": "b",
            "bridge NOT (tunnel OR resigns)": "a",
            "((mayor (resigns OR opens)))": "ac",
            "title:bridge": "a",
            'title:"opens tunnel"': "b",
            "title:(governor OR resigns)": "bc",
            "bridge -title:bridge": "c",
            "title:港口": "d",
            "title:港": "d",
            "401(k)": "b",
            '"bridge mayor': "ac",
            'bridge "mayor': "ac",
            '"opens bridge" "governor mayor': "a",
            "(mayor resigns": "c",
            "mayor) resigns": "c",
            "mayor () OR": "ac",
            "mayor NOT": "ac",
        },
    )


def test_any_nesting_of_operators_means_what_sets_mean(loom):
    generator, words = random.Random(3), ["ant", "bee", "cat", "dog"]
    pages = {str(n): {word for bit, word in enumerate(words) if n >> bit & 1} for n in range(16)}
    add(loom, **{name: f"page {' '.join(own)}" for name, own in pages.items()})

    def query(depth):
        if not depth or generator.random() < 0.2:
            word = generator.choice(words)
            return word, {name for name, own in pages.items() if word in own}
        (one, ones), (other, others) = query(depth - 1), query(depth - 1)
        return generator.choice(
            [
                (f"({one} AND {other})", ones & others),
                (f"({one} OR {other})", ones | others),
                (f"({one} NOT {other})", ones - others),
                (f"(-{one} OR {other})", pages.keys() - ones | others),
            ]
        )

    for text, expected in (query(3) for _ in range(40)):
        assert hit_ids(loom, text) == expected, text


def test_nesting_has_a_limit(loom):
    add(loom, a="bridge")
    assert hit_ids(loom, "(" * 10 + "bridge" + ")" * 10) == hit_ids(loom, "NOT " * 200 + "bridge")
    with pytest.raises(InputError, match="more than 10 deep"):
        loom.search("(" * 900 + "bridge")


def test_marks_and_numbers(loom):
    add(
        loom,
        a="COVID-19 cases fall",
        b="Covid19 wards close",
        c="C++ course opens",
        d="Vitamin C shortage",
        e="U.S. tariffs rise",
        f="Tell us who won/The UK waits.",
        g="Trade talks/The US and the WHO met, on C# too.",
    )
    assert_finds(
        loom,
        {
            "covid19": "ab",
            "COVID-19": "ab",
            '"covid19 cases"': "a",
            "C++": "c",
            "c#": "g",
            "C": "cdg",
            "U.S.": "eg",
            "u.s": "eg",
            "US": "eg",
            "title:U.S.": "e",
            '"tell us"': "f",
            '"TELL US"': "f",
            "WHO": "g",
            "U.K.": "f",
        },
    )


@pytest.mark.parametrize(
    ("query", "title", "marked"),
    [
        ("C++", "From C to C++ and back", ["C++"]),
        ("U.S.", "Tell us of the U.S. and US firms", ["U.S.", "US"]),
        ("covid19", "COVID-19 or covid19", ["COVID-19", "covid19"]),
        ("parliament", "\u200bThe par\xadlia\u200dment\u200b sat", ["par\xadlia\u200dment"]),
        ("par\u200bliament\ufeff", "The parliament sat", ["parliament"]),
        ("苏伊士运河", "埃\u200b及苏伊\u200b士运河", ["苏伊\u200b士运河"]),
    ],
)
def test_what_is_found_is_marked(loom, query, title, marked):
    add(loom, a=title)
    hit = loom.search(query).groups[0].hits[0]
    assert [hit.title[start:end] for start, end in hit.title_highlights] == marked
