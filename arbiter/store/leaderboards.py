"""Reads ratings in order of score. No read grows with the size of the pool."""

from typing import Final, NamedTuple

from arbiter.match.rating import Rating
from arbiter.store.database import Database, Row, Sql
from arbiter.store.ratings import Pool, rating_of

MAX_RANK_COUNTED: Final = 10_000


class Place(NamedTuple):
    """Where a player is on a leaderboard. A row or a rank of 0 is one that was not counted."""

    # From 1. Equal scores share a rank, and the id puts them in rows.
    row: int
    rank: int
    score: int
    player_id: str


# Above every player.
TOP: Final = Place(0, 0, 10**18, "")


class Standing(NamedTuple):
    place: Place
    name: str
    rating: Rating


class BoardPage(NamedTuple):
    standings: list[Standing]
    more_above: bool
    more_below: bool


class NamedPool(NamedTuple):
    number: int
    name: str
    created_ms: int


class Leaderboards:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def pools(self, game: str, before: int, size: int) -> list[NamedPool]:
        statement = (
            "SELECT number, name, created_ms FROM rating_pools WHERE game = ? AND number < ?"
            " ORDER BY number DESC LIMIT ?"
        )
        rows = await self._database.read(lambda sql: sql.last().run(statement, game, before, size))
        return list(map(NamedPool._make, rows))

    async def standing(self, pool: Pool, player_id: str) -> Standing | None:
        """None if there is no such player. One who is not on the leaderboard has TOP's score."""

        def work(sql: Sql) -> Standing | None:
            rows = sql.run(
                "SELECT name, score, mu, sigma, matches FROM players"
                " LEFT JOIN ratings ON player_id = id AND game = ? AND pool = ? WHERE id = ?",
                *(*pool, player_id),
            )
            if not rows:
                return None
            [(name, score, *stored)] = rows
            place = TOP._replace(player_id=player_id)
            if score is not None:
                place = place._replace(score=score, rank=_count_to(sql, pool, "score > ?", score))
            return Standing(place, name, rating_of(*stored))

        return await self._database.read(work)

    async def below(self, pool: Pool, place: Place, size: int) -> BoardPage:
        def work(sql: Sql) -> BoardPage:
            rows = _nearest(sql, pool, "<", place, size + 1)
            standings = _ranked(sql, pool, rows[:size], place if place.row else None)
            return BoardPage(standings, bool(rows) and place != TOP, len(rows) > size)

        return await self._database.read(work)

    async def above(self, pool: Pool, place: Place, size: int) -> BoardPage:
        def work(sql: Sql) -> BoardPage:
            rows = _nearest(sql, pool, ">", place, size + 1)
            return BoardPage(_ranked(sql, pool, rows[:size][::-1]), len(rows) > size, bool(rows))

        return await self._database.read(work)

    async def around(self, pool: Pool, place: Place, size: int) -> BoardPage:
        """The place is in the middle, unless that would leave the page short."""

        def work(sql: Sql) -> BoardPage:
            higher, lower = _nearest(sql, pool, ">", place, size), _nearest(sql, pool, "<=", place, size + 1)
            shown = higher[: max((size - 1) // 2, min(size - 1, size - len(lower)))]
            rows = shown[::-1] + lower
            more_above = bool(rows) and len(higher) > len(shown)
            return BoardPage(_ranked(sql, pool, rows[:size]), more_above, len(rows) > size)

        return await self._database.read(work)


def _nearest(sql: Sql, pool: Pool, comparison: str, place: Place, count: int) -> list[Row]:
    """The rows on one side of the place, nearest first."""
    way = "ASC" if comparison == ">" else "DESC"
    return sql.run(
        "SELECT score, player_id, (SELECT name FROM players WHERE id = player_id), mu, sigma, matches"
        f" FROM ratings WHERE game = ? AND pool = ? AND (score, player_id) {comparison} (?, ?)"
        f" AND score IS NOT NULL ORDER BY score {way}, player_id {way} LIMIT ?",
        *(*pool, place.score, place.player_id, count),
    )


def _ranked(sql: Sql, pool: Pool, rows: list[Row], last: Place | None = None) -> list[Standing]:
    """`last` is the place just above the rows. Without it, the rows above them are counted."""
    standings = []
    for score, player_id, name, *stored in rows:
        if last is None:
            row = _count_to(sql, pool, "(score, player_id) > (?, ?)", score, player_id)
            rank = _count_to(sql, pool, "score > ?", score)
        else:
            row = last.row and last.row + 1
            rank = last.rank if score == last.score else row
        last = Place(row, rank, score, player_id)
        standings.append(Standing(last, name, rating_of(*stored)))
    return standings


def _count_to(sql: Sql, pool: Pool, above: str, *params: object) -> int:
    """One more than the number of players who meet the condition, or 0 if they are too many to count."""
    [(count,)] = sql.run(
        f"SELECT count(*) FROM (SELECT 1 FROM ratings WHERE game = ? AND pool = ? AND {above} LIMIT ?)"
        " AS found",
        *(*pool, *params, MAX_RANK_COUNTED),
    )
    return count + 1 if count < MAX_RANK_COUNTED else 0
