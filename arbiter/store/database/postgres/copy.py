"""Copies a SQLite store into an empty PostgreSQL database, in one transaction."""

import sqlite3
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from pathlib import Path

import psycopg
from psycopg.sql import SQL, Identifier, Literal

from arbiter.store.database import Database, Row, StoreError
from arbiter.store.database.checksums import input_checksum
from arbiter.store.database.postgres.connection import Connector, PostgresConnection
from arbiter.store.database.postgres.migrating import prepare
from arbiter.store.database.postgres.sql import BEGIN_WRITE, PostgresSql
from arbiter.store.database.sqlite.backup import reading
from arbiter.store.database.sqlite.database import SqliteDatabase


def copy_store(path: Path, url: str, left_out: Callable[[Database], Collection[int]]) -> dict[str, int]:
    """Returns the rows copied, by table. It holds the source as a server would, so none can write to it.

    `left_out` is given the source, and returns the numbers of the matches not to copy.
    """
    connector = Connector(url)
    with reading(path):
        connector.refuse_shared_sessions()
    with closing(SqliteDatabase(path)) as source, closing(PostgresConnection(connector)) as connection:
        damaged = left_out(source)
        sql = PostgresSql(connection, BEGIN_WRITE, "copy")
        prepare(connection, sql)
        sql.send("SET LOCAL enable_seqscan = on")
        sql.send("SET LOCAL statement_timeout = 0")
        sql.run("SET LOCAL idle_in_transaction_session_timeout = 0")
        try:
            counts = _copy_tables(source, connection.psycopg, damaged)
        except sqlite3.Error as error:
            raise StoreError(f"nothing was copied, since {path} cannot be read: {error}") from None
        except psycopg.Error as error:
            # Only the first line, since the details can quote a row.
            cause = error.diag.message_primary or connector.describe(error)
            raise StoreError(f"nothing was copied: {cause}") from None
        sql.commit()
    return counts


def _copy_tables(
    store: SqliteDatabase, target: psycopg.Connection[Row], damaged: Collection[int]
) -> dict[str, int]:
    source = store.reader.connection
    listed = source.execute(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
    )
    # Both sides have just been migrated to the same version, and the journal's inputs go with the others.
    tables = [name for (name,) in listed if name not in ("schema_versions", "journal")]
    target.execute(SQL("LOCK {} IN EXCLUSIVE MODE").format(SQL(", ").join(map(Identifier, tables))))
    target.execute("DELETE FROM leases WHERE expires_ms < date_part('epoch', now()) * 1000")
    # Every store is made with a key. This one takes the source's.
    target.execute("DELETE FROM signing_key")
    for table in tables:
        if target.execute(SQL("SELECT 1 FROM {} LIMIT 1").format(Identifier(table))).fetchone():
            cause = "a server is using it" if table == "leases" else f"it has {table}"
            raise StoreError(f"nothing was copied, since the database is not empty: {cause}")
    kept = {number for (number,) in source.execute("SELECT number FROM matches")} - set(damaged)
    counts = {table: _copy_table(target, table, *_read_table(store, table, kept)) for table in tables}
    # Not the highest row's number: those of deleted rows must not come round again.
    for table, highest in source.execute("SELECT name, seq FROM sqlite_sequence"):
        [(column,)] = source.execute("SELECT name FROM pragma_table_info(?) WHERE pk", (table,))
        restart = SQL("ALTER TABLE {} ALTER {} RESTART WITH {}")
        target.execute(restart.format(Identifier(table), Identifier(column), Literal(highest + 1)))
    return counts


def _read_table(store: SqliteDatabase, table: str, matches: set[int]) -> tuple[list[str], Iterable[Row]]:
    """Its columns and rows. Of the rows that belong to a match, only those of these numbers."""
    rows: Iterable[Row]
    if table == "inputs":
        columns = ["match_number", "position", "at_ms", "line", "checksum"]
        rows = ((*row, input_checksum(*row)) for row in store.all_inputs())
    else:
        cursor = store.reader.connection.execute(f"SELECT * FROM {Identifier(table).as_string()}")
        columns, rows = [column[0] for column in cursor.description], cursor
    if (key := "number" if table == "matches" else "match_number") in columns:
        place = columns.index(key)
        return columns, (row for row in rows if row[place] in matches)
    return columns, rows


def _copy_table(target: psycopg.Connection[Row], table: str, columns: list[str], rows: Iterable[Row]) -> int:
    name, had = Identifier(table).as_string(), 0
    statement = SQL("COPY {} ({}) FROM STDIN").format(
        Identifier(table), SQL(", ").join(map(Identifier, columns))
    )
    with target.cursor().copy(statement) as copy:
        for row in rows:
            # Only damage leaves a NUL, which PostgreSQL would refuse.
            copy.write_row([one.replace("\0", "?") if isinstance(one, str) else one for one in row])
            had += 1
    [(has,)] = target.execute(f"SELECT count(*) FROM {name}")
    if had != has:
        raise StoreError(f"nothing was copied, since {has} of the {had} rows of {table} arrived")
    target.execute(f"ANALYZE {name}")
    return int(has)
