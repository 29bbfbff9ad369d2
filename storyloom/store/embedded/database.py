"""Pages, pending work and results in SQLite."""

import sqlite3
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from storyloom.errors import StoreError
from storyloom.model import GROUP_KINDS, AnalysedPage, Analysis, Page, PageState, StoredPage
from storyloom.store.embedded.locks import locked
from storyloom.store.embedded.schema import FORMAT_VERSION, format_version, migrate
from storyloom.store.protocol import Among, Outcome, Period, Selection, Undated, page_digest

_BUSY_SECONDS = 600
_ADVICE = ". It is damaged: restore a backup into a new data folder."
_STATE = "id, pages.revision, time, story, topic, reprint_of, digest IS NULL"
_WHOLE = f"SELECT number, page, analysis, {_STATE} FROM pages"
# One JSON array binds any number of values.
_LIST = "(SELECT value FROM json_each(?))"
_encode = msgspec.json.Encoder().encode
_decode_page = msgspec.json.Decoder(Page).decode
_decode_analysis = msgspec.json.Decoder(Analysis).decode


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._local = threading.local()
        with self._reading() as db:
            if format_version(db, path) < FORMAT_VERSION:
                with locked(path.with_suffix(".lock")):
                    migrate(db, path)

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, _BUSY_SECONDS, isolation_level=None)
        db.execute("PRAGMA journal_size_limit = 67108864")
        db.execute("PRAGMA secure_delete = FAST")
        return db

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            damaged = type(error) in (sqlite3.DatabaseError, msgspec.DecodeError)
            raise StoreError(f"{self._path}: {error}{_ADVICE if damaged else ''}") from error

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with self._errors():
            if not hasattr(self._local, "db"):
                self._local.db = self._connect()
            yield self._local.db

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._reading() as db:
            # Only a write needs a large cache. Each of a server's threads would fill its own.
            db.execute("PRAGMA cache_size = -32000")
            try:
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    yield db
            finally:
                db.execute("PRAGMA cache_size = -2000")

    def _rows(self, sql: str, *values: object) -> list[Any]:
        with self._reading() as db:
            return db.execute(sql, values).fetchall()

    def _stream(self, sql: str, *values: object) -> Iterator[Any]:
        # A connection of its own: the reader keeps one snapshot, and may write while it reads.
        with self._errors(), closing(self._connect()) as db:
            yield from db.execute(sql, values)

    def close(self) -> None:
        if db := vars(self._local).pop("db", None):
            db.close()

    def clock(self) -> tuple[int, str]:
        """A tick for every write that the search index has to follow, and that index's name."""
        tick, generation = self._rows("SELECT tick, generation FROM clock")[0]
        return tick, generation

    def count(self) -> int:
        return int(self._rows("SELECT pages FROM clock")[0][0])

    def digests(self, ids: Collection[str]) -> dict[str, str]:
        sql = f"SELECT id, digest FROM pages WHERE id IN {_LIST} AND digest IS NOT NULL"
        return dict(self._rows(sql, _as_list(ids)))

    def put(self, pages: Sequence[AnalysedPage]) -> None:
        ids = {item.page.id for item in pages}
        with self._transaction() as db:
            tick = _advance(db, added=len(ids) - len(self.digests(ids)))
            db.executemany(
                """INSERT INTO pages (id, digest, time, revision, changed)
                VALUES (?1, ?2, ?3, ?4, ?4) ON CONFLICT (id) DO UPDATE
                SET digest = ?2, time = ?3, revision = ?4, changed = ?4""",
                ((item.page.id, page_digest(item.page), item.page.time, tick) for item in pages),
            )
            db.executemany(
                "INSERT OR REPLACE INTO contents SELECT number, ?, ? FROM pages WHERE id = ?",
                ((_encode(item.page), _encode(item.analysis), item.page.id) for item in pages),
            )
            db.executemany(
                """UPDATE pages SET story = nullif(?, id), topic = nullif(?, id),
                reprint_of = nullif(?, id) WHERE id = ?""",
                (
                    (item.state.story, item.state.topic, item.state.reprint_of, item.page.id)
                    for item in pages
                    if isinstance(item, StoredPage)
                ),
            )
            _make_pending(db, tick)

    def delete(self, ids: Collection[str]) -> int:
        with self._transaction() as db:
            present = self.digests(ids)
            tick = _advance(db, added=-len(present))
            db.execute(
                f"UPDATE pages SET digest = NULL, revision = ?, changed = ? WHERE id IN {_LIST}",
                (tick, tick, _as_list(present)),
            )
            db.execute(
                "DELETE FROM contents WHERE number IN (SELECT number FROM pages WHERE changed = ?)",
                (tick,),
            )
            _make_pending(db, tick)
        return len(present)

    def states(self, selection: Selection = None) -> list[PageState]:
        where, values = _where(selection)
        return list(map(_state, self._rows(f"SELECT {_STATE} FROM pages {where}", *values)))

    def scan(self, selection: Selection = None) -> Iterator[StoredPage]:
        where, values = _where(selection)
        few = isinstance(selection, Among) and len(selection.values) <= 10
        read = self._rows if few else self._stream
        return map(_stored, read(f"{_WHOLE} CROSS JOIN contents USING (number) {where}", *values))

    def numbered(self, numbers: Collection[int]) -> dict[int, StoredPage]:
        sql = f"{_WHOLE} CROSS JOIN contents USING (number) WHERE number IN {_LIST}"
        return {row[0]: _stored(row) for row in self._rows(sql, _as_list(numbers))}

    def ids(self, numbers: Collection[int]) -> Iterator[str]:
        """In the order given, without the pages that have been deleted."""
        sql = """SELECT pages.id FROM json_each(?) CROSS JOIN pages ON number = value
            WHERE digest IS NOT NULL"""
        return (row[0] for row in self._stream(sql, _as_list(numbers)))

    def changed_since(self, after: int, most: int) -> int:
        sql = "SELECT count(*) FROM (SELECT 1 FROM pages WHERE changed > ? LIMIT ?)"
        return int(self._rows(sql, after, most)[0][0])

    def changes(self, after: int, drafts: bool) -> Iterator[tuple[int, StoredPage | None]]:
        """The change log: each page's number and present form, None if it is deleted."""
        sql = f"""SELECT pages.number, page, coalesce(drafts.analysis, contents.analysis), {_STATE}
            FROM pages LEFT JOIN contents USING (number) LEFT JOIN drafts
            ON ? AND drafts.number = pages.number AND drafts.revision = pages.revision
            WHERE changed > ?"""
        return ((row[0], row[1] and _stored(row)) for row in self._stream(sql, drafts, after))

    def pending(self, job: str) -> list[PageState]:
        if not self._rows("SELECT 1 FROM jobs WHERE name = ?", job):
            with self._transaction() as db:
                db.execute("INSERT OR IGNORE INTO jobs VALUES (?)", (job,))
                db.execute(
                    """INSERT OR IGNORE INTO pending
                    SELECT ?, revision, number FROM pages WHERE digest IS NOT NULL""",
                    (job,),
                )
        sql = f"SELECT {_STATE} FROM pending JOIN pages USING (number) WHERE job = ?"
        return list(map(_state, self._rows(sql, job)))

    def first_pending_revision(self, job: str) -> int | None:
        rows = self._rows("SELECT min(revision) FROM pending WHERE job = ?", job)
        revision: int | None = rows[0][0]
        return revision

    def commit(self, outcome: Outcome) -> None:
        with self._transaction() as db:
            outcome.fence.check()
            _write_records(db, outcome.records)
            db.executemany(
                """DELETE FROM pending WHERE job = ? AND revision = ?
                AND number = (SELECT number FROM pages WHERE id = ?
                    AND coalesce(story, id) = ? AND coalesce(topic, id) = ?)""",
                (
                    (outcome.job, page.revision, page.id, page.story, page.topic)
                    for page in outcome.handled
                ),
            )
            if outcome.moves:
                _move(db, outcome)

    def records(self, shelf: str, keys: Collection[str] | None = None) -> dict[str, bytes]:
        sql = "SELECT key, value FROM records WHERE shelf = ?"
        if keys is None:
            return dict(self._rows(sql, shelf))
        return dict(self._rows(f"{sql} AND key IN {_LIST}", shelf, _as_list(keys)))

    def shelves(self) -> list[str]:
        return [row[0] for row in self._rows("SELECT DISTINCT shelf FROM records")]

    def swap(self, shelf: str, key: str, old: bytes | None, new: bytes | None) -> bool:
        with self._transaction() as db:
            if unchanged := self.records(shelf, [key]).get(key) == old:
                _write_records(db, {(shelf, key): new})
        return unchanged


