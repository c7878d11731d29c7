"""Stored modes. A row is small, since its settings and catalog are kept with the matches' setups."""

from typing import Final, NamedTuple

from arbiter.core.credentials import hash_of
from arbiter.store.database import Database, Sql, Topic
from arbiter.store.setups import add_setups

MAX_MODES: Final = 100


class StoredMode(NamedTuple):
    name: str
    setup_digest: str
    # JSON: the rest of the mode.
    terms: str


def queue_of(mode_name: str) -> str:
    """It stays the same when the mode changes, so those who wait keep their places."""
    return hash_of("mode", mode_name)


class ModeStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def set(self, mode: StoredMode, setup_text: str) -> bool:
        """False if the mode is new, and there are MAX_MODES already."""

        def work(sql: Sql) -> bool:
            if self._database.shared:
                sql.send("LOCK TABLE modes IN SHARE ROW EXCLUSIVE MODE")
            if sql.run("SELECT count(*) FROM modes WHERE name <> ?", mode.name)[0][0] >= MAX_MODES:
                return False
            add_setups(sql, {mode.setup_digest: setup_text})
            sql.send(
                "INSERT INTO modes VALUES (?, ?, ?) ON CONFLICT (name)"
                " DO UPDATE SET setup_digest = excluded.setup_digest, terms = excluded.terms",
                *mode,
            )
            sql.notify(Topic.QUEUE, [queue_of(mode.name)])
            return True

        return await self._database.write(work)

    async def delete(self, name: str) -> None:
        def work(sql: Sql) -> None:
            sql.send("DELETE FROM modes WHERE name = ?", name)
            sql.notify(Topic.QUEUE, [queue_of(name)])

        await self._database.write(work)

    async def get(self, name: str) -> StoredMode | None:
        statement = "SELECT name, setup_digest, terms FROM modes WHERE name = ?"
        rows = await self._database.read(lambda sql: sql.last().run(statement, name))
        return StoredMode._make(rows[0]) if rows else None

    async def all(self) -> list[StoredMode]:
        statement = "SELECT name, setup_digest, terms FROM modes"
        return [*map(StoredMode._make, await self._database.read(lambda sql: sql.last().run(statement)))]
