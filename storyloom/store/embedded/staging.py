"""New analyses wait in the `drafts` table until a rebuild is whole, and then all take effect."""

from collections.abc import Sequence

import msgspec

from storyloom.model import StoredPage
from storyloom.store.embedded.database import Database
from storyloom.store.protocol import Fence


class StagedAnalyses:
    def __init__(self, database: Database) -> None:
        self._database = database

    def clear(self) -> None:
        self._database.rows("DELETE FROM drafts")

    def add(self, pages: Sequence[StoredPage]) -> list[int]:
        """Returns the pages' numbers."""
        sql = "INSERT OR REPLACE INTO drafts SELECT number, ?, ? FROM pages WHERE id = ?"
        with self._database.transaction() as db:
            return [
                db.execute(
                    sql, (item.state.revision, msgspec.json.encode(item.analysis), item.page.id)
                ).lastrowid
                or 0
                for item in pages
            ]

    def adopt(self, generation: str, fence: Fence) -> None:
        """A page that was written meanwhile keeps the analysis that it came with."""
        with self._database.transaction() as db:
            fence.check()
            db.execute(
                """UPDATE contents SET analysis = drafts.analysis
                FROM drafts JOIN pages USING (number, revision)
                WHERE contents.number = drafts.number AND contents.analysis != drafts.analysis"""
            )
            db.execute("UPDATE clock SET generation = ?", (generation,))
