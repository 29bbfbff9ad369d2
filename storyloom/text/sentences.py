"""Split Chinese and English text into sentences, and tell those that can be quoted alone."""

import re
from collections.abc import Iterator

from storyloom.model import Span
from storyloom.text.scripts import UNSPACED_RUN
from storyloom.text.tokens import index_tokens
from storyloom.text.words import stop_words

_ABBREVIATIONS = (
    "Mr Mrs Ms Dr Prof Gen Lt Col Sgt Capt Adm Maj Cmdr Gov Sen Sens Rep Reps Rev St Mt Ft Jr Sr "
    "Inc Corp Co Ltd No vs Jan Feb Aug Sep Sept Oct Nov Dec Calif Fla Mass Mich Minn Ariz Ill Wis "
    "Conn Colo Tenn Ky Va Ga Pa Md La Mo Vt Ala Ore Okla Nev Neb Ind Wash"
)
_ABBREVIATED = re.compile(rf"\b(?:[A-Za-z]|{_ABBREVIATIONS.replace(' ', '|')})$")
# A quotation in curly or corner marks is passed over whole, unless it closes the sentence.
_END = re.compile(
    r"""(?P<quotation>[“「][^“”「」\n]{0,200}[^“”「」\n。！？.!?][”」])"""
    r"""|[“「][^“”「」\n]{0,200}[。！？.!?][”」](?! [a-z])|[。！？]+[”」』）]*"""
    r"""|[.!?]+["”’')]*(?=\s+["“‘'(]?[A-Z0-9])|\n"""
)
_WHOLE = re.compile(r"""["“‘「《(]?[^\W_a-z][^|]*(?<![.…])[.。!！]["”’'」』]?""")
_PAIRS = ("“”", "「」", "（）", "()", "《》")
# These lean on the sentence before, or speak as the writer.
_DEPENDENT = re.compile(
    r"""["“‘「]|(?:He|She|It|They|His|Her|Its|Their|Th(?:is|at|ese|ose)|But|And|Yet|So|However"""
    r"|Also|Still|Then|Instead|Meanwhile|Here|I|We|You|Our|My|If|Both|Such)\b"
    r"|[他她它我你其该該这這那此但而]|对此|對此|不过|不過|然而|另外|同时|同時|因此|所以|随后|隨後|报道|報導"
)
_LENGTHS = {True: range(14, 181), False: range(45, 401)}  # by whether the text is unspaced


def sentence_spans(text: str) -> Iterator[Span]:
    """Every sentence or line, whole or not, without the space around it."""
    start = 0
    for end in _END.finditer(text):
        stop = end.start()
        if end["quotation"] or (end[0] == "." and _ABBREVIATED.search(text, stop - 5, stop)):
            continue
        yield from _trimmed(text, start, end.end())
        start = end.end()
    yield from _trimmed(text, start, len(text))


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    rest = text[start:end].lstrip()
    if rest:
        yield end - len(rest), end - len(rest) + len(rest.rstrip())


def is_statement(sentence: str) -> bool:
    """Whether it is whole, no question, and of a length to quote."""
    return (
        len(sentence) in _LENGTHS[is_unspaced(sentence)]
        and _WHOLE.fullmatch(sentence) is not None
        and all(sentence.count(pair[0]) == sentence.count(pair[1]) for pair in _PAIRS)
        and sentence.count('"') % 2 == 0
    )


def stands_alone(sentence: str) -> bool:
    return _DEPENDENT.match(sentence) is None


def is_unspaced(text: str) -> bool:
    return not text.isascii() and sum(map(len, UNSPACED_RUN.findall(text))) * 3 > len(text)


def content_terms(text: str) -> frozenset[str]:
    """A text's stems and Chinese character pairs, less stop words. They need no segmenter."""
    return frozenset(term for term in index_tokens(text)[0].split() if len(term) > 1) - stop_words()
