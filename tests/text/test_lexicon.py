from pathlib import Path

import pytest

from storyloom.config import TextSettings
from storyloom.errors import ConfigError
from storyloom.text.lexicon import Lexicon, Word

CASES = Path(__file__).parents[1] / "data/cases"


def words_of(path):
    return Lexicon(TextSettings(dictionary=str(path))).words


@pytest.mark.parametrize(
    "path", [*CASES.glob("dictionary-[es]*/*.txt")], ids=lambda path: path.stem
)
def test_a_dictionary_in_any_usual_form(path):
    words = words_of(path)
    assert words["云栖智造"] == Word(2000, "nt")
    assert path.stem == "utf-16" or words["蓝湾新城"].tag == "ns"


@pytest.mark.parametrize(
    ("line", "word", "entry"),
    [
        ("Zorvex\xa0Labs 100 nt", "Zorvex Labs", Word(100, "nt")),
        ("Zorvex, Inc. nt # a company", "Zorvex, Inc.", Word(None, "nt")),
        ('"Zorvex Labs",ORG', "Zorvex Labs", Word(None, "nt")),
        ("Zorvex 11 5 nz", "Zorvex 11", Word(5, "nz")),
        ("云栖智造\t2000\tn", "云栖智造", Word(2000, "n")),
        ("云栖智造/nt", "云栖智造", Word(None, "nt")),
    ],
)
def test_a_dictionary_line(line, word, entry):
    Path("words.txt").write_text(line)
    assert words_of("words.txt")[word] == entry


@pytest.mark.parametrize("line", ["云栖智造 2000 company", "云栖智造，蓝湾新城", "*** nt"])
def test_a_line_that_would_have_no_effect_is_named(line):
    Path("words.txt").write_text(f"蓝湾 ns\n{line}")
    with pytest.raises(ConfigError, match=r"words\.txt, line 2"):
        words_of("words.txt")


@pytest.mark.parametrize("name", ["solr", "comment"])
def test_synonyms_with_an_arrow_or_a_comment(name):
    path = CASES / f"synonyms-silently-misread/{name}.txt"
    usual = Lexicon(TextSettings(synonyms=str(path))).usual_names
    assert usual["云智"] == usual["yunqi works"] == "云栖智造"


def test_entries_with_marks_and_spaces_are_entities(open_loom):
    folder = CASES / "dictionary-punctuated-words"
    loom = open_loom(text={"dictionary": str(folder / "dict.txt")})
    loom.index(folder / "p.jsonl")
    names = {each.name for stored in loom.store.scan() for each in stored.analysis.entities}
    assert names >= {"*ST蓝船", "艾伦·布洛克", "Edu Trust认证"}
    assert names.isdisjoint({"艾伦", "布洛克", "Edu Trust"})
