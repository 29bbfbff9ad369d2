"""The results of jobs, as JSON values by shelf and key."""

from collections.abc import Collection, Mapping

from storyloom.store.embedded.database import LIST, Database, as_list


class Records:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, shelf: str, keys: Collection[str] | None = None) -> dict[str, bytes]:
        sql = "SELECT key, value FROM records WHERE shelf = ?"
        if keys is None:
            return dict(self._database.rows(sql, shelf))
        return dict(self._database.rows(f"{sql} AND key IN {LIST}", shelf, as_list(keys)))

    def shelves(self) -> list[str]:
        return [row[0] for row in self._database.rows("SELECT DISTINCT shelf FROM records")]

    def swap(self, shelf: str, key: str, old: bytes | None, new: bytes | None) -> bool:
        with self._database.transaction():
            if unchanged := self.read(shelf, [key]).get(key) == old:
                self.write({(shelf, key): new})
        return unchanged

    def write(self, records: Mapping[tuple[str, str], bytes | None]) -> None:
        """The caller has begun a transaction."""
        with self._database.connection() as db:
            db.executemany(
                "INSERT OR REPLACE INTO records VALUES (?, ?, ?)",
                ((*place, value) for place, value in records.items() if value is not None),
            )
            db.executemany(
                "DELETE FROM records WHERE shelf = ? AND key = ?",
                (place for place, value in records.items() if value is None),
            )
