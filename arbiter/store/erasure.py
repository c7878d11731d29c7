"""Takes a deleted player out of the store. Every step may be repeated, on any replica."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Final

from arbiter.core.refusal import Refusal
from arbiter.match.header import Seat
from arbiter.match.inputs import Claim
from arbiter.match.terms import canonical, commitment_to, without_names
from arbiter.store.database import NOW, Database, Row, Sql, Topic
from arbiter.store.database.checksums import INPUT_MODULUS, checksum_of, input_checksum, seats_checksum
from arbiter.store.history import player_tag

# The rows that go with a player: each table, and its column that holds the player's id.
PLAYER_ROWS: Final = (
    ("collections", "player_id"),
    ("invitations", "player_id"),
    ("player_keys", "player_id"),
    ("ratings", "player_id"),
    ("tickets", "player_id"),
)
# What a damaged row raises. It is shown to nobody, and must not hold up the rest of a deletion.
DAMAGE: Final = (ValueError, LookupError, TypeError, AttributeError, Refusal)
# The one key of Topic.ERASURE.
NAMES_ERASED: Final = "names"


class ErasureStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def begin(self, player_id: str, last_pass_after_ms: int) -> bool:
        """Deletes the player, and notes that its name is yet to be erased. False if it was never here."""

        def work(sql: Sql) -> bool:
            known = (
                sql.run("DELETE FROM players WHERE id = ? RETURNING 1", player_id)
                or sql.run("SELECT 1 FROM deleted_players WHERE id = ?", player_id)
                # A guest's matches outlive it.
                or sql.run("SELECT 1 FROM tags WHERE tag = ? LIMIT 1", player_tag(player_id))
            )
            if known:
                delete_rows_of(sql, [(player_id,)])
                sql.send(
                    "INSERT INTO deleted_players VALUES (?, ? + ?) ON CONFLICT DO NOTHING",
                    *(player_id, NOW, last_pass_after_ms),
                )
            return bool(known)

        return await self._database.write(work)

    async def due(self, limit: int) -> list[str]:
        """The deleted players whose last pass is due."""
        statement = "SELECT id FROM deleted_players WHERE due_ms <= ? ORDER BY due_ms LIMIT ?"
        return [id for (id,) in await self._database.read(lambda sql: sql.last().run(statement, NOW, limit))]

    async def finish(self, player_id: str) -> None:
        def work(sql: Sql) -> None:
            delete_rows_of(sql, [(player_id,)])
            sql.send("UPDATE deleted_players SET due_ms = NULL WHERE id = ?", player_id)

        await self._database.write(work)

    async def matches_left(self, player_id: str, limit: int) -> dict[str, bool]:
        """The newest matches that are still in the player's history: whether each has ended, by id."""
        statement = (
            "SELECT id, result IS NOT NULL FROM tags CROSS JOIN matches"
            " WHERE tag = ? AND number = match_number ORDER BY match_number DESC LIMIT ?"
        )
        tag = player_tag(player_id)
        return dict(await self._database.read(lambda sql: sql.last().run(statement, tag, limit)))

    async def tournaments_of(self, player_id: str) -> list[str]:
        statement, pattern = "SELECT id FROM tournaments WHERE entrants LIKE ?", f'%"{player_id}"]%'
        return [id for (id,) in await self._database.read(lambda sql: sql.last().run(statement, pattern))]

    async def erase_names(self, player_id: str, matches: Mapping[str, Collection[int]]) -> None:
        """Empties the names of the player's seats, and takes the matches out of its history.

        Each match's id comes with any seats that stand for the player, but that it does not own.
        """

        def work(sql: Sql) -> None:
            rows = sql.run_with(
                "wanted",
                [(id,) for id in sorted(matches)],
                # An update, to lock the rows on every database.
                "UPDATE matches SET tokens = tokens FROM given WHERE id = wanted"
                " RETURNING id, number, terms, secret, commitment",
            )
            for id, *row in rows:
                with suppress(*DAMAGE):
                    _erase_from_match(sql, row, player_id, matches[id])
            sql.send_with(
                "done",
                [(number,) for _, number, *_ in rows],
                "DELETE FROM tags WHERE tag = ? AND match_number IN (SELECT done FROM given)",
                player_tag(player_id),
            )
            sql.notify(Topic.ERASURE, [NAMES_ERASED])

        await self._database.write(work)

    async def erased_since(self, since_ms: int | None) -> tuple[list[str], int]:
        """The ids of the matches that have lost a name since then, and the time now."""

        def work(sql: Sql) -> tuple[list[str], int]:
            statement = f"SELECT {sql.lines_of('id')} FROM matches WHERE erased_ms >= ?"
            [(ids,)] = sql.last().run(statement, NOW if since_ms is None else since_ms)
            return ids.split("\n") if ids else [], sql.now_ms()

        return await self._database.read(work)

    async def drop_old_pages(self) -> bool:
        return await self._database.drop_old_pages()


