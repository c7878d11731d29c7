"""External ids, keys, names and private matches, as callers see them."""

import asyncio
import time

import pytest

from arbiter.runtime.policy import Policy
from arbiter.store.players import MAX_KEYS
from tests.rpc.web import callers
from tests.runtime.tournaments import steps
from tests.servers import OPERATOR_KEY as KEY
from tests.servers import refused


@pytest.fixture
async def server(start_server):
    return await start_server(operator_keys={KEY: ""}, web=callers.ANY_PORT, policy=Policy(poll_seconds=0.05))


@pytest.fixture
async def ann(server):
    return await server.CreatePlayer(KEY, name="ann", externalId="ann@example.com", requestId="1")


async def test_a_player_is_found_by_its_exact_external_id_which_no_other_may_take(server, ann):
    assert (await server.GetPlayer(KEY, externalId="ann@example.com")).player == ann.player
    with refused("PLAYER_NOT_FOUND"):
        await server.GetPlayer(KEY, externalId="Ann@example.com")
    with refused("EXTERNAL_ID_TAKEN", "ALREADY_EXISTS"):
        await server.CreatePlayer(KEY, name="ann", externalId="ann@example.com")
    with refused("REQUEST_ID_REUSED"):
        await server.CreatePlayer(KEY, name="ann", externalId="other", requestId="1")
    for fields in {}, {"playerId": ann.player.id, "externalId": "ann@example.com"}, {"externalId": "\0"}:
        with refused("INVALID_REQUEST"):
            await server.GetPlayer(KEY, **fields)
    for text in "x" * 257, "a\nb":
        with refused("INVALID_REQUEST"):
            await server.CreatePlayer(KEY, externalId=text)
    assert list((await server.ListPlayers(KEY)).players) == [ann.player]


async def test_a_player_fetches_and_renames_only_itself(server, ann):
    bo = await server.CreatePlayer(KEY, name="bo")
    assert (await server.GetPlayer(ann.key, playerId=ann.player.id)).player == ann.player
    assert (await server.RenamePlayer(bo.key, playerId=bo.player.id, name="Bo")).player.name == "Bo"
    for call in (
        server.GetPlayer(bo.key, playerId=ann.player.id),
        server.GetPlayer(bo.key, externalId="ann@example.com"),
        server.RenamePlayer(bo.key, playerId=ann.player.id),
    ):
        with refused("OPERATOR_ONLY"):
            await call


async def test_a_rename_applies_to_new_seats_only(server, ann):
    table = {"colorClash": {}, "seats": [{}, {"invited": True}]}
    before = (await server.CreateTable(ann.key, **table)).match
    await server.RenamePlayer(KEY, playerId=ann.player.id, name="Ann B")
    assert (await server.CreateTable(ann.key, **table)).match.seats[0].name == "Ann B"
    assert (await server.GetMatch(matchId=before.id)).match.seats[0].name == "ann"
    with refused("INVALID_REQUEST"):
        await server.RenamePlayer(KEY, playerId=ann.player.id, name="x" * 65)


async def test_a_repeated_request_finds_its_player_after_a_rename(server, ann):
    request = {"externalId": "ann@example.com", "requestId": "1"}
    with refused("REQUEST_ID_REUSED"):
        await server.CreatePlayer(KEY, name="Ann B", **request)
    renamed = (await server.RenamePlayer(ann.key, playerId=ann.player.id, name="Ann B")).player
    again = await server.CreatePlayer(KEY, name="ann", **request)
    assert again.player == (await server.GetCurrentPlayer(again.key)).player == renamed


async def test_revoking_one_key_ends_its_streams_and_no_others(server, ann):
    own = {"playerId": ann.player.id}
    laptop = await server.IssueKey(KEY, **own)
    kept, ended = server.Play(ann.key), server.Play(laptop.key)
    await kept.read(), await ended.read()
    for _ in range(2):
        await server.RevokeKey(KEY, keyId=laptop.key_id, **own)
    for attempt in ended.read(), server.GetCurrentPlayer(laptop.key):
        with refused("WRONG_TOKEN"):
            await attempt
    match_id, _ = await server.create(KEY, seats=[own, {}])
    assert (await kept.read()).prompts[0].match_id == match_id
    [left] = (await server.ListKeys(KEY, **own)).keys
    assert left.id != laptop.key_id and left.id not in ann.key and not left.HasField("expire_time")
    with refused("KEY_NOT_FOUND"):
        await server.RevokeKey(KEY, playerId=(await server.CreatePlayer(KEY)).player.id, keyId=left.id)


@pytest.mark.parametrize("name", ["RevokeKey", "RevokePlayer", "DeletePlayer"])
async def test_a_stream_ends_even_if_whoever_ended_its_key_hung_up(server, ann, name, monkeypatch):
    own = {"playerId": ann.player.id}
    [key] = (await server.ListKeys(KEY, **own)).keys
    stream = server.Play(ann.key)
    await stream.read()
    database, write = server.replica.database, server.replica.database.write

    async def write_and_hang_up(work):
        written = await write(work)
        players = await server.replica.players.store.load([ann.player.id])
        if not players or players[0].revoked or not players[0].key_lines:
            call.cancel()
            await asyncio.sleep(0.3)
        return written

    monkeypatch.setattr(database, "write", write_and_hang_up)
    call = getattr(server, name)(KEY, **own, **({"keyId": key.id} if name == "RevokeKey" else {}))
    with refused("WRONG_TOKEN"):
        await asyncio.wait_for(stream.read(), 10)
    assert call.cancelled()


