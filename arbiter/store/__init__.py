"""Durable state. One set of SQL serves every database, through the small interface in database.py."""

from pathlib import Path

from arbiter.core.refusal import General, Refusal
from arbiter.store.database import Database
from arbiter.store.sqlite import SqliteDatabase

SQLITE_PREFIX = "sqlite:///"


def open_database(url: str) -> Database:
    """Opens and migrates a store, or raises StoreError."""
    if url.startswith(SQLITE_PREFIX) and url != SQLITE_PREFIX:
        return SqliteDatabase(Path(url.removeprefix(SQLITE_PREFIX)))
    # The text is not echoed, since a mistyped URL may hold a password.
    raise Refusal(General.INVALID_REQUEST, "a store is sqlite:///FILE or postgresql://USER@HOST/DATABASE")
