"""Stored tournaments: their terms, pairings, fixtures and results, and who drives them."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Final, NamedTuple

from arbiter.store.database import Database, Sql, Topic
from arbiter.store.database.heads import HEAD_COLUMNS, Head
from arbiter.store.setups import add_setups

_COLUMNS: Final = (
    "number, id, fingerprint, setup, terms, secret, entrants, state, revision, changed_ms, driver, step,"
    " set_aside, created_ms, ended_ms"
)
# Callers name a tournament by its id, since a failover may give its number to another.
_OF_TOURNAMENT: Final = "tournament = (SELECT number FROM tournaments WHERE id = ?)"
_FIXTURES: Final = (
    "SELECT number, pairing, match_index, seating, result,"
    " (SELECT id FROM matches WHERE matches.request = fixtures.request) FROM fixtures"
    f" WHERE {_OF_TOURNAMENT}"
)
_UNDER_WAY: Final = "ended_ms IS NULL AND state <> 'open'"
_LEASED: Final = "SELECT driver FROM leases WHERE expires_ms > ?"


class TournamentState(StrEnum):
    OPEN = "open"
    RUNNING = "running"
    FINISHED = "finished"
    # Until it also has an end time, its driver is still winding it up.
    CANCELLED = "cancelled"


class NewTournament(NamedTuple):
    id: str
    request: str | None
    fingerprint: str
    setup_digest: str
    terms: str
    secret: str
    entrants: str


@dataclass(frozen=True, repr=False)
class StoredTournament:
    number: int
    id: str
    fingerprint: str
    setup_digest: str
    terms: str
    secret: str
    entrants: str
    state: str
    revision: int
    changed_ms: int
    driver: str
    step: int
    set_aside: int
    created_ms: int
    ended_ms: int | None
    # JSON, by entrant number: the latest report, and each round's pairings. A list leaves both out.
    report: str = ""
    draws: str = "[]"

    @property
    def revised(self) -> "Revision":
        return Revision(self.revision, self.changed_ms)


class Revision(NamedTuple):
    """What callers can see of a tournament. A failover may hand out a number again, but not its time."""

    number: int
    changed_ms: int


class TournamentVersion(NamedTuple):
    """Changes with every write that a driver must know of."""

    state: str
    driver: str
    step: int


class StoredFixture(NamedTuple):
    number: int
    pairing: int
    match: int
    seating: str
    result: str | None
    # None before the match is created, and once it is deleted.
    match_id: str | None


@dataclass
class Progress:
    """One write of a tournament's driver. It commits only if the tournament is still as `expected`."""

    expected: TournamentVersion
    # The matches that the results were read from. The store must still hold each of these too.
    match_heads: list[Head] = field(default_factory=list)
    # (request, result)
    results: list[tuple[str, str]] = field(default_factory=list)
    # (pairing, match, seating, request)
    fixtures: list[tuple[int, int, str, str]] = field(default_factory=list)
    report: str = ""
    draws: str = ""
    ended: bool = False
    # The tournament's next step. It is random, so that no write after a failover repeats one that was lost.
    step: int = field(default_factory=lambda: secrets.randbits(62))


