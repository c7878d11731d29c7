"""SQLite as the database: one process, one writer thread, and an fsync for each commit."""

import asyncio
import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import cache
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Final, Self, TypeVar

from arbiter.store.database import NOW, InputRow, Row, Sql, StoreError, Topic
from arbiter.store.schema import migrate

T = TypeVar("T")

APPLICATION_ID: Final = int.from_bytes(b"Clsh")
_DIALECT: Final = {"serial": "INTEGER PRIMARY KEY AUTOINCREMENT", "clustered": "WITHOUT ROWID"}
_BUSY_SECONDS: Final = 5
# An InputRow's number, position and line. The rest is against failover, which this store cannot have.
_STORED_PARTS: Final = itemgetter(1, 2, 4)


@cache
def _append(rows: int) -> str:
    values = ", ".join(["(?, ?, ?)"] * rows)
    return f"INSERT OR IGNORE INTO inputs SELECT *, ? FROM (VALUES {values}) WHERE column1"


@cache
def _given(columns: str) -> str:
    fields = ", ".join(f"json_extract(value, '$[{place}]')" for place in range(columns.count(",") + 1))
    return f"WITH given ({columns}) AS (SELECT {fields} FROM json_each(?)) "


class SqliteSql:
    """Rows travel in bulk as JSON, because every row stepped gives up the GIL to a busy event loop."""

    def __init__(self, connection: sqlite3.Connection, clock: Callable[[], float]) -> None:
        self.connection = connection
        self._clock = clock
        self._now_ms = int(clock() * 1000)

    def run(self, statement: str, *params: object) -> list[Row]:
        values = [self.now_ms() if param is NOW else param for param in params]
        return self.connection.execute(statement, values).fetchall()

    def run_with(self, columns: str, rows: Sequence[Row], statement: str, *params: object) -> list[Row]:
        return self.run(_given(columns) + statement, json.dumps(rows), *params) if rows else []

    def send(self, statement: str, *params: object) -> None:
        self.run(statement, *params)

    def send_with(self, columns: str, rows: Sequence[Row], statement: str, *params: object) -> None:
        self.run_with(columns, rows, statement, *params)

    def last(self) -> Self:
        return self

    def defer(self, work: Callable[[Sql], None]) -> None:
        work(self)

    def append_inputs(self, rows: Sequence[InputRow]) -> set[str]:
        """The hottest statement, so its rows are bound directly, which costs less than JSON."""
        if not rows:
            return set()
        # Padded by up to a quarter, so that few statements need preparing. No match has the number 0.
        size = len(rows) + -len(rows) % (1 << max(0, len(rows).bit_length() - 3))
        padding = [0] * 3 * (size - len(rows))
        values = [self.now_ms(), *chain.from_iterable(map(_STORED_PARTS, rows)), *padding]
        stored = self.connection.execute(_append(size), values).rowcount
        if stored == len(rows):
            return set()
        newest = self.run("SELECT match_number FROM inputs ORDER BY rowid DESC LIMIT ?", stored)
        numbers = {number for (number,) in newest}
        return {id for id, number, *_ in rows if number not in numbers}

    def lines_of(self, expression: str) -> str:
        return f"group_concat({expression}, char(10))"

    def server_start(self) -> str:
        return "''"

    def now_ms(self) -> int:
        return self._now_ms

    def notify(self, topic: Topic, keys: Sequence[str]) -> None:
        """There is no other replica to tell."""

    def transact(self, begin: str, work: Callable[[Sql], T]) -> T:
        try:
            try:
                self.connection.execute(begin)
                self._now_ms = int(self._clock() * 1000)
                result = work(self)
                self.connection.execute("COMMIT")
            finally:
                if self.connection.in_transaction:
                    self.connection.execute("ROLLBACK")
        except sqlite3.Error as error:
            raise StoreError(str(error)) from error
        return result


class SqliteDatabase:
    shared = False

    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        # For RETURNING. An older one would report only a syntax error.
        if sqlite3.sqlite_version_info < (3, 35):
            raise StoreError(f"the store needs SQLite 3.35 or later, and Python has {sqlite3.sqlite_version}")
        self.path = path = path.resolve()
        with ExitStack() as stack:
            try:
                stack.callback(os.close, _lock(path))
                self.writer = SqliteSql(stack.enter_context(closing(_connect(path))), clock)
                self._prepare()
                self.reader = SqliteSql(stack.enter_context(closing(_connect(path))), clock)
            except (OSError, sqlite3.Error) as error:
                cause = getattr(error, "strerror", None) or error
                raise StoreError(f"cannot open the store {path}: {cause}") from error
            self._writing = stack.enter_context(ThreadPoolExecutor(1, "store-write"))
            self._reading = stack.enter_context(ThreadPoolExecutor(1, "store-read"))
            self._resources = stack.pop_all()

    def _prepare(self) -> None:
        run = self.writer.run
        if run("SELECT 1 FROM sqlite_master LIMIT 1") and run("PRAGMA application_id") != [(APPLICATION_ID,)]:
            raise StoreError("it is another program's database")
        # Only now, so that a mistyped path does not change someone else's file.
        for file in self.path, Path(f"{self.path}-wal"), Path(f"{self.path}-shm"):
            if file.exists() and file.stat().st_mode & 0o077:
                file.chmod(0o600)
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

        self.writer.transact("BEGIN IMMEDIATE", upgrade)

    async def write(self, work: Callable[[Sql], T]) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._writing, self.writer.transact, "BEGIN IMMEDIATE", work)

    async def read(self, work: Callable[[Sql], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(
            self._reading, self.reader.transact, "BEGIN", work
        )

    async def drop_old_pages(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._writing, self._empty_log)

    def _empty_log(self) -> None:
        # Commits wait meanwhile, so this gives up on a long reader, such as a backup.
        self.writer.run("PRAGMA busy_timeout = 50")
        with suppress(sqlite3.Error):
            self.writer.run("PRAGMA wal_checkpoint(TRUNCATE)")
        self.writer.run(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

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
            raise StoreError("another arbiter is using it; replicas need PostgreSQL") from None
        raise
    return descriptor


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=_BUSY_SECONDS)
    # Damaged text then fails the replay of its own match, and not the read of every other.
    connection.text_factory = lambda data: data.decode(errors="replace")
    return connection
