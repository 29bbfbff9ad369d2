"""The Tantivy index, kept in step with SQLite's change log."""

import shutil
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

import tantivy

from storyloom.config import Config
from storyloom.errors import StoreError
from storyloom.model import GROUP_KINDS, StoredPage
from storyloom.runtime.memory import release_freed_memory
from storyloom.store.embedded.folder import is_locked, locked
from storyloom.store.embedded.pages import Pages
from storyloom.store.fields import group_key, layout, search_fields

# Bytes of memory and threads. The small writer starts faster, and makes only one segment.
_LARGE_WRITER, _SMALL_WRITER, _FEW_PAGES = (256_000_000, 2), (32_000_000, 1), 2000
_IN_USE = "in-use.lock"
_ADVICE = ". If it is damaged, `storyloom reindex` makes a new one; no page is lost."
Result = TypeVar("Result")


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("words", "title"):
        builder.add_text_field(name, tokenizer_name="whitespace")
    builder.add_text_field("characters", tokenizer_name="whitespace", index_option="basic")
    builder.add_text_field("tags", tokenizer_name="raw", index_option="basic")
    for name in ("site", "entity"):
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    for name in ("number", "id_key", *(f"{kind}_key" for kind in GROUP_KINDS)):
        builder.add_integer_field(name, indexed=True, fast=True)
    for name in ("day", "newest", "oldest", "revision", "site_key"):
        builder.add_integer_field(name, fast=True)
    builder.add_bytes_field("groups", stored=True)
    return builder.build()


SCHEMA = _schema()


@contextmanager
def index_errors(parent: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # Tantivy raises ValueError or a Rust panic, whose class cannot be imported. A KeyError
        # comes from columns that contradict each other.
        panic = type(error).__name__ == "PanicException"
        if not (panic or isinstance(error, ValueError | KeyError | OSError)):
            raise
        advice = "" if "(os error" in str(error) or isinstance(error, OSError) else _ADVICE
        raise StoreError(f"search index {parent}: {error}{advice}") from error


class SearchIndex:
    def __init__(self, folder: Path, generation: str, pages: Pages, config: Config) -> None:
        self.folder, self.generation = folder, generation
        self._pages, self._config = pages, config
        self._reload_lock = threading.Lock()
        self._loaded = -1
        folder.mkdir(exist_ok=True)
        held = ExitStack()
        held.enter_context(locked(folder / _IN_USE, shared=True))
        weakref.finalize(self, held.close)  # other threads may be using it when it is replaced
        if not tantivy.Index.exists(str(folder)):  # so a new one is filled from the start
            (folder / "position").unlink(missing_ok=True)
        self._index = tantivy.Index(SCHEMA, str(folder))
        self._index.config_reader("manual")

    def position(self, expected: int | None = None) -> int:
        """The last tick of the change log that the index holds."""
        if expected == self._loaded:
            return self._loaded
        try:
            return int((self.folder / "position").read_bytes())
        except (FileNotFoundError, ValueError):
            return 0

    def searcher(self, position: int) -> tantivy.Searcher:
        with self._reload_lock:
            if position != self._loaded:
                self._index.reload()
                self._loaded = position
        return self._index.searcher()

    def catch_up(self, *, staged: bool = False) -> None:
        """Replay the change log. A change may be applied twice, so a crash loses nothing."""
        with locked(self.folder / "writer.lock"):
            position, tick = self.position(), self._pages.clock()[0]
            if position == tick:
                return
            # An index ahead of the log belongs to a database that has since been replaced.
            position = position if position < tick else 0
            few = self._pages.changed_since(position, _FEW_PAGES) < _FEW_PAGES
            with self._writing(tick, few) as writer:
                if not position:
                    writer.delete_all_documents()
                for number, stored in self._pages.changes(position, staged):
                    if position:
                        writer.delete_documents_by_term("number", number)
                    if stored:
                        writer.add_document(self._document(number, stored))

    @contextmanager
    def filling(self, tick: int) -> Iterator[Callable[[int, StoredPage], object]]:
        """Add to a new index the pages as they were at `tick`, or later."""
        with self._writing(tick) as writer:
            yield lambda number, stored: writer.add_document(self._document(number, stored))

    @contextmanager
    def _writing(self, tick: int, few: bool = False) -> Iterator[tantivy.IndexWriter]:
        writer = self._index.writer(*(_SMALL_WRITER if few else _LARGE_WRITER))
        try:
            yield writer
            writer.commit()
        finally:
            writer.wait_merging_threads()  # also gives up Tantivy's own lock
        temporary = self.folder / "position.new"
        temporary.write_text(str(tick))
        temporary.replace(self.folder / "position")
        release_freed_memory()

    def _document(self, number: int, stored: StoredPage) -> tantivy.Document:
        state = stored.state
        groups = "\0".join((state.id, state.story, state.topic, state.reprint_of)).encode()
        fields = search_fields(stored, self._config) | {"number": number, "groups": groups}
        # Only numbers can be read from a column.
        fields["site_key"] = group_key(stored.page.site) if stored.page.site else 0
        return tantivy.Document.from_dict(fields, SCHEMA)


class Generations:
    """The folders of indexes. Each rebuild makes a new generation, which the database names."""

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
            self._remove(lambda folder: not is_locked(folder / _IN_USE))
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


def group_id(document: tantivy.Document, key: str) -> str:
    groups: list[str] = document["groups"][0].decode().split("\0")
    return groups[("id", *GROUP_KINDS).index(key)]
