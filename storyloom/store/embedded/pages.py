"""Pages, their groups, and the work that is pending on them."""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from datetime import tzinfo
from typing import Any

import msgspec

from storyloom.model import GROUP_KINDS, AnalysedPage, Analysis, Page, PageState, StoredPage
from storyloom.runtime.deadline import check_deadline
from storyloom.store.embedded.database import LIST, Database, as_list
from storyloom.store.protocol import Among, Outcome, Period, Selection, Undated, page_digest

_STATE = "id, pages.revision, time, story, topic, reprint_of, digest IS NULL"
_WHOLE = f"SELECT number, page, analysis, {_STATE} FROM pages"
_encode = msgspec.json.Encoder().encode
_decode_page = msgspec.json.Decoder(Page).decode
_decode_analysis = msgspec.json.Decoder(Analysis).decode


class Pages:
    def __init__(self, database: Database, zone: tzinfo) -> None:
        self._zone = zone
        self._rows, self._stream = database.rows, database.stream
        self._transaction = database.transaction

    def clock(self) -> tuple[int, str]:
        """The number of writes that the search index has to follow, and that index's generation."""
        tick, generation = self._rows("SELECT tick, generation FROM clock")[0]
        return tick, generation

    def count(self) -> int:
        return int(self._rows("SELECT pages FROM clock")[0][0])

    def digests(self, ids: Collection[str]) -> dict[str, str]:
        sql = f"SELECT id, digest FROM pages WHERE id IN {LIST} AND digest IS NOT NULL"
        return dict(self._rows(sql, as_list(ids)))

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
                f"UPDATE pages SET digest = NULL, revision = ?, changed = ? WHERE id IN {LIST}",
                (tick, tick, as_list(present)),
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
        for row in read(f"{_WHOLE} CROSS JOIN contents USING (number) {where}", *values):
            check_deadline()
            yield self._stored(row)

    def numbered(self, numbers: Collection[int]) -> dict[int, StoredPage]:
        sql = f"{_WHOLE} CROSS JOIN contents USING (number) WHERE number IN {LIST}"
        return {row[0]: self._stored(row) for row in self._rows(sql, as_list(numbers))}

    def ids(self, numbers: Collection[int]) -> Iterator[str]:
        """In the order given, without the pages that have been deleted."""
        sql = """SELECT pages.id FROM json_each(?) CROSS JOIN pages ON number = value
            WHERE digest IS NOT NULL"""
        return (row[0] for row in self._stream(sql, as_list(numbers)))

    def changed_since(self, after: int, most: int) -> int:
        sql = "SELECT count(*) FROM (SELECT 1 FROM pages WHERE changed > ? LIMIT ?)"
        return int(self._rows(sql, after, most)[0][0])

    def changes(self, after: int, staged: bool) -> Iterator[tuple[int, StoredPage | None]]:
        """The change log: each page's number and present form, None if it is deleted."""
        sql = f"""SELECT pages.number, page, coalesce(drafts.analysis, contents.analysis), {_STATE}
            FROM pages LEFT JOIN contents USING (number) LEFT JOIN drafts
            ON ? AND drafts.number = pages.number AND drafts.revision = pages.revision
            WHERE changed > ?"""
        return ((row[0], row[1] and self._stored(row)) for row in self._stream(sql, staged, after))

    def _stored(self, row: Any) -> StoredPage:
        # A change of zone rewrites no row, so the `time` column, by which jobs find pages that
        # are days apart at most, keeps the old offset until the page is stored again.
        stored = StoredPage(_decode_page(row[1]), _decode_analysis(row[2]), _state(row[3:]))
        return stored.in_zone(self._zone)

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

    def apply(self, db: sqlite3.Connection, outcome: Outcome) -> None:
        """Mark pages as handled and move them, in the caller's transaction."""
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


def _state(row: Any) -> PageState:
    """A NULL group reuses the page's id string, which saves memory in a large collection."""
    page, revision, time, story, topic, original, deleted = row
    return PageState(page, revision, time, story or page, topic or page, original or page, deleted)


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
        WHERE changed = ? AND name IN {LIST}""",
        (tick, as_list(outcome.dependents)),
    )


def _where(selection: Selection) -> tuple[str, tuple[object, ...]]:
    live = "WHERE digest IS NOT NULL"
    match selection:
        case Among("id", values):
            return f"{live} AND id IN {LIST}", (as_list(values),)
        case Among(kind, values, limit):
            members = f"""SELECT number FROM pages WHERE {kind} IN {LIST}
                UNION ALL SELECT number FROM pages WHERE id IN {LIST} AND {kind} IS NULL"""
            listed = as_list(values)
            return f"{live} AND number IN ({members}) LIMIT ?", (listed, listed, limit or -1)
        case Period(start, end, limit, latest_first):
            order = f"ORDER BY time {'DESC' if latest_first else 'ASC'} LIMIT ?"
            return f"{live} AND time BETWEEN ? AND ? {order}", (start, end, limit or -1)
        case Undated(limit):
            return f"{live} AND time IS NULL LIMIT ?", (limit or -1,)
    return f"{live} ORDER BY number", ()