class TournamentStore:
    """Every method raises StoreError when the database fails."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(self, new: NewTournament, setup: str, most_unfinished: int) -> StoredTournament | None:
        """The tournament, or the first one of its request. None if there is no room."""

        def work(sql: Sql) -> StoredTournament | None:
            [(unfinished,)] = sql.run("SELECT count(*) FROM tournaments WHERE ended_ms IS NULL")
            if unfinished < most_unfinished:
                add_setups(sql, {new.setup_digest: setup})
                sql.run(
                    "INSERT INTO tournaments (id, request, fingerprint, setup, terms, secret, entrants,"
                    " state, created_ms) VALUES (?, ?, ?, ?, ?, ?, ?, 'open', ?) ON CONFLICT DO NOTHING",
                    *new,
                    sql.now_ms(),
                )
            return _find(sql, "request", new.request) if new.request else _find(sql, "id", new.id)

        return await self._database.write(work)

    async def get(self, id: str) -> StoredTournament | None:
        return await self._database.read(lambda sql: _find(sql, "id", id))

    async def of_request(self, request: str) -> StoredTournament | None:
        return await self._database.read(lambda sql: _find(sql, "request", request))

    async def version(self, id: str) -> TournamentVersion | None:
        statement = "SELECT state, driver, step FROM tournaments WHERE id = ?"
        rows = await self._database.read(lambda sql: sql.run(statement, id))
        return TournamentVersion(*rows[0]) if rows else None

    async def revision(self, id: str) -> Revision | None:
        statement = "SELECT revision, changed_ms FROM tournaments WHERE id = ?"
        rows = await self._database.read(lambda sql: sql.run(statement, id))
        return Revision(*rows[0]) if rows else None

    async def page(self, before: int, size: int, state: str | None) -> list[StoredTournament]:
        where = " AND state = ?" if state else ""
        statement = f"SELECT {_COLUMNS} FROM tournaments WHERE number < ?{where} ORDER BY number DESC LIMIT ?"
        params = (before, state, size) if state else (before, size)
        rows = await self._database.read(lambda sql: sql.run(statement, *params))
        return [StoredTournament(*row) for row in rows]

    async def change(
        self,
        id: str,
        decide: Callable[[StoredTournament, int], StoredTournament],
        setups: Mapping[str, str] = {},
    ) -> StoredTournament | None:
        """Stores what `decide` makes of the locked row and the time. `setups` has any new one's text."""

        def work(sql: Sql) -> StoredTournament | None:
            add_setups(sql, setups)
            sql.run("UPDATE tournaments SET revision = revision WHERE id = ?", id)
            old = _find(sql, "id", id)
            if old is None or (new := decide(old, sql.now_ms())) == old:
                return old
            sql.run(
                "UPDATE tournaments SET entrants = ?, state = ?, driver = ?, step = ?, ended_ms = ?,"
                " setup = ?, terms = ?, revision = revision + 1, changed_ms = ? WHERE id = ?",
                *(new.entrants, new.state, new.driver, new.step, new.ended_ms),
                *(new.setup_digest, new.terms, sql.now_ms(), id),
            )
            sql.notify(Topic.TOURNAMENT, [id])
            return _find(sql, "id", id)

        return await self._database.write(work)

    async def fixtures(self, id: str, before: int, size: int) -> list[StoredFixture]:
        statement = f"{_FIXTURES} AND number < ? ORDER BY number DESC LIMIT ?"
        rows = await self._database.read(lambda sql: sql.run(statement, id, before, size))
        return [StoredFixture(*row) for row in rows]

    async def uncounted(self, id: str) -> list[StoredFixture]:
        rows = await self._database.read(lambda sql: sql.run(f"{_FIXTURES} AND result IS NULL", id))
        return [StoredFixture(*row) for row in rows]

    async def results(self, id: str, after: int, size: int) -> dict[int, str]:
        """A page of results by fixture number, oldest first."""
        statement = (
            f"SELECT number, result FROM fixtures WHERE {_OF_TOURNAMENT} AND number > ?"
            " AND result IS NOT NULL ORDER BY number LIMIT ?"
        )
        rows = await self._database.read(lambda sql: sql.run(statement, id, after, size))
        return {row[0]: row[1] for row in rows}

    async def save(self, tournament: StoredTournament, progress: Progress) -> bool:
        return await self._database.write(lambda sql: _save(sql, tournament, progress))

    async def adopt(self, driver: str) -> list[str]:
        """Adopts the tournaments whose driver has no lease, and returns the ids of all that are ours."""
        orphaned = f"{_UNDER_WAY} AND driver NOT IN ({_LEASED}) AND ? IN ({_LEASED})"

        def look(sql: Sql) -> tuple[bool, list[str]]:
            now_ms = sql.now_ms()
            ours = sql.run(
                f"SELECT id FROM tournaments WHERE {_UNDER_WAY} AND driver = ? AND set_aside = 0", driver
            )
            orphans = sql.run(f"SELECT 1 FROM tournaments WHERE {orphaned}", now_ms, driver, now_ms)
            return bool(orphans), [id for (id,) in ours]

        def take_orphans(sql: Sql) -> list[str]:
            # One that was set aside gets another try, since it may have been repaired.
            now_ms = sql.now_ms()
            rows = sql.run(
                "UPDATE tournaments SET driver = ?, step = step + 1, revision = revision + set_aside,"
                f" set_aside = 0 WHERE {orphaned} RETURNING id",
                *(driver, now_ms, driver, now_ms),
            )
            return [id for (id,) in rows]

        orphans, ours = await self._database.read(look)
        return ours + await self._database.write(take_orphans) if orphans else ours

    async def set_aside(self, id: str, driver: str) -> None:
        """One that has been cancelled ends here, since nobody can wind it up."""

        def work(sql: Sql) -> None:
            sql.run(
                "UPDATE tournaments SET set_aside = 1, revision = revision + 1, ended_ms = CASE"
                " WHEN state = 'cancelled' THEN CAST(? AS BIGINT) END"
                " WHERE id = ? AND driver = ? AND ended_ms IS NULL",
                *(sql.now_ms(), id, driver),
            )
            sql.notify(Topic.TOURNAMENT, [id])

        await self._database.write(work)

    async def delete_ended(self, age_ms: int, limit: int) -> bool:
        """Deletes up to `limit` rows of a tournament that ended over `age_ms` ago. False if none did."""

        def work(sql: Sql) -> bool:
            old = sql.run("SELECT number FROM tournaments WHERE ended_ms < ? LIMIT 1", sql.now_ms() - age_ms)
            for (number,) in old:
                deleted = sql.run(
                    "DELETE FROM fixtures WHERE number IN"
                    " (SELECT number FROM fixtures WHERE tournament = ? LIMIT ?) RETURNING 1",
                    *(number, limit),
                )
                if len(deleted) < limit:
                    sql.run("DELETE FROM tournaments WHERE number = ?", number)
            return bool(old)

        return await self._database.write(work)


