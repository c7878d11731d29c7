"""A caller's account, through the real services. Time on the loop is the fake clock's."""

import asyncio
from asyncio import sleep
from contextlib import ExitStack

import pytest

from arbiter.core.refusal import Refusal
from arbiter.runtime.costs import paying, slicing
from arbiter.runtime.limits import Limits
from arbiter.v1 import match_pb2
from arbiter.v1.tournament_service_pb2 import WatchTournamentResponse
from tests.runtime.simulation import simulated, stall
from tests.servers import OPERATOR_KEY


def now():
    return asyncio.get_running_loop().time()


async def start(world, players=2, **limits):
    arbiter = await world.start(operator_keys={OPERATOR_KEY: ""}, limits=Limits(**limits))
    return arbiter, *[(await arbiter.CreatePlayer(OPERATOR_KEY)).key for _ in range(players)]


def make_costly(arbiter, name, seconds):
    """As a new RPC would be that knows nothing of accounts."""
    method = arbiter._methods[name]
    handler = method.handler

    async def costly(request, caller):
        await sleep(0)
        stall(seconds)
        return await handler(request, caller)

    method.handler = costly


@pytest.mark.parametrize("at_once", [1, 50])
@simulated
async def test_a_caller_of_costly_calls_is_slowed_to_its_share_of_the_loop_and_never_refused(world, at_once):
    arbiter, ann = await start(world, 1)
    make_costly(arbiter, "ListCatalog", 0.01)
    began = now()
    for _ in range(200 // at_once):
        await asyncio.gather(*[arbiter.ListCatalog(ann) for _ in range(at_once)])
    assert 0.24 < 200 * 0.01 / (now() - began) < 0.37
    assert arbiter.metric("arbiter_throttled_total", resource="loop") > 0


@simulated
async def test_many_costly_callers_leave_the_loop_free_for_moves_and_clocks(world):
    arbiter, *keys = await start(world, 8)
    make_costly(arbiter, "ListCatalog", 0.005)
    floods = asyncio.gather(*[arbiter.ListCatalog(key) for key in keys for _ in range(100)])
    await sleep(0.5)
    timed, _ = await arbiter.create(OPERATOR_KEY, clock={"decisionMs": 1000})
    match_id, tokens = await arbiter.create(OPERATOR_KEY)
    began = now()
    await arbiter.move(match_id, tokens)
    assert now() - began < 0.25
    await sleep(1.5)
    assert not floods.done() and "timeout 1 0" in world.stored_inputs(timed)
    await floods
    assert arbiter.metric("arbiter_stalls_total") == 0


@simulated
async def test_a_costly_caller_that_asks_first_for_a_live_match_does_not_slow_its_seats(world):
    config = {"shared": True, "operator_keys": {OPERATOR_KEY: ""}}
    first, other = await world.start(**config), await world.start(**config)
    match_id, tokens = await first.create(OPERATOR_KEY)
    load, account = other.replica.store.load, other.replica.accounts.of("address:test")

    async def load_and_fall_into_debt(ids):
        account.charge_rows(1_000_000)
        return await load(ids)

    other.replica.store.load = load_and_fall_into_debt
    began = now()
    await asyncio.gather(other.view(match_id), other.move(match_id, tokens))
    assert now() - began < 1


@simulated
async def test_an_operator_is_not_slowed(world):
    arbiter, *_ = await start(world)
    make_costly(arbiter, "ListCatalog", 0.01)
    began = now()
    for _ in range(100):
        await arbiter.ListCatalog(OPERATOR_KEY)
    assert now() - began == pytest.approx(1)


@pytest.mark.parametrize("at_once", [1, 50])
@pytest.mark.parametrize(("busy", "least", "most"), [(False, 0.3, 0.4), (True, 0.08, 0.14)])
@simulated
async def test_long_work_gets_shared_time_only_while_no_calls_are_arriving(world, at_once, busy, least, most):
    [arbiter] = await start(world, 0)
    account = arbiter.replica.accounts.of("ann")

    async def long_work():
        for _ in range(100 // at_once):
            await slicing.rest()
            stall(0.004)

    began, work = now(), asyncio.gather(*[paying.spawn(long_work(), account) for _ in range(at_once)])
    while not work.done():
        if busy:
            await arbiter.api.gate.admit(f"Bearer {OPERATOR_KEY}", "test", {})
        await sleep(0.001)
    assert least < 100 * 0.004 / (now() - began) < most


@simulated
async def test_a_pause_of_the_whole_process_is_not_charged_to_the_call_that_it_fell_in(world):
    arbiter, ann = await start(world, 1)
    make_costly(arbiter, "ListCatalog", 30)
    await arbiter.ListCatalog(ann)
    await sleep(0.5)
    began = now()
    await arbiter.DescribeCards(ann)
    assert now() - began < 0.01


@simulated
async def test_a_caller_past_its_memory_is_refused_until_its_calls_end_and_others_are_not(world):
    arbiter, ann, bo = await start(world, caller_megabytes=1)
    calls = [arbiter.ListMatches(ann, pageToken="0" * 18) for _ in range(200)]
    *answers, other = await asyncio.gather(*calls, arbiter.ListMatches(bo), return_exceptions=True)
    refusals = [str(answer) for answer in answers if isinstance(answer, Exception)]
    assert 100 < len(refusals) < 150 and all("caller_megabytes" in refusal for refusal in refusals)
    assert not isinstance(other, Exception)
    await arbiter.ListMatches(ann)


@simulated
async def test_while_ten_callers_hold_their_most_others_may_hold_only_a_little(world):
    arbiter, ann = await start(world, 1, caller_megabytes=4)
    large = {"pageToken": "0" * 50_000}
    with ExitStack() as stack:
        for number in range(10):
            stack.enter_context(arbiter.replica.accounts.of(f"busy {number}").holding(4 << 20))
        await arbiter.ListMatches(ann)
        with pytest.raises(Refusal, match="callers together"):
            await arbiter.ListMatches(ann, **large)
    with pytest.raises(Refusal, match="page_token"):
        await arbiter.ListMatches(ann, **large)
    await sleep(1)
    assert arbiter.replica.accounts.held_bytes == 0


@simulated
async def test_large_answers_wait_for_those_before_them_to_be_sent_and_small_ones_do_not(world):
    arbiter, ann = await start(world, 1, caller_megabytes=3)
    shared = WatchTournamentResponse(tournament={"name": "x" * 200_000})

    async def large(request, caller):
        yield shared

    arbiter._methods["WatchTournament"].handler = large
    streams = [arbiter.WatchTournament(ann) for _ in range(20)]
    firsts = [asyncio.ensure_future(anext(stream)) for stream in streams]
    await sleep(5)
    assert sum(first.done() for first in firsts) == 3
    await arbiter.ListMatches(ann)
    for stream, first in zip(streams, firsts, strict=True):
        assert await first == shared
        await stream.aclose()


@simulated
async def test_the_house_bots_of_a_callers_matches_store_moves_at_the_callers_rate(world):
    arbiter, ann = await start(world, 1, caller_rows_per_second=20)
    for _ in range(5):
        table = await arbiter.CreateTable(ann, colorClash={}, seats=[{}, *[{"houseBot": "random"}] * 9])
        await arbiter.Resign(ann, matchId=table.match.id)
    await sleep(3)
    assert 60 < len(list(world.sqlite.all_inputs())) <= 20 * (2 + 3) + 10


@simulated
async def test_matches_that_their_caller_has_left_play_on_within_its_allowance_and_are_then_aborted(world):
    arbiter, ann, bo = await start(world, caller_abandoned_moves_per_hour=2000)

    async def abandon(key, bots):
        seats = [{}, *[{"houseBot": "strategist"}] * bots]
        table = await arbiter.CreateTable(key, colorClash={}, seats=seats)
        await arbiter.Resign(key, matchId=table.match.id)
        return table.match.id

    many, one = [await abandon(ann, 9) for _ in range(60)], await abandon(bo, 2)
    await sleep(20)
    assert arbiter.metric("arbiter_live_matches") == 0
    assert 2000 < sum(len(world.stored_inputs(match_id)) for match_id in many) < 2000 + 3 * len(many)
    assert (await arbiter.view(many[-1])).state == match_pb2.MATCH_STATE_ABORTED
    assert (await arbiter.view(one)).state == match_pb2.MATCH_STATE_FINISHED
