"""Stored players, with the hashes of their keys."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from arbiter.store.database import NOW, Database, Sql, Topic

_COLUMNS: Final = "number, id, name, key_hash, guest, revoked, created_ms"


class StoredPlayer(NamedTuple):
    number: int
    id: str
    name: str
    key_hash: str
    guest: int
    revoked: int
    created_ms: int


class PlayerStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(
        self, id: str, name: str, key_hash: str, guest: bool, request: str | None
    ) -> StoredPlayer | None:
        """A repeated request keeps its player, which gets the new key. None if it was for another name."""

        def work(sql: Sql) -> StoredPlayer | None:
            rows = sql.last().run(
                "INSERT INTO players (id, name, key_hash, guest, request, created_ms)"
                " VALUES (?, ?, ?, ?, ?, ?)"
                " ON CONFLICT (request) DO UPDATE SET key_hash = excluded.key_hash"
                f" WHERE players.name = excluded.name RETURNING {_COLUMNS}",
                *(id, name, key_hash, int(guest), request, NOW),
            )
            return StoredPlayer(*rows[0]) if rows else None

        return await self._database.write(work)

    async def load(self, ids: Sequence[str]) -> list[StoredPlayer]:
        statement = f"SELECT {_COLUMNS} FROM given CROSS JOIN players WHERE id = wanted"
        rows = await self._database.read(
            lambda sql: sql.last().run_with("wanted", [(id,) for id in ids], statement)
        )
        return [StoredPlayer(*row) for row in rows]

    async def page(self, before: int, size: int) -> list[StoredPlayer]:
        statement = (
            f"SELECT {_COLUMNS} FROM players WHERE guest = 0 AND number < ? ORDER BY number DESC LIMIT ?"
        )
        return [
            StoredPlayer(*row)
            for row in await self._database.read(lambda sql: sql.last().run(statement, before, size))
        ]

    async def revoke(self, id: str) -> StoredPlayer | None:
        def work(sql: Sql) -> StoredPlayer | None:
            rows = sql.run(f"UPDATE players SET revoked = 1 WHERE id = ? RETURNING {_COLUMNS}", id)
            sql.notify(Topic.PLAYER, [id])
            return StoredPlayer(*rows[0]) if rows else None

        return await self._database.write(work)

    async def delete_guests(self, age_ms: int, limit: int) -> None:
        statement = (
            "DELETE FROM players WHERE number IN"
            " (SELECT number FROM players WHERE guest = 1 AND created_ms < ? - ? ORDER BY created_ms LIMIT ?)"
        )
        await self._database.write(lambda sql: sql.last().run(statement, NOW, age_ms, limit))
