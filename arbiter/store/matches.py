"""Stored matches: their headers, inputs and tokens, and who drives them."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Final, TypeAlias

from arbiter.store.commit import add_tokens, commit
from arbiter.store.database import NOW, Database, Row, Sql
from arbiter.store.rows import Batch, Hold, Receipt, StoredInput, StoredMatch, Tokens

Loaded: TypeAlias = list[tuple[StoredMatch, list[StoredInput]]]

MAX_ADOPTED: Final = 1000
SWEEP_ROWS: Final = 1000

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
_COLUMNS: Final = (
    "number, id, setup, terms, secret, commitment, no_spectators, creator, deal, start_limit_ms, tokens,"
    " created_ms, state, claimed_seats, result"
)


class MatchStore:
    """Every method raises StoreError when the database fails."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def commit(self, batch: Batch) -> Receipt:
        return await self._database.write(lambda sql: commit(sql, batch))

    async def add_tokens(self, number: int, fresh: Tokens) -> Tokens:
        return await self._database.write(lambda sql: add_tokens(sql, number, fresh))

    async def tokens(self, number: int) -> Tokens:
        rows = await self._database.read(
            lambda sql: sql.last().run("SELECT tokens FROM matches WHERE number = ?", number)
        )
        return dict(json.loads(rows[0][0])) if rows else {}

    async def setup(self, digest: str) -> str | None:
        rows = await self._database.read(
            lambda sql: sql.last().run("SELECT body FROM setups WHERE digest = ?", digest)
        )
        return rows[0][0] if rows else None

    async def id_of_request(self, request: str) -> str | None:
        rows = await self._database.read(
            lambda sql: sql.last().run("SELECT id FROM matches WHERE request = ?", request)
        )
        return rows[0][0] if rows else None

    async def load(self, ids: Sequence[str]) -> Loaded:
        """Those of the matches that exist, each with all its inputs."""

        def work(sql: Sql) -> Loaded:
            rows = sql.last().run_with(
                "wanted",
                [(id,) for id in ids],
                f"SELECT {_COLUMNS}, ? - created_ms,"
                f" (SELECT {sql.lines_of(_LINE)} FROM inputs WHERE match_number = number)"
                " FROM given CROSS JOIN matches WHERE id = wanted",
                NOW,
            )
            now_ms = sql.now_ms() if rows else 0
            return [(StoredMatch(*row), _parse_all(text, now_ms) if text else []) for *row, text in rows]

        return await self._database.read(work)

    async def inputs_from(self, heads: Sequence[tuple[int, int]]) -> dict[int, list[StoredInput]]:
        """For each (match, index), the inputs from that index on, if there are any."""
        return await self._database.read(lambda sql: _inputs_from(sql, heads))

    async def page(self, before: int, size: int, state: str | None, with_hidden: bool) -> list[StoredMatch]:
        """Newest first, from the match numbered below `before`."""
        where = "" if with_hidden else " AND no_spectators = 0"
        where += " AND state = ?" if state else ""
        statement = f"SELECT {_COLUMNS} FROM matches WHERE number < ?{where} ORDER BY number DESC LIMIT ?"
        params = (before, state, size) if state else (before, size)
        return [
            StoredMatch(*row)
            for row in await self._database.read(lambda sql: sql.last().run(statement, *params))
        ]

    async def page_of_player(self, player_id: str, before: int, size: int) -> list[StoredMatch]:
        """The player's unfinished matches, newest first."""
        statement = (
            f"SELECT {_COLUMNS} FROM owners CROSS JOIN matches WHERE player_id = ? AND match_number < ?"
            " AND number = match_number AND result IS NULL ORDER BY match_number DESC LIMIT ?"
        )
        rows = await self._database.read(lambda sql: sql.last().run(statement, player_id, before, size))
        return [StoredMatch(*row) for row in rows]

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

    async def hold(self, driver: str, lease_ms: int) -> Hold:
        """Renews the lease, and adopts up to MAX_ADOPTED matches of a driver whose lease has run out."""

        def work(sql: Sql) -> Hold:
            sql.send("DELETE FROM leases WHERE expires_ms < ? - 3600000", NOW)
            leases: dict[str, int] = dict(sql.run("SELECT driver, expires_ms - ? FROM leases", NOW))
            sql.send(
                "INSERT INTO leases VALUES (?, ? + ?)"
                " ON CONFLICT (driver) DO UPDATE SET expires_ms = excluded.expires_ms",
                *(driver, NOW, lease_ms),
            )
            gone = sql.run(_ORPHANING_DRIVER, NOW)
            adopted = sql.last().run(_ADOPT, driver, *gone[0], *gone[0], MAX_ADOPTED) if gone else []
            return Hold(leases.pop(driver, 0) <= 0, [id for (id,) in adopted], leases)

        return await self._database.write(work)

    async def release(self, driver: str) -> None:
        """Gives up the lease, so that another replica need not wait for it to run out."""
        await self._database.write(lambda sql: sql.last().run("DELETE FROM leases WHERE driver = ?", driver))

    async def delete_ended(self, age_ms: int, limit: int) -> int:
        """Deletes up to `limit` matches that ended over `age_ms` ago, and returns how many.

        A match that its tournament has yet to count is kept.
        """

        def work(sql: Sql) -> int:
            old = sql.run(
                "SELECT number FROM matches WHERE ended_ms < ? - ? AND NOT EXISTS"
                " (SELECT 1 FROM fixtures WHERE request = matches.request AND fixtures.result IS NULL)"
                " ORDER BY ended_ms LIMIT ?",
                *(NOW, age_ms, limit),
            )
            sql.send_with("old", old, "DELETE FROM matches WHERE number IN (SELECT old FROM given)")
            sql.send_with("old", old, "DELETE FROM inputs WHERE match_number IN (SELECT old FROM given)")
            return len(old)

        return await self._database.write(work)

    async def delete_unused_setups(self) -> None:
        """Deletes the setups that no match or tournament has, a few at a time.

        An index on the matches' setups would cost every creation, so this reads the matches instead,
        newest first, until it has met every setup.
        """
        rows = await self._database.read(
            lambda sql: sql.last().run("SELECT digest FROM setups EXCEPT SELECT setup FROM tournaments")
        )
        unused = {digest for (digest,) in rows}
        newest = below = await self._database.write(self._newest_number) if unused else 0
        while unused and (met := await self._database.read(partial(_setups_up_to, number=below))):
            unused -= met.keys()
            below = min(met.values()) - 1
        while unused:
            some = [(unused.pop(),) for _ in range(min(len(unused), SWEEP_ROWS))]
            await self._database.write(partial(self._delete_setups, digests=some, read_up_to=newest))

    def _newest_number(self, sql: Sql) -> int:
        """Every match that has yet to be committed will have a higher number."""
        self._hold_off_creations(sql)
        return int(sql.last().run("SELECT coalesce(max(number), 0) FROM matches")[0][0])

    def _delete_setups(self, sql: Sql, digests: Sequence[Row], read_up_to: int) -> None:
        self._hold_off_creations(sql)
        sql.send_with(
            "unused",
            digests,
            "DELETE FROM setups WHERE digest IN (SELECT unused FROM given"
            " EXCEPT SELECT setup FROM matches WHERE number > ? EXCEPT SELECT setup FROM tournaments)",
            read_up_to,
        )

    def _hold_off_creations(self, sql: Sql) -> None:
        # A creation begins by inserting its setup, which locks the table even if the row is there.
        if self._database.shared:
            sql.send("LOCK TABLE setups IN SHARE ROW EXCLUSIVE MODE")


