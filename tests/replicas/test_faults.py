"""A replica dies or pauses, or PostgreSQL goes away, in the middle of a tournament played through HAProxy."""

import asyncio
import signal
import time
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from types import SimpleNamespace

import grpc
import pytest

import arbiter_client
from arbiter.games.color_clash.bots.random import RandomBot
from arbiter.match.record import verify
from arbiter.v1.tournament_service_pb2 import TOURNAMENT_STATE_FINISHED
from arbiter.wire.record import read_record
from tests.postgres import query
from tests.replicas.fleet import Fleet, health_of
from tests.servers import OPERATOR_KEY as KEY
from tests.servers import Client, eventually, refused

MATCHES = 12
HOUR_MS = 3_600_000


@pytest.fixture(scope="module")
def fleet(postgres, tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("fleet"), postgres.create_database()) as fleet:
        yield fleet


async def sdk_bot(client, results, hurry):
    class Bot(RandomBot):
        def act(self, view):
            # Slow until the fault is over, so that the tournament cannot end before it.
            time.sleep(0 if hurry.is_set() else 0.3)
            return super().act(view)

    async with aclosing(client.play(Bot)) as played:
        async for result in played:
            results.append(result)


async def move_call_by_call(client, acknowledged, hurry):
    """Plays both seats with unary calls, and notes each action that was acknowledged."""
    created = await client.create_match(color_clash={"hands_to_win": 5}, seats=[{}, {}])
    id, tokens, seat = created.match.id, created.seat_tokens, 0
    while not hurry.is_set():
        view = (await client.get_match(id, token=tokens[seat])).view
        if seat in view.to_act:
            # Nobody plays a last card, so that the match outlasts the fault.
            action = {"move": view.color_clash.legal_moves[-1 if len(view.color_clash.hand) == 1 else 0]}
            await client.call(
                "SubmitAction", token=tokens[seat], match_id=id, decision=view.decision, action=action
            )
            acknowledged.append((seat, view.decision, action["move"]))
            await asyncio.sleep(0.02)
        seat = view.to_act[0]
    await client.resign(id, token=tokens[0])
    return await client.get_record(id)