def _write_records(db: sqlite3.Connection, records: dict[tuple[str, str], bytes | None]) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO records VALUES (?, ?, ?)",
        ((*place, value) for place, value in records.items() if value is not None),
    )
    db.executemany(
        "DELETE FROM records WHERE shelf = ? AND key = ?",
        (place for place, value in records.items() if value is None),
    )


def _as_list(values: Collection[object]) -> str:
    return _encode(list(values)).decode()


def _state(row: Any) -> PageState:
    """A group that is the page's own shares its string, which tells in a million pages."""
    page, revision, time, story, topic, original, deleted = row
    return PageState(page, revision, time, story or page, topic or page, original or page, deleted)


def _stored(row: Any) -> StoredPage:
    return StoredPage(_decode_page(row[1]), _decode_analysis(row[2]), _state(row[3:]))


def _advance(db: sqlite3.Connection, added: int = 0) -> int:
    db.execute("UPDATE clock SET tick = tick + 1, pages = pages + ?", (added,))
    return int(db.execute("SELECT tick FROM clock").fetchone()[0])


def _make_pending(db: sqlite3.Connection, tick: int) -> None:
    db.execute(
        "DELETE FROM pending WHERE number IN (SELECT number FROM pages WHERE changed = ?)", (tick,)
    )
    db.execute(
        "INSERT INTO pending SELECT name, revision, number FROM jobs, pages WHERE changed = ?",
        (tick,),
    )


