"""What one caller can make the arbiter do, counted in reads, writes and inputs looked at."""

import asyncio
from functools import partial
from itertools import pairwise

import pytest

from arbiter.core.refusal import Refusal
from arbiter.match.act import Act
from arbiter.match.referee import Referee
from arbiter.rpc.pulling import pull
from arbiter.runtime import signals
from arbiter.runtime.driving import driver
from arbiter.runtime.limits import Limits
from arbiter.runtime.matches import live_match
from arbiter.runtime.matches.live_match import BYTES_PER_INPUT
from arbiter.runtime.matches.orders import Order
from arbiter.store.matches import MatchStore
from arbiter.store.players import MAX_KEYS
from arbiter.v1.bot_service_pb2 import PlayResponse
from tests.runtime.simulation import simulated, stall
from tests.servers import OPERATOR_KEY


def count_calls(holder, name):
    calls, original = [], getattr(holder, name)
    setattr(holder, name, lambda *args: calls.append(args) or original(*args))
    return calls


async def long_match(arbiter, key=""):
    """A finished match of 2,000 inputs, in which nobody plays a card."""
    match_id, tokens = await arbiter.create(key)
    match = await arbiter.replica.matches.read(match_id)
    while (referee := match.referee).result is None:
        move = referee.position.view(referee.to_act[0]).legal_moves[-1]
        await arbiter.replica.matches.settle(Order(match, Act(referee.to_act[0], referee.decision, move)))
    await asyncio.sleep(1)
    return match_id, tokens


@simulated
async def test_a_long_finished_match_is_replayed_once_for_all_its_readers_and_then_leaves_memory(world):
    arbiter = await world.start()
    match_id, tokens = await long_match(arbiter)
    loads = count_calls(arbiter.replica.store, "load")
    await asyncio.gather(*[arbiter.view(match_id, tokens[0]) for _ in range(10)])
    await arbiter.GetRecord(matchId=match_id)
    assert len(loads) == 1
    await asyncio.sleep(30)
    await arbiter.view(match_id)
    assert len(loads) == 2


@simulated
async def test_other_work_goes_on_while_a_long_finished_match_is_replayed(world):
    arbiter = await world.start()
    match_id, _ = await long_match(arbiter)
    applied, progress = [], [0]
    apply = Referee.apply
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Referee, "apply", lambda *args: applied.append(apply(*args)))
        reading = asyncio.create_task(arbiter.view(match_id))
        while not reading.done():
            await asyncio.sleep(0.0005)
            progress.append(len(applied))
    assert progress[-1] == 2000
    assert max(after - before for before, after in pairwise(progress)) <= 500


@simulated
async def test_a_long_match_counts_as_its_readers_memory_until_it_leaves(world):
    arbiter = await world.start(operator_keys={OPERATOR_KEY: ""})
    match_id, _ = await long_match(arbiter, OPERATOR_KEY)
    account = arbiter.replica.accounts.of("address:test")
    watch = arbiter.WatchMatch(matchId=match_id)
    await anext(watch)
    await asyncio.sleep(30)
    assert account.held_bytes > 2000 * BYTES_PER_INPUT
    await watch.aclose()
    await asyncio.sleep(2)
    assert account.held_bytes == 0


