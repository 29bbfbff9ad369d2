import random

import pytest

from storyloom.text.names import chinese
from tests.text.test_text import entities


def test_new_names_are_found_whole_and_with_their_kinds():
    text = "岚川科技股份有限公司董事长欧阳澄昨天在青溪县会见了工程师玛尔塔·科瓦尔斯卡。"
    assert entities("新厂落成", text) == {
        "岚川科技股份有限公司": "organisation",
        "欧阳澄": "person",
        "青溪县": "place",
        "玛尔塔·科瓦尔斯卡": "person",
    }


def test_common_words_that_jieba_tags_as_names_are_none():
    assert entities("居民天亮后上街", "河水入海之前，各地将加大力度治理污染。") == {}


def test_traditional_characters_give_the_same_names():
    assert entities("高雄市議員許澄宇訪問鹿特丹") == entities("高雄市议员许澄宇访问鹿特丹") != {}


def test_latin_names_are_found_in_chinese_text_and_abbreviated_words_are_not():
    found = entities("GDP与PMI回升", "据BBC报道，经济学家Marta Kowalska在上海表示，CPI仍低。")
    assert found == {"BBC": "organisation", "Marta Kowalska": "person", "上海": "place"}


def test_the_user_dictionary_overrides_the_tagger(tmp_path):
    (tmp_path / "words.txt").write_text("上海 n\n成都 nt\n慢慢走 nz\n")
    title = "慢慢走从上海开到成都"
    assert entities(title) == {"上海": "place", "成都": "place"}
    found = entities(title, dictionary=str(tmp_path / "words.txt"))
    assert found == {"慢慢走": "other", "成都": "organisation"}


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
    tokens = chinese.tokens([text])
    assert "".join(text[a:b] for a, b in zip(tokens.starts, tokens.ends, strict=True)) == text
    assert not {text[at] for at in tokens.starts[tokens.candidates]} & set(" \r\n，")


@pytest.mark.parametrize("text", ["中国", "B站", "香港01", "埃隆·马斯克", "同仁堂（集团）有限公司"])
def test_what_can_be_a_name(text):
    assert chinese.can_be_name(text)


@pytest.mark.parametrize("text", ["美", "北京）有限公司", "·马斯克", "NASA", "2021", "東京の"])
def test_what_cannot_be_a_name(text):
    assert not chinese.can_be_name(text)
