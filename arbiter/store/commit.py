"""The group commit: the one transaction that moves matches on."""

import json
import time
from collections.abc import Sequence
from typing import Final

from arbiter.store.database import NOW, Row, Sql, Topic
from arbiter.store.database.checksums import checksum_of, seats_checksum, summary_checksum
from arbiter.store.database.heads import HEAD_COLUMNS
from arbiter.store.feed import publish
from arbiter.store.history import label_tags, player_tag
from arbiter.store.invitations import add_invitations, close_invitations, within_senders_limits
from arbiter.store.rows import HEADER_COLUMNS, Batch, NewMatch, Receipt, Tokens
from arbiter.store.setups import add_setups
from arbiter.store.tickets import seat_tickets

MAX_TOKENS_PER_SEAT: Final = 8
# A timeout that the store kept waiting this long is dropped, since the seat's action may be waiting too.
MAX_TIMEOUT_DELAY_SECONDS: Final = 1.0
# Given rows of some text and a match's id, each with the match's number in place of its id.
_WITH_NUMBERS: Final = "SELECT word, number FROM given CROSS JOIN matches WHERE id = wanted"
_NEW_COLUMNS: Final = [*HEADER_COLUMNS, "state", "summary_checksum"]
# The indexes of these two leave out a NULL.
_NEW_VALUES: Final = ", ".join(
    f"nullif({column}, '')" if column in ("request", "deal") else column for column in _NEW_COLUMNS
)


def commit(sql: Sql, batch: Batch) -> Receipt:
    """What locks a live match comes last and travels with the commit, so a pause here holds up nobody.

    Every replica locks in one order: players, tickets, setups, matches by id, inputs by match, and the feed.
    """
    unleased = _unleased(sql, batch) if batch.leased else set()
    created = _create(sql, batch.creations, batch.driver) if batch.creations else {}
    if batch.leased and time.monotonic() - batch.made_at > MAX_TIMEOUT_DELAY_SECONDS:
        unleased = set(batch.leased)
    if batch.grants:
        ids = sorted({*batch.grants, *(summary.head[0] for summary in batch.summaries)})
        lock = "UPDATE matches SET tokens = tokens FROM given WHERE id = wanted"
        sql.send_with("wanted", [(id,) for id in ids], lock)
    _summarize(sql, batch)
    rows = [row for row in batch.inputs if row[0] not in unleased] if unleased else batch.inputs
    ended = [summary.head for summary in batch.summaries if summary.result]
    conflicts = unleased | (sql if batch.grants else sql.last()).append_inputs(rows, ended)
    for id, grant in batch.grants.items():
        if id not in conflicts:
            add_tokens(sql, id, {grant.token_hash: grant.seat})
            _add_owners(sql, [(grant.player_id, id)] if grant.player_id else [])
    return Receipt(conflicts, unleased, created, sql.now_ms())


def add_tokens(sql: Sql, id: str, fresh: Tokens) -> Tokens:
    """Returns the match's tokens now. A seat's oldest make way for new ones."""
    # An update, to lock the row on every database.
    stored = sql.run("UPDATE matches SET tokens = tokens WHERE id = ? RETURNING tokens", id)
    old = stored[0][0] if stored else "[]"
    try:
        pairs = [*dict(json.loads(old)).items(), *fresh.items()]
    except (ValueError, TypeError):
        # Damage must not fail the other matches' commit.
        return fresh
    seats = [seat for _, seat in pairs]
    kept = [pair for place, pair in enumerate(pairs) if seats[place:].count(pair[1]) <= MAX_TOKENS_PER_SEAT]
    text = json.dumps(kept)
    change = checksum_of([("tokens", text)]) - checksum_of([("tokens", old)])
    sql.send("UPDATE matches SET tokens = ?, checksum = checksum + ? WHERE id = ?", text, change, id)
    return dict(kept)


def _unleased(sql: Sql, batch: Batch) -> set[str]:
    held = sql.run_with(
        "wanted",
        [(id,) for id in batch.leased],
        "SELECT id FROM given CROSS JOIN matches CROSS JOIN leases WHERE id = wanted"
        " AND matches.driver = ? AND leases.driver = matches.driver AND expires_ms > ?",
        batch.driver,
        NOW,
    )
    return set(batch.leased) - {id for (id,) in held}