async def test_a_key_and_its_streams_end_with_its_lifetime(server, ann):
    short = await server.IssueKey(KEY, playerId=ann.player.id, lifetimeSeconds=1)
    with refused("WRONG_TOKEN"):
        async for _ in server.Play(short.key):
            pass
    assert time.time() >= short.expire_time.ToMilliseconds() / 1000
    with refused("WRONG_TOKEN"):
        await server.GetCurrentPlayer(short.key)
    assert len((await server.ListKeys(KEY, playerId=ann.player.id)).keys) == 1


async def test_past_the_limit_the_key_that_would_end_soonest_makes_way(server, ann):
    own = {"playerId": ann.player.id}
    keys = [(await server.IssueKey(KEY, lifetimeSeconds=1000 + n, **own)).key for n in range(MAX_KEYS)]
    with refused("WRONG_TOKEN"):
        await server.GetCurrentPlayer(keys[0])
    for key in ann.key, *keys[1:]:
        assert (await server.GetCurrentPlayer(key)).player == ann.player


async def test_a_revoked_player_loses_every_key_and_gets_no_more(server, ann):
    second = await server.IssueKey(KEY, playerId=ann.player.id)
    await server.RevokePlayer(KEY, playerId=ann.player.id)
    with refused("WRONG_TOKEN"):
        await server.GetCurrentPlayer(second.key)
    with refused("PLAYER_REVOKED", "FAILED_PRECONDITION"):
        await server.CreatePlayer(KEY, name="ann", externalId="ann@example.com", requestId="1")
    with refused("PLAYER_REVOKED"):
        await server.IssueKey(KEY, playerId=ann.player.id)
    assert (await server.GetPlayer(KEY, externalId="ann@example.com")).player.revoked


@pytest.mark.parametrize(
    "name", ["GetPlayer", "RenamePlayer", "DeletePlayer", "IssueKey", "ListKeys", "RevokeKey"]
)
async def test_an_unknown_player_is_not_found(server, name):
    with refused("PLAYER_NOT_FOUND", "NOT_FOUND"):
        await getattr(server, name)(KEY, playerId="nobody")


async def test_a_key_from_one_replica_works_at_once_on_another_and_ends_there_too(start_server, postgres_url):
    config = {"operator_keys": {KEY: ""}, "policy": Policy(poll_seconds=0.05)}
    here, there = await start_server(postgres_url, **config), await start_server(postgres_url, **config)
    ann = await here.CreatePlayer(KEY)
    await there.GetCurrentPlayer(ann.key)
    laptop = await here.IssueKey(KEY, playerId=ann.player.id, lifetimeSeconds=600)
    await (stream := there.Play(laptop.key)).read()
    await here.RevokeKey(KEY, playerId=ann.player.id, keyId=laptop.key_id)
    for attempt in stream.read, lambda: there.GetCurrentPlayer(laptop.key):
        with refused("WRONG_TOKEN"):
            await attempt()
    await there.GetCurrentPlayer(ann.key)


@pytest.mark.parametrize("protocol", callers.PROTOCOLS)
async def test_accounts_are_served_over_every_web_protocol(server, ann, protocol):
    web = callers.WebClient(server, protocol)
    issued = await web.IssueKey(KEY, playerId=ann.player.id, lifetimeSeconds=600)
    assert (await web.GetCurrentPlayer(issued.key)).player.external_id == "ann@example.com"
    await web.DeletePlayer(KEY, playerId=ann.player.id)
    with callers.refused("PLAYER_NOT_FOUND"):
        await web.GetPlayer(KEY, externalId="ann@example.com")


async def test_private_matches_are_private_however_they_are_made_unless_their_creator_opens_them(
    start_server,
):
    server = await start_server(operator_keys={KEY: ""}, policy=Policy(public=True, private_matches=True))
    key, table = (await server.CreatePlayer(KEY)).key, {"colorClash": {}, "seats": [{}, {}]}
    assert len({(await server.create(KEY, requestId="repeated"))[0] for _ in range(2)}) == 1
    await server.CreateMatches(KEY, template=table, count=1)
    await server.CreateTable(key, **table)
    async for _ in server.QuickMatch(key, colorClash={}, houseBot="random"):
        pass
    await steps.ended(server, await steps.begin(server, steps.house("random", "random"), KEY, matches=1))
    assert [match.no_spectators for match in (await server.ListMatches(KEY)).matches] == [True] * 5
    assert not (await server.ListMatches()).matches

    await server.create(KEY, allowSpectators=True)
    await server.CreateTable(key, allowSpectators=True, **table)
    assert len((await server.ListMatches()).matches) == 2
    with refused("INVALID_REQUEST"):
        await server.create(KEY, allowSpectators=True, noSpectators=True)
