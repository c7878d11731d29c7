"""What a migration works out for the rows that were there before it, where SQL alone cannot.

Each step is written for the schema as its own migration leaves it, and like that migration never changes.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Final

import structlog

from arbiter.match.setup_parts import parts_of
from arbiter.match.terms import commitment_to
from arbiter.store.database import Row, Sql
from arbiter.store.database.backfill_checksums import add_checksums
from arbiter.store.database.backfill_ratings import rate_again
from arbiter.store.database.backfill_tournaments import fill_tournaments
from arbiter.store.history import player_tag
from arbiter.store.options import Origin
from arbiter.store.signing_key import store_new_key

BATCH_ROWS: Final = 2000
PROGRESS_SECONDS: Final = 1.0
# A damaged row is left as it is, to fail only its own match.
_DAMAGE: Final = (ValueError, LookupError, TypeError)

log = structlog.get_logger()


def fill_results_and_history(sql: Sql) -> None:
    games = _split_catalogs(sql)
    [(total,)] = sql.run("SELECT count(*) FROM matches")
    done, report_at = 0, 0.0
    for rows in _old_matches(sql):
        if time.monotonic() >= report_at:
            log.info("migrating the store", matches_done=done, matches=total)
            report_at = time.monotonic() + PROGRESS_SECONDS
        _fill_matches(sql, rows, games, first_position=done + 1)
        done += len(rows)
    # A seat that has just been claimed is not in its match's summary yet.
    owners = "SELECT ? || player_id, match_number FROM owners WHERE true"
    sql.run(f"INSERT INTO tags {owners} ON CONFLICT DO NOTHING", player_tag(""))
    if total:
        sql.run("INSERT INTO feed (one, newest) VALUES (1, ?)", total)
        log.info("migrating the store", matches_done=done, matches=total)


def _split_catalogs(sql: Sql) -> dict[str, str]:
    """Returns the game of each setup, by digest."""
    games = {}
    for (digest,) in sql.run("SELECT digest FROM setups"):
        [(text,)] = sql.run("SELECT body FROM setups WHERE digest = ?", digest)
        with suppress(*_DAMAGE):
            games[digest] = str(json.loads(text)["game"])
            body, catalog_digest, catalog = parts_of(text)
            if catalog:
                sql.send("INSERT INTO catalogs VALUES (?, ?) ON CONFLICT DO NOTHING", catalog_digest, catalog)
                sql.send(
                    "UPDATE setups SET body = ?, catalog_digest = ? WHERE digest = ?",
                    *(body, catalog_digest, digest),
                )
    return games


def _old_matches(sql: Sql) -> Iterator[list[Row]]:
    """Batches of those that have no origin yet: the ended ones as they ended, and then the rest."""
    columns = "number, setup_digest, terms, claimed_seats, creator, start_limit_ms"
    for key, order in ("ended_ms", "ended_ms, number"), ("number", "number"):
        statement = f"SELECT {key}, {columns} FROM matches WHERE {key} >= ? AND origin = '' ORDER BY {order}"
        reached = 0
        while rows := sql.run(f"{statement} LIMIT ?", reached, BATCH_ROWS):
            reached = rows[-1][0]
            yield [row[1:] for row in rows]


def _fill_matches(sql: Sql, rows: list[Row], games: Mapping[str, str], first_position: int) -> None:
    facts, tags = [], []
    for position, (number, setup, terms, claimed, creator, start_limit_ms) in enumerate(rows, first_position):
        invited = False
        with suppress(*_DAMAGE):
            seats = json.loads(terms)["seats"]
            invited = any(seat[3] for seat in seats)
            players = {seat[2] for seat in (json.loads(claimed) if claimed else seats)}
            tags += [(player_tag(player_id), number) for player_id in players if player_id]
        facts.append((number, games.get(setup, ""), _origin(creator, start_limit_ms, invited), position))
    sql.send_with("tag, number", tags, "INSERT INTO tags SELECT * FROM given")
    sql.send_with(
        "wanted, its_game, its_origin, its_position",
        facts,
        "UPDATE matches SET game = its_game, origin = its_origin,"
        " feed_position = CASE WHEN ended_ms IS NOT NULL THEN its_position END, last_input_ms ="
        " (SELECT at_ms FROM inputs WHERE match_number = number AND position = summarized_inputs - 1)"
        " FROM given WHERE number = wanted",
    )


def _origin(creator: str, start_limit_ms: int, invited: bool) -> Origin:
    """With no key and no invitation, a lobby's table looks just like an operator's match."""
    if creator.startswith("tournament:"):
        return Origin.TOURNAMENT
    if start_limit_ms:
        return Origin.QUICK_MATCH
    by_player = creator and not creator.startswith("operator:")
    return Origin.LOBBY if by_player or invited else Origin.OPERATOR


def prepare_signed_records(sql: Sql) -> None:
    """An erased match's commitment is made again, since the old one would confirm a guess at the name."""
    store_new_key(sql)
    statement = (
        "SELECT number, terms, secret FROM matches"
        " WHERE erased_ms IS NOT NULL AND number > ? ORDER BY number LIMIT ?"
    )
    reached = 0
    while rows := sql.run(statement, reached, BATCH_ROWS):
        for reached, terms, secret in rows:
            with suppress(*_DAMAGE):
                commitment = commitment_to(json.loads(terms), bytes.fromhex(secret))
                sql.send("UPDATE matches SET commitment = ? WHERE number = ?", commitment, reached)


# By the number of the migration that each follows.
BACKFILLS: Final[Mapping[int, Callable[[Sql], None]]] = {
    2: fill_results_and_history,
    7: prepare_signed_records,
    8: fill_tournaments,
    9: rate_again,
    10: add_checksums,
}
