"""Stored players, with the hashes of their keys."""

from collections.abc import Sequence
from typing import Final, NamedTuple

from arbiter.store.database import NOW, Database, Sql
from arbiter.store.erasure import delete_rows_of

MAX_KEYS: Final = 32
# The `expires_ms` of a key with no lifetime.
NEVER: Final = 10**15
# A key's public id is the start of its hash.
_KEY_ID_CHARS: Final = 16
_KEY_LINE: Final = "hash || ' ' || (expires_ms - ?)"


class StoredPlayer(NamedTuple):
    number: int
    id: str
    name: str
    external_id: str
    guest: int
    revoked: int
    renamed: int
    created_ms: int
    # A line for each live key: its hash, and the milliseconds that it had left when this was read.
    key_lines: str

    def has_key(self, key_hash: str, ms_since_read: float = 0) -> bool:
        left_ms = self.key_lines.partition(f"{key_hash} ")[2].partition("\n")[0]
        return int(left_ms or 0) > ms_since_read


class NewPlayer(NamedTuple):
    id: str
    name: str
    external_id: str = ""
    guest: bool = False
    # A second player with the same request is not created.
    request: str | None = None

    def describes(self, player: StoredPlayer) -> bool:
        return self.external_id == player.external_id and (self.name == player.name or bool(player.renamed))


class StoredKey(NamedTuple):
    id: str
    created_ms: int
    expires_ms: int


class PlayerStore:
    """A method that changes a player returns it as it is afterwards, or None if there is no such player."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(self, new: NewPlayer, key_hash: str) -> StoredPlayer | None:
        """The player, or the first one of its request. None if another has the external id.

        The key replaces the one that the request gave before, unless the player differs or is revoked.
        """

        def work(sql: Sql) -> StoredPlayer | None:
            sql.send(
                "INSERT INTO players (id, name, external_id, guest, request, created_ms)"
                " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                *(new.id, new.name, new.external_id or None, int(new.guest), new.request, NOW),
            )
            player = _lock(sql, "request", new.request) if new.request else _lock(sql, "id", new.id)
            if player is None or player.revoked or not new.describes(player):
                return player
            sql.send("DELETE FROM player_keys WHERE player_id = ? AND original = 1", player.id)
            _add_key(sql, player.id, key_hash, NEVER, original=True)
            return _find(sql.last(), "id", player.id)

        return await self._database.write(work)

    async def load(self, ids: Sequence[str]) -> list[StoredPlayer]:
        def work(sql: Sql) -> list[StoredPlayer]:
            statement = f"{_select(sql)} given CROSS JOIN players WHERE id = wanted"
            rows = sql.last().run_with("wanted", [(id,) for id in ids], statement, NOW, NOW)
            return [StoredPlayer(*row) for row in rows]

        return await self._database.read(work)

    async def with_external_id(self, external_id: str) -> StoredPlayer | None:
        return await self._database.read(lambda sql: _find(sql.last(), "external_id", external_id))

    async def page(self, before: int, size: int) -> list[StoredPlayer]:
        def work(sql: Sql) -> list[StoredPlayer]:
            statement = f"{_select(sql)} players WHERE guest = 0 AND number < ? ORDER BY number DESC LIMIT ?"
            return [StoredPlayer(*row) for row in sql.last().run(statement, NOW, NOW, before, size)]

        return await self._database.read(work)

    async def rename(self, id: str, name: str) -> StoredPlayer | None:
        def work(sql: Sql) -> StoredPlayer | None:
            sql.send("UPDATE players SET name = ?, renamed = 1 WHERE id = ?", name, id)
            return _find(sql.last(), "id", id)

        return await self._database.write(work)

    async def revoke(self, id: str) -> StoredPlayer | None:
        def work(sql: Sql) -> StoredPlayer | None:
            sql.send("UPDATE players SET revoked = 1 WHERE id = ?", id)
            sql.send("UPDATE player_keys SET expires_ms = 0 WHERE player_id = ?", id)
            sql.send("UPDATE ratings SET score = NULL WHERE player_id = ?", id)
            return _find(sql.last(), "id", id)

        return await self._database.write(work)

    async def add_key(
        self, id: str, key_hash: str, lifetime_ms: int
    ) -> tuple[StoredPlayer | None, StoredKey | None]:
        """A revoked player gets no key. A lifetime of 0 has no end. A repeat changes nothing."""

        def work(sql: Sql) -> tuple[StoredPlayer | None, StoredKey | None]:
            player = _lock(sql, "id", id)
            if player is None or player.revoked:
                return player, None
            known = "SELECT created_ms, expires_ms FROM player_keys WHERE player_id = ? AND hash = ?"
            for times in sql.run(known, id, key_hash):
                return player, StoredKey(key_hash[:_KEY_ID_CHARS], *times)
            key = _add_key(sql, id, key_hash, sql.now_ms() + lifetime_ms if lifetime_ms else NEVER)
            return _find(sql.last(), "id", id), key

        return await self._database.write(work)

    async def revoke_key(self, id: str, key_id: str) -> StoredPlayer | None:
        """None too if the player has no such key. The key's row stays, so that a repeat finds it."""

        def work(sql: Sql) -> StoredPlayer | None:
            found = sql.run(
                "UPDATE player_keys SET expires_ms = 0"
                f" WHERE player_id = ? AND substr(hash, 1, {_KEY_ID_CHARS}) = ? RETURNING 1",
                *(id, key_id),
            )
            return _find(sql.last(), "id", id) if found else None

        return await self._database.write(work)

    async def live_keys(self, id: str) -> list[StoredKey]:
        """Newest first."""
        statement = (
            f"SELECT substr(hash, 1, {_KEY_ID_CHARS}), created_ms, expires_ms FROM player_keys"
            " WHERE player_id = ? AND expires_ms > ? ORDER BY created_ms DESC"
        )
        rows = await self._database.read(lambda sql: sql.last().run(statement, id, NOW))
        return [StoredKey(*row) for row in rows]

    async def delete_guests(self, age_ms: int, limit: int) -> list[str]:
        """Returns their ids."""

        def work(sql: Sql) -> list[str]:
            ids = sql.run(
                "DELETE FROM players WHERE number IN (SELECT number FROM players"
                " WHERE guest = 1 AND created_ms < ? - ? ORDER BY created_ms LIMIT ?) RETURNING id",
                *(NOW, age_ms, limit),
            )
            delete_rows_of(sql, ids)
            return [id for (id,) in ids]

        return await self._database.write(work)


