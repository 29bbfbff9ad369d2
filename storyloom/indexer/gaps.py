"""Notice when most pages of a file lack a date, a text or a title, and name the likely column."""

from collections import Counter
from collections.abc import Collection, Iterator

from storyloom.indexer.columns import Fields
from storyloom.indexer.field_names import BEST_HINT
from storyloom.indexer.guessing import leaves_of, looks_like
from storyloom.model import Page

_WORDS = {"title": "title", "text": "text", "published": "date"}
_MOST_EXAMPLES = 20


class Gaps:
    """`waived` are the fields that the user has said no column holds."""

    def __init__(self, waived: Collection[str]) -> None:
        self._waived, self._pages = waived, 0
        self._lacking: Counter[str] = Counter()
        self._likely: dict[str, Counter[str]] = {field: Counter() for field in _WORDS}

    def note(self, page: Page, fields: Fields) -> None:
        self._pages += 1
        if page.title and page.text and page.published:
            return
        for field in _WORDS:
            if not getattr(page, field):
                self._lacking[field] += 1
                if self._lacking[field] <= _MOST_EXAMPLES:
                    for path, value in leaves_of(fields.meta).items():
                        if looks_like(field, value, BEST_HINT) and (
                            field == "published" or not looks_like("published", value)
                        ):
                            self._likely[field][".".join(path)] += len(str(value))

    def warnings(self) -> Iterator[str]:
        for field, count in self._lacking.items():
            if 2 * count > self._pages and field not in self._waived:
                likely = [name[:60] for name, _ in self._likely[field].most_common(1)]
                advice = f"if {likely[0]!r} holds it" if likely else "if a column holds it"
                yield (
                    f"{count:,} of {self._pages:,} pages have no {_WORDS[field]}; "
                    f"{advice}, give --map {field}={likely[0] if likely else 'COLUMN'}"
                )
