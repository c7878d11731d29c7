"""Stored matches: their headers, inputs and tokens, and who drives them."""

import json
from collections.abc import Sequence
from typing import Final

from arbiter.store.commit import add_tokens, commit
from arbiter.store.database import NOW, Database, Sql
from arbiter.store.feed import Cursor, FeedPage, Gap, note_deleted, read_feed
from arbiter.store.heads import HEAD_COLUMNS, HEAD_IS_STORED, Head, Loss
from arbiter.store.history import MatchFilter, MatchPage, read_page
from arbiter.store.rows import MATCH_COLUMNS, Batch, Receipt, Renewal, StoredInput, StoredMatch, Tokens
from arbiter.store.setups import delete_unused_setups, read_setup

MAX_ADOPTED: Final = 1000
PAGE_INPUTS: Final = 500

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
_LINE: Final = "position || ' ' || at_ms || ' ' || line"


class MatchStore:
    """Every method raises StoreError when the database fails."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def commit(self, batch: Batch) -> Receipt:
        return await self._database.write(lambda sql: commit(sql, batch))

    async def add_tokens(self, id: str, fresh: Tokens) -> Tokens:
        return await self._database.write(lambda sql: add_tokens(sql, id, fresh))

    async def tokens(self, id: str) -> Tokens:
        rows = await self._database.read(
            lambda sql: sql.last().run("SELECT tokens FROM matches WHERE id = ?", id)
        )
        return dict(json.loads(rows[0][0])) if rows else {}

    async def setup(self, digest: str) -> str | None:
        return await self._database.read(lambda sql: read_setup(sql, digest))

    async def id_of_request(self, request: str) -> str | None:
        rows = await self._database.read(
            lambda sql: sql.last().run("SELECT id FROM matches WHERE request = ?", request)
        )
        return rows[0][0] if rows else None

    async def load(self, ids: Sequence[str]) -> list[tuple[StoredMatch, list[StoredInput]]]:
        """Those of the matches that exist, each with its first PAGE_INPUTS inputs."""

        def work(sql: Sql) -> list[tuple[StoredMatch, list[StoredInput]]]:
            rows = sql.last().run_with(
                "wanted",
                [(id,) for id in ids],
                f"SELECT {MATCH_COLUMNS}, ? - created_ms,"
                f" (SELECT {sql.lines_of(_LINE)} FROM inputs WHERE match_number = number"
                f" AND position < {PAGE_INPUTS}) FROM given CROSS JOIN matches WHERE id = wanted",
                NOW,
            )
            now_ms = sql.now_ms() if rows else 0
            return [(StoredMatch(*row), _parse_all(text, now_ms) if text else []) for *row, text in rows]

        return await self._database.read(work)

    async def rows(self, ids: Sequence[str]) -> list[StoredMatch]:
        statement = f"SELECT {MATCH_COLUMNS} FROM given CROSS JOIN matches WHERE id = wanted"
        wanted = [(id,) for id in ids]
        rows = await self._database.read(lambda sql: sql.last().run_with("wanted", wanted, statement))
        return [StoredMatch(*row) for row in rows]

    async def inputs_page(self, head: Head) -> list[StoredInput] | None:
        """Up to PAGE_INPUTS inputs that follow the head, or None if the store no longer holds the head."""

        def work(sql: Sql) -> list[StoredInput] | None:
            rows = sql.last().run_with(
                HEAD_COLUMNS,
                [head],
                f"SELECT (SELECT {sql.lines_of(_LINE)} FROM inputs WHERE match_number = head_number"
                f" AND position >= head_inputs AND position < head_inputs + {PAGE_INPUTS})"
                f" FROM given WHERE {HEAD_IS_STORED}",
            )
            if not rows:
                return None
            return _parse_all(rows[0][0], sql.now_ms()) if rows[0][0] else []

        return await self._database.read(work)

    async def inputs_after(self, heads: Sequence[Head]) -> dict[Head, list[StoredInput] | Loss]:
        """For each head, the inputs that follow it, if there are any; or what the store has lost."""

        def work(sql: Sql) -> dict[Head, list[StoredInput] | Loss]:
            rows = sql.last().run_with(
                HEAD_COLUMNS,
                heads,
                f", answers AS MATERIALIZED (SELECT *, CASE WHEN {HEAD_IS_STORED} THEN"
                f" (SELECT {sql.lines_of(_LINE)} FROM inputs"
                " WHERE match_number = head_number AND position >= head_inputs)"
                f" ELSE coalesce((SELECT '{Loss.INPUTS}' FROM matches WHERE id = head_id), '{Loss.MATCH}')"
                " END AS answer FROM given) SELECT * FROM answers WHERE answer IS NOT NULL",
            )
            return {
                (id, number, inputs, ms): Loss(text) if text.isalpha() else _parse_all(text, sql.now_ms())
                for id, number, inputs, ms, text in rows
            }

        return await self._database.read(work)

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
            leases: dict[str, int] = dict(sql.run("SELECT driver, expires_ms - ? FROM leases", NOW))
            [(server_start,)] = sql.run(
                "INSERT INTO leases VALUES (?, ? + ?) ON CONFLICT (driver)"
                f" DO UPDATE SET expires_ms = excluded.expires_ms RETURNING {sql.server_start()}",
                *(driver, NOW, lease_ms),
            )
            gone = sql.run(_ORPHANING_DRIVER, NOW)
            adopted = sql.last().run(_ADOPT, driver, *gone[0], *gone[0], MAX_ADOPTED) if gone else []
            return Renewal(leases.pop(driver, 0) <= 0, [id for (id,) in adopted], leases, server_start)

        return await self._database.write(work)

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
            for table in "matches", "inputs", "tags", "invitations":
                column = "number" if table == "matches" else "match_number"
                sql.send_with("old", old, f"DELETE FROM {table} WHERE {column} IN (SELECT old FROM given)")
            if rows:
                note_deleted(sql, max(Cursor(*row[1:]) for row in rows))
            return len(rows)

        return await self._database.write(work)

    async def delete_unused_setups(self) -> None:
        await delete_unused_setups(self._database)


def _parse_all(text: str, now_ms: int) -> list[StoredInput]:
    return sorted(_parse(line, now_ms) for line in text.split("\n"))


def _parse(text: str, now_ms: int) -> StoredInput:
    try:
        position, at_ms, line = text.split(" ", 2)
        return StoredInput(int(position), line, int(at_ms), max(0, now_ms - int(at_ms)))
    except ValueError:
        # A damaged row fails its own match's replay, and not the read of all the others.
        return StoredInput(-1, text, 0, 0)