def _move(db: sqlite3.Connection, outcome: Outcome) -> None:
    tick = _advance(db)
    for kind in GROUP_KINDS:
        db.executemany(
            f"UPDATE pages SET {kind} = nullif(?, id), changed = ? WHERE id = ?",
            ((move.group, tick, move.page) for move in outcome.moves if move.kind == kind),
        )
    db.execute(
        f"""INSERT OR IGNORE INTO pending SELECT name, revision, number FROM jobs, pages
        WHERE changed = ? AND name IN {_LIST}""",
        (tick, _as_list(outcome.dependents)),
    )


def _where(selection: Selection) -> tuple[str, tuple[object, ...]]:
    live = "WHERE digest IS NOT NULL"
    match selection:
        case Among("id", values):
            return f"{live} AND id IN {_LIST}", (_as_list(values),)
        case Among(kind, values, limit):
            members = f"""SELECT number FROM pages WHERE {kind} IN {_LIST}
                UNION ALL SELECT number FROM pages WHERE id IN {_LIST} AND {kind} IS NULL"""
            listed = _as_list(values)
            return f"{live} AND number IN ({members}) LIMIT ?", (listed, listed, limit or -1)
        case Period(start, end, limit, latest_first):
            order = f"ORDER BY time {'DESC' if latest_first else 'ASC'} LIMIT ?"
            return f"{live} AND time BETWEEN ? AND ? {order}", (start, end, limit or -1)
        case Undated(limit):
            return f"{live} AND time IS NULL LIMIT ?", (limit or -1,)
    return f"{live} ORDER BY number", ()
