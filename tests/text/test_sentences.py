import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyloom.text.sentences import is_statement, sentence_spans


def split(text):
    return [text[start:end] for start, end in sentence_spans(text)]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Gov. J. Ames met the U.S. Navy on Jan. 3. ", "It cost $2.5 million."],
        ["She said, “It is over. We lost.” ", "Nobody cheered."],
        ["He called it “over” at noon. ", "Nobody cheered.\n", "The end"],
        ["市长说：“结束了。我们输了。”", "无人欢呼。"],
        ["市长称「已经结束」，随即离场。", "无人欢呼！", "未完"],
    ],
)
def test_abbreviations_and_quotations_split_no_sentence(sentences):
    assert split("".join(sentences)) == [each.strip() for each in sentences]


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("The ferry sank in the harbour after it struck the pier.", True),
        ("渡轮撞上码头后在港内沉没，无人受伤。", True),
        ("The ferry sank in the harbour after it struck the", False),
        ("The ferry sank in the harbour after it struck the pier...", False),
        ("and the ferry sank in the harbour after it struck the pier.", False),
        ("Did the ferry sink in the harbour after it struck the pier?", False),
        ("船长说：“渡轮撞上码头后在港内沉没。", False),
    ],
)
def test_only_a_whole_statement_is_quoted(text, whole):
    assert is_statement(text) == whole


@given(st.text("aB .!。“”「」\n船"))
def test_the_sentences_hold_all_the_text(text):
    assert "".join("".join(split(text)).split()) == "".join(text.split())
