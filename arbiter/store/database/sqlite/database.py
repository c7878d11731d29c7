"""SQLite as the database: one process, one writer thread, and an fsync for each commit."""

import fcntl
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Final, TypeVar

from arbiter.store.database import Row, Sql, StoreError, Topic
from arbiter.store.database.schema import migrate
from arbiter.store.database.sqlite import packing
from arbiter.store.database.sqlite.journal import Journal
from arbiter.store.database.sqlite.sql import SqliteSql
from arbiter.store.database.sqlite.thread import StoreThread

T = TypeVar("T")

APPLICATION_ID: Final = int.from_bytes(b"Clsh")
_DIALECT: Final = {
    "name": "SQLite",
    "serial": "INTEGER PRIMARY KEY AUTOINCREMENT",
    # Unlike a serial, it may come round again, and so needs no write of its own.
    "rising": "INTEGER PRIMARY KEY",
    "clustered": "WITHOUT ROWID",
    "packed": "earlier BLOB,",
}
_BUSY_SECONDS: Final = 5
# Commits wait while the file is rewritten, so only a small one is, and for a small share of the time.
MAX_REWRITTEN_BYTES: Final = 64 << 20
_REWRITING_SHARE: Final = 0.05


class SqliteDatabase:
    shared = False

    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        # For RETURNING. An older one would report only a syntax error.
        if sqlite3.sqlite_version_info < (3, 35):
            raise StoreError(f"the store needs SQLite 3.35 or later, and Python has {sqlite3.sqlite_version}")
        self.path = path = path.resolve()
        self.journal = Journal()
        self._next_rewrite_at = 0.0
        with ExitStack() as stack:
            try:
                stack.callback(os.close, _lock(path))
                connection = stack.enter_context(closing(_connect(path)))
                self.writer = SqliteSql(connection, self.journal, clock, writes=True)
                self._prepare()
                connection = stack.enter_context(closing(_connect(path)))
                self.reader = SqliteSql(connection, self.journal, clock, writes=False)
            except (OSError, sqlite3.Error) as error:
                cause = getattr(error, "strerror", None) or error
                raise StoreError(f"cannot open the store {path}: {cause}") from error
            self._writing = stack.enter_context(closing(StoreThread("store-write")))
            self._reading = stack.enter_context(closing(StoreThread("store-read")))
            self._resources = stack.pop_all()

    def _prepare(self) -> None:
        run = self.writer.run
        if run("SELECT 1 FROM sqlite_master LIMIT 1") and run("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise StoreError("it is another program's database")
        # Only now, so that a mistyped path does not change someone else's file.
        for file in self.path, Path(f"{self.path}-wal"), Path(f"{self.path}-shm"):
            if file.exists() and file.stat().st_mode & 0o077:
                file.chmod(0o600)
        # Gives back the room that the journal took. It has effect only on a new file.
        run("PRAGMA auto_vacuum = FULL")
        run("PRAGMA journal_mode = WAL")
        run("PRAGMA synchronous = FULL")
        run("PRAGMA fullfsync = ON")
        # Or a deleted player's name would stay in the file's free space.
        run("PRAGMA secure_delete = ON")
        run("PRAGMA cache_size = -32768")
        # A statement of many rows keeps an undo log, which would otherwise spill into a file.
        run("PRAGMA temp_store = MEMORY")
        # Commits rewrite the same few pages, so a longer log, of 16 MB, is copied back for little more.
        run("PRAGMA wal_autocheckpoint = 4000")

        def upgrade(sql: Sql) -> None:
            sql.run(f"PRAGMA application_id = {APPLICATION_ID}")
            migrate(sql, _DIALECT)
            # We hold the lock, so whoever held these leases is gone.
            sql.run("DELETE FROM leases")
            sql.run("DELETE FROM tickets")

        self.writer.transact(upgrade)
        self.journal.recover(self.writer)

    async def write(self, work: Callable[[Sql], T]) -> T:
        return await self._writing.run(partial(self.writer.transact, work))

    async def read(self, work: Callable[[Sql], T]) -> T:
        return await self._reading.run(partial(self.reader.transact, work))

    async def drop_old_pages(self) -> bool:
        return await self._writing.run(self._drop_old_pages)

    def _drop_old_pages(self) -> bool:
        """Even with `secure_delete`, a row that moves to another page can leave a copy in the first."""
        with suppress(OSError, sqlite3.Error):
            emptied = self._empty_log()
            if not emptied or self.path.stat().st_size > MAX_REWRITTEN_BYTES:
                return emptied
            if (began := time.monotonic()) >= self._next_rewrite_at:
                self.writer.run("VACUUM")
                emptied = self._empty_log()
                self._next_rewrite_at = began + (time.monotonic() - began) / _REWRITING_SHARE
                return emptied
        return False

    def _empty_log(self) -> bool:
        # Commits wait meanwhile, so this gives up on a long reader, such as a backup.
        self.writer.run("PRAGMA busy_timeout = 50")
        try:
            return not self.writer.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]
        finally:
            self.writer.run(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    def all_inputs(self) -> Iterator[Row]:
        """Each one's match number, position, time and line. Nothing may write meanwhile."""
        return chain(packing.all_inputs(self.reader.connection), self.journal.all_inputs())

    def listen(self, hear: Callable[[Topic, list[str]], None]) -> None:
        """There is no other replica to hear."""

    def close(self) -> None:
        self._resources.close()


def _lock(path: Path) -> int:
    """Takes the store for this process. The kernel frees the lock on exit."""
    if path.is_dir():
        raise StoreError("it is a folder")
    # A separate file, since closing any descriptor of the database would drop SQLite's own locks on it.
    descriptor = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if not path.exists():
            path.touch(0o600)
    except OSError as error:
        os.close(descriptor)
        if isinstance(error, BlockingIOError):
            raise StoreError(
                "another arbiter is using it; stop that first, or use PostgreSQL for replicas"
            ) from None
        raise
    return descriptor


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=_BUSY_SECONDS)
    # Damaged text then fails the replay of its own match, and not the read of every other.
    connection.text_factory = lambda data: data.decode(errors="replace")
    return connection
