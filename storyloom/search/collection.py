"""What the stored pages say, for judging the words of a query."""

from storyloom.model import StoredPage
from storyloom.runtime.deadline import check_deadline
from storyloom.search.query import QueryParser
from storyloom.search.request import Filters
from storyloom.store.matching import AllOf, Condition, Lookup, in_headline
from storyloom.store.protocol import Store

_SAMPLE = 40


class Collection:
    """It remembers its counts, so make one for each query."""

    def __init__(self, store: Store, parser: QueryParser) -> None:
        self._store, self.parser = store, parser
        self._counts: dict[Condition, int] = {}

    def pages(self, query: str) -> int:
        return self.count(self.parser.parse(Filters(q=query)).condition)

    def headlines(self, query: str) -> int:
        return self.count(in_headline(self.parser.parse(Filters(q=query)).condition))

    def count(self, condition: Condition) -> int:
        if condition not in self._counts:
            check_deadline()
            self._counts[condition] = self._store.counts(condition, [AllOf()])[0]
        return self._counts[condition]

    def sample(self, condition: Condition) -> list[StoredPage]:
        newest = Lookup(condition, group_by="id", group_order="newest", limit=_SAMPLE, hits=1)
        return [stored for group in self._store.find(newest).groups for stored in group.hits]
