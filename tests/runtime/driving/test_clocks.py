import asyncio
from asyncio import sleep

import pytest

from arbiter.core.refusal import Refusal
from arbiter.match.record import verify
from arbiter.runtime.driving import timekeeper
from arbiter.store.database import StoreError
from arbiter.v1 import match_pb2
from arbiter.wire.record import read_record
from tests.runtime.simulation import simulated, stall

CLOCK = {"decisionMs": 10_000}
DRAW = {"move": "MOVE_DRAW"}


def kinds(world, match_id):
    return [line.split()[0] for line in world.stored_inputs(match_id)]


async def time_left(arbiter, match_id, seat):
    left = (await arbiter.view(match_id)).time_left[seat]
    return pytest.approx((left.decision_ms, left.reserve_ms), abs=150)


async def verified_record(arbiter, match_id):
    record = (await arbiter.GetRecord(matchId=match_id)).record
    verify(read_record(record))
    return record


@simulated
async def test_a_slow_seat_spends_its_reserve_and_views_show_the_time_left(world):
    arbiter = await world.start()
    match_id, tokens = await arbiter.create(clock=CLOCK | {"reserveMs": 5000})
    await sleep(4)
    assert (await time_left(arbiter, match_id, 0), await time_left(arbiter, match_id, 1)) == (
        (6000, 5000),
        (10_000, 5000),
    )
    await sleep(8)
    assert await time_left(arbiter, match_id, 0) == (0, 3000)
    await arbiter.SubmitAction(tokens[0], matchId=match_id, decision=1, action=DRAW)
    assert await time_left(arbiter, match_id, 0) == (10_000, 3000)
    await sleep(12.8)
    assert kinds(world, match_id) == ["act"]
    await sleep(0.4)
    assert kinds(world, match_id) == ["act", "timeout"]


@simulated
async def test_an_expiry_draws_and_passes_and_the_third_in_a_row_forfeits(world):
    arbiter = await world.start()
    match_id, _ = await arbiter.create(clock=CLOCK)
    await sleep(51)
    record = await verified_record(arbiter, match_id)
    assert [" ".join(line.split()[:2]) for line in record.log[4:]] == [
        *["draw 0", "pass 0", "draw 1", "pass 1"] * 2,
        *["leave 0", "match-won 1"],
    ]
    assert record.result.departures[0].cause == match_pb2.LEAVE_CAUSE_TIMEOUT
    assert (arbiter.metric("arbiter_timeouts_total"), arbiter.metric("arbiter_actions_total")) == (5, 0)


@simulated
async def test_an_action_ends_a_run_of_expiries(world):
    arbiter = await world.start()
    match_id, tokens = await arbiter.create(clock=CLOCK)
    await sleep(45)
    await arbiter.SubmitAction(tokens[0], matchId=match_id, decision=5, action=DRAW)
    await sleep(25)
    assert (await verified_record(arbiter, match_id)).result.winner == 0


@pytest.mark.parametrize(
    ("seats", "line"), [([{}, {}], "end draw forfeit"), ([{}, {"houseBot": "random"}], "end B forfeit")]
)
@simulated
async def test_a_missing_deck_forfeits(world, seats, line):
    arbiter = await world.start()
    match_id, _ = await arbiter.create(clash={}, seats=seats, clock=CLOCK)
    await sleep(11)
    assert (await verified_record(arbiter, match_id)).log == [line]


@simulated
async def test_when_a_move_and_its_timeout_coincide_exactly_one_applies(world):
    arbiter = await world.start()

    async def race(delay):
        match_id, tokens = await arbiter.create(clock={"decisionMs": 1000})
        await sleep(delay)
        try:
            await arbiter.SubmitAction(tokens[0], matchId=match_id, decision=1, action=DRAW)
            winner = "act"
        except Refusal as refusal:
            assert refusal.reason.name == "STALE_DECISION"
            winner = "timeout"
        await sleep(0.2)
        assert kinds(world, match_id) == [winner]
        return winner

    assert set(await asyncio.gather(*[race(0.98 + step / 2000) for step in range(160)])) == {"act", "timeout"}