def delete_rows_of(sql: Sql, player_ids: Sequence[Row]) -> None:
    for table, column in PLAYER_ROWS:
        sql.send_with("gone", player_ids, f"DELETE FROM {table} WHERE {column} IN (SELECT gone FROM given)")


def _erase_from_match(sql: Sql, row: Sequence[Any], player_id: str, unowned: Collection[int]) -> None:
    """A seat's name is in the terms and, if it was invited, in its claim and the summary too."""
    number, text, secret, commitment = row
    terms, old_checksum = json.loads(text), checksum_of([("terms", text), ("commitment", commitment)])
    dealt = [Seat(*seat) for seat in terms["seats"]]
    claims = _claims(sql, number, len(dealt)) if any(seat.invited for seat in dealt) else []
    seats = list(dealt)
    for _, _, claim in claims:
        seats[claim.seat] = Seat(claim.name or dealt[claim.seat].name, "", claim.player_id)
    named = [
        place
        for place, seat in enumerate(seats)
        # A tournament calls a player with no name by its id.
        if (seat.player_id == player_id or place in unowned) and seat.name not in ("", player_id)
    ]
    if not named:
        return
    for place in named:
        seats[place] = replace(seats[place], name="")
    erased = without_names(terms, named)
    # Where a name had no seal, the commitment would confirm a guess at it. A damaged one must stay damaged.
    with suppress(*DAMAGE):
        if commitment == commitment_to(terms, bytes.fromhex(secret)):
            commitment = commitment_to(erased, bytes.fromhex(secret))
    claimed = json.dumps([seat.plain for seat in seats]) if claims else None
    text = canonical(erased)
    change = checksum_of([("terms", text), ("commitment", commitment)]) - old_checksum
    sql.send(
        "UPDATE matches SET terms = ?, commitment = ?, checksum = checksum + ?, claimed_seats = ?,"
        " seats_checksum = ?, erased_ms = ? WHERE number = ?",
        *(text, commitment, change, claimed, seats_checksum(claimed), NOW, number),
    )
    for position, old, claim in claims:
        if claim.seat in named:
            new = replace(claim, name="").line()
            change = input_checksum(number, position, 0, new) - input_checksum(number, position, 0, old)
            sql.send(
                "UPDATE inputs SET line = ?, checksum = (checksum + ?) % ?"
                " WHERE match_number = ? AND position = ?",
                *(new, change % INPUT_MODULUS, INPUT_MODULUS, number, position),
            )


def _claims(sql: Sql, number: int, seat_count: int) -> list[tuple[int, str, Claim]]:
    """Each with its position and its line. Nothing comes before a claim but other seats' claims and joins."""
    rows = sql.run(
        "SELECT position, line FROM inputs WHERE match_number = ? AND position < ? AND line LIKE 'claim %'",
        *(number, 2 * seat_count),
    )
    return [(position, line, Claim.load(line)) for position, line in rows]
