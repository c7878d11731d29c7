"""Invitations that are addressed to a player. The group commit adds and closes them with their matches."""

import json
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from arbiter.match.header import Seat
from arbiter.store.database import Database, Sql
from arbiter.store.database.heads import HEAD_COLUMNS
from arbiter.store.rows import MATCH_COLUMNS, NewMatch, StoredMatch, Summary

# The most matches to which one sender may have one player invited at a time.
MAX_OPEN_FROM_SENDER: Final = 3


class StoredInvitation(NamedTuple):
    seat: int
    sender_id: str
    sender_name: str
    rematch_of: str
    match: StoredMatch

    @property
    def number(self) -> int:
        return self.match.number


class InvitationStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def addressees(self, match_id: str) -> dict[int, str]:
        """The player that each addressed seat is for, whether or not it is still open."""
        statement = (
            "SELECT seat, player_id FROM matches CROSS JOIN invitations"
            " WHERE id = ? AND match_number = number ORDER BY seat"
        )
        return dict(await self._database.read(lambda sql: sql.last().run(statement, match_id)))

    async def open_to(self, player_id: str, before: int, limit: int) -> list[StoredInvitation]:
        """One for each match, newest first, from the match numbered below `before`."""
        statement = (
            "SELECT seat, sender_id, coalesce((SELECT name FROM players WHERE players.id = sender_id), ''),"
            f" rematch_of, {MATCH_COLUMNS} FROM"
            " (SELECT match_number, min(seat) AS seat, min(sender_id) AS sender_id,"
            " min(rematch_of) AS rematch_of FROM invitations"
            " WHERE player_id = ? AND is_open = 1 AND match_number < ?"
            " GROUP BY match_number ORDER BY match_number DESC LIMIT ?) AS page"
            " CROSS JOIN matches WHERE number = match_number ORDER BY number DESC"
        )
        rows = await self._database.read(lambda sql: sql.last().run(statement, player_id, before, limit))
        return [StoredInvitation._make((*row[:4], StoredMatch.of(row[4:]))) for row in rows]


def within_senders_limits(sql: Sql, creations: list[NewMatch]) -> list[NewMatch]:
    """Leaves out each match that would give a player too many open invitations from one sender."""
    pairs = sorted({pair for new in creations for pair in _pairs(new)})
    # An update, to lock the rows on every database. Another replica then counts only after we commit.
    lock = "UPDATE players SET guest = guest WHERE id IN (SELECT addressee FROM given)"
    sql.send_with("addressee, sender", pairs, lock)
    counted = sql.run_with(
        "addressee, sender",
        pairs,
        "SELECT addressee, sender, (SELECT count(DISTINCT match_number) FROM invitations"
        " WHERE sender_id = sender AND player_id = addressee AND is_open = 1) FROM given",
    )
    counts = {(addressee, sender): count for addressee, sender, count in counted}
    kept = []
    for new in creations:
        if all(counts[pair] < MAX_OPEN_FROM_SENDER for pair in _pairs(new)):
            counts.update({pair: counts[pair] + 1 for pair in _pairs(new)})
            kept.append(new)
    return kept


def add_invitations(sql: Sql, creations: list[NewMatch], numbers: Mapping[str, int]) -> None:
    columns = "match_number, seat, player_id, sender_id, rematch_of"
    rows = [
        (numbers[new.id], seat, player_id, new.addressed.sender_id, new.addressed.rematch_of)
        for new in creations
        for seat, player_id in new.addressed.players.items()
    ]
    sql.send_with(columns, rows, f"INSERT INTO invitations ({columns}) SELECT * FROM given")


def close_invitations(sql: Sql, summaries: Sequence[Summary]) -> None:
    """Closes those whose seat is taken, or whose match is over."""
    rows = [
        (*summary.head, place)
        for summary in summaries
        if summary.claimed_seats
        for place, seat in enumerate(json.loads(summary.claimed_seats))
        if summary.result or not Seat(*seat).invited
    ]
    sql.send_with(
        f"{HEAD_COLUMNS}, closed",
        rows,
        "UPDATE invitations SET is_open = 0 WHERE (match_number, seat) IN"
        f" (SELECT head_number, closed FROM given WHERE {sql.head_is_stored()})",
    )


def _pairs(new: NewMatch) -> list[tuple[str, str]]:
    return [(player_id, new.addressed.sender_id) for player_id in new.addressed.players.values()]