@simulated
async def test_clocks_start_when_every_seat_has_joined(world):
    arbiter = await world.start()
    match_id, tokens = await arbiter.create(clock=CLOCK, waitForJoins=True)
    for token in tokens:
        await sleep(30)
        await arbiter.JoinMatch(token, matchId=match_id)
    assert await time_left(arbiter, match_id, 0) == (10_000, 0)
    await sleep(10.2)
    assert kinds(world, match_id) == ["join", "join", "timeout"]


@simulated
async def test_disconnecting_alone_never_forfeits(world):
    arbiter = await world.start()
    match_id, tokens = await arbiter.create()
    watch = arbiter.WatchMatch(tokens[0], matchId=match_id)
    await anext(watch)
    await watch.aclose()
    await sleep(120)
    assert (await arbiter.move(match_id, tokens)).view.decision == 2


async def outage(world, arbiter):
    arbiter.database.down = True
    with pytest.raises(Refusal, match="store"):
        await arbiter.create()
    await sleep(60)
    arbiter.database.down = False
    await sleep(1.1)
    return arbiter


async def restart(world, arbiter):
    await arbiter.crash()
    await sleep(60)
    return await world.start()


async def frozen_loop(world, arbiter):
    stall(60)
    return arbiter


async def slow_commit(world, arbiter):
    arbiter.database.commit_seconds = 1.5
    await arbiter.create()
    arbiter.database.commit_seconds = 0.001
    return arbiter


@pytest.mark.parametrize("trouble", [outage, restart, frozen_loop, slow_commit])
@simulated
async def test_the_arbiters_downtime_is_on_nobodys_clock(world, trouble):
    arbiter = await world.start()
    match_id, tokens = await arbiter.create(clock=CLOCK | {"reserveMs": 5000})
    await sleep(8)
    arbiter = await trouble(world, arbiter)
    await sleep(8)
    view = (await arbiter.SubmitAction(tokens[0], matchId=match_id, decision=1, action=DRAW)).view
    assert (kinds(world, match_id), view.time_left[0].reserve_ms) == (["restart-clock", "act"], 5000)


@simulated
async def test_an_overloaded_arbiter_times_nobody_out_and_reports_its_lag(world):
    arbiter = await world.start()
    match_id, tokens = await arbiter.create(clock={"decisionMs": 500})
    for _ in range(8):
        stall(0.9)
        await sleep(0.001)
    await arbiter.SubmitAction(tokens[0], matchId=match_id, decision=1, action=DRAW)
    assert kinds(world, match_id) == ["act"]
    assert arbiter.metric("arbiter_lag_seconds_sum") > 6


@simulated
async def test_an_abandoned_match_is_aborted_after_the_idle_time(world):
    arbiter = await world.start(idle_seconds=20)
    waiting, _ = await arbiter.create(waitForJoins=True)
    live, tokens = await arbiter.create()
    await sleep(15)
    await arbiter.move(live, tokens)
    await sleep(15)
    assert (await verified_record(arbiter, waiting)).log == ["aborted"]
    assert kinds(world, live) == ["act"]
    await sleep(6)
    assert (await verified_record(arbiter, live)).result.abort_cause == match_pb2.ABORT_CAUSE_IDLE
    assert arbiter.metric("arbiter_live_matches") == 0


@simulated
async def test_idle_time_counts_from_the_last_input_however_often_the_arbiter_restarts(world):
    arbiter = await world.start(idle_seconds=8)
    untouched, _ = await arbiter.create(waitForJoins=True, clock=CLOCK)
    played, tokens = await arbiter.create()
    await sleep(3)
    await arbiter.move(played, tokens)
    seen = []
    for _ in range(3):
        await arbiter.crash()
        arbiter = await world.start(idle_seconds=8)
        await sleep(3)
        seen.append((kinds(world, untouched), kinds(world, played)))
    assert seen == [([], ["act"]), (["abort"], ["act"]), (["abort"], ["act", "abort"])]


