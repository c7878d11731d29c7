"""How replicas take over from each other, under a fake clock."""

from asyncio import sleep

import pytest

from arbiter.runtime.driving import driver
from arbiter.store import matches
from tests.postgres import query
from tests.runtime.simulation import simulated
from tests.servers import NO_POLLS, eventually


def timeouts(world, match_id):
    return sum(line.startswith("timeout") for line in world.stored_inputs(match_id))


@simulated
async def test_a_seat_whose_replica_falls_silent_is_not_timed_out_by_the_driver(world):
    a, b = await world.start(shared=True), await world.start(shared=True)
    match_id, _ = await a.create(clock={"decisionMs": 4000})
    await sleep(0.5)
    await b.crash()
    await sleep(8)
    assert timeouts(world, match_id) == 0
    await sleep(3)
    assert timeouts(world, match_id) == 1


@simulated
async def test_a_replica_that_lost_its_lease_lets_go_of_what_was_adopted(world):
    a, b = await world.start(shared=True), await world.start(shared=True)
    await a.create()
    a.database.down = True
    await sleep(7)
    a.database.down = False
    await sleep(2)
    assert [one.metric("arbiter_live_matches") for one in (a, b)] == [0, 1]


@simulated
async def test_more_matches_than_one_step_takes_are_all_adopted_and_all_polled(world, monkeypatch):
    monkeypatch.setattr(matches, "MAX_ADOPTED", 2)
    monkeypatch.setattr(driver, "MAX_POLLED", 2)
    first = await world.start(shared=True)
    created = [await first.create() for _ in range(7)]
    await first.replica.stop()
    heir = await world.start(shared=True)
    assert heir.metric("arbiter_live_matches") == 7
    other = await world.start(shared=True)
    await sleep(3)
    for match_id, tokens in created:
        await other.Resign(tokens[0], matchId=match_id)
    await sleep(9)
    assert heir.metric("arbiter_live_matches") == 0


@pytest.mark.parametrize("decision_ms", [200, 1000, 3000])
@simulated
async def test_however_short_its_clock_a_seat_outlasts_the_death_of_its_replica(world, decision_ms):
    a, b = await world.start(shared=True), await world.start(shared=True)
    await sleep(1.5)
    match_id, tokens = await a.create(clock={"decisionMs": decision_ms})
    await sleep(decision_ms / 1000 - 0.1)
    await b.crash()
    await sleep(4)
    await a.SubmitAction(tokens[0], matchId=match_id, decision=1, action={"move": "MOVE_DRAW"})
    assert timeouts(world, match_id) == 0


async def test_live_replicas_answer_a_roll_call_so_a_timeout_waits_for_no_poll(start_server, postgres_url):
    await start_server(postgres_url, policy=NO_POLLS)
    driver = await start_server(postgres_url, policy=NO_POLLS)
    match_id, _ = await driver.create(clash={}, clock={"decisionMs": 100})
    await eventually(lambda: driver.metric("arbiter_timeouts_total") == 2)
    [(unrenewed,)] = query(
        postgres_url,
        "SELECT count(*) FROM leases, matches WHERE expires_ms - 5000 < created_ms + 100",
    )
    assert unrenewed == 0 and (await driver.view(match_id)).HasField("result")
