"""SQLite, the store of a single server."""
