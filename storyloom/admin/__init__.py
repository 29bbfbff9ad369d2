"""Administration: deleting, reindexing, backups, status, and the schedule."""
