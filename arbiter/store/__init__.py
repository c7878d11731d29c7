"""Durable state. One set of SQL serves every database, through the small interface in database/."""

from pathlib import Path

from arbiter.core.refusal import General, Refusal
from arbiter.store.database import Database, StoreError
from arbiter.store.database.sqlite.database import SqliteDatabase

SQLITE_PREFIX = "sqlite:///"
POSTGRES_PREFIXES = ("postgresql://", "postgres://")


def open_database(url: str) -> Database:
    """Opens and migrates a store, or raises StoreError."""
    if (path := sqlite_path(url)) is not None:
        return SqliteDatabase(path)
    require_psycopg()
    from arbiter.store.database.postgres.database import PostgresDatabase

    return PostgresDatabase(url)


def sqlite_path(url: str) -> Path | None:
    """The store's file, or None if it is in PostgreSQL."""
    if url.startswith(SQLITE_PREFIX) and url != SQLITE_PREFIX:
        return Path(url.removeprefix(SQLITE_PREFIX))
    if url.startswith(POSTGRES_PREFIXES):
        return None
    # The text is not echoed, since a mistyped URL may hold a password.
    raise Refusal(General.INVALID_REQUEST, "a store is sqlite:///FILE or postgresql://USER@HOST/DATABASE")


def require_psycopg() -> None:
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise StoreError("PostgreSQL needs its driver: pip install '.[postgres]' in a clone") from None
