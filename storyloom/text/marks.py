"""Words that their marks or capitals set apart: `C++` is not `C`, and `U.S.` is not `us`.

Such a word has its plain token, and a mark beside it. A query that writes the mark requires both.
"""

import re

from storyloom.text.scripts import FOLDED_INVISIBLE, fold, visible

# Initials that spell a common word or name. All others, such as U.K., need no mark.
_INITIALS = {name: ".".join(name.lower()) + "." for name in ("US", "UN", "WHO", "IT", "LA")}
# In capitals these are names in a query too. "UN" and "LA" are rarely anything else.
_ALSO_STOP_WORDS = ("US", "WHO", "IT")
# Each pattern opens with a choice of few characters, since every page is scanned for it.
_CAPITALS = re.compile(r"[UWIL](?<![A-Za-z].)(?:[SNTA]|HO)(?![A-Za-z])")
_DOTTED = re.compile(r"\.(?<=(?<![a-z])([a-z])\.)([a-z](?:\.[a-z])?)(?![a-z])")
_SIGNED = re.compile(r"(?<![a-z0-9])(?:[a-z][a-z0-9]{0,30}(?:\+\+|\+(?![a-z0-9]))|[a-z]#(?![a-z]))")


def page_marks(text: str, folded: str = "") -> list[str]:
    """`folded` is the text folded, if the caller has that."""
    folded = folded or fold(text)
    if FOLDED_INVISIBLE in folded:
        return page_marks(visible(text))
    return _marks(folded, _CAPITALS.findall(text))


def query_marks(text: str) -> tuple[str, ...]:
    # A phrase typed in capitals says nothing by them.
    capitals = [] if text.isupper() and " " in text else _CAPITALS.findall(text)
    return tuple(_marks(fold(text), [name for name in capitals if name in _ALSO_STOP_WORDS]))


def _marks(folded: str, capitals: list[str]) -> list[str]:
    signed = _SIGNED.findall(folded) if "+" in folded or "#" in folded else []
    dotted = ["".join(parts).replace(".", "").upper() for parts in _DOTTED.findall(folded)]
    return sorted({*signed, *filter(None, map(_INITIALS.get, (*capitals, *dotted)))})
