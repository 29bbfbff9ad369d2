import random

import pytest

from storyloom.text.names import chinese


@pytest.mark.parametrize("seed", range(20))
def test_tokens_are_the_characters_of_any_text(seed):
    pieces = [
        "臺灣",
        "乾燥",
        "埃隆·马斯克",
        "𠮷",
        "😀",
        " ",
        "\n",
        "\r\n",
        "\0",
        "，",
        "5G",
        "ｅ",
        "の",
    ]
    text = "".join(random.Random(seed).choices(pieces, k=seed))
    tokens = chinese.tokens(text)
    assert "".join(text[a:b] for a, b in zip(tokens.starts, tokens.ends, strict=True)) == text
    assert not {text[at] for at in tokens.candidates} & set(" \r\n，")


@pytest.mark.parametrize("text", ["中国", "B站", "香港01", "埃隆·马斯克", "同仁堂（集团）有限公司"])
def test_what_can_be_a_name(text):
    assert chinese.can_be_name(text)


@pytest.mark.parametrize("text", ["美", "北京）有限公司", "·马斯克", "NASA", "2021", "東京の"])
def test_what_cannot_be_a_name(text):
    assert not chinese.can_be_name(text)
