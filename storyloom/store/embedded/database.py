"""Connections to the SQLite file, one for each thread."""

import logging
import sqlite3
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from storyloom.errors import StoreError
from storyloom.store.embedded.folder import locked
from storyloom.store.embedded.schema import FORMAT_VERSION, format_version, migrate

# One JSON array, made by `as_list`, binds any number of values.
LIST = "(SELECT value FROM json_each(?))"
_BUSY_SECONDS, _CHECKPOINT_TRIES = 600, 50
_ADVICE = ". It is damaged: restore a backup into a new data folder."
logger = logging.getLogger(__name__)


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._local = threading.local()
        with self.connection() as db:
            if format_version(db, path) < FORMAT_VERSION:
                with locked(path.with_suffix(".lock")):
                    migrate(db, path)

    def _connect(self, busy_seconds: float = _BUSY_SECONDS) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=busy_seconds, isolation_level=None)
        db.execute("PRAGMA journal_size_limit = 67108864")
        db.execute("PRAGMA secure_delete = ON")
        return db

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            damaged = type(error) in (sqlite3.DatabaseError, msgspec.DecodeError)
            raise StoreError(f"{self._path}: {error}{_ADVICE if damaged else ''}") from error

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        with self.errors():
            if not hasattr(self._local, "db"):
                self._local.db = self._connect()
            yield self._local.db

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.connection() as db:
            # Only a write needs a large cache. Each of a server's threads would fill its own.
            db.execute("PRAGMA cache_size = -32000")
            try:
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    yield db
            finally:
                db.execute("PRAGMA cache_size = -2000")

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self.connection() as db:
            return db.execute(sql, values).fetchall()

    def stream(self, sql: str, *values: object) -> Iterator[Any]:
        # A connection of its own: the reader keeps one snapshot, and may write while it reads.
        with self.errors(), closing(self._connect()) as db:
            yield from db.execute(sql, values)

    def close(self) -> None:
        if db := vars(self._local).pop("db", None):
            db.close()

    def vacuum(self) -> None:
        """Write the file anew, without the deleted text that its unused space may hold."""
        self.rows("VACUUM")

    def empty_log(self) -> None:
        """Until the write-ahead log is emptied, both it and the file hold earlier contents."""
        with self.errors(), closing(self._connect(1)) as db:
            for _ in range(_CHECKPOINT_TRIES):
                if not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return
                time.sleep(0.2)  # each try keeps writers out, so give them a turn
        logger.warning("a long read keeps deleted text in %s: reindex again after it", self._path)


def as_list(values: Collection[object]) -> str:
    return msgspec.json.encode(list(values)).decode()
