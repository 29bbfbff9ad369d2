"""The SQLite tables. The number of migrations applied is the store's format version."""

import sqlite3
from pathlib import Path

from storyloom.errors import StoreError

MIGRATIONS = (
    (
        # `revision` and `changed` are ticks of the clock: of the last change to the content, and
        # of the last change of any kind. A NULL group is the page's own, which keeps the indexes
        # small. A NULL digest marks a tombstone.
        """CREATE TABLE pages (
            number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, digest TEXT,
            revision INTEGER NOT NULL, changed INTEGER NOT NULL, time INTEGER,
            story TEXT, topic TEXT, reprint_of TEXT)""",
        "CREATE INDEX pages_changed ON pages (changed)",
        "CREATE INDEX pages_time ON pages (time) WHERE digest IS NOT NULL",
        "CREATE INDEX pages_story ON pages (story) WHERE story IS NOT NULL",
        "CREATE INDEX pages_topic ON pages (topic) WHERE topic IS NOT NULL",
        "CREATE INDEX pages_reprint_of ON pages (reprint_of) WHERE reprint_of IS NOT NULL",
        # Separate from `pages`, so that moving a page does not rewrite its text.
        """CREATE TABLE contents (
            number INTEGER PRIMARY KEY, page BLOB NOT NULL, analysis BLOB NOT NULL)""",
        "CREATE TABLE jobs (name TEXT PRIMARY KEY) WITHOUT ROWID",
        """CREATE TABLE pending (
            job TEXT, revision INTEGER, number INTEGER,
            PRIMARY KEY (job, revision, number)) WITHOUT ROWID""",
        "CREATE INDEX pending_number ON pending (number)",
        "CREATE TABLE records (shelf TEXT, key TEXT, value BLOB NOT NULL, UNIQUE (shelf, key))",
        """CREATE TABLE drafts (
            number INTEGER PRIMARY KEY, revision INTEGER NOT NULL, analysis BLOB NOT NULL)""",
        # `generation` names the search index in use.
        "CREATE TABLE clock (tick INTEGER NOT NULL, pages INTEGER NOT NULL, generation TEXT)",
        "INSERT INTO clock VALUES (0, 0, lower(hex(randomblob(4))))",
        "INSERT INTO jobs VALUES ('stories')",
    ),
)
FORMAT_VERSION = len(MIGRATIONS)


def format_version(connection: sqlite3.Connection, path: Path) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{path} has format version {version}, and this Storyloom reads up to "
            f"{FORMAT_VERSION}. Upgrade Storyloom to open it."
        )
    return version


def migrate(connection: sqlite3.Connection, path: Path) -> None:
    """The caller holds a lock that keeps other processes from migrating too."""
    connection.execute("PRAGMA journal_mode = WAL")
    for version in range(format_version(connection, path), FORMAT_VERSION):
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            for statement in MIGRATIONS[version]:
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {version + 1}")
