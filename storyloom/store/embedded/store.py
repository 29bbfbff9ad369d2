"""The database and its index as one store."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tantivy import Searcher

from storyloom.config import Config
from storyloom.errors import StoreError
from storyloom.store.embedded.database import Database
from storyloom.store.embedded.finder import Finder
from storyloom.store.embedded.index import SearchIndex
from storyloom.store.embedded.locks import is_locked, locked
from storyloom.store.embedded.queries import matching
from storyloom.store.matching import Condition, Found, Lookup


class EmbeddedStore(Database):
    def __init__(self, config: Config) -> None:
        folder = Path(config.data).absolute()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"cannot make the data folder {folder}: {error.strerror}") from None
        super().__init__(folder / "storyloom.sqlite")
        self._index = SearchIndex(folder / "search", self, config)
        self._writers = folder / "writers.lock"
        self._title_boost = config.search.title_boost

    @contextmanager
    def writing(self) -> Iterator[None]:
        with locked(self._writers, shared=True):
            try:
                yield
            except Exception:
                with suppress(StoreError):  # the first error is the one to report
                    self.publish()
                raise
            self.publish()

    def publish(self) -> None:
        self._index.catch_up()

    def _searcher(self) -> Searcher:
        position = self._index.position()
        # A live writer will publish its own work; a dead one's falls to the next reader.
        if position != self.tick() and not is_locked(self._writers):
            self.publish()
            position = self._index.position()
        return self._index.searcher(position)

    def find(self, lookup: Lookup) -> Found:
        with self._index.errors():
            return Finder(self._searcher(), self, lookup, self._title_boost).find()

    def matching_ids(self, condition: Condition) -> Iterator[str]:
        with self._index.errors():
            searcher, query = self._searcher(), matching(condition)
            total = searcher.search(query, 1).count  # type: ignore[attr-defined]
            hits = searcher.search(query, total, False, "oldest").hits if total else []
            numbers: list[Any] = searcher.fast_field_values("number", [hit[1] for hit in hits])
        return self.ids(numbers)

    def close(self) -> None:
        self._index.close()
        super().close()
