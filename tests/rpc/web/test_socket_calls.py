import asyncio
import gc
import json
import ssl
from contextlib import AsyncExitStack

import pytest
from wsproto import events

from arbiter.rpc import heartbeats
from arbiter.rpc.listening import ServerTls
from arbiter.rpc.method import MAX_REQUEST_BYTES
from arbiter.rpc.web.websocket import WebSocket
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.v1.bot_service_pb2 import PlayRequest
from tests.certificates import self_signed
from tests.rpc.services.test_bot import attach, play_out
from tests.rpc.web.callers import ANY_PORT, fetch, path_of, refused
from tests.rpc.web.sockets import SUBPROTOCOLS, calling, connected
from tests.servers import METHODS, OPERATOR_KEY, eventually, serving

HANDSHAKE = {
    "connection": "keep-alive, Upgrade",
    "upgrade": "WebSocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": "dGhlIHNhbXBsZSBub25jZQ==",
    "sec-websocket-protocol": "arbiter.json",
}
KEYED = {"web": ANY_PORT, "operator_keys": {OPERATOR_KEY: ""}}
each_subprotocol = pytest.mark.parametrize("subprotocol", SUBPROTOCOLS)


@pytest.fixture
async def server(start_server):
    return await start_server(**KEYED)


async def until_refused(socket):
    while await socket.frame() is not None:
        pass


@each_subprotocol
async def test_a_match_is_played_watched_and_replayed_as_over_grpc(server, subprotocol):
    match_id, tokens = await server.create(OPERATOR_KEY, seed="web-21")

    async def all_of(name):
        async with calling(server, name, "", subprotocol, matchId=match_id) as socket:
            responses = []
            while response := await socket.read():
                responses.append(response)
            return responses

    watching = asyncio.create_task(all_of("WatchMatch"))
    async with calling(server, "Play", "", subprotocol) as socket:
        await socket.write(attach(*tokens))
        await play_out(socket, 2)
    [over_grpc] = [news async for news in server.WatchMatch(matchId=match_id)]
    assert [event for news in await watching for event in news.events] == list(over_grpc.events)
    assert await all_of("ReplayMatch") == [steps async for steps in server.ReplayMatch(matchId=match_id)]
    assert server.metric("arbiter_calls_total", method="MatchService/WatchMatch", code="OK") == 2


@each_subprotocol
async def test_every_stream_is_served_and_gives_an_error_its_reason(server, subprotocol):
    streams = [name for name, method in METHODS.items() if method.server_streaming]
    for name in streams:
        async with calling(server, name, "no-such-token", subprotocol) as socket:
            with refused("WRONG_TOKEN", "UNAUTHENTICATED"):
                await socket.read()
    assert server.metric("arbiter_refusals_total", reason="WRONG_TOKEN") == len(streams)


