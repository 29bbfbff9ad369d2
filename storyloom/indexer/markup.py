"""HTML in a text field, as text."""

import html
import re

_ELEMENTS = (
    "a|article|b|blockquote|body|br|center|code|div|em|figure|font|h[1-6]|hr|html|i|iframe|img|li"
    "|mark|ol|p|pre|script|section|small|span|strong|style|sub|sup|table|td|u|ul"
)
# A lone <b> or <a and b> may be mathematics; a closing tag or one of these is not.
_TAG = re.compile(rf"</(?:{_ELEMENTS})>|<(?:br|p|hr) ?/?>|<(?:img|p|div|a) [\w-]+=", re.IGNORECASE)
# The semicolon is required, or ?a=1&copy=2 would gain a copyright sign.
_ENTITY = re.compile(r"&(?:[a-zA-Z]\w{1,30}|#\d{1,7}|#[xX][\da-fA-F]{1,6});")


def without_markup(text: str, one_line: bool = False) -> str:
    """Plain text comes back unchanged."""
    if "<" in text and _TAG.search(text):
        from storyloom.indexer.html.tree import fragment_text

        text = fragment_text(text)
        return " ".join(text.split()) if one_line else text
    return without_entities(text)


def without_entities(text: str) -> str:
    return _ENTITY.sub(_character, text).strip() if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(entity[0])
    return entity[0] if len(character) > 2 else character.replace("\xa0", " ")
