from storyloom.algorithms.topic_names import topic_name
from storyloom.text.keywords import PhraseFinder

HEADLINES = [
    "Veltrane warns of a strike",
    "Veltrane warns staff as the strike spreads",
    "Talks fail in Veltrane pay strike",
    "Factory of Veltrane stands idle",
]


def name(terms, headlines=HEADLINES, former=""):
    return topic_name(PhraseFinder(terms.split(), headlines, names=["Veltrane", "临澜"]), former)


def test_a_name_says_who_and_what_and_takes_no_verb():
    assert name("veltran warn strike") == "Veltrane strike"
    assert name("台风 临澜", ["台风袭击临澜", "台风过后临澜停电", "临澜重建"]) == "临澜台风"


def test_a_name_stays_while_its_words_matter():
    assert name("veltran strike factori", former="Veltrane factory") == "Veltrane factory"
    assert name("veltran strike", former="Veltrane factory") == "Veltrane strike"


def test_one_common_word_is_no_name():
    assert name("strike") == ""
