"""PostgreSQL as the database, shared by any number of replicas."""

import asyncio
import os
import select
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Final, TypeVar

import psycopg

from arbiter.store.database import Sql, StoreError, Topic, schema
from arbiter.store.database.postgres.connection import (
    Connector,
    PostgresConnection,
    Rejected,
    Statement,
    Unreachable,
)
from arbiter.store.database.postgres.migrating import prepare
from arbiter.store.database.postgres.sql import BEGIN_READ, BEGIN_WRITE, CHANNEL, PostgresSql

T = TypeVar("T")

# Connections of each kind. With the one that listens, a replica has at most seven.
WRITERS: Final = 3
READERS: Final = 3
MAX_TRIES: Final = 3
# After a conflict, inputs are appended for this long in the way that expects more.
CAREFUL_SECONDS: Final = 60.0
_LISTEN_AGAIN_SECONDS: Final = 0.25
_PING_SECONDS: Final = 5.0

_DEADLOCK, _LOCK_TIMEOUT = "40P01", "55P03"
# A null, and a duplicate key.
_MISFITS: Final = ("23502", "23505")
# A replica that paused halfway through sending does not count as idle, so no timeout frees its locks.
_END_STUCK_SESSIONS: Final = Statement(
    b"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database()"
    b" AND usename = current_user AND application_name = current_setting('application_name')"
    b" AND backend_xid IS NOT NULL AND wait_event_type = 'Client' AND state_change < now() - interval '1.5s'"
)
_TOPICS: Final = {topic.value: topic for topic in Topic}


class PostgresDatabase:
    shared = True

    def __init__(self, url: str, migrate: bool = True) -> None:
        self._connector = Connector(url)
        self._connector.refuse_shared_sessions()
        self._sender = os.urandom(6).hex()
        with closing(PostgresConnection(self._connector)) as connection:
            sql = PostgresSql(connection, BEGIN_WRITE, self._sender)
            if not migrate and schema.pending(sql):
                raise StoreError("the database is not a store of this release: start a server on it first")
            prepare(connection, sql)
            sql.commit()
        self._writing = ThreadPoolExecutor(WRITERS, "store-write")
        self._reading = ThreadPoolExecutor(READERS, "store-read")
        self._idle: list[PostgresConnection] = []
        # Why the server cannot be reached, and since when we know. Then one call at a time tries it.
        self._outage: tuple[str, float] | None = None
        self._probing = threading.Lock()
        self._careful_until = 0.0
        self._closed = threading.Event()

    async def write(self, work: Callable[[Sql], T]) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._writing, self._admit, BEGIN_WRITE, work, time.monotonic())

    async def read(self, work: Callable[[Sql], T]) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._reading, self._admit, BEGIN_READ, work, time.monotonic())

    async def drop_old_pages(self) -> bool:
        """That is left to PostgreSQL's own vacuum."""
        return True

    def listen(self, hear: Callable[[Topic, list[str]], None]) -> None:
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._listen, args=(loop, hear), name="store-listen", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        for threads in self._writing, self._reading:
            threads.shutdown(cancel_futures=True)
        self._drop_idle()

    def _admit(self, begin: Statement, work: Callable[[Sql], T], asked_at: float) -> T:
        """Keeps calls from queueing up to wait, each in turn, for a server that is away."""
        if (outage := self._outage) is None:
            return self._transact(begin, work)
        cause, known_at = outage
        if asked_at < known_at or not self._probing.acquire(blocking=False):
            raise StoreError(cause)
        try:
            return self._transact(begin, work)
        finally:
            self._probing.release()

    def _transact(self, begin: Statement, work: Callable[[Sql], T]) -> T:
        """Tries again only when the transaction has surely come to nothing."""
        tries, blocked = 0, False
        while True:
            tries += 1
            connection = sql = None
            try:
                connection = self._take_connection()
                if blocked:
                    connection.exchange([_END_STUCK_SESSIONS])
                careful = time.monotonic() < self._careful_until
                sql = PostgresSql(connection, begin, self._sender, careful)
                result = work(sql)
                sql.commit()
                self._idle.append(connection)
                connection = self._outage = None
                return result
            except Rejected as error:
                if error.sqlstate in _MISFITS:
                    self._careful_until = time.monotonic() + CAREFUL_SECONDS
                passing = error.sqlstate in (_DEADLOCK, _LOCK_TIMEOUT, *_MISFITS)
                if tries == MAX_TRIES or blocked or not passing:
                    raise
                blocked = error.sqlstate == _LOCK_TIMEOUT
            except Unreachable as error:
                undone = sql is not None and (begin is BEGIN_READ or not sql.commit_sent)
                if tries == MAX_TRIES or not (undone and connection and connection.is_dropped()):
                    self._outage = str(error), time.monotonic()
                    self._drop_idle()
                    raise
            finally:
                # Closing rolls back.
                if connection is not None:
                    connection.close()

    def _take_connection(self) -> PostgresConnection:
        with suppress(IndexError):
            while (connection := self._idle.pop()).is_dropped():
                connection.close()
            return connection
        return PostgresConnection(self._connector)

    def _drop_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _listen(self, loop: asyncio.AbstractEventLoop, hear: Callable[[Topic, list[str]], None]) -> None:
        def relay(payload: str) -> None:
            sender, topic, *keys = payload.split(" ") if " " in payload else ("", "")
            if sender != self._sender and topic in _TOPICS:
                # The loop may have closed.
                with suppress(RuntimeError):
                    loop.call_soon_threadsafe(hear, _TOPICS[topic], keys)

        while not self._closed.is_set():
            with (
                suppress(StoreError, psycopg.Error),
                closing(PostgresConnection(self._connector)) as connection,
            ):
                self._relay_from(connection, relay)
            self._closed.wait(_LISTEN_AGAIN_SECONDS)

    def _relay_from(self, connection: PostgresConnection, relay: Callable[[str], None]) -> None:
        pq, poll, ping_at = connection.psycopg.pgconn, select.poll(), 0.0
        poll.register(pq.socket, select.POLLIN)
        while not self._closed.is_set():
            if time.monotonic() >= ping_at:
                # Saying it again changes nothing, and finds out a server that has gone silent.
                connection.exchange([Statement(f"LISTEN {CHANNEL}".encode())])
                ping_at = time.monotonic() + _PING_SECONDS
            elif poll.poll(_LISTEN_AGAIN_SECONDS * 1000):
                pq.consume_input()
            while (notification := pq.notifies()) is not None:
                relay(notification.extra.decode(errors="replace"))
