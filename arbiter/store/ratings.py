"""Players' ratings, and the transaction that counts each rated result into them exactly once."""

import json
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple, TypeAlias

import structlog

from arbiter.core.refusal import Refusal
from arbiter.match.header import Seat
from arbiter.match.outcome import Result
from arbiter.store.database import NOW, Database, Sql

# Ratings are stored as whole numbers of this part, so that every database orders and returns them alike.
PARTS: Final = 10**9
MAX_RANK_COUNTED: Final = 10_000
# The rated matches that have ended and are yet to be counted, in the order of the results feed.
# Sorting by the flag too keeps PostgreSQL from walking the whole feed.
_DUE: Final = (
    "FROM matches WHERE rating_due > 0 AND feed_position IS NOT NULL ORDER BY rating_due, feed_position"
)

log = structlog.get_logger()


class Rating(NamedTuple):
    """The defaults are a new player's, and OpenSkill's own."""

    mu: float = 25.0
    sigma: float = 25 / 3
    matches: int = 0

    @property
    def score(self) -> float:
        """A skill that the player almost surely has."""
        return self.mu - 3 * self.sigma


class BoardPlace(NamedTuple):
    """Where a player is on a leaderboard. The id orders equal scores."""

    rank: int
    score: int
    player_id: str


TOP: Final = BoardPlace(0, 10**18, "")


class BoardRow(NamedTuple):
    place: BoardPlace
    name: str
    rating: Rating


class _Decided(NamedTuple):
    match_id: str
    game: str
    # In seat order.
    player_ids: list[str]
    result: Result


# Gives the seats' ratings after a result, from those before it.
Rater: TypeAlias = Callable[[Result, Sequence[Rating]], Sequence[Rating]]


class RatingStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def delay_ms(self) -> int | None:
        """How long the oldest uncounted result has waited. None if all are counted."""
        rows = await self._database.read(
            lambda sql: sql.last().run(f"SELECT ? - ended_ms {_DUE} LIMIT 1", NOW)
        )
        return rows[0][0] if rows else None

    async def count(self, limit: int, rate: Rater) -> list[str]:
        """Counts the next `limit` results. Returns the game of each that changed ratings."""
        return await self._database.write(lambda sql: _count(sql, limit, rate))

    async def standing(self, game: str, player_id: str) -> BoardRow | None:
        """None if there is no such player. The rank is 0 off the leaderboard, and past MAX_RANK_COUNTED."""

        def work(sql: Sql) -> BoardRow | None:
            rows = sql.run(
                "SELECT name, score, mu, sigma, matches FROM players"
                " LEFT JOIN ratings ON player_id = id AND game = ? WHERE id = ?",
                *(game, player_id),
            )
            if not rows:
                return None
            [(name, score, *stored)] = rows
            rank = 0 if score is None else _rank(sql, game, score, player_id)
            return BoardRow(BoardPlace(rank, score or 0, player_id), name, _rating(*stored))

        return await self._database.read(work)

    async def leaderboard(self, game: str, after: BoardPlace, size: int) -> list[BoardRow]:
        statement = (
            "SELECT score, player_id, (SELECT name FROM players WHERE id = player_id), mu, sigma, matches"
            " FROM ratings WHERE game = ? AND (score, player_id) < (?, ?) AND score IS NOT NULL"
            " ORDER BY score DESC, player_id DESC LIMIT ?"
        )
        rows = await self._database.read(
            lambda sql: sql.last().run(statement, game, after.score, after.player_id, size)
        )
        return [
            BoardRow(BoardPlace(rank, score, player_id), name, _rating(*stored))
            for rank, (score, player_id, name, *stored) in enumerate(rows, after.rank + 1)
        ]


def _count(sql: Sql, limit: int, rate: Rater) -> list[str]:
    """Clears each match's `rating_due` in the commit that stores its ratings, so neither can happen alone.

    Locking the players makes replicas take turns, and keeps a rating from outliving a deleted player.
    """
    rows = sql.run(f"SELECT id, game, terms, result {_DUE} LIMIT ?", limit)
    due = [one for row in rows if (one := _decided(*row))]
    players = sorted({(id,) for one in due for id in one.player_ids})
    lock = "UPDATE players SET revoked = revoked FROM given WHERE id = wanted RETURNING id, revoked"
    # Whether each is revoked. A deleted player is missing.
    revoked: dict[str, int] = dict(sql.run_with("wanted", players, lock))
    # Another replica may have counted some while we waited.
    take = "UPDATE matches SET rating_due = 0 FROM given WHERE id = wanted AND rating_due = 1 RETURNING id"
    taken = {id for (id,) in sql.run_with("wanted", sorted(row[:1] for row in rows), take)}
    due = [one for one in due if one.match_id in taken]

    read = "SELECT player_id, game, mu, sigma, matches FROM given CROSS JOIN ratings WHERE player_id = wanted"
    stored = {(id, game): _rating(*rest) for id, game, *rest in sql.run_with("wanted", players, read)}
    changed: dict[tuple[str, str], Rating] = {}
    for one in due:
        keys = [(id, one.game) for id in one.player_ids]
        after = rate(one.result, [changed.get(key, stored.get(key, Rating())) for key in keys])
        changed |= {key: new for key, new in zip(keys, after, strict=True) if key[0] in revoked}
    sql.send_with(
        "player, game, mu, sigma, score, matches, revoked",
        [(id, game, *_columns(new), revoked[id]) for (id, game), new in changed.items()],
        "INSERT INTO ratings SELECT player, game, mu, sigma, matches, CASE WHEN revoked = 0 THEN score END"
        " FROM given WHERE true ON CONFLICT (player_id, game) DO UPDATE"
        " SET mu = excluded.mu, sigma = excluded.sigma, matches = excluded.matches, score = excluded.score",
    )
    return [one.game for one in due]


def _decided(match_id: str, game: str, terms: str, result: str) -> _Decided | None:
    """None for an aborted match, and for a damaged row, which must not hold up the results after it."""
    try:
        ending, seats = Result.load(result), [Seat(*seat) for seat in json.loads(terms)["seats"]]
    except (ValueError, LookupError, TypeError, Refusal):
        log.error("rated match is damaged", match_id=match_id)
        return None
    if ending.abort_cause:
        return None
    return _Decided(match_id, game, [seat.player_id for seat in seats], ending)


def _rank(sql: Sql, game: str, score: int, player_id: str) -> int:
    [(above,)] = sql.last().run(
        "SELECT count(*) FROM (SELECT 1 FROM ratings WHERE game = ? AND (score, player_id) > (?, ?) LIMIT ?)"
        " AS above",
        *(game, score, player_id, MAX_RANK_COUNTED),
    )
    return above + 1 if above < MAX_RANK_COUNTED else 0


def _rating(mu: int | None, sigma: int, matches: int) -> Rating:
    return Rating() if mu is None else Rating(mu / PARTS, sigma / PARTS, matches)


def _columns(rating: Rating) -> tuple[int, ...]:
    return (*(round(value * PARTS) for value in (rating.mu, rating.sigma, rating.score)), rating.matches)
