"""A copy of a SQLite store as it stood at one instant, made without holding up its server."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Final

from arbiter.store.database import StoreError
from arbiter.store.database.sqlite.database import APPLICATION_ID, SqliteDatabase

_SIDE_FILES: Final = ("-wal", "-shm", "-journal", ".lock")


def back_up(store: Path, backup: Path) -> int:
    """Returns how many matches the backup holds. It appears whole, private and synced, or not at all."""
    if os.path.lexists(backup):
        raise StoreError(f"{backup} exists, and a backup never overwrites")
    if str(backup.resolve()) in [f"{store.resolve()}{suffix}" for suffix in _SIDE_FILES]:
        raise StoreError(f"the store keeps the name {backup} for itself")
    if os.path.lexists(f"{backup}-wal"):
        raise StoreError(f"{backup}-wal is left from another store, and would damage the backup")
    with reading(store) as source:
        try:
            # Only its owner may enter this folder.
            with tempfile.TemporaryDirectory(prefix=".arbiter-backup-", dir=backup.parent) as folder:
                draft = Path(folder, "draft").resolve()
                draft.touch(0o600)
                source.execute("VACUUM INTO ?", (str(draft),))
                matches = _check(draft)
                _sync(draft)
                backup.touch(0o600, exist_ok=False)
                draft.replace(backup)
            _sync(backup.parent)
        except (OSError, sqlite3.Error) as error:
            cause = getattr(error, "strerror", None) or error
            raise StoreError(f"cannot back up {store} to {backup}: {cause}") from error
    return matches


@contextmanager
def scratch_copy(store: Path) -> Iterator[SqliteDatabase]:
    """Opens a temporary copy, so that the store may be in use, and is not migrated."""
    with tempfile.TemporaryDirectory(prefix="arbiter-check-") as folder:
        copy = Path(folder, "copy")
        try:
            with reading(store) as source, closing(sqlite3.connect(copy)) as target:
                source.backup(target)
        except sqlite3.Error as error:
            raise StoreError(f"cannot copy {store} to {folder} to check it: {error}") from error
        with closing(SqliteDatabase(copy)) as database:
            yield database


@contextmanager
def reading(store: Path) -> Iterator[sqlite3.Connection]:
    """Opens a store that must exist already, read-only and without its server's lock."""
    if not store.is_file():
        raise StoreError(f"there is no store at {store}")
    try:
        connection = sqlite3.connect(f"{store.resolve().as_uri()}?mode=ro", uri=True, isolation_level=None)
    except sqlite3.Error as error:
        raise StoreError(f"cannot read the store {store}: {error}") from error
    with closing(connection):
        try:
            (application,) = connection.execute("PRAGMA application_id").fetchone()
        except sqlite3.Error as error:
            raise StoreError(f"cannot read the store {store}: {error}") from error
        if application != APPLICATION_ID:
            raise StoreError(f"{store} is not an arbiter's store")
        yield connection


def _check(draft: Path) -> int:
    with reading(draft) as connection:
        (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise StoreError(f"the copy is damaged: {verdict}")
        return int(connection.execute("SELECT count(*) FROM matches").fetchone()[0])


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
