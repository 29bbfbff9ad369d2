"""Files that hold many articles."""

import re

from storyloom.indexer.html.tree import parse, remove_unseen, weight

_NEXT_DOCUMENT = re.compile(r"(?<=</html>)\s*(?=<!doctype|<html)", re.IGNORECASE)
_TITLE = re.compile(r"<title[\s>]", re.IGNORECASE)
_NAMES_ITSELF = re.compile(r"""rel=["']?canonical|og:(?:url|type)|ld\+json""", re.IGNORECASE)
_SHORTEST_ARTICLE = 150
_LEAST_SHARE = 0.8


def bundled_articles(markup: str) -> list[str]:
    """The markup of each article, if there are several; else nothing."""
    documents = [part for part in _NEXT_DOCUMENT.split(markup) if _TITLE.search(part)]
    if len(documents) > 1:  # as `cat` joins them
        return documents
    if markup.count("<article") < 2 or _NAMES_ITSELF.search(markup):
        return []
    document = parse(markup)
    remove_unseen(document)
    found = [
        (article.html or "", heading.tag, size)
        for article in document.css("article:not(article article)")
        if (heading := article.css_first("h1, h2, h3"))
        and (size := weight(article.text(strip=True))) >= _SHORTEST_ARTICLE
    ]
    # Teasers beside one article have lesser headings, or little of the page's text.
    are_peers = len(found) > 1 and len({level for _, level, _ in found}) == 1
    fill_it = sum(size for *_, size in found) >= _LEAST_SHARE * weight(document.text(strip=True))
    return [
        html.replace(f"<{level}", "<h1", 1) for html, level, _ in found if are_peers and fill_it
    ]
