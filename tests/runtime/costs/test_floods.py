"""What a flood can cost others, and what it can gain. The floods on sockets are those of the load test."""

import asyncio
from asyncio import sleep
from importlib import import_module
from pathlib import Path

import pytest
from structlog.testing import capture_logs

from arbiter.runtime.fair_time import UNPROVEN_WAIT_SECONDS
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.v1.bot_service_pb2 import PlayRequest
from tests.rpc.services.test_bot import action, attach, next_with
from tests.rpc.web.callers import ANY_PORT, WebClient
from tests.runtime.driving.test_clocks import DRAW, kinds, time_left
from tests.runtime.simulation import simulated
from tests.servers import OPERATOR_KEY, eventually

MEGABYTES = 8


@simulated
async def test_a_wait_in_a_queue_is_not_charged_to_the_decisions_that_were_open(world):
    arbiter = await world.start()
    arrivals = arbiter.replica.arrivals
    match_id, tokens = await arbiter.create(clock={"decisionMs": 1000, "reserveMs": 500})
    came_at = arrivals.now()
    for _ in range(40):
        await sleep(0.1)
        arrivals.note_wait(came_at)
    await sleep(0.1)
    await arbiter.SubmitAction(tokens[0], matchId=match_id, decision=1, action=DRAW)
    await sleep(0.2)
    assert await time_left(arbiter, match_id, 0) == (800, 500)
    assert kinds(world, match_id) == ["act"]
    assert arbiter.metric("arbiter_extra_seconds") == pytest.approx(4 + UNPROVEN_WAIT_SECONDS, abs=0.2)


@simulated
async def test_a_flood_that_never_ends_gains_a_seat_only_a_few_of_its_waits(world):
    arbiter = await world.start()
    arrivals = arbiter.replica.arrivals
    for wait in 0.5, 4:
        match_id, _ = await arbiter.create(clock={"decisionMs": 1000})
        began = arrivals.now()
        while not kinds(world, match_id) and arrivals.now() < began + 20:
            arrivals.note_wait(arrivals.now() - wait + 0.01)
            await sleep(0.01)
        assert arrivals.now() - began == pytest.approx(1 + 3 * wait, abs=0.1)


@pytest.fixture
async def server(start_server):
    policy = Policy(Limits(arriving_megabytes=MEGABYTES, caller_streams=2))
    return await start_server(web=ANY_PORT, operator_keys={OPERATOR_KEY: ""}, policy=policy)


@pytest.fixture
async def start_flood(server, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "loadtests")
    floods, tasks = import_module("floods"), []
    target = floods.Server(0, server.address, "", str(server.addresses["web"]))
    guests = [floods.Guest((await server.CreatePlayer(OPERATOR_KEY)).key, b"") for _ in range(20)]

    def start(name, calls):
        flood = floods.FLOODS[name]
        flood = flood._replace(calls=calls, connections=min(calls, flood.connections))
        tasks.append(asyncio.create_task(floods.run_flood(target, flood, guests, 60)))

    yield start
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    await eventually(lambda: server.metric("arbiter_arriving_bytes") == 0)


@pytest.mark.parametrize("name", ["1", "guests", "play", "web", "sockets"])
async def test_half_sent_requests_hold_only_their_room_and_others_are_served(server, start_flood, name):
    match_id, tokens = await server.create(OPERATOR_KEY)

    def many_were_dropped():
        assert server.metric("arbiter_arriving_bytes") <= MEGABYTES << 20
        return server.metric("arbiter_dropped_total") >= 20

    with capture_logs() as lines:
        start_flood(f"half-sent-{name}", 30)
        await eventually(many_were_dropped)
    assert "flooded" in [line["event"] for line in lines]
    for client in server, WebClient(server):
        assert (await client.move(match_id, tokens)).events


async def test_a_stream_that_attaches_a_token_shares_nothing_with_strangers_at_its_address(
    server, start_flood
):
    start_flood("calls-1", 300)
    await eventually(lambda: server.metric("arbiter_waiting_calls") > 200)
    streams = []
    # One more than an address may have.
    for _ in range(3):
        match_id, tokens = await server.create(OPERATOR_KEY)
        streams.append(stream := server.Play())
        await stream.write(attach(tokens[0]))
        await next_with(stream, "prompts")
    for stranger in "address", "unseated":
        server.replica.accounts.of(f"{stranger}:127.0.0.1").charge_rows(10**9)
    await stream.write(PlayRequest(actions=[action(match_id, 0, 1, "MOVE_DRAW")], batch_id=1))
    assert not (await next_with(stream, "settled_batch_id")).refusals
