import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyloom.search import marking
from storyloom.search.marking import PhraseFinder
from storyloom.search.snippets import Highlighter
from storyloom.store.matching import Phrase
from storyloom.text.scripts import fold
from storyloom.text.tokens import index_tokens, phrase_tokens

PIECES = [
    "港",
    "口",
    "臺",
    "，",
    " ",
    " x ",
    "y",
    " dying ",
    " die ",
    " Policies ",
    " policy ",
    "é",
]
texts = st.lists(st.sampled_from([*PIECES, " U.S. ", " us "]), min_size=1, max_size=25).map("".join)


def phrases(*written):
    return [Phrase(tokens) for tokens in dict.fromkeys(map(phrase_tokens, written)) if tokens]


def contains(text, tokens):
    indexed, characters = index_tokens(text)
    return f" {' '.join(tokens)} " in f" {' '.join(indexed.split())} " or (
        len(tokens) == 1 and tokens[0] in characters
    )


@given(texts, st.lists(st.lists(st.sampled_from(PIECES), max_size=3).map("".join), max_size=4))
def test_marks_agree_with_the_index(text, written):
    wanted = phrases(*written)
    ends = set()
    for phrase in wanted:
        alone = list(PhraseFinder([phrase]).matches(fold(text)))
        assert bool(alone) == contains(text, phrase.tokens)
        assert all(phrase_tokens(text[start:end]) == phrase.tokens for start, end, _ in alone)
        ends |= {match.end for match in alone}
    assert {match.end for match in PhraseFinder(wanted).matches(fold(text))} == ends


@pytest.mark.parametrize(
    ("wanted", "text"),
    [
        (["x y"], "x" * 200_000),
        (["x " * 400 + "y"], "x " * 20_000),
        ([f"x{number}" for number in range(148)], "xylophone " * 20_000),
    ],
    ids=["one long word", "a long phrase", "many terms"],
)
def test_no_word_is_read_twice(wanted, text, monkeypatch):
    read = []

    class Stems:
        def __getitem__(self, word):
            read.append(word)
            return word

    monkeypatch.setattr(marking, "_stems", Stems())
    assert Highlighter(phrases(*wanted), 200).snippet(text)[1] == []
    assert 0 < sum(map(len, read)) <= len(text)


def test_the_snippet_is_the_first_passage_with_most_phrases():
    text = "A ship sailed. " * 80 + "The ship hit the canal bank. " + "The canal is long. " * 80
    snippet, spans = Highlighter(phrases("ship", "canal"), 60).snippet(text)
    assert "The ship hit the canal bank" in snippet
    assert {snippet[start:end] for start, end in spans} == {"ship", "canal"}
