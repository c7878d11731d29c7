"""One connection to PostgreSQL: many statements in a round trip, and a deadline on every answer.

It drives psycopg's libpq wrapper. A plain cursor would wait for good on a server that hangs. An async one
cancels its statement at the deadline, and PostgreSQL then shows a commit that no synchronous standby has.
"""

import select
from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader, Transformer
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import DiagnosticField, ExecStatus
from psycopg.pq.abc import PGresult

from arbiter.core.refusal import General, Refusal
from arbiter.store.database import Row, StoreError, StoreOutdated, schema

# Longer than the server's own timeouts, which say more and leave no doubt about the outcome.
ANSWER_SECONDS: Final = 5.0
# The SQLSTATE with which the triggers of migrating.py refuse a write.
OUTDATED: Final = "AR001"

# The URL may override these.
_CONNECTION: Final = {
    "application_name": "arbiter",
    "connect_timeout": 2,
    "keepalives_idle": 5,
    "keepalives_interval": 1,
    "keepalives_count": 3,
    "tcp_user_timeout": 8000,
    "target_session_attrs": "read-write",
}
_SESSION: Final = {
    # A replica that pauses inside a transaction loses it, before those who wait for its locks give up.
    "idle_in_transaction_session_timeout": "1500ms",
    "lock_timeout": "2s",
    "statement_timeout": "4s",
    "tcp_keepalives_idle": "5",
    "tcp_keepalives_interval": "1",
    "tcp_keepalives_count": "3",
    "client_min_messages": "error",
    # Every statement is written to walk an index, and must do so however stale the statistics are.
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_sort": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "jit": "off",
}
_CONFIGURE: Final = (
    "SELECT current_setting('server_encoding'), set_config('arbiter.schema', $1, false),"
    " set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false), "
    + ", ".join(f"set_config('{name}', '{value}', false)" for name, value in _SESSION.items())
)


class Statement(NamedTuple):
    text: bytes
    values: Sequence[bytes | None] = ()
    types: Sequence[int] = ()


class Unreachable(StoreError):
    """The server is gone or silent."""


class Rejected(StoreError):
    """The server refused a statement, so its transaction is surely not committed."""

    def __init__(self, message: str, sqlstate: str) -> None:
        super().__init__(message)
        self.sqlstate = sqlstate


class Connector:
    """Opens connections to one database. Nothing that it says holds the password."""

    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except (psycopg.Error, ValueError):
            given = None
        # A bare @ or / in a password makes part of it look like the host, port or database.
        if given is None or any("@" in str(given.get(part, "")) for part in ("host", "port", "dbname")):
            raise Refusal(
                General.INVALID_REQUEST,
                "the store's URL is not postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE"
                " with options that libpq knows; percent-encode any @, / or % inside a part",
            )
        self._options: dict[str, Any] = {**_CONNECTION, **given, "client_encoding": "UTF8"}
        self.known_schema = len(schema.migrations())

    def connect(self) -> psycopg.Connection[Row]:
        try:
            return psycopg.connect(autocommit=True, **self._options)
        except (psycopg.Error, UnicodeError) as error:
            raise Unreachable(f"cannot connect to PostgreSQL: {self.describe(error)}") from None

    def refuse_shared_sessions(self) -> None:
        """Raises if a pooler would pass our sessions, with their settings and LISTEN, on to other clients."""

        def session_of(client: psycopg.Connection[Row]) -> object:
            return client.execute("SELECT pg_backend_pid()", prepare=False).fetchall()[0][0]

        try:
            with self.connect() as one:
                # A pooler makes up the process id that it greets a client with.
                if session_of(one) == one.info.backend_pid:
                    return
                with self.connect() as other:
                    turns = [(client, session_of(client)) for client in (one, one, other, other) * 2]
        except psycopg.Error as error:
            raise Unreachable(f"lost PostgreSQL: {self.describe(error)}") from None
        # Each client must have kept one session, and not the other's.
        if len(set(turns)) != 2 or len({session for _, session in turns}) != 2:
            raise StoreError(
                "PostgreSQL is behind a pooler in transaction or statement mode, such as PgBouncer, but the"
                " arbiter needs sessions of its own: connect directly, or set pool_mode = session"
            )

    def describe(self, error: Exception) -> str:
        text = str(error)
        for name in "password", "sslpassword":
            if self._options.get(name):
                text = text.replace(self._options[name], "***")
        return " ".join(text.split())