@pytest.mark.parametrize(
    ("name", "frames", "reason"),
    [
        ("Play", ["Bearer key"], "INVALID_REQUEST"),
        ("Play", ['{"follow": true}'], "INVALID_REQUEST"),
        ("Play", ["[" * 5000], "INVALID_REQUEST"),
        ("Play", [b"{}"], "INVALID_REQUEST"),
        ("Play", [json.dumps({"x": "x" * 9000})], "LIMIT_REACHED"),
        ("Play", ["{}", "{}"], "INVALID_REQUEST"),
        ("Play", ["{}", b"\xff"], "INVALID_REQUEST"),
        ("Play", ["{}", bytes(MAX_REQUEST_BYTES + 1)], "LIMIT_REACHED"),
        ("WatchMatch", ["{}", bytes(MAX_REQUEST_BYTES + 1)], "LIMIT_REACHED"),
        ("WatchResults", ["{}"], "TOKEN_REQUIRED"),
        (
            "WatchResults",
            [json.dumps({"Authorization": f"Bearer {OPERATOR_KEY}"}), b"", b""],
            "NOT_ONE_REQUEST",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
async def test_a_wrong_frame_is_refused_and_counted(server, name, frames, reason):
    async with connected(server, name) as socket:
        for frame in frames:
            socket.send(frame)
        with refused(reason):
            await until_refused(socket)
    assert server.metric("arbiter_refusals_total", reason=reason) == 1


def masked(first_byte, size=0):
    return bytes([first_byte, 0x80 | 127]) + size.to_bytes(8) + bytes(4 + size)


@pytest.mark.parametrize(
    ("frames", "reason", "cause"),
    [
        (b"\x81\x02{}", "INVALID_REQUEST", "masking"),
        (masked(0xC1), "INVALID_REQUEST", "reserved bits"),
        (masked(0x80), "INVALID_REQUEST", "must be a text frame"),
        (masked(0x01) + masked(0x81), "INVALID_REQUEST", "must be a continuation frame"),
        (masked(0x01, MAX_REQUEST_BYTES) + masked(0x80, 1), "LIMIT_REACHED", "a request may have"),
        (masked(0x88, 2), "INVALID_REQUEST", "status code"),
        (masked(0x88, 3)[:-3] + b"\x03\xe8\xff", "INVALID_REQUEST", "utf-8"),
    ],
    ids=[
        "unmasked",
        "reserved",
        "no beginning",
        "no end",
        "too many fragments",
        "close code",
        "close reason",
    ],
)
async def test_a_frame_that_breaks_the_protocol_is_refused(server, frames, reason, cause):
    async with connected(server, "Play") as socket:
        socket.writer.write(frames)
        with refused(reason) as caught:
            await socket.read()
    assert cause in caught.value.message


async def test_headers_or_a_request_that_never_come_end_the_call(server, monkeypatch):
    monkeypatch.setattr("arbiter.rpc.web.socket_calls.REQUEST_SECONDS", 0.3)
    for frames in [], ["{}"]:
        async with connected(server, "WatchMatch") as socket:
            for frame in frames:
                socket.send(frame)
            with refused("NO_REQUEST", "UNAVAILABLE"):
                await socket.read()


async def test_a_message_may_come_in_fragments_with_pings_between(server):
    _, tokens = await server.create(OPERATOR_KEY)
    request = attach(*tokens * 500, batch_id=7).SerializeToString()
    async with calling(server, "Play") as socket:
        await socket.read()
        socket.send(events.BytesMessage(request[:9], message_finished=False))
        socket.send(events.Ping(b"there?"))
        socket.send(events.BytesMessage(request[9:]))
        assert await socket.event() == events.Pong(b"there?")
        while not (response := await socket.read()).settled_batch_id:
            pass
    assert (response.settled_batch_id, list(response.refusals)) == (7, [])


async def test_a_flood_of_pings_is_paid_for_by_its_sender(server):
    async with calling(server, "Play") as socket:
        for _ in range(1000):
            socket.send(events.Ping())
        await eventually(lambda: server.metric("arbiter_throttled_total", resource="loop"))


async def test_a_handshake_is_checked_as_any_call_is(start_server):
    server, play = await start_server(web=ANY_PORT), path_of("Play")
    for path, change, status, reason in [
        (play, {"origin": "https://evil.example"}, 403, "FOREIGN_ORIGIN"),
        (play, {"origin": "null"}, 403, "FOREIGN_ORIGIN"),
        (play, {"host": "evil.example", "origin": "http://evil.example"}, 403, "FOREIGN_HOST"),
        (play, {"sec-websocket-protocol": "chat"}, 400, "UNSUPPORTED_REQUEST"),
        (play, {"sec-websocket-key": "é"}, 400, "UNSUPPORTED_REQUEST"),
        (path_of("GetMatch"), {}, 400, "UNSUPPORTED_REQUEST"),
        ("/elsewhere", {}, 404, "UNKNOWN_PATH"),
    ]:
        reply = await fetch(server, path, None, HANDSHAKE | change)
        assert (reply.status, reply.reason) == (status, reason)


async def test_it_works_over_tls_with_messages_larger_than_any_buffer(start_server, tmp_path):
    cert, key = self_signed(tmp_path, "server")
    server = await start_server(web=ANY_PORT, tls=ServerTls(cert, key))
    async with calling(
        server, "Play", "", "arbiter.proto", ssl.create_default_context(cafile=cert)
    ) as socket:
        await socket.write(attach(*["x" * 900] * 1000, batch_id=1))
        refusals = 0
        while refusals < 1000:
            refusals += len((await socket.read()).refusals)
        socket.send("text")
        with refused("INVALID_REQUEST"):
            await until_refused(socket)
        assert await socket.reader.read() == b""


async def test_a_callers_limits_hold_and_a_revoked_key_ends_its_sockets(start_server):
    server = await start_server(**KEYED, policy=Policy(Limits(caller_streams=1)))
    created = await server.CreatePlayer(OPERATOR_KEY)
    async with calling(server, "Play", created.key) as first:
        await first.read()
        async with calling(server, "Play", created.key) as second:
            with refused("LIMIT_REACHED", "RESOURCE_EXHAUSTED"):
                await second.read()
        await server.RevokePlayer(OPERATOR_KEY, playerId=created.player.id)
        with refused("WRONG_TOKEN"):
            await first.read()


async def test_a_stopping_server_says_so(store_url):
    async with AsyncExitStack() as stack:
        async with serving(store_url, web=ANY_PORT) as server:
            socket = await stack.enter_async_context(calling(server, "Play"))
            await socket.read()
        with refused("SHUTTING_DOWN", "UNAVAILABLE"):
            await socket.read()


@pytest.mark.parametrize("politely", [True, False])
async def test_a_socket_that_closes_frees_all_that_it_held_at_once(server, politely):
    match_id, tokens = await server.create(OPERATOR_KEY)
    gc.collect()
    gc.disable()
    try:
        for name, fields in ("Play", {"follow": True}), ("WatchMatch", {"matchId": match_id}):
            async with calling(server, name, tokens[0], **fields) as socket:
                await socket.read()
                assert server.metric("arbiter_open_streams") == 1
                if politely:
                    socket.send(events.CloseConnection(1000))
                    while not isinstance(await socket.event(), events.CloseConnection):
                        pass
            await eventually(lambda: not server.metric("arbiter_open_streams"))
        await eventually(lambda: not any(type(each) is WebSocket for each in gc.get_objects()), 5)
    finally:
        gc.enable()
    assert server.metric("arbiter_arriving_bytes") == 0


async def test_half_sent_frames_are_dropped_past_the_limit_while_others_are_served(start_server):
    server = await start_server(**KEYED, policy=Policy(Limits(arriving_megabytes=8)))
    async with AsyncExitStack() as stack:
        honest = await stack.enter_async_context(calling(server, "Play"))
        await honest.read()
        for number in range(12):
            socket = await stack.enter_async_context(connected(server, "Play"))
            if number % 2:
                socket.send("{}")
            socket.writer.write(socket.protocol.send(events.Message(bytes(MAX_REQUEST_BYTES)))[:-1])
        await eventually(lambda: server.metric("arbiter_dropped_total") >= 8)
        assert server.metric("arbiter_arriving_bytes") <= 8 << 20
        await honest.write(PlayRequest(batch_id=1))
        while not (await honest.read()).settled_batch_id:
            pass


@each_subprotocol
async def test_a_quiet_socket_gets_empty_messages(server, subprotocol, monkeypatch):
    monkeypatch.setattr(heartbeats, "HEARTBEAT_SECONDS", 0.05)
    match_id, _ = await server.create(OPERATOR_KEY)
    async with calling(server, "WatchMatch", "", subprotocol, matchId=match_id) as socket:
        while not (await socket.read()).events:
            pass
        assert {await socket.frame() for _ in range(3)} == {b"{}" if socket.as_json else b""}
