"""Rates the stored results again, since release 1.1 rated them wrongly with over two seats."""

from collections import Counter
from collections.abc import Iterator
from typing import Final

import structlog

from arbiter.match.rating import Rating, rate
from arbiter.store.database import Sql
from arbiter.store.ratings import Decided, columns_of, decided, rating_of

BATCH_ROWS: Final = 2000

log = structlog.get_logger()


def rate_again(sql: Sql) -> None:
    """A player who lost results to retention keeps its rating, and opponents are rated against that."""
    found = Counter((id, one.pool.game) for one in _counted_results(sql) for id in one.player_ids)
    stored = sql.run("SELECT player_id, game, mu, sigma, matches FROM ratings")
    kept = {(id, game): rating_of(*rest) for id, game, *rest in stored if rest[-1] > found[id, game]}
    fresh: dict[tuple[str, str], Rating] = {}
    for one in _counted_results(sql):
        keys = [(id, one.pool.game) for id in one.player_ids]
        after = rate(one.result, [kept.get(key) or fresh.get(key, Rating()) for key in keys])
        fresh |= {key: new for key, new in zip(keys, after, strict=True) if key not in kept}
    rows = [(*key, *columns_of(rating)) for key, rating in (kept | fresh).items()]
    for start in range(0, len(rows), BATCH_ROWS):
        sql.send_with(
            "wanted, its_game, its_mu, its_sigma, its_score, its_matches",
            rows[start : start + BATCH_ROWS],
            "UPDATE ratings SET mu = its_mu, sigma = its_sigma, matches = its_matches,"
            " score = CASE WHEN score IS NOT NULL THEN its_score END"
            " FROM given WHERE player_id = wanted AND game = its_game AND pool = ''",
        )
    if stored:
        log.info("ratings recomputed", recomputed=len(stored) - len(kept), kept_for_lack_of_results=len(kept))


def _counted_results(sql: Sql) -> Iterator[Decided]:
    """In the order that they were counted."""
    statement = (
        "SELECT feed_position, id, game, '', terms, claimed_seats, result FROM matches"
        " WHERE feed_position > ? AND rated = 1 AND rating_due = 0 ORDER BY feed_position LIMIT ?"
    )
    reached = 0
    while rows := sql.run(statement, reached, BATCH_ROWS):
        reached = rows[-1][0]
        yield from (one for row in rows if (one := decided(*row[1:])))
