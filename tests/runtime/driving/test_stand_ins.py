"""Stand-ins: a house bot plays for a seat from its first timeout, until its player asks for it back."""

from asyncio import sleep

import pytest

import arbiter_client
from arbiter.core.refusal import Refusal
from arbiter.match.record import Altered, verify
from arbiter.runtime.limits import Limits
from arbiter.server import house_bots
from arbiter.v1 import match_pb2
from arbiter.wire.record import read_record
from tests.client.bots import First, collect
from tests.runtime.simulation import simulated
from tests.servers import OPERATOR_KEY as KEY
from tests.servers import eventually, refused

TERMS = {"clock": {"decisionMs": 10_000}, "standIn": "strategist"}


async def kinds_seen(arbiter, match_id):
    events = (await anext(arbiter.WatchMatch(matchId=match_id))).events
    return [kind for event in events if (kind := event.WhichOneof("kind")) != "color_clash"]


async def play_until(arbiter, match_id, tokens, seat):
    while (await arbiter.view(match_id)).to_act != [seat]:
        await arbiter.move(match_id, tokens)


@simulated
async def test_the_stand_in_plays_at_once_from_the_first_timeout_until_it_is_dismissed(world):
    arbiter = await world.start()
    match_id, tokens = await arbiter.create(seed="away", **TERMS)
    await sleep(10.5)
    for _ in range(3):
        view = await arbiter.view(match_id)
        assert (view.stand_in_seats, view.to_act) == ([0], [1])
        await arbiter.move(match_id, tokens)
        await sleep(0.1)
        await play_until(arbiter, match_id, tokens, 1)
    with pytest.raises(Refusal, match="until DismissStandIn"):
        await arbiter.SubmitAction(tokens[0], matchId=match_id, decision=1, action={"move": "MOVE_DRAW"})
    with pytest.raises(Refusal, match="not yours"):
        await arbiter.DismissStandIn(tokens[1], matchId=match_id, seat=0)

    for _ in range(2):
        assert not (await arbiter.DismissStandIn(tokens[0], matchId=match_id)).view.stand_in_seats
    assert await kinds_seen(arbiter, match_id) == ["timed_out", "stand_in_seated", "stand_in_dismissed"]
    await arbiter.finish(match_id, tokens)

    record = (await arbiter.GetRecord(matchId=match_id)).record
    verify(read_record(record))
    back = [entry.WhichOneof("kind") for entry in record.inputs].index("dismiss_stand_in")
    acts = [(place, entry.act) for place, entry in enumerate(record.inputs) if entry.HasField("act")]
    assert all(act.by_stand_in == (act.seat == 0 and place < back) for place, act in acts)
    for _, act in acts[0], acts[-1]:
        act.by_stand_in ^= True
        with pytest.raises(Altered):
            verify(read_record(record))
        act.by_stand_in ^= True
    record.stand_in = "random"
    with pytest.raises(Altered, match="terms"):
        verify(read_record(record))


@simulated
async def test_a_player_who_returns_while_the_bot_thinks_gets_the_turn_and_a_full_clock(world):
    arbiter = await world.start()

    async def think(referee, seat):
        move = house_bots._act(referee, seat)
        await sleep(5)
        return move

    arbiter.house_bots.choose = think
    match_id, tokens = await arbiter.create(**TERMS)
    # Asking for the seat again and again stalls the match no longer than it would with no stand-in.
    for _ in range(2):
        await sleep(10.5)
        view = (await arbiter.DismissStandIn(tokens[0], matchId=match_id)).view
        assert view.to_act == [0] and view.time_left[0].decision_ms > 9_900
    await sleep(10.5)
    assert (await arbiter.view(match_id)).result.departures[0].cause == match_pb2.LEAVE_CAUSE_TIMEOUT
    assert not [line for line in world.stored_inputs(match_id) if "act" in line]


@simulated
async def test_the_stand_in_keeps_its_seat_through_a_crash(world):
    arbiter = await world.start()
    match_id, tokens = await arbiter.create(seed="away", **TERMS)
    await sleep(10.5)
    await arbiter.crash()
    arbiter = await world.start()
    await arbiter.move(match_id, tokens)
    await sleep(0.1)
    view = await arbiter.view(match_id)
    assert (view.stand_in_seats, view.to_act) == ([0], [1])


@simulated
async def test_a_table_that_only_stand_ins_play_is_bounded_like_an_abandoned_one(world):
    arbiter = await world.start(operator_keys={KEY: ""}, limits=Limits(caller_abandoned_moves_per_hour=5))
    player = await arbiter.CreatePlayer(KEY)
    table = await arbiter.CreateTable(player.key, colorClash={"handsToWin": 5}, seats=[{}, {}], **TERMS)
    await sleep(25)
    assert (await arbiter.view(table.match.id)).result.abort_cause == match_pb2.ABORT_CAUSE_IDLE


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"clash": {}}, "INVALID_REQUEST"),
        ({"clock": None}, "INVALID_REQUEST"),
        ({"standIn": "nobody"}, "UNKNOWN_HOUSE_BOT"),
        ({"rated": True}, "CANNOT_BE_RATED"),
    ],
)
async def test_only_unrated_color_clash_with_a_clock_takes_a_stand_in(server, fields, reason):
    seats = [{"playerId": (await server.CreatePlayer()).player.id} for _ in range(2)]
    with refused(reason):
        await server.create(seats=seats, **TERMS | fields)


async def test_a_slow_stand_in_on_one_replica_is_dismissed_on_another(here, there):
    match_id, tokens = await here.create(KEY, seed="away", clock={"decisionMs": 1000}, standIn="search")

    async def stood_in():
        return (await there.view(match_id)).stand_in_seats

    async def moved():
        entries = (await there.GetTimeline(KEY, matchId=match_id)).entries
        return any(entry.input.act.by_stand_in for entry in entries)

    await eventually(stood_in)
    await eventually(moved)
    await there.DismissStandIn(tokens[0], matchId=match_id)
    assert 0 not in (await here.view(match_id)).stand_in_seats
    await here.AbortMatch(KEY, matchId=match_id)
    record = (await there.GetRecord(matchId=match_id)).record
    arbiter_client.verify_record(record, (await here.GetPublicKey()).public_key)


async def test_the_sdks_bot_takes_its_seat_back_when_it_connects(server):
    match_id, tokens = await server.create(seed="away", clock={"decisionMs": 1000}, standIn="random")
    await eventually(lambda: server.metric("arbiter_actions_total"))
    async with arbiter_client.Client(server.address) as client:
        results = await collect(client.play(First, tokens))
    assert arbiter_client.StandInDismissed(0) in results[0].history
    record = (await server.GetRecord(matchId=match_id)).record
    assert any(
        each.act.seat == 0 and each.act.decision and not each.act.by_stand_in for each in record.inputs
    )
