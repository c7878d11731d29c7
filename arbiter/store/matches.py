"""Stored matches: their headers, inputs and tokens, and who drives them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import count, takewhile
from typing import Final, TypeAlias

from arbiter.store.commit import add_tokens, commit
from arbiter.store.damage import drop_strays, write_off
from arbiter.store.database import NOW, Database, Row, Sql, Topic
from arbiter.store.database.heads import Head, Loss
from arbiter.store.database.input_text import DAMAGED, TimedInput
from arbiter.store.database.tallies import fold_tallies
from arbiter.store.feed import Cursor, FeedPage, Gap, note_deleted, read_feed
from arbiter.store.history import MatchFilter, MatchPage, read_page
from arbiter.store.rows import (
    MATCH_COLUMNS,
    Batch,
    Damaged,
    Receipt,
    Renewal,
    StoredInput,
    StoredMatch,
    Tokens,
)
from arbiter.store.setups import delete_unused_setups, read_setup

MAX_ADOPTED: Final = 1000
PAGE_INPUTS: Final = 500
_ALL_INPUTS: Final = 2**40
_LOADED_COLUMNS: Final = (
    f"? - created_ms, (SELECT inputs FROM input_counts WHERE match_number = number), {MATCH_COLUMNS}"
)

# A match, with its first PAGE_INPUTS inputs.
Loaded: TypeAlias = tuple[StoredMatch, list[StoredInput]]

# It hops along the index from one driver to the next, so its cost does not grow with their matches.
_ORPHANING_DRIVER: Final = (
    "WITH RECURSIVE drivers (name) AS (SELECT min(driver) FROM matches WHERE ended_ms IS NULL UNION ALL"
    " SELECT (SELECT min(driver) FROM matches WHERE ended_ms IS NULL AND driver > name)"
    " FROM drivers WHERE name IS NOT NULL)"
    " SELECT name FROM drivers WHERE name IS NOT NULL"
    " AND NOT EXISTS (SELECT 1 FROM leases WHERE driver = name AND expires_ms > ?) LIMIT 1"
)
# The driver is checked again, outside the index, for when another replica adopts at the same moment.
_ADOPT: Final = (
    "UPDATE matches SET driver = ? WHERE driver || '' = ? AND number IN"
    " (SELECT number FROM matches WHERE driver = ? AND ended_ms IS NULL LIMIT ?) RETURNING id"
)


class MatchStore:
    """Every method raises StoreError when the database fails."""

    def __init__(self, database: Database) -> None:
        self._database = database
        # This process has written tallies since it last folded them.
        self.has_tallies = False

    async def commit(self, batch: Batch) -> Receipt:
        self.has_tallies |= bool(batch.inputs)
        return await self._database.write(lambda sql: commit(sql, batch))

    async def add_tokens(self, id: str, fresh: Tokens) -> Tokens:
        return await self._database.write(lambda sql: add_tokens(sql, id, fresh))

    async def tokens(self, id: str) -> Tokens:
        """A damaged match has none, since one could open another seat."""
        for row in await self.rows([id]):
            with suppress(Damaged):
                row.check()
                return dict(json.loads(row.tokens))
        return {}

    async def setup(self, digest: str) -> str:
        """Raises Damaged."""
        return await self._database.read(lambda sql: read_setup(sql, digest))

    async def id_of_request(self, request: str) -> str | None:
        rows = await self._database.read(
            lambda sql: sql.last().run("SELECT id FROM matches WHERE request = ?", request)
        )
        return rows[0][0] if rows else None

    async def load(self, ids: Sequence[str]) -> list[Loaded]:
        """Those of the matches that exist."""
        statement = f"SELECT {_LOADED_COLUMNS} FROM given CROSS JOIN matches WHERE id = wanted"
        wanted = [(id,) for id in ids]
        return await self._database.read(
            lambda sql: _load(sql, sql.run_with("wanted", wanted, statement, NOW))
        )

    async def load_after(self, number: int, size: int) -> list[Loaded]:
        """The matches that come next by number."""
        statement = f"SELECT {_LOADED_COLUMNS} FROM matches WHERE number > ? ORDER BY number LIMIT ?"
        return await self._database.read(lambda sql: _load(sql, sql.run(statement, NOW, number, size)))

    async def rows(self, ids: Sequence[str]) -> list[StoredMatch]:
        statement = f"SELECT {MATCH_COLUMNS} FROM given CROSS JOIN matches WHERE id = wanted"
        wanted = [(id,) for id in ids]
        rows = await self._database.read(lambda sql: sql.last().run_with("wanted", wanted, statement))
        return [StoredMatch.of(row) for row in rows]

    async def inputs_page(self, head: Head) -> list[StoredInput] | None:
        """Up to PAGE_INPUTS sound inputs that follow the head, or None if the store has lost the head."""
        found = await self._database.read(lambda sql: _inputs_after(sql, [head], PAGE_INPUTS))
        inputs = found.get(head, [])
        return None if isinstance(inputs, Loss) else _unbroken(inputs, head[2])

    async def inputs_after(self, heads: Sequence[Head]) -> dict[Head, list[StoredInput] | Loss]:
        """For each head, the inputs that follow it, if there are any; or what the store has lost.

        Inputs that are damaged do not follow on from the head, and so fail a replay.
        """
        read = partial(_inputs_after, heads=heads, most=_ALL_INPUTS)
        found = await self._database.read(read)
        doubted = [
            head[1] for head, news in found.items() if isinstance(news, Loss) or news[0][:1] == DAMAGED[:1]
        ]
        if not doubted:
            return found
        # The tallies tell damage from a failover, which loses them too, and from another match's stray row.
        await self.fold_tallies()
        await self._database.write(lambda sql: drop_strays(sql, doubted))
        return await self._database.read(read)

    async def fold_tallies(self) -> None:
        self.has_tallies = False
        while await self._database.write(fold_tallies):
            pass

    async def write_off(self, number: int) -> bool:
        """Aborts a damaged match, unless it has ended."""
        return await self._database.write(lambda sql: write_off(sql, number))

    async def damaged_among(self, ids: Sequence[str]) -> dict[str, Damaged]:
        """By id. This tests every checksum and count, but replays nothing."""
        loaded, found = await self.load(ids), {}
        sound_setups = set()
        for row, first in loaded:
            try:
                row.check()
                if row.setup_digest not in sound_setups:
                    await self.setup(row.setup_digest)
                    sound_setups.add(row.setup_digest)
                page: list[StoredInput] | None = first
                total = len(first)
                while page and len(page) == PAGE_INPUTS:
                    page = await self.inputs_page((row.id, row.number, total, page[-1].at_ms))
                    total += len(page or ())
                row.check_input_count(total)
            except Damaged as damage:
                found[row.id] = damage
        return found | {id: Damaged("its id is damaged") for id in {*ids} - {row.id for row, _ in loaded}}

    async def page(self, wanted: MatchFilter, before: int, size: int) -> MatchPage:
        """Newest first, from the match numbered below `before`."""
        return await self._database.read(lambda sql: read_page(sql, wanted, before, size))

    async def results(self, after: Cursor | None, size: int) -> FeedPage | Gap:
        return await self._database.read(lambda sql: read_feed(sql, after, size))

    async def page_of_player(self, player_id: str, before: int, size: int) -> MatchPage:
        """The player's unfinished matches, newest first."""
        statement = (
            f"SELECT {MATCH_COLUMNS} FROM owners CROSS JOIN matches WHERE player_id = ? AND match_number < ?"
            " AND number = match_number AND result IS NULL ORDER BY match_number DESC LIMIT ?"
        )
        rows = await self._database.read(lambda sql: sql.last().run(statement, player_id, before, size + 1))
        return MatchPage.of(rows, size)

    async def ids_of_player(self, player_id: str) -> list[str]:
        """The ids of the player's unfinished matches."""
        return await self._ids(
            "owners CROSS JOIN matches WHERE player_id = ? AND number = match_number", player_id
        )

    async def seat_digests(self, player_ids: Sequence[str]) -> dict[str, int]:
        """For each of the players that has unfinished matches, a number that changes when they do."""
        statement = (
            "SELECT player_id, CAST(sum(match_number) AS BIGINT) FROM given CROSS JOIN owners"
            " WHERE player_id = wanted GROUP BY player_id"
        )
        wanted = [(id,) for id in player_ids]
        return dict(await self._database.read(lambda sql: sql.last().run_with("wanted", wanted, statement)))

    async def ids_of_driver(self, driver: str) -> list[str]:
        return await self._ids("matches WHERE driver = ? AND ended_ms IS NULL", driver)

    async def _ids(self, source: str, key: str) -> list[str]:
        [(ids,)] = await self._database.read(
            lambda sql: sql.last().run(f"SELECT {sql.lines_of('id')} FROM {source}", key)
        )
        return list(ids.split("\n")) if ids else []

    async def deal_in_play(self, deal: str) -> bool:
        statement = "SELECT 1 FROM matches WHERE deal = ? AND ended_ms IS NULL LIMIT 1"
        return bool(await self._database.read(lambda sql: sql.last().run(statement, deal)))

    async def renew_lease(self, driver: str, lease_ms: int) -> Renewal:
        """Renews the lease, and adopts up to MAX_ADOPTED matches of a driver whose lease has run out."""

        def work(sql: Sql) -> Renewal:
            sql.send("DELETE FROM leases WHERE expires_ms < ? - 3600000", NOW)
            leases = _leases(sql)
            [(server_start,)] = sql.run(
                "INSERT INTO leases VALUES (?, ? + ?) ON CONFLICT (driver)"
                f" DO UPDATE SET expires_ms = excluded.expires_ms RETURNING {sql.server_start()}",
                *(driver, NOW, lease_ms),
            )
            gone = sql.run(_ORPHANING_DRIVER, NOW)
            adopted = sql.last().run(_ADOPT, driver, *gone[0], *gone[0], MAX_ADOPTED) if gone else []
            return Renewal(leases.pop(driver, 0) <= 0, [id for (id,) in adopted], leases, server_start)

        return await self._database.write(work)

    async def roll_call(self, driver: str, lease_ms: int, calling: bool) -> dict[str, int]:
        """Renews the lease unless it has run out, and returns what is left of the others, as in Renewal."""

        def work(sql: Sql) -> dict[str, int]:
            statement = "UPDATE leases SET expires_ms = ? + ? WHERE driver = ? AND expires_ms > ?"
            sql.send(statement, NOW, lease_ms, driver, NOW)
            if calling:
                sql.notify(Topic.ROLL_CALL, [driver])
            return {name: left_ms for name, left_ms in _leases(sql.last()).items() if name != driver}

        return await self._database.write(work)

    async def probe(self) -> None:
        await self._database.read(lambda sql: _leases(sql.last()))

    async def release_lease(self, driver: str) -> None:
        """Gives up the lease, so that another replica need not wait for it to run out."""
        await self._database.write(lambda sql: sql.last().run("DELETE FROM leases WHERE driver = ?", driver))

    async def delete_ended(self, age_ms: int, limit: int) -> int:
        """Deletes up to `limit` matches that ended over `age_ms` ago, and returns how many.

        A match that its tournament or the ratings have yet to count is kept.
        """

        def work(sql: Sql) -> int:
            rows = sql.run(
                "SELECT number, feed_position, ended_ms FROM matches WHERE ended_ms < ? - ?"
                " AND rating_due = 0 AND NOT EXISTS"
                " (SELECT 1 FROM fixtures WHERE request = matches.request AND fixtures.result IS NULL)"
                " ORDER BY ended_ms LIMIT ?",
                *(NOW, age_ms, limit),
            )
            old = [row[:1] for row in rows]
            for table in "matches", "inputs", "input_counts", "tags", "invitations":
                column = "number" if table == "matches" else "match_number"
                sql.send_with("old", old, f"DELETE FROM {table} WHERE {column} IN (SELECT old FROM given)")
            if rows:
                note_deleted(sql, max(Cursor(*row[1:]) for row in rows))
            return len(rows)

        return await self._database.write(work)

    async def delete_unused_setups(self) -> None:
        await delete_unused_setups(self._database)


