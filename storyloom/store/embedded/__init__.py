"""The embedded store: SQLite holds the truth, and a Tantivy index is derived from it."""
