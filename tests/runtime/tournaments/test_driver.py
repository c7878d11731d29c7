"""Each match of a server tournament happens once, whatever becomes of the server or the store."""

import asyncio
import json
import os
import sqlite3
from collections import Counter
from contextlib import closing

import psutil
import pytest

from arbiter.runtime.policy import Policy
from arbiter.store.database import StoreError
from arbiter.store.tournaments import Progress, TournamentStore
from arbiter.v1 import tournament_service_pb2 as pb
from tests.runtime.tournaments.steps import (
    begin,
    create,
    ended,
    get,
    house,
    illegal,
    matches_of,
    new_player,
    playing,
)
from tests.servers import Client, eventually, refused, serving
from tests.store.filling import run

QUICK = Policy(poll_seconds=0.05)
FIELD = house("strategist", "random", "random", "strategist", "random")
SWISS = {"system": "TOURNAMENT_SYSTEM_SWISS", "matches": 6, "rounds": 4, "seed": "unbroken"}
PATIENT = {"decisionMs": 600_000}


@pytest.fixture
def stores(database, url):
    """One for each of two replicas. Sharing SQLite, they have no notifications and must poll."""
    if not database.shared:
        database.shared = True
        return database, database
    return database, url


async def test_after_kill_9_the_standings_are_those_of_an_unbroken_run(start_process, tmp_path):
    def counted():
        with closing(sqlite3.connect(tmp_path / "arbiter.db")) as database:
            return database.execute("SELECT count(result) FROM fixtures").fetchone()[0]

    process = start_process()
    async with Client(process.address) as server:
        id = await begin(server, FIELD, **SWISS)
    for at_least in 1, 20:
        await eventually(lambda at_least=at_least: counted() >= at_least, 90)
        process.kill()
        assert counted() < 48
        process = start_process()
    async with Client(process.address) as server:
        resumed, matches = await ended(server, id), await matches_of(server, id)
        everything = (await server.ListMatches(pageSize=200)).matches
        unbroken = await ended(server, await begin(server, FIELD, **SWISS))
    assert resumed.report == unbroken.report
    assert len({match.match_key for match in matches}) == len(everything) == resumed.report.matches == 48
    assert {match.match_id for match in matches} == {match.id for match in everything}


async def test_a_ledger_that_dies_with_its_process_is_read_back_in_pages(server, monkeypatch):
    monkeypatch.setattr("arbiter.runtime.tournaments.driver._RESULTS_A_PAGE", 2)
    bot, key = await new_player(server, "bot")
    id = await begin(server, [bot, *house("random", "random")], matches=5, **PATIENT)

    async def only_the_bot_is_awaited():
        return (await get(server, id)).report.matches == 5

    await eventually(only_the_bot_is_awaited)
    psutil.Process(await server.replica.ledgers.run(os.getpid)).kill()
    async with playing(server, key):
        report = (await ended(server, id)).report
    assert [row.matches for row in report.standings] == [10] * 3
    assert server.metric("arbiter_matches_started_total") == 15


async def test_a_store_that_fails_before_and_after_commits_changes_no_result(database, monkeypatch):
    write, writes = database.write, Counter()

    async def unreliable(work):
        """Of each kind of write, the second of every six is lost, and the fourth lands unconfirmed."""
        writes[work.__qualname__] += 1
        turn = writes[work.__qualname__] % 6
        result = None if turn == 2 else await write(work)
        if turn in (2, 4):
            raise StoreError("the disk is away")
        return result

    terms = {**SWISS, "clash": {}, "rounds": 3}
    async with serving(database, policy=QUICK) as server:
        unbroken = await ended(server, await begin(server, FIELD, **terms))
        id = await begin(server, FIELD, **terms)
        monkeypatch.setattr(database, "write", unreliable)
        assert (await ended(server, id)).report == unbroken.report
        assert not server.replica.background.crashed.done()
        monkeypatch.undo()
    assert sum(count for name, count in writes.items() if "TournamentStore.save" in name) >= 4
    assert await run(database, "SELECT count(*) FROM matches") == [(2 * 36,)]


