"""Parsed HTML, and its text."""

import re
from collections.abc import Iterator
from typing import TypeAlias

from selectolax.lexbor import LexborHTMLParser, LexborNode

from storyloom.errors import InputError

# Nodes compare by their HTML, slowly. Tell them apart by `mem_id`.
Element: TypeAlias = LexborNode
MAX_DEPTH = 4000
_LONGEST_LINEAGE = 100
_BLOCKS = (
    "address|article|aside|blockquote|br|caption|center|dd|div|dl|dt|figcaption|figure|footer|form"
    "|h[1-6]|header|hr|li|main|nav|ol|p|pre|section|table|tr|ul"
)
_UNSEEN = (
    "script, style, noscript, template, svg, iframe, noembed, noframes, xmp, object, video, audio,"
    " canvas, select, textarea, button, rt, rp, title"
)
_TAG_START = re.compile(r"<(/?)([a-zA-Z][\w:-]*)")
# Elements that need no end tag.
_SELF_ENDING = {
    *("area", "br", "col", "dd", "dt", "embed", "hr", "img", "input", "li", "link", "meta"),
    *("option", "p", "param", "source", "td", "th", "tr", "wbr", "circle", "path", "rect", "use"),
}
# These see only the parser's own output, in which every tag is well formed.
_ATTRIBUTES = r'(?:"[^"]*"|[^">])*+>'
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_BREAK = re.compile(rf"</?(?:{_BLOCKS})(?=[\s>]){_ATTRIBUTES}")
_TAG = re.compile(rf"<{_ATTRIBUTES}")
_ESCAPES = (("&nbsp;", " "), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&"))
_NOT_A_LETTER = re.compile(r"[\W_]+")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")


def parse(text: str) -> Element:
    """The root element. Parsing slows with the square of the depth, so that is checked first."""
    if text.count("<") > MAX_DEPTH:
        _check_depth(text)
    root = LexborHTMLParser(text).root
    assert root is not None
    return root


def _check_depth(text: str) -> None:
    depth, unclosed = 0, dict[str, int]()
    for closing, name in _TAG_START.findall(text):
        if (name := name.lower()) not in _SELF_ENDING:
            count = unclosed.get(name, 0)
            step = -min(count, 1) if closing else 1
            unclosed[name], depth = count + step, depth + step
            if depth > MAX_DEPTH:
                raise InputError(f"the HTML is nested over {MAX_DEPTH:,} levels deep")


def attribute(element: Element, name: str) -> str:
    return element.attrs.get(name) or ""


def remove(elements: list[Element]) -> None:
    for element in elements:
        element.decompose(recursive=False)  # only unlinks it, so other lists of nodes stay valid


def remove_unseen(root: Element) -> None:
    remove(root.css(_UNSEEN))


def lineage(element: Element | None) -> Iterator[Element]:
    """The element and its ancestors, up to a limit that real pages do not reach."""
    for _ in range(_LONGEST_LINEAGE):
        if element is None:
            return
        yield element
        element = element.parent


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def bare(text: str) -> str:
    return _NOT_A_LETTER.sub("", text).casefold()


def weight(text: str) -> int:
    """Length, with a Chinese character worth three letters."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def lines_of(element: Element) -> list[str]:
    """Its paragraphs, once the invisible elements have been removed."""
    markup = (
        _BREAK.sub("\0", _COMMENT.sub("", element.html or ""))
        .replace("</td>", " ")
        .replace("</th>", " ")
    )
    text = _TAG.sub("", markup)
    for escape, character in _ESCAPES:
        text = text.replace(escape, character)
    return [" ".join(words) for words in map(str.split, text.split("\0")) if words]


def fragment_text(markup: str) -> str:
    # Text with only a link or a bold word in it marks its paragraphs by line breaks.
    markup = (
        _BLANK_LINE.sub("<br>", markup) if _BREAK.search(markup) else markup.replace("\n", "<br>")
    )
    document = parse(markup)
    remove_unseen(document)
    return "\n".join(lines_of(document))
