"""Those who wait for a quick match. A ticket that is not renewed runs out, so a dead replica leaves none.

A ticket is known by the hash of the seat token that it will become.
"""

from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple

from arbiter.match.rating import Rating
from arbiter.store.database import NOW, Database, Row, Sql, Topic
from arbiter.store.history import player_tag
from arbiter.store.rows import RATING_PARTS, NewMatch

_PLAYING: Final = "SELECT matches.id FROM matches WHERE matches.id = last_rated_match AND ended_ms IS NULL"


class Ticket(NamedTuple):
    name: str
    player_id: str
    token_hash: str
    # Set once the ticket has a seat.
    match_id: str | None
    seat: int | None
    waited_ms: int
    # It asks for a match that waits for joins.
    joins: bool = False


class Standing(NamedTuple):
    """What decides whom a player meets in a rated quick match."""

    rating: float
    # The id of its last such match, while that is unfinished.
    playing: str = ""
    # The ids of that match's players, finished or not.
    last_players: frozenset[str] = frozenset()


class TicketStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(
        self, queue: str, name: str, player_id: str, joins: bool, token_hash: str, life_ms: int
    ) -> None:
        def work(sql: Sql) -> None:
            sql.notify(Topic.QUEUE, [queue])
            sql.send(
                "INSERT INTO tickets (queue, name, player_id, joins, token_hash, created_ms, expires_ms)"
                " VALUES (?, ?, ?, ?, ?, ?, ? + ?)",
                *(queue, name, player_id, int(joins), token_hash, NOW, NOW, life_ms),
            )

        await self._database.write(work)

    async def in_queue(self, queue: str) -> list[Ticket]:
        """The queue's tickets that are seated or still wait, oldest first."""
        statement = (
            "SELECT name, player_id, token_hash, match_id, seat, ? - created_ms, joins FROM tickets"
            " WHERE queue = ? AND (expires_ms > ? OR match_id IS NOT NULL) ORDER BY number"
        )
        rows = await self._database.read(lambda sql: sql.last().run(statement, NOW, queue, NOW))
        return [Ticket._make([*row, bool(joins)]) for *row, joins in rows]

    async def standings(self, player_ids: Iterable[str], game: str, pool: str) -> dict[str, Standing]:
        """Of those that are players, and not guests."""
        wanted = [(id,) for id in player_ids]

        def work(sql: Sql) -> list[Row]:
            # With a join, or `guest` in the WHERE, PostgreSQL may read every player.
            statement = (
                "SELECT wanted, (SELECT mu FROM ratings WHERE player_id = wanted AND game = ? AND pool = ?),"
                f" ({_PLAYING}), (SELECT {sql.lines_of('tag')} FROM tags"
                " WHERE match_number = (SELECT number FROM matches WHERE matches.id = last_rated_match))"
                " FROM (SELECT wanted, (SELECT CASE WHEN guest = 0 THEN last_rated_match END FROM players"
                " WHERE id = wanted) AS last_rated_match FROM given) AS found"
                " WHERE last_rated_match IS NOT NULL"
            )
            return sql.last().run_with("wanted", wanted, statement, game, pool)

        return {
            id: Standing(
                Rating().mu if mu is None else mu / RATING_PARTS,
                playing or "",
                frozenset(tag.removeprefix(player_tag("")) for tag in (tags or "").splitlines()),
            )
            for id, mu, playing, tags in await self._database.read(work)
        }

    async def free(self, player_id: str, match_id: str) -> None:
        """Lets the player into other rated matches, though this one is unfinished."""
        statement = "UPDATE players SET last_rated_match = '' WHERE id = ? AND last_rated_match = ?"
        await self._database.write(lambda sql: sql.last().run(statement, player_id, match_id))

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

    async def remove(self, queue: str, token_hashes: Sequence[str]) -> None:
        def work(sql: Sql) -> None:
            statement = "DELETE FROM tickets WHERE token_hash IN (SELECT mine FROM given)"
            sql.send_with("mine", [(token_hash,) for token_hash in token_hashes], statement)
            sql.notify(Topic.QUEUE, [queue])

        await self._database.write(work)


def seat_tickets(sql: Sql, creations: list[NewMatch]) -> list[NewMatch]:
    """Leaves out each quick match that lacks a ticket, or would be a second rated one for a player."""
    players = sorted({(id,) for new in creations for id in _rated_players(new)})
    # An update, to lock the rows on every database. Another replica then looks only after we commit.
    sql.send_with("wanted", players, "UPDATE players SET guest = guest FROM given WHERE id = wanted")
    playing = f"SELECT wanted FROM given CROSS JOIN players WHERE players.id = wanted AND EXISTS ({_PLAYING})"
    busy = {id for (id,) in sql.run_with("wanted", players, playing)}
    kept = []
    for new in creations:
        if not new.tickets or (busy.isdisjoint(_rated_players(new)) and _take_tickets(sql, new)):
            busy.update(_rated_players(new))
            kept.append(new)
    seated = [(id, new.id) for new in kept for id in _rated_players(new)]
    sql.send_with(
        "wanted, latest", seated, "UPDATE players SET last_rated_match = latest FROM given WHERE id = wanted"
    )
    return kept


def _rated_players(new: NewMatch) -> Sequence[str]:
    return new.owners if new.tickets and new.options.rated else ()


def _take_tickets(sql: Sql, new: NewMatch) -> bool:
    for seat, ticket in sorted(enumerate(new.tickets), key=lambda pair: pair[1]):
        taken = sql.run(
            "UPDATE tickets SET match_id = ?, seat = ? WHERE token_hash = ? AND match_id IS NULL"
            " AND expires_ms > ? RETURNING queue",
            *(new.id, seat, ticket, NOW),
        )
        if not taken:
            sql.send_with(
                "wanted",
                [(token_hash,) for token_hash in new.tickets],
                "UPDATE tickets SET match_id = NULL, seat = NULL FROM given"
                " WHERE token_hash = wanted AND match_id = ?",
                new.id,
            )
            return False
    sql.notify(Topic.QUEUE, taken[0])
    return True
