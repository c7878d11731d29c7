import asyncio

import grpc
import pytest
from structlog.testing import CapturingLogger

from arbiter.rpc.listening import ServerTls
from arbiter.rpc.message_costs import Requests
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.v1 import color_clash_pb2 as cc
from arbiter.v1.bot_service_pb2 import PlayRequest
from tests.certificates import self_signed
from tests.rpc.services.test_bot import action
from tests.servers import OPERATOR_KEY, Client, eventually, refused, serving

KEYED = {"operator_keys": {OPERATOR_KEY: ""}}


@pytest.fixture
async def keyed(start_server):
    return await start_server(**KEYED)


@pytest.mark.parametrize(
    "name",
    [
        *("CreateMatch", "CreateMatches", "AbortMatch", "CreatePlayer", "ListPlayers", "RevokePlayer"),
        *("GetPlayer", "RenamePlayer", "DeletePlayer", "IssueKey", "ListKeys", "RevokeKey", "GetTimeline"),
    ],
)
async def test_an_operators_work_needs_an_operator_key(keyed, name):
    _, tokens = await keyed.create(OPERATOR_KEY)
    player_key = (await keyed.CreatePlayer(OPERATOR_KEY)).key
    attempts = {
        "": "TOKEN_REQUIRED",
        OPERATOR_KEY + "x": "WRONG_TOKEN",
        player_key: "OPERATOR_ONLY",
        tokens[0]: "OPERATOR_ONLY",
    }
    for credential, reason in attempts.items():
        with refused(reason):
            await getattr(keyed, name)(credential)


async def test_a_key_acts_only_for_the_seats_that_its_player_owns(keyed):
    ann, bo = [await keyed.CreatePlayer(OPERATOR_KEY, name=name) for name in ("ann", "bo")]
    owned = {"playerId": ann.player.id}
    match_id, _ = await keyed.create(OPERATOR_KEY, seats=[owned, {}, owned])
    assert len((await keyed.GetMatch(ann.key, matchId=match_id, seat=2)).view.color_clash.hand) == 7
    with refused("SEAT_REQUIRED"):
        await keyed.view(match_id, ann.key)
    for key in ann.key, bo.key, OPERATOR_KEY:
        for call in keyed.GetMatch, keyed.Resign, keyed.SubmitAction, keyed.JoinMatch:
            with refused("NOT_YOUR_SEAT", "PERMISSION_DENIED"):
                await call(key, matchId=match_id, seat=1)
    with refused("NOT_YOUR_SEAT"):
        await keyed.RetakeSeat(bo.key, matchId=match_id, seat=0)
    for key in bo.key, OPERATOR_KEY:
        assert not (await keyed.view(match_id, key)).color_clash.hand


async def test_tokens_and_keys_survive_a_restart(store_url):
    async with serving(store_url, **KEYED) as server:
        created = await server.CreatePlayer(OPERATOR_KEY)
        match_id, tokens = await server.create(OPERATOR_KEY, seats=[{}, {"playerId": created.player.id}])
    async with serving(store_url, **KEYED) as server:
        assert [(await server.view(match_id, token)).seat for token in (*tokens, created.key)] == [0, 1, 1]


async def test_revoking_a_player_ends_its_key_its_seat_tokens_and_its_streams(keyed):
    created = await keyed.CreatePlayer(OPERATOR_KEY, name="bot")
    match_id, tokens = await keyed.create(OPERATOR_KEY, seats=[{}, {"playerId": created.player.id}])
    streams = [keyed.Play(created.key), keyed.WatchMatch(tokens[1], matchId=match_id)]
    for stream in streams:
        await stream.read()
    await keyed.RevokePlayer(OPERATOR_KEY, playerId=created.player.id)
    for attempt in [
        *[stream.read() for stream in streams],
        keyed.view(match_id, created.key),
        keyed.view(match_id, tokens[1]),
    ]:
        with refused("WRONG_TOKEN", "UNAUTHENTICATED"):
            await attempt
    assert [(player.name, player.revoked) for player in (await keyed.ListPlayers(OPERATOR_KEY)).players] == [
        ("bot", True)
    ]


async def test_a_repeated_create_player_gives_one_player_and_ends_the_earlier_key(keyed):
    first, second = [await keyed.CreatePlayer(OPERATOR_KEY, name="ann", requestId="1") for _ in range(2)]
    assert first.player == second.player
    await keyed.ListMyMatches(second.key)
    with refused("WRONG_TOKEN"):
        await keyed.ListMyMatches(first.key)


