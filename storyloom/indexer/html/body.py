"""The article's text: the element that holds most of the prose, without its insets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from storyloom.indexer.html.tree import (
    Element,
    attribute,
    bare,
    lineage,
    lines_of,
    one_line,
    remove,
    weight,
)

_FURNITURE = (
    "nav, aside, footer, figcaption, dialog, label, [hidden], [aria-hidden=true],"
    " [role=navigation], [role=complementary], [role=contentinfo], [role=dialog],"
    " [style*='display:none'], [style*='display: none']"
)
_FURNITURE_NAME = re.compile(
    r"comment(?!ary)|disqus|footer|sidebar|related|recommend|share|sharing|social(?!.*embed)|newsletter|subscri"
    r"|promo|advert|sponsor|caption|credit|copyright|cookie|consent|breadcrumb|byline|author"
    r"|popup|modal|outbrain|taboola|read-?more|trending|popular|signup|disclaimer|statement"
    r"|(?<![a-z])(?:ads?|nav|menu|tags?|bio|meta|foot|editor)(?![a-z])",
    re.IGNORECASE,
)
_names_furniture = lru_cache(20_000)(_FURNITURE_NAME.search)  # a site repeats its class names
_NEVER_THE_ARTICLE = re.compile(
    r"(?<![a-z-])comments?(?:-?(?:list|area|body))?(?![a-z-])|consent|cookie", re.IGNORECASE
)
_CONTENT_NAME = re.compile(r"article|body|content|text|story|paragraph|entry", re.IGNORECASE)
_SENTENCE_MARK = re.compile(r"[.,!?。，！？；]")
_SHORTEST_PROSE, _SHORT_BODY = 40, 400
# An element is credited with this much of the prose one, two, ... levels below it.
_SHARES = (1.0, 0.75, 0.5, 0.3, 0.15)
_MOST_BLOCKS = 10_000
_identity = attrgetter("mem_id")
_CLOSING_LINE = re.compile(
    r"[(（【\[]? ?(?:责任编辑|責任編輯|责编|编辑|編輯|分享到|上一篇|下一篇)\s*[:：】]"
)


class _Prose(NamedTuple):
    holders: list[Element]  # the element around a paragraph, and its ancestors
    size: int


def find_body(document: Element, headline: str) -> str:
    """Removes parts of the document."""
    root = document.css_first("body")
    if root is None:
        return ""
    lines = []
    for container in _containers(root, _remove_furniture(root)):
        blocks = container.css(":is(p, li, div, td, h2, h3, h4, h5, dd):has(a[href])")
        remove([block for block in blocks[:_MOST_BLOCKS] if _is_links(block)])
        lines += lines_of(container)
    return "\n".join(_trimmed(lines, headline))


def second_opinion(markup: str, headline: str, text: str) -> str:
    """Trafilatura's text, if ours is a small part of it. It is slower, and less exact."""
    if weight(text) >= _SHORT_BODY:
        return text
    import trafilatura

    found = trafilatura.extract(
        markup, fast=True, favor_precision=True, include_comments=False, include_tables=False
    )
    lines = _trimmed(
        [one_line(line) for line in (found or "").split("\n") if line.strip()], headline
    )
    has_ours = not _prose_weight(text) or bare(text)[:_SHORTEST_PROSE] in bare(found or "")
    is_fuller = sum(map(_prose_weight, lines)) > 3 * max(weight(text), _SHORTEST_PROSE)
    return "\n".join(lines) if has_ours and is_fuller else text


def _paragraphs(root: Element) -> Iterator[_Prose]:
    for paragraph in root.css("p")[:_MOST_BLOCKS]:
        if size := _prose_weight(paragraph.text(), paragraph):
            yield _Prose(list(lineage(paragraph.parent)), size)
    for block in root.css("div, td, section, article, font, pre, div > span")[:_MOST_BLOCKS]:
        if size := _prose_weight(block.text(deep=False).strip()):
            is_paragraph = block.css_first("br") is None
            yield _Prose(list(lineage(block.parent if is_paragraph else block)), size)


def _prose_weight(text: str, element: Element | None = None) -> int:
    if len(text) < _SHORTEST_PROSE / 3 or not _SENTENCE_MARK.search(text):
        return 0
    size = weight(one_line(text)) - (2 * _link_weight(element) if element else 0)
    return size if size >= _SHORTEST_PROSE else 0


