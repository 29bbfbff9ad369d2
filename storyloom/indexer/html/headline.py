"""The headline: the text that is both in the page's declared title and in its body."""

import re
from collections.abc import Iterator

from storyloom.indexer.html.metadata import Metadata
from storyloom.indexer.html.tree import Element, bare, one_line, weight
from storyloom.text.scripts import UNSPACED_RUN

_LONGEST = 300
_MOST_HEADINGS = 300
_HEADINGS = ("h1", "h2, h3, h4, [class*=tit i], [id*=tit i], [class*=headline i]")
# A hyphen splits a title only beside a space or a Chinese character: not in COVID-19 or 1-2月.
_SEPARATOR = re.compile(
    r"\s*(?:[|｜_]+|-{2,}|»|::)\s*|\s+[-–—·•/]\s+"
    r"|(?<=[^\x00-\u2e7f])\s*[-－]\s*|-(?=[^\x00-\u2e7f])"
    # A name such as 某某网 may follow a mere space.
    r"|\s+(?=\w{1,7}(?:[网網报報]|频道|頻道)(?:$|[-_|]))"
)
_LONGEST_SUFFIX = 36


def find_headline(document: Element, metadata: Metadata) -> str:
    sites = {
        bare(name)
        for name in metadata.tags("ogsitename sitename applicationname")
        + metadata.linked("publisher")
    }
    declared = [
        *metadata.tags("articletitle ogtitle twittertitle"),
        *metadata.linked("headline"),
        metadata.title,
        *metadata.tags("title dctitle"),
    ]
    declared = [title[:_LONGEST] for title in declared if bare(title) not in (*sites, "")]
    trimmed = [_without_site(title, sites) for title in declared]
    for selector in _HEADINGS:
        printed = [text for text in _texts(document, selector) if bare(text) not in sites]
        if confirmed := [text for text in printed if _is_most_of(text, declared, trimmed)]:
            # A heading that repeats the whole title has the site's name in it too.
            return max(confirmed, key=lambda text: (text != metadata.title, len(bare(text))))
        if selector == "h1" and (own := _own_heading(document, trimmed, sites)):
            return own
    return next(iter(trimmed), "") or next(_texts(document, "h1, h2"), "")


def _texts(document: Element, selector: str) -> Iterator[str]:
    for element in document.css(selector)[:_MOST_HEADINGS]:
        if 0 < len(text := one_line(element.text()[: 10 * _LONGEST])) < _LONGEST:
            yield text


def _is_most_of(text: str, declared: list[str], trimmed: list[str]) -> bool:
    key = bare(text)
    return any(
        key in bare(whole) and len(key) >= 0.7 * len(bare(short))
        for whole, short in zip(declared, trimmed, strict=True)
    )


def _own_heading(document: Element, titles: list[str], sites: set[str]) -> str | None:
    """An h1 that words the title differently, as when that is written for search engines."""
    title_terms = {term for title in titles for term in terms(title)}
    for text in _texts(document, "h1"):
        words = terms(text)
        if bare(text) not in sites and len(words & title_terms) >= max(4, len(words) / 2):
            return text
    for text in _texts(document, "main h1, article h1"):  # a short one, before a long suffix
        if bare(text) not in sites and any(text == _SEPARATOR.split(each)[0] for each in titles):
            return text
    # A site may give all its pages one title.
    headings = [text for text in _texts(document, "h1") if bare(text) not in sites]
    if len(headings) == 1 and all(2 * weight(title) < weight(headings[0]) for title in titles):
        return headings[0]
    return None


def terms(text: str) -> set[str]:
    pairs = {run[n : n + 2] for run in UNSPACED_RUN.findall(text) for n in range(len(run) - 1)}
    return pairs | set(re.findall(r"\w{3,}", UNSPACED_RUN.sub(" ", text).casefold()))


def _may_be_name(part: str) -> bool:
    return weight(part) <= _LONGEST_SUFFIX and not (part[:1].islower() and " " in part)


def _without_site(title: str, sites: set[str]) -> str:
    """The title without trailing site and section names, which follow its first long part."""
    marks = list(_SEPARATOR.finditer(title))
    starts, ends = [0, *(mark.end() for mark in marks)], [*(m.start() for m in marks), len(title)]
    parts = [title[start:end] for start, end in zip(starts, ends, strict=True)]
    weights = [0 if bare(part) in sites else weight(part) for part in parts]
    # Site names come after the headline far more often than before it.
    last = next(n for n, size in enumerate(weights) if size >= 0.6 * max(weights))
    while last + 1 < len(parts) and weights[last + 1] and not _may_be_name(parts[last + 1]):
        last += 1
    first = 1 if last and not weights[0] else 0
    return title[starts[first] : ends[last]].strip() or title
