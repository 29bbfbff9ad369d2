import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyloom.config import TextSettings
from storyloom.errors import ConfigError
from storyloom.model import Page
from storyloom.text.analyser import load_analyser
from storyloom.text.language import detect_language
from storyloom.text.names import english
from storyloom.text.scripts import fold
from storyloom.text.sites import SiteNamer
from storyloom.text.tokens import index_tokens, phrase_tokens
from storyloom.text.words import WORD, stem


def analyse(title, text="", **settings):
    page = Page("p", title=title, text=text, lang=detect_language(f"{title} {text}"))
    return load_analyser(TextSettings(**settings))([page])[0]


def entities(*texts, **settings):
    return {entity.name: entity.kind for entity in analyse(*texts, **settings).entities}


@given(st.text(), st.text())
def test_folding_keeps_offsets_and_ignores_context(first, second):
    assert len(fold(first)) == len(first)
    assert fold(first + second) == fold(first) + fold(second)
    assert fold(fold(first)) == fold(first)


def test_folding_joins_scripts_cases_accents_and_widths():
    assert fold("臺灣隨著 Café ＡＢＣ１") == "台湾随着 cafe abc1"


@given(st.text("中国人民，a ", max_size=12), st.text("中国人民", min_size=2, max_size=4))
def test_a_phrase_of_tokens_matches_exactly_the_substrings(text, word):
    tokens = f" {' '.join(index_tokens(text)[0].split())} "
    assert (f" {' '.join(phrase_tokens(word))} " in tokens) == (word in text)


@pytest.mark.parametrize("segmenter", ["rjieba", "jieba"])
def test_chinese_is_folded_tagged_and_given_its_usual_names(segmenter):
    texts = "川普抵達雪梨", "聯合國歡迎特朗普的訪問。"
    found = entities(*texts, segmenter=segmenter)
    assert found == {"特朗普": "person", "悉尼": "place", "联合国": "organisation"}
    assert analyse(*texts, segmenter=segmenter).keywords["特朗普"] == 2


def test_the_user_dictionary_adds_and_retags_words(tmp_path):
    (tmp_path / "words.txt").write_text("# ships\n長賜號 nz\n苹果 100 nt\nEver Given\n")
    title = "长赐号搁浅，苹果延期，Ever Given 受困"
    found = entities(title, dictionary=str(tmp_path / "words.txt"))
    assert found == {"长赐号": "other", "苹果": "organisation", "Ever Given": "other"}
    assert "Ever Given" not in entities(title)


def test_user_synonyms_apply_to_entities_and_keywords(tmp_path):
    (tmp_path / "names.txt").write_text("UK, United Kingdom, Britain\n")
    analysis = analyse(
        "Britain votes", "The United Kingdom voted.", synonyms=str(tmp_path / "names.txt")
    )
    assert analysis.keywords == {"uk": 2, "vote": 2}
    assert [(entity.name, entity.count) for entity in analysis.entities] == [("UK", 2)]


def test_a_synonym_line_with_one_name_is_an_error(tmp_path):
    (tmp_path / "names.txt").write_text("a, b\n甲 乙\n")
    with pytest.raises(ConfigError, match="line 2"):
        analyse("title", synonyms=str(tmp_path / "names.txt"))


def test_english_is_stemmed_without_stop_words():
    analysis = analyse("The policies of the harbours", "A policy was changed.")
    assert analysis.keywords == {"polici": 2, "harbour": 1, "chang": 1}
    assert analysis.spellings["polici"] == "policies"


def test_english_entities_have_kinds():
    text = "Talks with Chancellor Angela Merkel ended in Orange County. Merkel thanked Acme Corp."
    assert entities("Talks end", text) == {
        "Angela Merkel": "person",
        "Orange County": "place",
        "Acme Corp": "organisation",
    }