def _link_weight(element: Element) -> int:
    return sum(weight(one_line(link.text())) for link in element.css("a[href]"))


def _is_links(element: Element) -> bool:
    return _link_weight(element) > 0.7 * weight(one_line(element.text()))


def _remove_furniture(root: Element) -> list[_Prose]:
    """Remove navigation and the like, and return the remaining prose.

    Large elements stay, since a class such as "has-sidebar" may wrap the whole article.
    """
    suspects = root.css(_FURNITURE)
    for element in root.css(
        ":is(div, section, ul, ol, p, span, form, table, dl):is([class], [id])"
    ):
        name = f"{attribute(element, 'class')} {element.id or ''}"
        if _names_furniture(name):
            if _NEVER_THE_ARTICLE.search(name) and not element.css_first("h1, article p"):
                remove([element])
            else:
                suspects.append(element)
    paragraphs = list(_paragraphs(root))
    held: Counter[int] = Counter()
    for holders, size in paragraphs:
        for holder in holders:
            held[holder.mem_id] += size
    most = 0.4 * sum(size for _, size in paragraphs)
    small = [element for element in suspects if held[element.mem_id] <= most]
    remove(small)
    gone = {element.mem_id for element in small}
    return [each for each in paragraphs if gone.isdisjoint(map(_identity, each.holders))]


def _containers(root: Element, paragraphs: list[_Prose]) -> list[Element]:
    scores: defaultdict[int, float] = defaultdict(float)
    elements = {}
    for holders, size in paragraphs:
        for holder, share in zip(holders, _SHARES, strict=False):
            scores[holder.mem_id] += size * share
            elements[holder.mem_id] = holder
    for marked in root.css("[itemprop=articleBody]"):
        if marked.mem_id in scores:
            scores[marked.mem_id] *= 1.5
    if not scores:
        return [root]
    best = elements[max(scores, key=scores.__getitem__)]
    twins = [twin for twin in _twins(best) if twin.mem_id in scores]
    return twins if len(twins) > 1 else _cousins(best, elements)


def _twins(best: Element) -> list[Element]:
    """An article cut up by pictures or adverts goes on in nearby elements of the same class."""
    kind = _first_class(best)
    if not _CONTENT_NAME.search(kind):
        return []
    around = _surroundings(best)[-1]
    alike = {e.mem_id: e for e in around.css("div, section") if _first_class(e) == kind}
    return [
        twin
        for twin in (alike.values() if best.mem_id in alike else ())
        if alike.keys().isdisjoint(map(_identity, lineage(twin.parent)))
        and _article_around(twin) == _article_around(best)
    ]


def _cousins(best: Element, candidates: dict[int, Element]) -> list[Element]:
    """Or in elements that are wrapped in the same way, whatever the wrappers are called."""
    wrappers = _surroundings(best)
    around, kinds = wrappers[-1], [(each.tag, _first_class(each)) for each in wrappers]
    if around.tag != "article" and not (
        kinds[0][1] and _CONTENT_NAME.search(" ".join(name for _, name in kinds))
    ):
        return [best]
    return [
        each
        for each in around.css("div, section")
        if each.mem_id in candidates
        and [(e.tag, _first_class(e)) for e in islice(lineage(each), len(kinds))] == kinds
        and attribute(each, "class") == attribute(best, "class")
        and _article_around(each) == _article_around(best)
    ] or [best]


def _surroundings(best: Element) -> list[Element]:
    """The element and its nearest ancestors, as far as the article's edge."""
    found = []
    for around in islice(lineage(best), 6):
        found.append(around)
        if around.tag in ("article", "main", "body"):
            break
    return found


def _first_class(element: Element) -> str:
    return attribute(element, "class").strip().partition(" ")[0] if element.is_element_node else ""


def _article_around(element: Element) -> int | None:
    return next((holder.mem_id for holder in lineage(element) if holder.tag == "article"), None)


def _trimmed(lines: list[str], headline: str) -> list[str]:
    """From the first paragraph on, so that the headline and byline are not taken for the lead."""
    key = bare(headline)
    for number, line in enumerate(lines[:10]):
        if bare(line) == key:
            lines = lines[number + 1 :]
            break
    lines = [line for line in lines if not _CLOSING_LINE.match(line)]
    prose = [number for number, line in enumerate(lines) if _prose_weight(line)]
    return lines[prose[0] :] if prose and prose[0] < 6 else lines