def _find(sql: Sql, column: str, value: str) -> StoredTournament | None:
    rows = sql.run(f"SELECT {_COLUMNS}, report, draws FROM tournaments WHERE {column} = ?", value)
    return StoredTournament(*rows[0]) if rows else None


def _save(sql: Sql, tournament: StoredTournament, progress: Progress) -> bool:
    expected, heads = progress.expected, progress.match_heads
    stored = sql.run_with(HEAD_COLUMNS, heads, f"SELECT 1 FROM given WHERE {sql.head_is_stored()}")
    if len(stored) < len(heads):
        return False
    stepped = sql.run(
        "UPDATE tournaments SET step = ?"
        " WHERE id = ? AND state = ? AND driver = ? AND step = ? AND ended_ms IS NULL RETURNING number",
        *(progress.step, tournament.id, expected.state, expected.driver, expected.step),
    )
    if not stepped:
        return False
    [(number,)] = stepped
    if progress.results:
        sql.run_with(
            "wanted, new_result",
            progress.results,
            "UPDATE fixtures SET result = new_result FROM given WHERE request = wanted AND result IS NULL",
        )
    if progress.fixtures:
        columns = "pairing, match_index, seating, request"
        sql.run_with(
            columns,
            progress.fixtures,
            f"INSERT INTO fixtures (tournament, {columns}) SELECT ?, {columns} FROM given",
            number,
        )
    if progress.draws:
        sql.run("UPDATE tournaments SET draws = ? WHERE number = ?", progress.draws, number)
    if progress.report:
        statement = (
            "UPDATE tournaments SET report = ?, revision = revision + 1, changed_ms = ? WHERE number = ?"
        )
        sql.run(statement, progress.report, sql.now_ms(), number)
        sql.notify(Topic.TOURNAMENT, [tournament.id])
    if progress.ended:
        state = TournamentState.FINISHED if expected.state == TournamentState.RUNNING else expected.state
        statement = "UPDATE tournaments SET state = ?, ended_ms = ? WHERE number = ?"
        sql.run(statement, str(state), sql.now_ms(), number)
        # Those that are left never became matches.
        sql.run("DELETE FROM fixtures WHERE tournament = ? AND result IS NULL", number)
    return True