class _LenientText(Loader):
    """Damaged text then fails the checksum of its own match, and not the read of every other."""

    def load(self, data: Buffer) -> str:
        return str(data, errors="replace")


class PostgresConnection:
    """For one thread at a time. After Unreachable it is only good for closing."""

    def __init__(self, connector: Connector) -> None:
        self.psycopg = connector.connect()
        self.answer_seconds = ANSWER_SECONDS
        self._connector = connector
        self._pq = self.psycopg.pgconn
        self._socket = self._pq.socket
        self.psycopg.adapters.register_loader("text", _LenientText)
        self._loader = Transformer(self.psycopg)
        try:
            configure = Statement(_CONFIGURE.encode(), [b"%d" % connector.known_schema], [0])
            [[(encoding, *_)]] = self.exchange([configure])
            if encoding != "UTF8":
                raise StoreError("the database's encoding must be UTF8")
        except StoreError:
            self.close()
            raise

    def is_dropped(self) -> bool:
        """A server that ends a session says so, which shows before anything is sent."""
        return self._ready(select.POLLIN, 0)

    def exchange(self, statements: Sequence[Statement]) -> list[list[Row]]:
        """Runs the statements in one round trip, and returns each one's rows."""
        pq = self._pq
        try:
            pq.enter_pipeline_mode()
            for text, values, types in statements:
                # Early releases of psycopg 3.2 take no other kinds of sequence.
                pq.send_query_params(text, list(values), tuple(types))
            pq.pipeline_sync()
            while pq.flush():
                self._await(select.POLLIN | select.POLLOUT)
            results = []
            while (result := self._next_result()) is None or result.status != ExecStatus.PIPELINE_SYNC:
                if result is not None:
                    results.append(result)
                    failed = result.status == ExecStatus.FATAL_ERROR
                    if failed and isinstance(lost := _error_of(result), Unreachable):
                        raise lost
            pq.exit_pipeline_mode()
        except psycopg.Error as error:
            raise Unreachable(f"lost PostgreSQL: {self._connector.describe(error)}") from None
        return [self._rows(result) for result in results]

    def close(self) -> None:
        self.psycopg.close()

    def _next_result(self) -> PGresult | None:
        while self._pq.is_busy():
            self._await(select.POLLIN)
        return self._pq.get_result()

    def _await(self, events: int) -> None:
        # The second look is for when it was this process that stood still.
        if not self._ready(events, self.answer_seconds) and not self._ready(events, 0.05):
            raise Unreachable(f"PostgreSQL did not answer within {self.answer_seconds:g} seconds")
        self._pq.consume_input()

    def _ready(self, events: int, seconds: float) -> bool:
        poll = select.poll()
        poll.register(self._socket, events)
        return bool(poll.poll(seconds * 1000))

    def _rows(self, result: PGresult) -> list[Row]:
        if result.status == ExecStatus.TUPLES_OK and result.ntuples:
            self._loader.set_pgresult(result)
            return self._loader.load_rows(0, result.ntuples, tuple)
        if result.status == ExecStatus.FATAL_ERROR:
            raise _error_of(result)
        return []


def _error_of(result: PGresult) -> StoreError:
    # Only the first line, since the details can quote a row.
    message, sqlstate, severity = (
        (result.error_field(field) or b"").decode(errors="replace")
        for field in (
            DiagnosticField.MESSAGE_PRIMARY,
            DiagnosticField.SQLSTATE,
            DiagnosticField.SEVERITY_NONLOCALIZED,
        )
    )
    if severity == "ERROR" and sqlstate:
        return StoreOutdated(message) if sqlstate == OUTDATED else Rejected(message, sqlstate)
    return Unreachable(f"lost PostgreSQL: {message or 'the connection was closed'}")
