import random

from storyloom.algorithms.entities import things
from storyloom.model import Entity


def pages(count, *names, kind="person", gloss=None):
    return [[Entity(name, kind, gloss=gloss) for name in names]] * count


def joined(*groups, known=()):
    found = things([page for group in groups for page in group], known)
    return sorted(thing.names for thing in found)


def test_case_and_punctuation_make_no_other_entity():
    assert joined(
        pages(5, "PORT HALDEN", kind="place"),
        pages(2, "Port Halden", kind="place"),
        pages(1, "Port-Halden", kind="place"),
    ) == [["Port Halden", "Port-Halden"]]


def test_the_kind_is_decided_by_vote():
    [thing] = things(pages(2, "Corvane") + pages(3, "CORVANE", kind="organisation"))
    assert (thing.kind, thing.pages) == ("organisation", 5)


def test_a_surname_joins_its_dominant_full_name():
    bare = pages(9, "Varga")
    assert joined(
        bare, pages(6, "Ilona Varga"), pages(5, "Ilona B. Varga"), pages(1, "Tom Varga")
    ) == [
        ["Ilona Varga", "Ilona B. Varga", "Varga"],
        ["Tom Varga"],
    ]
    assert ["Varga"] in joined(bare, pages(5, "Ilona Varga"), pages(3, "Tom Varga"))
    assert ["Varga"] in joined(bare, pages(4, "Ilona Varga"))
    assert ["Varga"] in joined(pages(9, "Varga", kind="place"), pages(5, "Ilona Varga"))


def test_an_abbreviation_joins_the_name_that_pages_give_with_it():
    def named(count, *names):
        return pages(count, *names, kind="organisation")

    assert joined(
        named(3, "HPA", "Halden Port Authority"), named(9, "Harbour Pilots Alliance")
    ) == [
        ["Halden Port Authority", "HPA"],
        ["Harbour Pilots Alliance"],
    ]


def test_chinese_names_join_the_latin_one_written_beside_them():
    assert joined(
        pages(9, "瓦尔加", gloss="Ilona Varga"),
        pages(3, "华嘉", gloss="Ilona Varga"),
        pages(2, "法加", gloss="Ilona Varga"),
        pages(6, "Ilona Varga"),
    ) == [["Ilona Varga", "瓦尔加", "华嘉"], ["法加"]]


def test_a_gloss_joins_neither_another_kind_nor_an_ambiguous_abbreviation():
    assert len(joined(pages(5, "乔丹", gloss="Jordan"), pages(5, "Jordan", kind="place"))) == 2
    assert len(joined(pages(5, "甲台", gloss="ABC"), pages(5, "乙台", gloss="ABC"))) == 2


def test_known_groups_join_the_names_that_are_there():
    found = joined(
        pages(2, "GOP"), pages(1, "Republican Party"), known=[["Republican Party", "x", "GOP"]]
    )
    assert found == [["Republican Party", "GOP"]]


def test_every_name_is_in_one_thing_whatever_the_order_of_pages():
    rng = random.Random(1)
    names = ["Varga", "VARGA", "Ilona Varga", "Tom Varga", "IV", "瓦尔加", "伊洛娜·瓦尔加", "I. V."]
    for _ in range(100):
        some = rng.sample(names, 5)
        made = [
            [
                Entity(
                    name,
                    rng.choice(["person"] * 3 + ["place"]),
                    gloss=None if name.isascii() else some[0],
                )
                for name in rng.sample(some, 2)
            ]
            for _ in range(30)
        ]
        first = sorted(things(made))
        rng.shuffle(made)
        assert sorted(things(made)) == first
        listed = [name.casefold() for thing in first for name in thing.names]
        assert len(listed) == len(set(listed))
        assert {entity.key for page in made for entity in page} <= set(listed)
