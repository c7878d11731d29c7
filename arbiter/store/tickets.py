"""Those who wait for a quick match. A ticket that is not renewed runs out, so a dead replica leaves none."""

from collections.abc import Sequence
from typing import NamedTuple

from arbiter.store.database import NOW, Database, Sql, Topic


class Ticket(NamedTuple):
    number: int
    name: str
    player_id: str
    token_hash: str
    # Set once the ticket has a seat.
    match_id: str | None
    seat: int | None


class TicketStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, pool: str, name: str, player_id: str, token_hash: str, life_ms: int) -> int:
        def work(sql: Sql) -> int:
            sql.notify(Topic.POOL, [pool])
            [(number,)] = sql.last().run(
                "INSERT INTO tickets (pool, name, player_id, token_hash, expires_ms)"
                " VALUES (?, ?, ?, ?, ? + ?) RETURNING number",
                *(pool, name, player_id, token_hash, NOW, life_ms),
            )
            return int(number)

        return await self._database.write(work)

    async def in_pool(self, pool: str) -> list[Ticket]:
        """The pool's tickets that are seated or still wait, oldest first."""
        statement = (
            "SELECT number, name, player_id, token_hash, match_id, seat FROM tickets"
            " WHERE pool = ? AND (expires_ms > ? OR match_id IS NOT NULL) ORDER BY number"
        )
        return [
            Ticket(*row)
            for row in await self._database.read(lambda sql: sql.last().run(statement, pool, NOW))
        ]

    async def renew(self, numbers: Sequence[int], life_ms: int) -> None:
        def work(sql: Sql) -> None:
            statement = "UPDATE tickets SET expires_ms = ? + ? FROM given WHERE number = mine"
            sql.send_with("mine", [(number,) for number in sorted(numbers)], statement, NOW, life_ms)
            sql.send("DELETE FROM tickets WHERE expires_ms < ? - 3600000", NOW)

        await self._database.write(work)

    async def remove(self, pool: str, numbers: Sequence[int]) -> None:
        def work(sql: Sql) -> None:
            statement = "DELETE FROM tickets WHERE number IN (SELECT mine FROM given)"
            sql.send_with("mine", [(number,) for number in numbers], statement)
            sql.notify(Topic.POOL, [pool])

        await self._database.write(work)
