from hypothesis import given
from hypothesis import strategies as st

from storyloom.text.keywords import PhraseFinder, opening
from storyloom.text.words import WORD, stem


def keywords(terms, headlines, openings=(), names=()):
    return [found.text for found in PhraseFinder(terms.split(), headlines, openings, names)]


def test_a_stem_is_shown_in_its_commonest_written_form():
    headlines = ["Veltranes Lose Constitution Case", "Batteries Made By Veltrane"]
    openings = [
        "It was Veltrane's plan. Few read the constitution, or made batteries for Veltrane."
    ]
    found = keywords("veltran constitut batteri unwritten", headlines, openings)
    assert found == ["Veltrane", "constitution", "batteries"]


def test_capitals_of_a_headline_alone_do_not_count():
    assert keywords("harbour eskmoor nato", ["Harbour At Eskmoor Hosts NATO"]) == [
        "harbour",
        "Eskmoor",
        "NATO",
    ]


def test_filler_and_numbers_are_left_out():
    assert keywords("monday back 340 ship 周一 宣布", ["Ship back on Monday 340 周一宣布"]) == [
        "ship"
    ]


def test_words_that_go_together_are_one_keyword():
    headlines = [
        "Oil spill reaches beach",
        "Drones map the oil spill",
        "Who pays for an oil spill?",
    ]
    assert keywords("spill beach oil", headlines) == ["oil spill", "beach"]
    headlines = ["云岫出台自动驾驶条例", "自动驾驶出事谁来赔", "司机抗议自动驾驶"]
    assert keywords("驾驶 条例 自动", headlines) == ["自动驾驶", "条例"]


def test_a_number_joins_only_a_name():
    headlines = [
        "Plant brings 2,000 jobs to COVID-19 ward",
        "COVID-19 cost 2,000 jobs",
        "At 2,000 jobs: COVID-19",
    ]
    assert keywords("job covid", headlines) == ["jobs", "COVID-19"]


def test_copies_of_one_sentence_make_no_phrase():
    headlines = ["At last the crane lifts cargo off the deck"] * 4
    assert keywords("crane lift", headlines) == ["crane", "lifts"]


def test_a_fragment_of_a_chinese_phrase_is_not_shown():
    headlines = ["他因未经批准集结被判刑", "未经批准集结案开审", "九人否认未经批准集结"]
    assert keywords("集结 批准", headlines) == ["集结", "批准"]


def test_a_word_of_a_name_is_shown_as_the_name_once():
    found = keywords(
        "aster corvan", ["Aster stuck"], ["The Corvane Aster is stuck."], ["Corvane Aster"]
    )
    assert found == ["Corvane Aster"]


def test_a_gloss_is_not_a_second_keyword():
    assert opening("市长帕克（Jo Park）说") == "市长帕克说"


@given(
    st.lists(
        st.lists(st.sampled_from(["oil ", "Spills ", "港口", "停航", "号", "-", "."])).map("".join)
    )
)
def test_keywords_stand_in_the_pages_and_never_repeat(headlines):
    text = "\n".join(headlines).lower()
    terms = {stem(word) for word in WORD.findall(text)} | {w for w in ("港口", "停航") if w in text}
    found = [keyword.lower() for keyword in keywords(" ".join(sorted(terms)), headlines)]
    assert all(keyword in text for keyword in found)
    assert len(found) == len(set(found))