def _load(sql: Sql, rows: list[Row]) -> list[Loaded]:
    """From rows of _LOADED_COLUMNS."""
    stored = [StoredMatch.of(row[2:], age_ms=row[0], counted_inputs=row[1] or 0) for row in rows]
    matches = {(str(match.id), match.number, 0, 0): match for match in stored}
    found = _inputs_after(sql, list(matches), PAGE_INPUTS)
    loaded = [(match, found.get(head, [])) for head, match in matches.items()]
    # PostgreSQL holds no head of a match that is written off. On SQLite, the match has just been deleted.
    return [
        (match, [] if isinstance(inputs, Loss) else _unbroken(inputs, 0))
        for match, inputs in loaded
        if not (isinstance(inputs, Loss) and sql.packs_inputs)
    ]


def _unbroken(inputs: list[StoredInput], first: int) -> list[StoredInput]:
    """Those before any gap. Whether more are owed is for `StoredMatch.check_input_count` to say."""
    positions = count(first)
    sound = (each for each in inputs if each.position >= 0)
    return list(takewhile(lambda each: each.position == next(positions), sound))


def _leases(sql: Sql) -> dict[str, int]:
    return dict(sql.run("SELECT driver, expires_ms - ? FROM leases", NOW))


def _inputs_after(sql: Sql, heads: Sequence[Head], most: int) -> dict[Head, list[StoredInput] | Loss]:
    def with_ages(inputs: list[TimedInput]) -> list[StoredInput]:
        now_ms = sql.now_ms()
        return [StoredInput(position, line, ms, max(0, now_ms - ms)) for position, ms, line in inputs]

    found = sql.inputs_after(heads, most)
    return {head: news if isinstance(news, Loss) else with_ages(news) for head, news in found.items()}