async def test_any_replica_serves_any_call_and_one_takes_over_from_another(database, stores):
    async with serving(stores[0], policy=QUICK) as second:
        _, key = await new_player(second, "bot")
        async with serving(stores[1], policy=QUICK) as first:
            id = await create(first, house("random", "random"), matches=2, **PATIENT)
            await second.EnterTournament(key, tournamentId=id)
            watch = asyncio.create_task(ended(second, id))
            await first.StartTournament(tournamentId=id)
            await second.StartTournament(tournamentId=id)

            async def only_the_bot_is_awaited():
                return (await get(second, id)).report.matches == 2

            await eventually(only_the_bot_is_awaited)
            assert [replica.metric("arbiter_running_tournaments") for replica in (first, second)] == [1, 0]
        async with playing(second, key):
            last = await watch
        assert (last.state, last.report.matches) == (pb.TOURNAMENT_STATE_FINISHED, 6)
        assert not last.report.faults
    assert await run(database, "SELECT count(*) FROM matches") == [(6,)]


async def test_a_replica_cancels_the_tournament_that_another_drives(stores):
    async with serving(stores[0], policy=QUICK) as first, serving(stores[1], policy=QUICK) as second:
        absent, _ = await new_player(first, "absent")
        id = await begin(first, [absent, *house("random")], **PATIENT)
        [match] = await eventually(lambda: matches_of(second, id))
        await second.CancelTournament(tournamentId=id)
        assert (await first.view(match.match_id)).result.abort_cause
        assert await ended(second, id) == await ended(first, id)
        assert len(await matches_of(first, id)) == 1


async def test_a_driver_that_was_replaced_cannot_write(database):
    store = TournamentStore(database)
    async with serving(database) as server:
        id = await create(server, FIELD)
    await run(database, "UPDATE tournaments SET state = 'running', driver = 'old'")
    row, version = await store.get(id), await store.version(id)
    assert await store.adopt("new") == []
    await run(database, "INSERT INTO leases VALUES ('new', ?)", 2**60)
    assert await store.adopt("new") == [id]
    assert not await store.save(row, Progress(version, fixtures=[(0, 0, "[0, 1]", "request")]))
    version = await store.version(id)
    assert [await store.save(row, Progress(version)) for _ in range(2)] == [True, False]
    assert await store.uncounted(id) == []


async def test_retention_keeps_a_match_until_it_is_counted_and_later_deletes_the_tournament(database):
    async with serving(database, policy=QUICK) as server:
        bot, key = await new_player(server, "bot")
        id = await begin(server, [bot, *house("random")], matches=1, **PATIENT)
        [match] = await eventually(lambda: matches_of(server, id))
        # The tournament goes to a replica that holds its lease and does nothing.
        await run(database, "INSERT INTO leases VALUES ('idle', ?)", 2**60)
        await run(database, "UPDATE tournaments SET driver = 'idle'")
        await server.Resign(key, matchId=match.match_id)
        replica = server.replica
        await replica.sequencer.flush()
        assert await replica.store.delete_ended(-1000, 10) == 0
        await run(database, "DELETE FROM leases WHERE driver = 'idle'")
        assert (await ended(server, id)).report.standings[0].wins == 1
        assert await replica.store.delete_ended(-1000, 10) == 1
        assert [listed.match_id for listed in await matches_of(server, id)] == [match.match_id]
        still_open = await create(server, clash={})
    async with serving(database, policy=Policy(retention_seconds=0.1)) as server:

        async def only_the_open_one_is_left():
            return [t.id for t in (await server.ListTournaments()).tournaments] == [still_open]

        async def only_its_setup_is_left():
            return await run(database, "SELECT digest FROM setups") == await run(
                database, "SELECT setup FROM tournaments"
            )

        await eventually(only_the_open_one_is_left)
        await eventually(only_its_setup_is_left)
    assert await run(database, "SELECT count(*) FROM fixtures") == [(0,)]