def _setups_up_to(sql: Sql, number: int) -> dict[str, int]:
    """The setups of a page of matches, each with the lowest number that has it."""
    page = "SELECT number, setup FROM matches WHERE number <= ? ORDER BY number DESC LIMIT ?"
    statement = f"SELECT setup, min(number) FROM ({page}) AS page GROUP BY setup"
    return dict(sql.last().run(statement, number, SWEEP_ROWS))


def _inputs_from(sql: Sql, heads: Sequence[tuple[int, int]]) -> dict[int, list[StoredInput]]:
    rows = sql.last().run_with(
        "wanted, head",
        heads,
        f"SELECT wanted, {sql.lines_of(_LINE)} FROM given CROSS JOIN inputs"
        " WHERE match_number = wanted AND position >= head GROUP BY wanted",
    )
    now_ms = sql.now_ms() if rows else 0
    return {number: _parse_all(text, now_ms) for number, text in rows}


def _parse_all(text: str, now_ms: int) -> list[StoredInput]:
    return sorted(_parse(line, now_ms) for line in text.split("\n"))


def _parse(text: str, now_ms: int) -> StoredInput:
    try:
        position, at_ms, line = text.split(" ", 2)
        return StoredInput(int(position), line, max(0, now_ms - int(at_ms)))
    except ValueError:
        # A damaged row fails its own match's replay, and not the read of all the others.
        return StoredInput(-1, text, 0)
