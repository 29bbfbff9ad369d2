"""Words that their marks or capitals set apart: `C++` is not `C`, and `U.S.` is not `us`.

Such a word has its plain token, and a mark beside it. A query that writes the mark requires both.
"""

import re

from storyloom.text.scripts import UNSPACED_RUN, fold, visible


def _initials(name: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """In capitals, and folded with dots. Each opens with plain letters, to scan fast."""
    dotted = "[.]".join(name.lower())
    capitals = re.compile(rf"{name}(?<![A-Za-z]{name})(?![A-Za-z])")
    return capitals, re.compile(rf"{dotted}(?<![a-z]{dotted})(?![a-z])")


# Initials that spell a common word or name. All others, such as U.K., need no mark.
_INITIALS = {name: _initials(name) for name in ("US", "UN", "WHO", "IT", "LA")}
_SIGNED = re.compile(r"(?<![a-z0-9])(?:[a-z][a-z0-9]{0,30}(?:\+\+|\+(?![a-z0-9]))|[a-z]#(?![a-z]))")
# In capitals these are names in a query too. "UN" and "LA" are rarely anything else.
_ALSO_STOP_WORDS = frozenset(("US", "WHO", "IT"))


def page_marks(text: str) -> list[str]:
    return _marks(visible(text), frozenset(_INITIALS))


def query_marks(text: str) -> tuple[str, ...]:
    if UNSPACED_RUN.fullmatch(text):
        return ()
    # A phrase typed in capitals says nothing by them.
    shouted = text.isupper() and " " in text
    return tuple(_marks(text, frozenset() if shouted else _ALSO_STOP_WORDS))


def _marks(text: str, in_capitals: frozenset[str]) -> list[str]:
    folded = fold(text)
    marks = _SIGNED.findall(folded) if "+" in folded or "#" in folded else []
    for name, (capitals, with_dots) in _INITIALS.items():
        if (name in in_capitals and capitals.search(text)) or with_dots.search(folded):
            marks.append(".".join(name.lower()) + ".")
    return list(dict.fromkeys(marks))