async def test_an_unreadable_tournament_is_set_aside_and_resumes_once_repaired(database):
    async with serving(database, policy=QUICK) as server:
        bot, key = await new_player(server, "bot")
        damaged, doomed, sound = [await begin(server, [bot, *house("random")], **PATIENT) for _ in range(3)]
    await run(database, "UPDATE tournaments SET secret = 'x' || secret WHERE id = ?", damaged)
    await run(database, "UPDATE tournaments SET terms = '{' WHERE id = ?", doomed)
    async with serving(database, policy=QUICK) as server, playing(server, key, illegal):
        assert (await ended(server, sound)).report.matches == 2
        for id in damaged, doomed:
            with refused("TOURNAMENT_SET_ASIDE", "DATA_LOSS"):
                await ended(server, id)
        assert [t.id for t in (await server.ListTournaments()).tournaments] == [sound]
        assert server.metric("arbiter_tournaments_set_aside_total") == 2
        assert (await server.CancelTournament(tournamentId=doomed)).tournament.id == doomed
    assert await run(database, "SELECT id FROM tournaments WHERE ended_ms IS NULL") == [(damaged,)]
    await run(database, "UPDATE tournaments SET secret = substr(secret, 2) WHERE id = ?", damaged)
    async with serving(database, policy=QUICK) as server, playing(server, key, illegal):
        await eventually(
            lambda: run(database, "SELECT 1 FROM tournaments WHERE id = ? AND set_aside = 0", damaged)
        )
        assert (await ended(server, damaged)).report.matches == 2


async def test_after_a_failover_has_lost_its_last_steps_callers_get_what_the_store_holds(database):
    database.shared = True
    async with serving(database, policy=QUICK) as server:
        bot, _ = await new_player(server, "Zelda")
        id = await begin(server, [bot, *house("random")], matches=3, **PATIENT)
        await eventually(lambda: matches_of(server, id))
        watch = asyncio.create_task(ended(server, id))
        columns = "revision, changed_ms, step, report"
        [early] = await run(database, f"SELECT {columns} FROM tournaments")
        # The lost steps, which every cache has seen: many revisions, with another report.
        await run(database, "UPDATE tournaments SET revision = 99, report = replace(report, ':3,', ':77,')")
        assert (await get(server, id)).report.expected_matches == 77
        await asyncio.sleep(4 * QUICK.poll_seconds)
        await run(database, f"UPDATE tournaments SET ({columns}) = (?, ?, ?, ?)", *early)
        assert (await get(server, id)).report.expected_matches == 3

        # Here the lost revision's number comes round again.
        await run(database, "UPDATE tournaments SET revision = revision - 1")
        await server.DeletePlayer(**bot)
        assert "Zelda" not in str(await get(server, id))
        last = await asyncio.wait_for(watch, 60)
        assert last == await get(server, id) and last.report.matches == 3 and last.revision < 99


async def test_stored_pairings_are_played_as_they_stand_after_a_restart(database):
    async with serving(database, policy=QUICK) as server:
        id = await create(server, FIELD[:4], system="TOURNAMENT_SYSTEM_SWISS", rounds=2)
        await run(database, "UPDATE tournaments SET draws = '[[[0, 1], [2, 3]]]'")
        await server.StartTournament(tournamentId=id)
        first, second = (await ended(server, id)).report.rounds
    names = [entrant["name"] for entrant in FIELD]
    assert [list(bout.names) for bout in first.bouts] == [names[:2], names[2:4]]
    [(draws,)] = await run(database, "SELECT draws FROM tournaments")
    assert [[names[n] for n in pair] for pair in json.loads(draws)[1]] == [
        bout.names for bout in second.bouts
    ]