@asynccontextmanager
async def in_full_play(fleet):
    """The block is the fault. After it, everything must come right with no help."""
    # If the last fault let a lease run out, that replica would be replaced the moment that it died.
    fresh = "SELECT 1 FROM leases WHERE expires_ms > 1000 * extract(epoch FROM now()) + 3000"
    await eventually(lambda: len(query(fleet.url, fresh)) == len(fleet.replicas))
    async with AsyncExitStack() as stack:
        direct = [await stack.enter_async_context(Client(replica.address)) for replica in fleet.replicas]
        operator = await stack.enter_async_context(arbiter_client.Client(fleet.address, key=KEY))
        players = [await operator.call("CreatePlayer", name=name) for name in ("ann", "bo")]
        bots = [
            await stack.enter_async_context(arbiter_client.Client(fleet.address, key=one.key))
            for one in players
        ]
        tasks = await stack.enter_async_context(asyncio.TaskGroup())
        hurry, results, acknowledged = asyncio.Event(), [], []
        playing = [tasks.create_task(sdk_bot(bot, results, hurry)) for bot in bots]
        moving = tasks.create_task(move_call_by_call(operator, acknowledged, hurry))
        entrants = [*({"player_id": one.player.id} for one in players), {"house_bot": "random"}]
        id = (
            await operator.call("CreateTournament", color_clash={}, matches=MATCHES // 3, entrants=entrants)
        ).tournament.id
        await operator.call("StartTournament", tournament_id=id)
        await eventually(
            lambda: len(acknowledged) > 3 and stored(fleet, id, "JOIN inputs ON match_number = number")
        )
        # One clock that each replica drives.
        clocked = [(await client.create(KEY, clock={"decisionMs": HOUR_MS}))[0] for client in direct]
        clocks_began = time.monotonic()
        [driver] = [n for n, one in enumerate(fleet.replicas) if one.metric("arbiter_running_tournaments")]

        yield SimpleNamespace(driver=driver, direct=direct, clocked=clocked)

        so_far = len(acknowledged)
        await eventually(lambda: len(acknowledged) > so_far + 1, 60)
        assert not await ended(operator, id)
        hurry.set()
        for match_id in clocked:
            await eventually(lambda match_id=match_id: was_spared(operator, match_id, clocks_began))
        await check_tournament(fleet, operator, await eventually(lambda: ended(operator, id), 90), results)
        record = await moving
        verify(read_record(record))
        acts = [entry.act for entry in record.inputs if entry.HasField("act")]
        assert [(act.seat, act.decision, act.action.move) for act in acts] == acknowledged
        for task in playing:
            task.cancel()
    assert not [line for one in fleet.replicas for line in one.log() if "set aside" in line["event"]]


def stored(fleet, tournament_id, join=""):
    statement = f"SELECT DISTINCT id FROM matches {join} WHERE creator = %s"
    return {id for (id,) in query(fleet.url, statement, f"tournament:{tournament_id}")}


async def ended(operator, id):
    tournament = (await operator.call("GetTournament", tournament_id=id)).tournament
    return tournament.HasField("end_time") and tournament


async def was_spared(operator, match_id, began):
    """Every fault here lasts over a second, which the seat must not have been charged."""
    passed_ms = (time.monotonic() - began) * 1000
    view = (await operator.get_match(match_id)).view
    return HOUR_MS - view.time_left[0].decision_ms < passed_ms - 1000


async def check_tournament(fleet, operator, tournament, results):
    assert tournament.state == TOURNAMENT_STATE_FINISHED
    assert (tournament.report.matches, list(tournament.report.faults)) == (MATCHES, [])
    listed = (await operator.call("ListTournamentMatches", tournament_id=tournament.id)).matches
    assert len({one.match_key for one in listed}) == len(listed) == MATCHES
    assert stored(fleet, tournament.id) == {one.match_id for one in listed}
    records = {one.match_id: await operator.get_record(one.match_id) for one in listed}
    for one in listed:
        verify(read_record(records[one.match_id]))
        assert records[one.match_id].result.winner == one.winner
    # Each bot has two of the three tables.
    await eventually(lambda: len(results) >= 2 * MATCHES * 2 // 3)
    assert len({(result.match_id, result.seat) for result in results}) == len(results)
    assert all(result.winner == records[result.match_id].result.winner for result in results)


async def taken_over(fleet, survivor):
    await eventually(
        lambda: len(query(fleet.url, "SELECT DISTINCT driver FROM matches WHERE ended_ms IS NULL")) == 1
    )
    await eventually(lambda: fleet.replicas[survivor].metric("arbiter_running_tournaments"))


async def test_a_paused_replica_is_replaced_and_comes_back_without_forking_anything(fleet):
    async with in_full_play(fleet) as play:
        paused = fleet.replicas[play.driver]
        paused.process.send_signal(signal.SIGSTOP)
        try:
            await taken_over(fleet, 1 - play.driver)
        finally:
            paused.process.send_signal(signal.SIGCONT)
        await eventually(lambda: not paused.metric("arbiter_running_tournaments"))
    await eventually(lambda: not paused.metric("arbiter_live_matches"))
    assert health_of(paused.address) == "SERVING"


async def test_while_postgresql_is_down_calls_are_unavailable_and_then_play_goes_on(fleet, postgres):
    async with in_full_play(fleet) as play:
        await asyncio.to_thread(postgres.crash)
        try:
            for client in play.direct:
                for call in client.create(KEY), client.view(play.clocked[0]), client.ListMatches(KEY):
                    with refused("STORE_UNAVAILABLE", "UNAVAILABLE"):
                        await call
                await eventually(lambda client=client: health_of(client.address) == "NOT_SERVING")
                assert health_of(client.address, "liveness") == "SERVING"
            # With no replica ready, HAProxy answers for them.
            await eventually(lambda: health_of(fleet.address) == grpc.StatusCode.UNAVAILABLE.name)
            await asyncio.sleep(1.5)
        finally:
            await asyncio.to_thread(postgres.start)
    assert [health_of(one.address) for one in fleet.replicas] == ["SERVING"] * 2
    assert not any(postgres.password in one.log_path.read_text() for one in fleet.replicas)


async def test_a_hung_postgresql_makes_calls_unavailable_and_runs_no_clock_down(fleet, postgres):
    async with Client(fleet.replicas[0].address) as client:
        match_id, tokens = await client.create(KEY, clock={"decisionMs": 4000})
        with postgres.hung():
            # Nothing answers for five seconds, which is longer than the clock.
            with refused("STORE_UNAVAILABLE", "UNAVAILABLE"):
                await asyncio.wait_for(client.view(match_id), 30)
            await eventually(lambda: health_of(client.address) == "NOT_SERVING")
            assert health_of(client.address, "liveness") == "SERVING"
        async with arbiter_client.Client(fleet.address) as patient:
            await patient.resign(match_id, token=tokens[1])
            record = await patient.get_record(match_id)
    # The clock starts again when the store is back, and on a slow machine may then run out fairly.
    assert record.inputs[0].WhichOneof("kind") in ("restart_clock", "leave")
    await eventually(lambda: health_of(fleet.replicas[1].address) == "SERVING")


async def test_a_killed_replicas_tournament_and_matches_go_on_at_the_other(fleet):
    async with in_full_play(fleet) as play:
        fleet.replicas[play.driver].kill()
        await taken_over(fleet, 1 - play.driver)
        await asyncio.to_thread(fleet.restart, play.driver)
