"""Administration: deleting, reindexing, backups and status."""
