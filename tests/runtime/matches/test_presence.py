from contextlib import aclosing

import pytest

from arbiter.runtime.matches import presence
from arbiter.store.presence import PresenceStore
from arbiter.v1 import match_pb2 as pb
from tests.postgres import query
from tests.rpc.services.test_bot import attach
from tests.rpc.web.callers import ANY_PORT, PROTOCOLS, WebClient
from tests.runtime.conftest import CONFIG
from tests.servers import OPERATOR_KEY, Client, eventually, refused


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(presence, "PAUSE_SECONDS", 0.01)


async def connected(server, match_id, token=OPERATOR_KEY):
    return (await server.GetMatch(token, matchId=match_id, withPresence=True)).presence.connected_seats


async def comes_to(server, match_id, seats):
    async def holds():
        return await connected(server, match_id) == seats

    await eventually(holds)


def only_presence(update):
    assert [field.name for field, _ in update.ListFields()] == ["presence"]
    return update.presence.connected_seats


async def test_a_watcher_that_asks_is_told_who_comes_and_goes_and_nobody_else_is(here, there):
    match_id, tokens = await here.create(
        OPERATOR_KEY, seats=[{}, {}, {}, {"houseBot": "random"}], waitForJoins=True
    )
    plain = here.WatchMatch(tokens[0], matchId=match_id)
    assert not (await plain.read()).HasField("presence")
    asking = here.WatchMatch(tokens[0], matchId=match_id, withPresence=True)
    first = await asking.read()
    assert (first.presence.connected_seats, first.HasField("view")) == ([0, 3], True)

    bot = there.Play(tokens[1])
    assert len((await bot.read()).prompts) == 1
    assert only_presence(await asking.read()) == [0, 1, 3]
    watch = there.WatchMatch(tokens[2], matchId=match_id)
    assert only_presence(await asking.read()) == [0, 1, 2, 3]
    watch.cancel()
    assert only_presence(await asking.read()) == [0, 1, 3]

    # The next message on each stream is the abort, which is the match's first event.
    await here.AbortMatch(OPERATOR_KEY, matchId=match_id)
    for update in await plain.read(), (await bot.read()).prompts[0]:
        assert [(event.revision, event.WhichOneof("kind")) for event in update.events] == [(1, "aborted")]
    assert not (await here.GetMatch(matchId=match_id)).HasField("presence")
    assert await connected(here, match_id) == []


async def test_a_seat_is_connected_until_its_last_stream_closes_and_then_forfeits_nothing(here, there):
    match_id, tokens = await here.create(OPERATOR_KEY)
    streams = [one.WatchMatch(token, matchId=match_id) for one, token in ((here, ""), (here, tokens[1]))]
    streams += [there.WatchMatch(tokens[1], matchId=match_id), there.Play(tokens[1])]
    for stream in streams:
        await stream.read()
    before = await here.view(match_id)
    while len(streams) > 1:
        await comes_to(here, match_id, [1])
        streams.pop(1).cancel()
        await eventually(
            lambda: sum(one.metric("arbiter_open_streams") for one in {here, there}) == len(streams)
        )
    await comes_to(here, match_id, [])
    assert await here.view(match_id) == before
    assert before.state == pb.MATCH_STATE_LIVE


async def test_a_hidden_matchs_presence_is_hidden_too(here):
    match_id, tokens = await here.create(OPERATOR_KEY, noSpectators=True)
    with refused("NO_SPECTATORS"):
        await connected(here, match_id, "")
    assert await connected(here, match_id, tokens[0]) == []


@pytest.mark.parametrize("protocol", PROTOCOLS)
async def test_a_browser_has_presence_and_hanging_up_ends_its_own(start_server, protocol):
    server = await start_server(web=ANY_PORT)
    web = WebClient(server, protocol)
    match_id, tokens = await web.create()
    async with aclosing(web.WatchMatch(tokens[0], matchId=match_id, withPresence=True)) as asking:
        assert (await anext(asking)).presence.connected_seats == [0]
        async with aclosing(web.WatchMatch(tokens[1], matchId=match_id)) as other:
            await anext(other)
            assert only_presence(await anext(asking)) == [0, 1]
        assert only_presence(await anext(asking)) == [0]


async def test_a_killed_replicas_seats_disconnect_with_its_lease(start_server, start_process, postgres_url):
    doomed, server = start_process(store=postgres_url), await start_server(postgres_url)
    match_id, tokens = await server.create()
    asking = server.WatchMatch(tokens[0], matchId=match_id, withPresence=True)
    await asking.read()
    async with Client(doomed.address) as client:
        watch = client.WatchMatch(tokens[1], matchId=match_id)
        assert only_presence(await asking.read()) == [0, 1]
        doomed.kill()
        assert only_presence(await asking.read()) == [0]
        watch.cancel()

    store = PresenceStore(server.replica.database, "sweeper")
    assert await store.delete_lapsed(10) == 0
    query(postgres_url, "DELETE FROM leases WHERE expires_ms < date_part('epoch', now()) * 1000")
    assert await store.delete_lapsed(10) == 1


async def test_a_replica_publishes_again_what_the_store_has_lost(start_server, postgres_url):
    here, there = [await start_server(postgres_url, **CONFIG) for _ in range(2)]
    match_id, tokens = await here.create(OPERATOR_KEY)
    watch = there.WatchMatch(tokens[1], matchId=match_id)
    await comes_to(here, match_id, [1])
    query(postgres_url, "WITH lost AS (DELETE FROM presence) DELETE FROM leases")
    await comes_to(here, match_id, [1])
    watch.cancel()


async def test_a_bots_many_seats_take_one_write_and_its_moves_take_none(
    start_server, postgres_url, monkeypatch
):
    writes, publish = [], PresenceStore.publish

    async def counted(store, seats):
        await publish(store, seats)
        writes.append(len(seats))

    monkeypatch.setattr(PresenceStore, "publish", counted)
    server = await start_server(postgres_url)
    created = (await server.CreateMatches(template={"colorClash": {}, "seats": [{}, {}]}, count=200)).created
    bot = server.Play()
    await bot.write(attach(*[token for each in created for token in each.seat_tokens]))
    await eventually(lambda: writes)
    for each in created[:10]:
        await server.move(each.match.id, each.seat_tokens)
    assert writes == [200]
    bot.cancel()
    await eventually(lambda: writes == [200, 200])
    assert not query(postgres_url, "SELECT 1 FROM presence")