@pytest.mark.parametrize("restarts", [False, True])
@simulated
async def test_a_tenth_of_the_idle_time_is_left_after_an_outage(world, restarts):
    arbiter = await world.start(idle_seconds=40)
    match_id, _ = await arbiter.create()
    await sleep(39)
    if restarts:
        await arbiter.crash()
        await sleep(60)
        await world.start(idle_seconds=40)
    else:
        await outage(world, arbiter)
    await sleep(2.5)
    assert kinds(world, match_id) == []
    await sleep(2)
    assert kinds(world, match_id) == ["abort"]


@pytest.mark.parametrize(
    ("shared", "method"), [(False, "ListMatches"), (True, "ListMatches"), (True, "GetMatch")]
)
@simulated
async def test_one_failed_read_fails_its_call_and_restarts_no_clock(world, shared, method):
    arbiter = await world.start(shared=shared)
    match_id, _ = await arbiter.create(clock=CLOCK)
    await sleep(4.5)

    async def fail_once(work):
        del arbiter.database.read
        raise StoreError("a simulated fault")

    arbiter.database.read = fail_once
    with pytest.raises(Refusal, match="store"):
        await getattr(arbiter, method)(**{"matchId": match_id} if method == "GetMatch" else {})
    await sleep(2)
    assert await time_left(arbiter, match_id, 0) == (3500, 0)
    assert arbiter.metric("arbiter_store_errors_total") > arbiter.metric("arbiter_stalls_total") == 0


@simulated
async def test_a_store_that_fails_the_next_read_too_counts_as_down(world):
    arbiter = await world.start()
    arbiter.database.down = True
    with pytest.raises(Refusal, match="store"):
        await arbiter.ListMatches()
    await sleep(0.01)
    assert arbiter.metric("arbiter_store_up") == 0


@simulated
async def test_retention_deletes_only_matches_that_ended_long_enough_ago(world):
    arbiter = await world.start(retention_seconds=30)
    (old, _), (recent, _), (live, _) = [await arbiter.create() for _ in range(3)]
    await arbiter.AbortMatch(matchId=old)
    await sleep(45)
    await arbiter.AbortMatch(matchId=recent)
    await sleep(20)
    assert [match.id for match in (await arbiter.ListMatches()).matches] == [live, recent]
    assert len(list(world.sqlite.all_inputs())) == 1


@simulated
async def test_no_clock_runs_out_while_a_stopping_arbiter_refuses_calls(world):
    arbiter = await world.start()
    match_id, _ = await arbiter.create(clock={"decisionMs": 200})
    arbiter.api.close()
    await sleep(3)
    assert kinds(world, match_id) == []


@simulated
async def test_a_commit_that_is_slow_but_no_stall_is_on_nobodys_clock(world):
    """A Play stream is not read while its last batch is being committed."""
    arbiter = await world.start()
    match_id, tokens = await arbiter.create(clock={"decisionMs": 300})
    arbiter.database.commit_seconds = 0.9
    await arbiter.create()
    arbiter.database.commit_seconds = 0.001
    await sleep(0.1)
    await arbiter.SubmitAction(tokens[0], matchId=match_id, decision=1, action=DRAW)
    assert kinds(world, match_id) == ["act"]


@simulated
async def test_after_a_stall_clocks_restart_a_few_at_a_time_and_none_runs_out_first(world, monkeypatch):
    monkeypatch.setattr(timekeeper, "CLOCKS_PER_TICK", 2)
    arbiter = await world.start()
    ids = [(await arbiter.create(clock={"decisionMs": 1000}))[0] for _ in range(30)]
    await sleep(0.8)
    sizes, commit = [], arbiter.replica.store.commit
    arbiter.replica.store.commit = lambda batch: sizes.append(len(batch.inputs)) or commit(batch)
    stall(1.5)
    await sleep(0.9)
    assert [kinds(world, match_id) for match_id in ids] == [["restart-clock"]] * 30
    await sleep(1)
    assert all(kinds(world, match_id)[1] == "timeout" for match_id in ids)
    assert max(sizes) == 2