def test_title_case_does_not_make_every_word_a_name():
    assert set(entities("Storm Closes Schools in Texas as Corvane Shares Fall")) == {
        "Texas",
        "Corvane",
    }
    assert "Blue Origin" in entities("Blue Origin Delays Launch", "A rocket of Blue Origin waits.")


def test_words_for_peoples_offices_and_days_are_no_names():
    text = "Kenyans met the Nigerian Minister of the day, Adaeze Okonta, in Lagos on Monday."
    assert entities("", text) == {"Adaeze Okonta": "person", "Lagos": "place"}


def test_a_surname_is_not_given_to_a_relative_named_later():
    text = "President Varga spoke on Monday. His daughter Elena Varga did not attend."
    assert set(entities("", text)) == {"Varga", "Elena Varga"}


def test_the_user_dictionary_overrides_the_english_tagger(tmp_path):
    (tmp_path / "words.txt").write_text("Lagos n\nFord nt\nclear skies nz\nWHO nt\nJordan nr\n")
    text = "Gerald Ford, who left Lagos for Jordan, said that Ford joins clear skies."
    assert entities("Who Knew", text, dictionary=str(tmp_path / "words.txt")) == {
        "Gerald Ford": "person",
        "Jordan": "person",
        "clear skies": "other",
    }


def test_an_entity_keeps_its_written_form_and_the_latin_name_beside_it():
    found = analyse("", "美國總統川普（Donald Trump）今天發表演說。").entities
    assert [(each.name, each.written, each.gloss) for each in found] == [
        ("美国", "美國", None),
        ("特朗普", "川普", "Donald Trump"),
    ]


@given(st.text("Aa.-'’ \n\xa0中sé1&", max_size=30))
def test_english_tokens_cover_the_text(text):
    tokens = english.tokens([text])
    pieces = [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]
    assert "".join(pieces) == text.replace(" ", "")


def test_mixed_text_has_terms_of_both_languages():
    assert {"发布", "iphon", "手机"} <= set(analyse("苹果公司发布新款iPhones手机").keywords)


def test_other_languages_get_plain_words():
    assert set(analyse("Президент посетил заводы").keywords) == {"президент", "посетил", "заводы"}
    assert "ministers" in analyse("Der Rat des Ministers und die Folgen für das Land").keywords


@pytest.mark.parametrize(
    ("value", "site"),
    [
        ("m.163.com", "163.com"),
        ("https://WWW.BBC.co.uk:443/news", "bbc.co.uk"),
        ("one.blogspot.com", "one.blogspot.com"),
        ("news.harbor.example", "news.harbor.example"),
        ("新华网", "新华网"),
        ("人民網", "people.com.cn"),
        ("cn.reuters.com", "路透中文"),
        ("uk.reuters.com", "reuters.com"),
    ],
)
def test_site_names(value, site):
    name = SiteNamer({"人民网": "people.com.cn", "cn.reuters.com": "路透中文"})
    assert name(value) == name(site) == site


_PIECES = [
    *("Angela Merkel", "Bank of", "of the", "England", "and", "U.S.", "NATO SAYS", "spoke."),
    *("林郑月娥", "在北京", "表示", "（Carrie Lam）", "臺灣", "。", " ", " ", "\n", "“"),
]
_TEXTS = st.lists(st.sampled_from(_PIECES), max_size=8).map(" ".join)


@given(st.lists(st.tuples(_TEXTS, _TEXTS, st.sampled_from(["en", "zh", "und"])), max_size=6))
def test_a_page_has_the_same_analysis_alone_and_in_a_batch(given_pages):
    pages = [Page("p", title=title, text=text, lang=lang) for title, text, lang in given_pages]
    analyser = load_analyser(TextSettings())
    assert analyser(pages) == [analyser([page])[0] for page in pages]


@given(st.text("ab1.,-_'“é\u0301 \n", max_size=20))
def test_index_tokens_are_the_stems_of_the_words(text):
    assert index_tokens(text)[0].split() == [stem(word) for word in WORD.findall(fold(text))]
