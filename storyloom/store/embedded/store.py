"""The database and its index as one store."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tantivy import Searcher

from storyloom.config import Config
from storyloom.errors import StoreError
from storyloom.model import GroupKind
from storyloom.store.embedded.drafts import Drafts
from storyloom.store.embedded.finder import Finder
from storyloom.store.embedded.index import SearchIndex, index_errors, remove_unused
from storyloom.store.embedded.locks import is_locked, locked
from storyloom.store.embedded.queries import matching, summed
from storyloom.store.fields import layout
from storyloom.store.matching import AllOf, Condition, Found, Lookup, Phrase
from storyloom.store.protocol import Fence, Reanalyser


class EmbeddedStore(Drafts):
    def __init__(self, config: Config, create: bool) -> None:
        folder = Path(config.data).absolute()
        self._indexes, self._writers = folder / "search", folder / "writers.lock"
        try:
            if not create and not (folder / "storyloom.sqlite").exists():
                raise StoreError(f"there is no store in {folder}: check `--data` and `--config`")
            self._indexes.mkdir(parents=True, exist_ok=True)
            self._writers.open("a").close()  # a search takes locks too, so fail now if none can
        except OSError as error:
            raise StoreError(
                f"cannot write to the data folder {folder}: {error.strerror}"
            ) from None
        super().__init__(folder / "storyloom.sqlite")
        self._config, self._layout = config, layout(config)
        self._index: SearchIndex | None = None
        self._opening = threading.Lock()

    @contextmanager
    def _choosing_folders(self) -> Iterator[None]:
        """No folder is made, chosen or removed outside this."""
        with self._opening, locked(self._indexes / "folders.lock"):
            yield

    def _open(self, generation: str) -> SearchIndex:
        # A folder for each layout, so that a changed time zone or filter list just takes effect.
        folder = self._indexes / f"{self._layout}-{generation}"
        return SearchIndex(folder, generation, self, self._config)

    def _current(self, generation: str) -> SearchIndex:
        index = self._index
        if index is None or index.generation != generation:
            with self._choosing_folders():
                index, generation = self._index, self.clock()[1]
                if index is None or index.generation != generation:
                    index = self._index = self._open(generation)
                remove_unused(self._indexes)
        return index

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._errors(), locked(self._writers, shared=True):
            try:
                yield
            except Exception:
                with suppress(StoreError):  # the first error is the one to report
                    self.publish()
                raise
            self.publish()

    def publish(self) -> None:
        with index_errors(self._indexes):
            self._current(self.clock()[1]).catch_up()

    def _searcher(self) -> Searcher:
        tick, generation = self.clock()
        index = self._current(generation)
        position = index.position(tick)
        # A live writer will publish its own work; a dead one's falls to the next reader.
        if position != tick and not (position and is_locked(self._writers)):
            index.catch_up()
            position = index.position()
        return index.searcher(position)

    def find(self, lookup: Lookup) -> Found:
        with index_errors(self._indexes):
            return Finder(self._searcher(), self, lookup, self._config.search.title_boost).find()

    def groups_like(self, phrases: Sequence[Phrase], kind: GroupKind, limit: int) -> list[str]:
        with index_errors(self._indexes):
            finder = Finder(self._searcher(), self, Lookup(AllOf(), group_by=kind, limit=limit), 0)
            return finder.best_groups(summed(phrases))

    def matching_ids(self, condition: Condition) -> Iterator[str]:
        with index_errors(self._indexes):
            searcher, query = self._searcher(), matching(condition)
            total = searcher.search(query, 1).count  # type: ignore[attr-defined]
            hits = searcher.search(query, total, False, "oldest").hits if total else []
            numbers: list[Any] = searcher.fast_field_values("number", [hit[1] for hit in hits])
        return self.ids(numbers)

    def rebuild(self, reanalyse: Reanalyser, fence: Fence) -> int:
        pages, tick = 0, self.clock()[0]
        with index_errors(self._indexes), self.drafting():
            with self._choosing_folders():
                index = self._open(secrets.token_hex(4))
            with index.filling(tick) as add:
                for batch in reanalyse(self.scan()):
                    fence.check()
                    for number, stored in zip(self.draft(batch), batch, strict=True):
                        add(number, stored)
                    pages += len(batch)
            with locked(self._writers, shared=True):
                index.catch_up(drafts=True)
                with self._choosing_folders():
                    self.adopt_drafts(index.generation, fence)
                    self._index = index
                    remove_unused(self._indexes)
                index.catch_up()
        return pages

    def tidy(self) -> None:
        self.drop_drafts()
        with index_errors(self._indexes):
            self._current(self.clock()[1])
            with self._choosing_folders():
                if self._index and self._index.generation == self.clock()[1]:
                    remove_unused(self._indexes)

    def close(self) -> None:
        self._index = None
        super().close()