@simulated
async def test_a_finished_match_counts_once_for_each_caller_that_watches_it_and_for_no_other(world):
    arbiter = await world.start(operator_keys={OPERATOR_KEY: ""})
    match_id, _ = await long_match(arbiter, OPERATOR_KEY)
    reader, watcher = [await arbiter.CreatePlayer(OPERATOR_KEY) for _ in range(2)]
    accounts = [arbiter.replica.accounts.of(each.player.id) for each in (reader, watcher)]
    await arbiter.view(match_id, reader.key)
    watches = [arbiter.WatchMatch(watcher.key, matchId=match_id) for _ in range(3)]
    for watch in watches:
        await anext(watch)
    assert [account.held_bytes // (2000 * BYTES_PER_INPUT) for account in accounts] == [0, 1]
    for watch in watches:
        await watch.aclose()


@simulated
async def test_a_caller_cannot_keep_more_finished_matches_in_memory_than_its_limit(world, monkeypatch):
    monkeypatch.setattr(live_match, "BYTES_PER_INPUT", 400_000)
    arbiter = await world.start(operator_keys={OPERATOR_KEY: ""}, limits=Limits(caller_megabytes=1))
    watches = []
    for _ in range(3):
        match_id, tokens = await arbiter.create(OPERATOR_KEY)
        await arbiter.Resign(tokens[0], matchId=match_id)
        watches.append(arbiter.WatchMatch(matchId=match_id))
    await anext(watches[0]), await anext(watches[1])
    with pytest.raises(Refusal, match="caller_megabytes"):
        await anext(watches[2])
    for watch in watches:
        await watch.aclose()


@simulated
async def test_a_caller_with_no_memory_left_cannot_have_anothers_read_of_a_match_refused(world):
    arbiter = await world.start(operator_keys={OPERATOR_KEY: ""}, limits=Limits(caller_megabytes=1))
    match_id, _ = await long_match(arbiter, OPERATOR_KEY)
    key, full = (await arbiter.CreatePlayer(OPERATOR_KEY)).key, arbiter.replica.accounts.of("address:test")
    with full.holding(1_000_000):
        reads = arbiter.view(match_id), arbiter.view(match_id, key)
        first, second = await asyncio.gather(*reads, return_exceptions=True)
    assert "caller_megabytes" in str(first) and second.HasField("result")


@simulated
async def test_a_replay_is_charged_for_its_match_and_for_its_own_copy_of_the_events(world):
    arbiter = await world.start(operator_keys={OPERATOR_KEY: ""}, limits=Limits(caller_megabytes=1))
    match_id, _ = await long_match(arbiter, OPERATOR_KEY)
    account = arbiter.replica.accounts.of("address:test")
    replay = arbiter.ReplayMatch(matchId=match_id)
    await anext(replay)
    await asyncio.sleep(30)
    assert account.held_bytes > 1.5 * 2000 * BYTES_PER_INPUT
    await replay.aclose()
    await asyncio.sleep(2)
    assert account.held_bytes == 0


@simulated
async def test_a_removed_keys_streams_end_even_while_they_have_more_to_send(world):
    arbiter = await world.start(operator_keys={OPERATOR_KEY: ""})
    match_id, _ = await long_match(arbiter, OPERATOR_KEY)
    streams = [call(OPERATOR_KEY, matchId=match_id) for call in (arbiter.ReplayMatch, arbiter.WatchMatch)]
    for stream in streams:
        await anext(stream)
    arbiter.api.gate.set_operator_keys({"another": ""})
    for stream in streams:
        with pytest.raises(Refusal, match="revoked"):
            await anext(stream)


@simulated
async def test_a_long_match_that_is_deleted_while_it_is_read_is_not_called_damaged(world):
    arbiter = await world.start()
    match_id, _ = await long_match(arbiter)
    store = arbiter.replica.store

    async def deleted_first(head):
        del store.inputs_page
        await store.delete_ended(-1000, 1)
        return await store.inputs_page(head)

    store.inputs_page = deleted_first
    with pytest.raises(Refusal, match="no match has this id"):
        await arbiter.view(match_id)
    assert arbiter.metric("arbiter_matches_set_aside_total") == 0


@simulated
async def test_a_replay_ends_when_its_last_caller_hangs_up(world):
    arbiter = await world.start()
    match_id, _ = await long_match(arbiter)
    pages = count_calls(arbiter.replica.store, "inputs_page")
    reading = asyncio.create_task(arbiter.view(match_id))
    while not pages:
        await asyncio.sleep(0.0001)
    reading.cancel()
    await asyncio.sleep(1)
    assert len(pages) == 1


@simulated
async def test_matches_are_resumed_a_few_at_a_time_and_a_slow_start_is_no_stall(world, monkeypatch):
    monkeypatch.setattr(driver, "RESUMED_AT_ONCE", 4)
    arbiter = await world.start()
    for _ in range(20):
        await arbiter.create(clock={"decisionMs": 60_000})
    await arbiter.crash()
    sizes, commit = [], MatchStore.commit

    def slow_commit(store, batch):
        sizes.append(len(batch.inputs))
        stall(0.5)
        return commit(store, batch)

    monkeypatch.setattr(MatchStore, "commit", slow_commit)
    arbiter = await world.start()
    await asyncio.sleep(2)
    assert (arbiter.metric("arbiter_live_matches"), arbiter.metric("arbiter_stalls_total")) == (20, 0)
    assert (sum(sizes), max(sizes)) == (20, 4)


@simulated
async def test_a_finished_matchs_token_that_is_past_its_rate_costs_no_more_reads(world):
    arbiter = await world.start(limits=Limits(operator_calls_per_second=2))
    match_id, tokens = await arbiter.create()
    await arbiter.Resign(tokens[0], matchId=match_id)
    await asyncio.sleep(1)
    loads = count_calls(arbiter.replica.store, "load")
    for _ in range(100):
        await asyncio.gather(arbiter.view(match_id, tokens[0]), return_exceptions=True)
    assert len(loads) < 20


@simulated
async def test_waiting_for_many_kinds_of_quick_match_costs_the_store_what_one_does(world):
    arbiter = await world.start()
    waits = [arbiter.QuickMatch(colorClash={}, clock={"decisionMs": 1000 + kind}) for kind in range(50)]
    await asyncio.gather(*map(anext, waits))
    reads, writes = count_calls(arbiter.database, "read"), count_calls(arbiter.database, "write")
    await asyncio.sleep(20)
    assert len(writes) <= 25 and len(reads) <= 150
    late = arbiter.QuickMatch(colorClash={}, clock={"decisionMs": 1000})
    assert [update async for update in late][-1].seating.seat == 1
    for wait in waits:
        await wait.aclose()


@simulated
async def test_those_who_waited_through_an_outage_are_still_paired(world):
    arbiter = await world.start()
    first = arbiter.QuickMatch(colorClash={})
    await anext(first)
    arbiter.database.down = True
    await asyncio.sleep(20)
    arbiter.database.down = False
    started = asyncio.get_running_loop().time()
    assert [update async for update in arbiter.QuickMatch(colorClash={})][-1].seating.seat == 1
    assert asyncio.get_running_loop().time() - started < 3
    await first.aclose()


async def test_a_burst_of_retaken_seats_or_tickets_does_not_queue_ahead_of_moves(server):
    key = (await server.CreatePlayer()).key
    table = await server.CreateTable(key, colorClash={}, seats=[{}, {}])
    database = server.replica.database
    write, queued = database.write, [0]

    async def slow_write(work):
        queued.append(queued[-1] + 1)
        await asyncio.sleep(0.01)
        queued.append(queued[-1] - 1)
        return await write(work)

    database.write = slow_write
    waits = [server.QuickMatch(key, colorClash={}, clock={"decisionMs": 1000 + kind}) for kind in range(30)]
    retakes = [server.RetakeSeat(key, matchId=table.match.id, seat=0) for _ in range(30)]
    await asyncio.gather(*retakes, *[wait.read() for wait in waits])
    assert max(queued) <= 8


@simulated
async def test_an_idle_play_stream_seldom_reads_a_store_that_no_other_replica_writes(world):
    arbiter = await world.start()
    key = (await arbiter.CreatePlayer()).key

    [stream] = await idle_crowd(arbiter, [key])
    reads = count_calls(arbiter.replica.store, "ids_of_player")
    await asyncio.sleep(60)
    assert len(reads) <= 3
    await arbiter.CreateTable(key, colorClash={}, seats=[{}, {}])
    assert PlayResponse.FromString(await asyncio.wait_for(anext(stream), 0.5)).prompts
    await stream.aclose()


async def idle_crowd(arbiter, keys):
    """A Play stream for each key, which has had its first message."""
    calls = [(arbiter._methods["Play"], asyncio.Event().wait, f"Bearer {key}") for key in keys]
    streams = [pull(partial(arbiter._dispatcher.stream, *call, arbiter.arrival())) for call in calls]
    await asyncio.gather(*map(anext, streams))
    return streams


@simulated
async def test_a_crowd_on_a_shared_store_looks_for_its_seats_together_and_misses_none(world, monkeypatch):
    monkeypatch.setattr(signals, "_POLLS_A_SECOND", 1)
    here, there = await world.start(shared=True), await world.start(shared=True)
    keys = [(await here.CreatePlayer()).key for _ in range(40)]
    streams = await idle_crowd(here, keys)
    await asyncio.sleep(50)
    reads = count_calls(here.replica.store, "ids_of_player")
    await asyncio.sleep(10)
    assert len(reads) <= len(keys)
    for key, stream in zip(keys[:5], streams, strict=False):
        await there.CreateTable(key, colorClash={}, seats=[{}, {}])
        assert PlayResponse.FromString(await asyncio.wait_for(anext(stream), 1.5)).prompts
    await asyncio.gather(*(stream.aclose() for stream in streams))


@simulated
async def test_a_seat_that_is_given_here_reaches_its_stream_with_no_read_of_the_store(world):
    arbiter = await world.start()
    created = await arbiter.CreatePlayer()
    [stream] = await idle_crowd(arbiter, [created.key])
    await asyncio.sleep(1)
    reads = count_calls(arbiter.replica.store, "ids_of_player")
    match_id, _ = await arbiter.create(seats=[{"playerId": created.player.id}] * 2)
    assert PlayResponse.FromString(await anext(stream)).prompts[0].match_id == match_id
    assert not reads
    for _ in range(40):
        await asyncio.sleep(1)
        await arbiter.create(seats=[{"playerId": created.player.id}, {}])
    assert len(reads) == 1, "a busy stream still polls, in case a signal was lost"
    await stream.aclose()


@simulated
async def test_a_crowds_keys_cost_no_reads_and_a_replaced_one_still_ends_its_stream_in_time(world):
    arbiter = await world.start()
    players = [await arbiter.CreatePlayer() for _ in range(30)]
    streams = await idle_crowd(arbiter, [each.key for each in players])
    reads = count_calls(arbiter.replica.players.store, "load")
    await asyncio.sleep(10)
    assert not reads
    for _ in range(MAX_KEYS):
        await arbiter.IssueKey(playerId=players[0].player.id)
    with pytest.raises(Refusal, match="has run out"):
        await asyncio.wait_for(anext(streams[0]), 2.5)
    assert len(reads) == 1
    await asyncio.gather(*(stream.aclose() for stream in streams))
