"""What a page says of itself: JSON-LD, meta tags and links."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any

from storyloom.indexer.html.tree import Element, attribute, bare, one_line

_ARTICLE_TYPE = re.compile(r"Article|Posting|Report")
_MOST_OBJECTS = 200


class Metadata:
    """Read it before the scripts are removed."""

    def __init__(self, document: Element) -> None:
        self._tags: dict[str, str] = {}
        for tag in document.css("meta[content]"):
            given = tag.attributes
            for name in (given.get("property"), given.get("name"), given.get("itemprop")):
                if name and (value := one_line(given["content"])):
                    self._tags.setdefault(bare(name), value)
        objects = list(_linked_data(document))
        self._articles = [each for each in objects if _ARTICLE_TYPE.search(str(each.get("@type")))]
        self._pages = [each for each in objects if "Page" in str(each.get("@type"))]
        self._names = {str(each.get("@id")): each.get("name") for each in objects if "@id" in each}
        title = document.css_first("title:not(svg title)")
        self.title = one_line(title.text()) if title else ""
        links = document.css("link[rel~=canonical i][href]")
        self.canonical = [attribute(link, "href") for link in links]

    @property
    def declares_article(self) -> bool:
        return bool(self._articles) or "article" in self._tags.get("ogtype", "").lower()

    def tags(self, names: str) -> list[str]:
        """The values of these meta tags, whose names are given with letters and digits only."""
        return [self._tags[name] for name in names.split() if name in self._tags]

    def tags_like(self, pattern: re.Pattern[str]) -> list[str]:
        return [value for name, value in self._tags.items() if pattern.search(name)]

    def linked(self, key: str, inner: str = "name") -> list[str]:
        """The article's JSON-LD values for `key`; of an object, its `inner` value."""
        values = []
        for article in self._articles[:1] + self._pages[:1]:
            given = article.get(key)
            for value in given if isinstance(given, list) else [given]:
                if isinstance(value, dict):
                    named = self._names.get(str(value.get("@id"))) if inner == "name" else None
                    value = value.get(inner) or named
                if isinstance(value, str) and value.strip():
                    values.append(one_line(html.unescape(value)))
        return list(dict.fromkeys(values))


def _linked_data(document: Element) -> Iterator[dict[str, Any]]:
    for script in document.css('script[type="application/ld+json" i]'):
        try:
            found = [json.loads(script.text().strip().rstrip(";"), strict=False)]
        except (ValueError, RecursionError):
            continue
        for value in found:  # grows as lists and graphs turn up
            if isinstance(value, dict):
                yield value
                value = [value.get("@graph"), value.get("mainEntity")]
            if isinstance(value, list) and len(found) < _MOST_OBJECTS:
                found += filter(None, value[:_MOST_OBJECTS])
