import asyncio

import pytest

from arbiter.core.refusal import Refusal
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database import StoreError, Topic
from tests.runtime.simulation import simulated


async def reason(call):
    with pytest.raises(Refusal) as caught:
        await call
    return caught.value.reason.name


@simulated
async def test_nobody_hears_of_an_action_before_it_is_committed(world):
    arbiter = await world.start()
    match_id, tokens = await arbiter.create()
    watch = arbiter.WatchMatch(matchId=match_id)
    await anext(watch)
    arbiter.database.commit_seconds = 0.5
    moving, watching = (
        asyncio.create_task(arbiter.move(match_id, tokens)),
        asyncio.ensure_future(anext(watch)),
    )
    await asyncio.sleep(0.4)
    assert (moving.done(), watching.done(), (await arbiter.view(match_id)).decision) == (False, False, 1)
    assert (await watching).view.decision == (await moving).view.decision == 2


@simulated
async def test_a_restart_resumes_every_live_match_and_its_house_bots(world):
    arbiter = await world.start()
    match_id, tokens = await arbiter.create()
    before = (await arbiter.move(match_id, tokens)).view
    house_match, _ = await arbiter.create(seats=[{"houseBot": "random"}] * 2, seed="resume")
    await asyncio.sleep(0.02)
    await arbiter.crash()
    assert 0 < len(world.stored_inputs(house_match)) < 15
    arbiter = await world.start()
    unbroken, _ = await arbiter.create(seats=[{"houseBot": "random"}] * 2, seed="resume")
    await asyncio.sleep(10)
    assert await arbiter.view(match_id, tokens[0]) == before
    assert world.stored_inputs(house_match) == world.stored_inputs(unbroken)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE inputs SET line = 'act 0 1 0 pass' WHERE match_number = 1 AND position = 0",
        "UPDATE inputs SET line = 'what' || char(10) || 'is this' WHERE match_number = 1",
        "UPDATE inputs SET line = CAST(x'ff00fe' AS TEXT) WHERE match_number = 1",
        "DELETE FROM inputs WHERE match_number = 1 AND position = 0",
        "UPDATE matches SET terms = '{' WHERE number = 1",
        "UPDATE matches SET secret = '00' || substr(commitment, 3) WHERE number = 1",
        "UPDATE matches SET setup_digest = 'gone' WHERE number = 1",
    ],
)
@simulated
async def test_a_match_that_cannot_be_replayed_is_set_aside_and_the_others_go_on(world, damage):
    arbiter = await world.start()
    matches = [await arbiter.create() for _ in range(2)]
    for match in matches * 2:
        await arbiter.move(*match)
    await arbiter.crash()
    world.damage(damage)
    arbiter = await world.start()
    assert arbiter.metric("arbiter_matches_set_aside_total") == 1
    assert await reason(arbiter.view(matches[0][0])) == "MATCH_SET_ASIDE"
    await arbiter.finish(*matches[1])
    assert (await arbiter.ListMatches()).matches[0].id == matches[1][0]


@simulated
async def test_a_house_bot_that_fails_forfeits_and_the_server_goes_on(world):
    arbiter = await world.start()

    async def broken(referee, seat):
        raise RuntimeError("a simulated fault")

    arbiter.house_bots.choose = broken
    match_id, _ = await arbiter.create(seats=[{"houseBot": "random"}, {}])
    await asyncio.sleep(1)
    assert world.stored_inputs(match_id) == ['leave 0 ["bot-fault", "RuntimeError"]']


@simulated
async def test_a_damaged_match_is_reported_once_however_often_it_is_asked_for(world):
    arbiter = await world.start()
    match_id, tokens = await arbiter.create()
    await arbiter.move(match_id, tokens)
    await arbiter.crash()
    world.damage("UPDATE inputs SET line = 'what is this'")
    arbiter = await world.start()
    assert {await reason(arbiter.view(match_id)) for _ in range(5)} == {"MATCH_SET_ASIDE"}
    assert arbiter.metric("arbiter_matches_set_aside_total") == 1


@simulated
async def test_a_match_that_was_set_aside_but_still_replays_gets_its_clock_back(world):
    arbiter = await world.start()
    match_id, tokens = await arbiter.create(clock={"decisionMs": 5000})
    arbiter.replica.cache.by_id[match_id].referee.check = lambda entry: 1 / 0
    assert await reason(arbiter.move(match_id, tokens)) == "MATCH_SET_ASIDE"
    await asyncio.sleep(8)
    assert "timeout 1 0" in world.stored_inputs(match_id)


@simulated
async def test_a_player_hears_of_a_match_whose_creation_lost_its_reply(world):
    arbiter = await world.start()
    player_id = (await arbiter.CreatePlayer()).player.id
    store, news = arbiter.replica.store, Wakeup()

    async def lose_reply(batch):
        del store.commit
        await store.commit(batch)
        raise StoreError("a simulated fault")

    store.commit = lose_reply
    with arbiter.replica.signals.listening(Topic.PLAYER, player_id, news):
        assert await reason(arbiter.create(seats=[{"playerId": player_id}, {}])) == "STORE_UNAVAILABLE"
        await asyncio.wait_for(news.wait(), 2)
