"""Brings a database up to this version's schema.

The files in migrations/ run in order, each followed by its step in backfill.py if it has one. All of it is
the caller's one transaction, under the database's own lock, so a kill leaves the store as it was. The usual
runners keep their lock in a table, where kill -9 would leave it held.
"""

import re
from collections.abc import Mapping
from importlib.resources import files

from arbiter.store.database import Sql, StoreError
from arbiter.store.database.backfill import BACKFILLS


def migrations() -> list[str]:
    scripts = sorted(files("arbiter.store").joinpath("migrations").iterdir(), key=lambda script: script.name)
    return [script.read_text(encoding="utf-8") for script in scripts if script.name.endswith(".sql")]


def pending(sql: Sql) -> list[tuple[int, str]]:
    """The number and the script of each migration that the store has yet to have."""
    scripts = migrations()
    sql.run("CREATE TABLE IF NOT EXISTS schema_versions (version BIGINT PRIMARY KEY)")
    [(version,)] = sql.run("SELECT coalesce(max(version), 0) FROM schema_versions")
    if version > len(scripts):
        raise StoreError(
            f"the store has schema {version}, and this arbiter knows up to {len(scripts)}: upgrade it"
        )
    return list(enumerate(scripts[version:], version + 1))


def migrate(sql: Sql, dialect: Mapping[str, str]) -> None:
    """`dialect` has the database's `name`, and spells the scripts' `{serial}` and the like."""
    for number, script in pending(sql):
        for statement in _statements(script, dialect):
            sql.run(statement)
        if number in BACKFILLS:
            BACKFILLS[number](sql)
        sql.run("INSERT INTO schema_versions VALUES (?)", number)


def _statements(script: str, dialect: Mapping[str, str]) -> list[str]:
    """A script that begins `-- NAME only.` has none for the other database."""
    if (only := re.match(r"-- (\w+) only\.", script)) and only[1] != dialect["name"]:
        return []
    return re.sub(r"--.*", "", script).format_map(dialect).split(";")[:-1]