def _select(sql: Sql) -> str:
    """The start of a statement that gives StoredPlayers. It takes NOW twice."""
    return (
        "SELECT number, id, name, coalesce(external_id, ''), guest, revoked, renamed, created_ms,"
        f" coalesce((SELECT {sql.lines_of(_KEY_LINE)} FROM player_keys"
        " WHERE player_id = players.id AND expires_ms > ?), '') FROM"
    )


def _find(sql: Sql, column: str, value: str) -> StoredPlayer | None:
    rows = sql.run(f"{_select(sql)} players WHERE {column} = ?", NOW, NOW, value)
    return StoredPlayer(*rows[0]) if rows else None


def _lock(sql: Sql, column: str, value: str) -> StoredPlayer | None:
    sql.send(f"UPDATE players SET revoked = revoked WHERE {column} = ?", value)
    return _find(sql, column, value)


def _add_key(sql: Sql, id: str, key_hash: str, expires_ms: int, original: bool = False) -> StoredKey:
    """To make room, ended keys go first, then those that end soonest, and then the oldest."""
    sql.send(
        "DELETE FROM player_keys WHERE player_id = ? AND hash NOT IN (SELECT hash FROM player_keys"
        " WHERE player_id = ? ORDER BY expires_ms DESC, created_ms DESC LIMIT ?)",
        *(id, id, MAX_KEYS - 1),
    )
    sql.send("INSERT INTO player_keys VALUES (?, ?, ?, ?, ?)", id, key_hash, int(original), NOW, expires_ms)
    return StoredKey(key_hash[:_KEY_ID_CHARS], sql.now_ms(), expires_ms)
