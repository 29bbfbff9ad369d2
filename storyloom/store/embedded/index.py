"""The Tantivy index, kept in step with SQLite's change log."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import tantivy

from storyloom.config import Config
from storyloom.errors import StoreError
from storyloom.model import GROUP_KINDS, StoredPage
from storyloom.store.embedded.database import Database
from storyloom.store.embedded.locks import is_locked, locked
from storyloom.store.fields import layout, search_fields

_WRITER_BYTES_PER_THREAD = 128_000_000
_WRITER_THREADS = 2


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
    for name in ("day", "newest", "oldest", "revision"):
        builder.add_integer_field(name, fast=True)
    builder.add_bytes_field("groups", stored=True)
    return builder.build()


SCHEMA = _schema()


class SearchIndex:
    """One folder per layout, so that a changed time zone or filter list just takes effect."""

    def __init__(self, parent: Path, database: Database, config: Config) -> None:
        self._folder = parent / layout(config)
        self._database, self._config = database, config
        self._held = ExitStack()
        self._reload_lock = threading.Lock()
        self._loaded = -1
        with self.errors():
            parent.mkdir(exist_ok=True)
            with locked(parent / "folders.lock"):
                self._folder.mkdir(exist_ok=True)
                self._held.enter_context(locked(self._folder / "in-use.lock", shared=True))
                for other in parent.iterdir():
                    if other.is_dir() and not is_locked(other / "in-use.lock"):
                        shutil.rmtree(other)
                self._index = tantivy.Index(SCHEMA, str(self._folder))
            self._index.config_reader("manual")

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, OSError) as error:  # Tantivy raises ValueError for everything
            raise StoreError(f"search index {self._folder}: {error}") from error

    def close(self) -> None:
        self._held.close()

    def position(self) -> int:
        """The tick up to which the log is in the index."""
        try:
            return int((self._folder / "position").read_bytes())
        except (FileNotFoundError, ValueError):
            return 0

    def searcher(self, position: int) -> tantivy.Searcher:
        with self._reload_lock:
            if position != self._loaded:
                self._index.reload()
                self._loaded = position
        return self._index.searcher()

    def catch_up(self) -> None:
        """Replay the log. Doing so twice is harmless, so a crash at any point is too."""
        with self.errors(), locked(self._folder / "writer.lock"):
            position, tick = self.position(), self._database.tick()
            if position == tick:
                return
            writer = self._index.writer(_WRITER_BYTES_PER_THREAD * _WRITER_THREADS, _WRITER_THREADS)
            try:
                # An index ahead of the log belongs to a database that has since been replaced.
                self._replay(writer, position if position < tick else 0)
                writer.commit()
            finally:
                writer.wait_merging_threads()  # also gives up Tantivy's own lock
            draft = self._folder / "position.new"
            draft.write_text(str(tick))
            draft.replace(self._folder / "position")

    def _replay(self, writer: tantivy.IndexWriter, position: int) -> None:
        if not position:
            writer.delete_all_documents()
        for number, stored in self._database.changes(position):
            if position:
                writer.delete_documents_by_term("number", number)
            if stored:
                writer.add_document(self._document(number, stored))

    def _document(self, number: int, stored: StoredPage) -> tantivy.Document:
        fields = search_fields(stored, self._config)
        state = stored.state
        fields["number"] = number
        fields["groups"] = "\0".join(
            (state.id, state.story, state.topic, state.reprint_of)
        ).encode()
        return tantivy.Document.from_dict(fields, SCHEMA)


def group_id(document: tantivy.Document, key: str) -> str:
    groups: list[str] = document["groups"][0].decode().split("\0")
    return groups[("id", *GROUP_KINDS).index(key)]