def _create(sql: Sql, creations: list[NewMatch], driver: str) -> dict[str, int]:
    creations = within_senders_limits(sql, creations)
    creations = seat_tickets(sql, creations)
    if not creations:
        return {}
    add_setups(sql, {new.setup_digest: new.setup for new in creations})
    columns = ", ".join(_NEW_COLUMNS)
    created: dict[str, int] = dict(
        sql.run_with(
            f"{columns}, header_checksum",
            [_new_row(new) for new in creations],
            f", numbered AS MATERIALIZED (SELECT *, {sql.next_match_number()} AS new_number FROM given)"
            f" INSERT INTO matches ({columns}, rating_due, number, checksum, created_ms, driver)"
            f" SELECT {_NEW_VALUES}, rated, new_number, header_checksum + new_number + ?, ?, ?"
            " FROM numbered WHERE true ON CONFLICT DO NOTHING RETURNING id, number",
            NOW,
            NOW,
            driver,
        )
    )
    creations = [new for new in creations if new.id in created]
    _add_owners(sql, [(owner, new.id) for new in creations for owner in new.owners])
    _add_tags(sql, [(tag, new.id) for new in creations for tag in label_tags(new.options.labels)])
    add_invitations(sql, creations, created)
    return created


def _new_row(new: NewMatch) -> Row:
    """Its _NEW_COLUMNS, and what its checksum has of them."""
    header = (
        *(new.id, new.game, new.setup_digest, new.terms, new.secret, new.commitment),
        *(json.dumps(list(new.tokens.items())), new.request, *new.options.dump()),
    )
    checksum = checksum_of(zip(HEADER_COLUMNS, header, strict=True))
    return (*header, new.state, summary_checksum(0, 0, new.state, ""), checksum)


def _add_owners(sql: Sql, rows: Sequence[tuple[str, str]]) -> None:
    """Each row is a player's id and a match's."""
    if rows:
        sql.send_with("word, wanted", rows, f"INSERT INTO owners {_WITH_NUMBERS} ON CONFLICT DO NOTHING")
        _add_tags(sql, [(player_tag(player), id) for player, id in rows])
        sql.notify(Topic.PLAYER, sorted({player for player, _ in rows}))


def _add_tags(sql: Sql, rows: Sequence[tuple[str, str]]) -> None:
    sql.send_with("word, wanted", rows, f"INSERT INTO tags {_WITH_NUMBERS} ON CONFLICT DO NOTHING")


def _summarize(sql: Sql, batch: Batch) -> None:
    summaries = sorted(batch.summaries)
    sql.send_with(
        f"{HEAD_COLUMNS}, new_state, new_seats, new_result, new_checksum, new_seats_checksum",
        [
            (
                *head,
                state,
                seats,
                result,
                summary_checksum(head[2], head[3], state, result),
                seats_checksum(seats),
            )
            for head, state, seats, result in summaries
        ],
        "UPDATE matches SET summarized_inputs = head_inputs, last_input_ms = head_ms, state = new_state,"
        # The copy that was summarized may still have an erased name.
        " claimed_seats = CASE WHEN erased_ms IS NULL THEN nullif(new_seats, '') ELSE claimed_seats END,"
        " seats_checksum = CASE WHEN erased_ms IS NULL THEN new_seats_checksum ELSE seats_checksum END,"
        " summary_checksum = new_checksum,"
        " result = nullif(new_result, ''), ended_ms = CASE WHEN new_result <> '' THEN ? END"
        # A match of two fixed decks ends with no input.
        " FROM given WHERE number = head_number"
        " AND (summarized_inputs < head_inputs OR (result IS NULL AND new_result <> ''))"
        f" AND {sql.head_is_stored()}",
        NOW,
    )
    sql.send_with(
        "player, wanted",
        sorted(batch.released),
        "DELETE FROM owners WHERE (player_id, match_number) IN"
        " (SELECT player, (SELECT number FROM matches WHERE id = wanted AND result IS NOT NULL) FROM given)",
    )
    close_invitations(sql, summaries)
    if ended := [summary.head[0] for summary in summaries if summary.result]:
        sql.defer(lambda sql: publish(sql, ended))
