"""Players' ratings, and the transaction that counts each rated result into them exactly once."""

import json
from collections.abc import Mapping
from itertools import takewhile
from typing import Final, NamedTuple

import structlog

from arbiter.core.refusal import Refusal
from arbiter.match.outcome import Result
from arbiter.match.rating import Rating, rate
from arbiter.store.database import NOW, Database, Sql
from arbiter.store.matches import MatchStore
from arbiter.store.rows import RATING_PARTS

# The rated matches that have ended and are yet to be counted, in the order of the results feed.
# Sorting by the flag too keeps PostgreSQL from walking the whole feed.
_DUE: Final = (
    "FROM matches WHERE rating_due > 0 AND feed_position IS NOT NULL ORDER BY rating_due, feed_position"
)
# It makes replicas take turns, and keeps a rating from outliving a deleted player.
_LOCK_PLAYERS: Final = (
    "UPDATE players SET revoked = revoked FROM given WHERE id = wanted RETURNING id, revoked"
)

log = structlog.get_logger()


class Pool(NamedTuple):
    """Ratings that are compared with each other. A game's main pool has no name."""

    game: str
    name: str = ""


class Decided(NamedTuple):
    match_id: str
    pool: Pool
    # In seat order.
    player_ids: list[str]
    result: Result


class RatingStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def delay_ms(self) -> int | None:
        """How long the oldest uncounted result has waited. None if all are counted."""
        rows = await self._database.read(
            lambda sql: sql.last().run(f"SELECT ? - ended_ms {_DUE} LIMIT 1", NOW)
        )
        return rows[0][0] if rows else None

    async def count(self, limit: int) -> list[str]:
        """Counts the next `limit` results. Returns the game of each that changed ratings."""
        rows = await self._database.read(lambda sql: sql.last().run(f"SELECT id {_DUE} LIMIT ?", limit))
        damaged = await MatchStore(self._database).damaged_among([str(id) for (id,) in rows])
        for id, damage in damaged.items():
            log.error("rated match is damaged", match_id=id, cause=str(damage))
        return await self._database.write(
            lambda sql: _count(sql, {id: str(id) not in damaged for (id,) in rows})
        )

    async def reset(self, pool: Pool, player_id: str) -> bool:
        """Makes the player new to the pool. False if there is no such player."""

        def work(sql: Sql) -> bool:
            known = sql.run_with("wanted", [(player_id,)], _LOCK_PLAYERS)
            sql.send("DELETE FROM ratings WHERE player_id = ? AND game = ? AND pool = ?", player_id, *pool)
            return bool(known)

        return await self._database.write(work)


def _count(sql: Sql, is_sound: Mapping[str, bool]) -> list[str]:
    """Clears each match's `rating_due` in the commit that stores its ratings, so neither can happen alone.

    `is_sound` has the matches that have been checked for damage, by id.
    """
    statement = f"SELECT id, game, rating_pool, terms, claimed_seats, result, number {_DUE} LIMIT ?"
    rows = list(takewhile(lambda row: row[0] in is_sound, sql.run(statement, len(is_sound))))
    due = [one for row in rows if is_sound[row[0]] and (one := decided(*row[:-1]))]
    players = sorted({(id,) for one in due for id in one.player_ids})
    # Whether each is revoked. A deleted player is missing.
    revoked: dict[str, int] = dict(sql.run_with("wanted", players, _LOCK_PLAYERS))
    # Another replica may have counted some while we waited.
    take = (
        "UPDATE matches SET rating_due = 0 FROM given WHERE number = wanted AND rating_due > 0 RETURNING id"
    )
    taken = {
        id
        for (id,) in sql.run_with(
            "wanted", [row[-1:] for row in sorted(rows, key=lambda row: str(row[0]))], take
        )
    }
    due = [one for one in due if one.match_id in taken]

    stored = sql.run_with(
        "wanted, its_game, its_pool",
        list({(id, *one.pool) for one in due for id in one.player_ids}),
        "SELECT player_id, game, pool, mu, sigma, matches FROM given CROSS JOIN ratings"
        " WHERE player_id = wanted AND game = its_game AND pool = its_pool",
    )
    ratings = {(id, Pool(game, name)): rating_of(*rest) for id, game, name, *rest in stored}
    for one in due:
        keys = [(id, one.pool) for id in one.player_ids]
        after = rate(one.result, [ratings.get(key, Rating()) for key in keys])
        ratings |= {key: new for key, new in zip(keys, after, strict=True) if key[0] in revoked}
    sql.send_with(
        "player, game, pool, mu, sigma, score, matches, revoked",
        [(id, *pool, *columns_of(new), revoked[id]) for (id, pool), new in ratings.items()],
        "INSERT INTO ratings SELECT player, game, mu, sigma, matches, CASE WHEN revoked = 0 THEN score END,"
        " pool FROM given WHERE true ON CONFLICT (player_id, game, pool) DO UPDATE"
        " SET mu = excluded.mu, sigma = excluded.sigma, matches = excluded.matches, score = excluded.score",
    )
    for pool in dict.fromkeys(one.pool for one in due if one.pool.name):
        statement = (
            "INSERT INTO rating_pools (game, name, created_ms) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        )
        sql.send(statement, *pool, NOW)
    return [one.pool.game for one in due]


def decided(id: str, game: str, pool: str, terms: str, claimed: str | None, result: str) -> Decided | None:
    """None for an aborted match, and for a damaged row, which must not hold up the results after it."""
    try:
        ending, seats = Result.load(result), json.loads(claimed) if claimed else json.loads(terms)["seats"]
        player_ids = [str(seat[2]) for seat in seats]
        if len(seats) < 2 or ending.winner not in (None, *range(len(seats))):
            raise ValueError("the result does not fit the seats")
    except (ValueError, LookupError, TypeError, Refusal):
        log.error("rated match is damaged", match_id=id)
        return None
    return None if ending.abort_cause else Decided(id, Pool(game, pool), player_ids, ending)


def rating_of(mu: int | None, sigma: int, matches: int) -> Rating:
    return Rating() if mu is None else Rating(mu / RATING_PARTS, sigma / RATING_PARTS, matches)


def columns_of(rating: Rating) -> tuple[int, int, int, int]:
    """mu, sigma, score and matches. The score is that of the rounded two, as `rating_of` gives it."""
    mu, sigma = round(rating.mu * RATING_PARTS), round(rating.sigma * RATING_PARTS)
    return mu, sigma, mu - 3 * sigma, rating.matches
