"""How replicas take over from each other, under a fake clock."""

from asyncio import sleep

from arbiter.runtime.driving import driver
from arbiter.store import matches
from tests.runtime.simulation import simulated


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
