"""New analyses wait in a table of their own until a rebuild is whole, and then all take effect."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import msgspec

from storyloom.errors import StoreError
from storyloom.model import StoredPage
from storyloom.store.embedded.database import Database
from storyloom.store.protocol import Fence


class Drafts(Database):
    @contextmanager
    def drafting(self) -> Iterator[None]:
        self.drop_drafts()
        try:
            yield
        finally:
            with suppress(StoreError):
                self.drop_drafts()

    def drop_drafts(self) -> None:
        self._rows("DELETE FROM drafts")

    def draft(self, pages: Sequence[StoredPage]) -> list[int]:
        """Returns the pages' numbers."""
        sql = "INSERT OR REPLACE INTO drafts SELECT number, ?, ? FROM pages WHERE id = ?"
        with self._transaction() as db:
            return [
                db.execute(
                    sql, (item.state.revision, msgspec.json.encode(item.analysis), item.page.id)
                ).lastrowid
                or 0
                for item in pages
            ]

    def adopt_drafts(self, generation: str, fence: Fence) -> None:
        """A page that was written meanwhile keeps the analysis that it came with."""
        with self._transaction() as db:
            fence.check()
            db.execute(
                """UPDATE contents SET analysis = drafts.analysis
                FROM drafts JOIN pages USING (number, revision)
                WHERE contents.number = drafts.number AND contents.analysis != drafts.analysis"""
            )
            db.execute("UPDATE clock SET generation = ?", (generation,))
