"""The addresses that lead on from one comparison, with all of its filters."""

from collections.abc import Iterable

from storyloom.plugins.interests.results import Overview
from storyloom.toolkit.links import Address, Links

_METHOD = ("method", "subtopics", "rho")


class Addresses:
    """`pairs` are the parameters of `/coverage`. Any others among them are dropped."""

    def __init__(self, links: Links, pairs: Iterable[tuple[str, str]], overview: Overview) -> None:
        given = Address("", pairs)
        self._filters = given.filters()
        self._links, self._overview = links, overview
        self._pairs = self._filters + [pair for pair in given.pairs if pair[0] in _METHOD]
        # In a list of reports `site` picks a row of the map, so the filter has another name.
        among = [("among" if name == "site" else name, value) for name, value in self._pairs]
        self._reports = Address(f"{links.root}/coverage/reports", among)

    def map(self, **changes: object) -> str:
        return self._links.to("/coverage", self._pairs, **changes)

    def reports(self, subtopic: int | None = None, **chosen: object) -> str:
        name = None if subtopic is None else self._overview.map or None
        return self._reports.changed(subtopic=subtopic, map=name, **chosen)

    def search(self, word: str) -> str:
        """The compared search, narrowed to a word and to the compared language."""
        query = f"{dict(self._filters).get('q', '')} {word}".strip()
        narrowed = {"lang": self._overview.lang} if len(self._overview.languages) > 1 else {}
        return self._links.to("/search", self._filters, q=query, exact="true", **narrowed)
