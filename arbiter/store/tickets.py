"""Those who wait for a quick match. A ticket that is not renewed runs out, so a dead replica leaves none.

A ticket is known by the hash of the seat token that it will become.
"""

from collections.abc import Sequence
from typing import NamedTuple

from arbiter.store.database import NOW, Database, Sql, Topic
from arbiter.store.ratings import PARTS, Rating


class Ticket(NamedTuple):
    name: str
    player_id: str
    token_hash: str
    # Set once the ticket has a seat.
    match_id: str | None
    seat: int | None
    waited_ms: int
    # The player's mu at the pool's game.
    rating: float


class TicketStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, pool: str, name: str, player_id: str, token_hash: str, life_ms: int) -> None:
        def work(sql: Sql) -> None:
            sql.notify(Topic.POOL, [pool])
            sql.send(
                "INSERT INTO tickets (pool, name, player_id, token_hash, created_ms, expires_ms)"
                " VALUES (?, ?, ?, ?, ?, ? + ?)",
                *(pool, name, player_id, token_hash, NOW, NOW, life_ms),
            )

        await self._database.write(work)

    async def in_pool(self, pool: str, game: str) -> list[Ticket]:
        """The pool's tickets that are seated or still wait, oldest first."""
        statement = (
            "SELECT name, player_id, token_hash, match_id, seat, ? - created_ms,"
            " (SELECT mu FROM ratings WHERE ratings.player_id = tickets.player_id AND game = ?) FROM tickets"
            " WHERE pool = ? AND (expires_ms > ? OR match_id IS NOT NULL) ORDER BY number"
        )
        rows = await self._database.read(lambda sql: sql.last().run(statement, NOW, game, pool, NOW))
        return [Ticket._make([*row, Rating().mu if mu is None else mu / PARTS]) for *row, mu in rows]

    async def renew(self, token_hashes: Sequence[str], life_ms: int) -> set[str]:
        """Returns those of the tickets that the store has lost."""

        def work(sql: Sql) -> set[str]:
            sql.send("DELETE FROM tickets WHERE expires_ms < ? - 3600000", NOW)
            renewed = sql.last().run_with(
                "mine",
                [(token_hash,) for token_hash in sorted(token_hashes)],
                "UPDATE tickets SET expires_ms = ? + ? FROM given WHERE token_hash = mine"
                " RETURNING token_hash",
                *(NOW, life_ms),
            )
            return set(token_hashes) - {token_hash for (token_hash,) in renewed}

        return await self._database.write(work)

    async def remove(self, pool: str, token_hashes: Sequence[str]) -> None:
        def work(sql: Sql) -> None:
            statement = "DELETE FROM tickets WHERE token_hash IN (SELECT mine FROM given)"
            sql.send_with("mine", [(token_hash,) for token_hash in token_hashes], statement)
            sql.notify(Topic.POOL, [pool])

        await self._database.write(work)
