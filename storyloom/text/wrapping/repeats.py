"""Learn what a site puts on many pages: the ends of titles, and the first and last lines."""

import re
import zlib
from collections.abc import Iterator

from msgspec import Struct

from storyloom.model import BARE_DAY_LENGTH, Page
from storyloom.text.scripts import UNSPACED

#: What stands between a headline and the name of its site or section.
SEPARATOR = re.compile(
    rf"\s+(?:[-–—|｜]\s+)+|\s*[|｜丨]\s*|(?<=[{UNSPACED}？！”])(?:_|-(?=[{UNSPACED}]{{2,8}}网$))"
)
#: This many lines at the end of a text may be a footer.
EDGE_LINES = 5
LONGEST_TITLE = 400
_FIRST_LINES, _LONGEST_LINE = 2, 300
_REPEATS = 5
_MOST_CANDIDATES = 1000


def fingerprint(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


class SiteRepeats(Struct):
    """Holds only fingerprints, so nothing of a deleted page can be read from it."""

    repeated: set[int] = set()
    #: For each candidate, the different occasions on which it was seen.
    seen: dict[int, list[int]] = {}

    def learn(self, page: Page) -> None:
        """Copies and new versions of a page add nothing."""
        for text, occasion in _candidates(page):
            key = fingerprint(text)
            if key not in self.repeated:
                occasions = self.seen.setdefault(key, [])
                if occasion not in occasions:
                    occasions.append(occasion)
                if len(occasions) >= _REPEATS:
                    self.repeated.add(key)
                    del self.seen[key]
        if len(self.seen) > _MOST_CANDIDATES:
            # The sort is stable, so of those seen equally often the newest stay.
            ranked = sorted(self.seen.items(), key=lambda item: len(item[1]))
            self.seen = dict(ranked[-_MOST_CANDIDATES // 2 :])


def _candidates(page: Page) -> Iterator[tuple[str, int]]:
    title = page.title[:LONGEST_TITLE]
    headline = fingerprint(title or page.text[:LONGEST_TITLE]) % 10_000
    for separator in SEPARATOR.finditer(title):
        yield title[separator.end() :], headline
    lines = [line for line in map(str.strip, page.text.split("\n")) if line]
    # The updates of a running story share their opening under new headlines, but not for days.
    day = fingerprint(page.published[:BARE_DAY_LENGTH]) % 10_000 if page.published else headline
    for occasion, part in (
        (day, lines[:_FIRST_LINES]),
        (headline, lines[_FIRST_LINES:][-EDGE_LINES:]),
    ):
        yield from ((line, occasion) for line in part if len(line) <= _LONGEST_LINE)
