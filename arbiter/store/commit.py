"""The group commit: the one transaction that moves matches on."""

import json
import time
from collections.abc import Sequence
from typing import Final

from arbiter.store.database import NOW, Sql, Topic
from arbiter.store.rows import Batch, NewMatch, Receipt, Tokens

MAX_TOKENS_PER_SEAT: Final = 8
# A timeout that the store kept waiting this long is dropped, since the seat's action may be waiting too.
MAX_TIMEOUT_DELAY_SECONDS: Final = 1.0


def commit(sql: Sql, batch: Batch) -> Receipt:
    """What locks a live match comes last and travels with the commit, so a pause here holds up nobody.

    Every replica locks in one order: tickets, setups, matches by number, and then inputs by match.
    """
    unleased = _unleased(sql, batch) if batch.leased else set()
    created = _create(sql, batch.creations, batch.driver) if batch.creations else {}
    if batch.leased and time.monotonic() - batch.made_at > MAX_TIMEOUT_DELAY_SECONDS:
        unleased = set(batch.leased)
    if batch.grants:
        numbers = sorted({*batch.grants, *(summary.number for summary in batch.summaries)})
        lock = "UPDATE matches SET tokens = tokens FROM given WHERE number = wanted"
        sql.send_with("wanted", [(number,) for number in numbers], lock)
    _summarize(sql, batch)
    rows = [row for row in batch.inputs if row[0] not in unleased] if unleased else batch.inputs
    conflicts = unleased | (sql if batch.grants else sql.last()).append_inputs(rows)
    for number, grant in batch.grants.items():
        if number not in conflicts:
            add_tokens(sql, number, {grant.token_hash: grant.seat})
            _add_owners(sql, [(grant.player_id, number)] if grant.player_id else [])
    return Receipt(conflicts, unleased, created, sql.now_ms())


def add_tokens(sql: Sql, number: int, fresh: Tokens) -> Tokens:
    """Returns the match's tokens now. A seat's oldest make way for new ones."""
    # An update, to lock the row on every database.
    stored = sql.run("UPDATE matches SET tokens = tokens WHERE number = ? RETURNING tokens", number)
    pairs = [*(json.loads(stored[0][0]) if stored else []), *fresh.items()]
    seats = [seat for _, seat in pairs]
    kept = [pair for place, pair in enumerate(pairs) if seats[place:].count(pair[1]) <= MAX_TOKENS_PER_SEAT]
    sql.send("UPDATE matches SET tokens = ? WHERE number = ?", json.dumps(kept), number)
    return dict(kept)


def _unleased(sql: Sql, batch: Batch) -> set[int]:
    held = sql.run_with(
        "wanted",
        [(number,) for number in batch.leased],
        "SELECT number FROM given CROSS JOIN matches CROSS JOIN leases WHERE number = wanted"
        " AND matches.driver = ? AND leases.driver = matches.driver AND expires_ms > ?",
        batch.driver,
        NOW,
    )
    return set(batch.leased) - {number for (number,) in held}


def _create(sql: Sql, creations: list[NewMatch], driver: str) -> dict[str, int]:
    creations = [new for new in creations if not new.tickets or _take_tickets(sql, new)]
    if not creations:
        return {}
    for digest, body in sorted({new.setup_digest: new.setup for new in creations}.items()):
        sql.send("INSERT INTO setups VALUES (?, ?) ON CONFLICT DO NOTHING", digest, body)
    plain = "id, setup, terms, secret, commitment, no_spectators, creator, start_limit_ms, tokens, state"
    rows = [
        (
            *(new.id, new.setup_digest, new.terms, new.secret, new.commitment, int(new.no_spectators)),
            *(new.creator, new.start_limit_ms, json.dumps(list(new.tokens.items())), new.state),
            *(new.request or "", new.deal or ""),
        )
        for new in creations
    ]
    created: dict[str, int] = dict(
        sql.run_with(
            f"{plain}, request, deal",
            rows,
            f"INSERT INTO matches ({plain}, request, deal, created_ms, driver)"
            f" SELECT {plain}, nullif(request, ''), nullif(deal, ''), ?, ? FROM given WHERE true"
            " ON CONFLICT DO NOTHING RETURNING id, number",
            NOW,
            driver,
        )
    )
    _add_owners(
        sql, [(owner, created[new.id]) for new in creations if new.id in created for owner in new.owners]
    )
    return created


def _take_tickets(sql: Sql, new: NewMatch) -> bool:
    for seat, ticket in sorted(enumerate(new.tickets), key=lambda pair: pair[1]):
        taken = sql.run(
            "UPDATE tickets SET match_id = ?, seat = ? WHERE number = ? AND match_id IS NULL"
            " AND expires_ms > ? RETURNING pool",
            *(new.id, seat, ticket, NOW),
        )
        if not taken:
            sql.send_with(
                "wanted",
                [(number,) for number in new.tickets],
                "UPDATE tickets SET match_id = NULL, seat = NULL FROM given"
                " WHERE number = wanted AND match_id = ?",
                new.id,
            )
            return False
    sql.notify(Topic.POOL, taken[0])
    return True


def _add_owners(sql: Sql, rows: Sequence[tuple[str, int]]) -> None:
    if rows:
        sql.send_with(
            "player, number", rows, "INSERT INTO owners SELECT * FROM given WHERE true ON CONFLICT DO NOTHING"
        )
        sql.notify(Topic.PLAYER, sorted({player for player, _ in rows}))


def _summarize(sql: Sql, batch: Batch) -> None:
    sql.send_with(
        "wanted, inputs, new_state, new_seats, new_result",
        sorted(batch.summaries),
        "UPDATE matches SET summarized = inputs, state = new_state,"
        " claimed_seats = nullif(new_seats, ''),"
        " result = nullif(new_result, ''), ended_ms = CASE WHEN new_result <> '' THEN ? END"
        " FROM given WHERE number = wanted AND summarized < inputs",
        NOW,
    )
    sql.send_with(
        "player, number",
        sorted(batch.released),
        "DELETE FROM owners WHERE (player_id, match_number) IN (SELECT player, number FROM given)",
    )
