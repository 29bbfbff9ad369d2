"""The folders of search indexes. Each rebuild makes a new generation, and the database names it."""

import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from storyloom.config import Config
from storyloom.errors import StoreError
from storyloom.store.embedded.index import IN_USE, SearchIndex, index_errors
from storyloom.store.embedded.locks import is_locked, locked
from storyloom.store.embedded.pages import Pages
from storyloom.store.fields import layout

Result = TypeVar("Result")


class Generations:
    def __init__(self, folder: Path, pages: Pages, config: Config) -> None:
        self.folder, self._pages, self._config = folder, pages, config
        self.current: SearchIndex | None = None
        self._lock = threading.Lock()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Hold this to open an index or to remove one."""
        with self._lock, locked(self.folder / "folders.lock"):
            yield

    def open(self, generation: str) -> SearchIndex:
        # A folder for each layout, so that a changed time zone or filter list just takes effect.
        folder = self.folder / f"{layout(self._config)}-{generation}"
        return SearchIndex(folder, generation, self._pages, self._config)

    def use(self, work: Callable[[SearchIndex, int], Result]) -> Result:
        """Call `work` with the current index and tick, and again if a rebuild removed the index."""
        while True:
            tick, generation = self._pages.clock()
            try:
                with index_errors(self.folder):
                    index = self.current
                    if index is None or index.generation != generation:
                        index = self.refresh()
                    return work(index, tick)
            except StoreError:
                if self._pages.clock()[1] == generation:
                    raise

    def refresh(self) -> SearchIndex:
        """Open the current index, and remove those that no process has open."""
        with self.changing():
            generation = self._pages.clock()[1]
            if self.current is None or self.current.generation != generation:
                self.current = self.open(generation)
            self._remove(lambda folder: not is_locked(folder / IN_USE))
            return self.current

    def keep_only(self, index: SearchIndex) -> None:
        """Open indexes go too: an idle server would keep the words of deleted pages on disk."""
        self.current = index
        self._remove(lambda folder: folder != index.folder)

    def _remove(self, unwanted: Callable[[Path], bool]) -> None:
        for folder in list(self.folder.iterdir()):
            if folder.is_dir() and unwanted(folder):
                # Renamed first, so that a process that still writes there can add no file.
                shutil.rmtree(folder.rename(folder.with_suffix(".old")))