async def test_a_players_request_id_is_refused_for_another_name(keyed):
    ann = await keyed.CreatePlayer(OPERATOR_KEY, name="ann", requestId="1")
    with refused("REQUEST_ID_REUSED", "ALREADY_EXISTS"):
        await keyed.CreatePlayer(OPERATOR_KEY, name="bo", requestId="1")
    assert (await keyed.GetCurrentPlayer(ann.key)).player == ann.player


async def test_a_request_id_belongs_to_its_caller(keyed):
    keys = [(await keyed.CreatePlayer(OPERATOR_KEY)).key for _ in range(2)]
    tables = [await keyed.CreateTable(key, colorClash={}, seats=[{}, {}], requestId="1") for key in keys]
    assert tables[0].match.id != tables[1].match.id


async def test_guest_keys_need_the_flag(keyed):
    with refused("GUESTS_OFF"):
        await keyed.CreateGuest()


async def test_guest_keys_are_rate_limited_by_address(start_server):
    server = await start_server(**KEYED, guests=True, policy=Policy(Limits(caller_guests_per_minute=2)))
    first, _ = [await server.CreateGuest() for _ in range(2)]
    assert first.player.guest
    await server.CreateTable(first.key, colorClash={}, seats=[{}, {}])
    for key in "", first.key:
        with refused("LIMIT_REACHED", "RESOURCE_EXHAUSTED"):
            await server.CreateGuest(key)


@pytest.mark.parametrize("operator", [OPERATOR_KEY, ""], ids=["keyed", "keyless"])
async def test_with_spectating_off_only_seats_and_operators_see_a_match(start_server, operator):
    server = await start_server(**(KEYED if operator else {}), policy=Policy(public=True))
    stranger = (await server.CreatePlayer(operator)).key
    match_id, tokens = await server.create(operator, noSpectators=True)
    await server.Resign(tokens[0], matchId=match_id)
    for key in "", stranger:
        calls = [server.GetMatch(key, matchId=match_id), server.GetRecord(key, matchId=match_id)]
        for call in [
            *calls,
            *(stream(key, matchId=match_id).read() for stream in (server.WatchMatch, server.ReplayMatch)),
        ]:
            with refused("NO_SPECTATORS", "PERMISSION_DENIED"):
                await call
    assert not (await server.ListMatches(stranger)).matches
    for key in filter(None, [operator, *tokens]):
        assert (await server.GetRecord(key, matchId=match_id)).record.log
    assert len((await server.ListMatches(operator)).matches) == bool(operator)


@pytest.mark.parametrize("mutual", [False, True])
async def test_tls_admits_only_the_clients_that_it_should(start_server, tmp_path, mutual):
    (cert, key), friend, stranger = [self_signed(tmp_path, name) for name in ("server", "friend", "stranger")]
    server = await start_server(tls=ServerTls(cert, key, friend[0] if mutual else None))

    async def admitted(credentials):
        async with Client(server.address, credentials) as client:
            try:
                return bool(await client.create())
            except grpc.RpcError:
                return False

    def showing(pair=()):
        return grpc.ssl_channel_credentials(
            cert.read_bytes(), *[file.read_bytes() for file in reversed(pair)]
        )

    attempts = [None, showing(), showing(stranger), showing(friend)]
    assert [await admitted(credentials) for credentials in attempts] == [False, not mutual, not mutual, True]


async def test_a_revoked_player_cannot_act_on_a_stream_that_it_has_stopped_reading(server):
    created = await server.CreatePlayer()
    match_id, _ = await server.create(seats=[{"playerId": created.player.id}, {}])
    batches = asyncio.Queue()

    caller = await server.api.gate.admit(f"Bearer {created.key}", "test", {})
    with server.api.gate.streaming(caller):
        # Not asking it for more is what a write that blocks looks like to the service.
        [play] = [method for method in server.api.dispatcher.methods if method.descriptor.name == "Play"]
        stream = play.handler(Requests(play, batches.get, caller), caller)
        await anext(stream)
        await server.RevokePlayer(playerId=created.player.id)
        batches.put_nowait(PlayRequest(actions=[action(match_id, 0, 1, cc.MOVE_DRAW)]).SerializeToString())
        await eventually(batches.empty)
        await server.replica.sequencer.flush()
        assert (await server.view(match_id)).decision == 1
        await stream.aclose()


async def test_a_key_that_a_repeated_request_replaces_loses_its_streams(server, monkeypatch):
    monkeypatch.setattr("arbiter.runtime.players.registry.log", log := CapturingLogger())
    request = {"requestId": "a-request-id-that-is-long-enough"}
    stream = server.Play((await server.CreatePlayer(**request)).key)
    await stream.read()
    await server.CreatePlayer(**request)
    assert [call.args[0] for call in log.calls] == ["player created", "key replaced"]
    with refused("WRONG_TOKEN"):
        await stream.read()
