import asyncio

import pytest

from arbiter.rpc import heartbeats
from arbiter.v1.match_service_pb2 import WatchMatchRequest
from tests.rpc.web.callers import ANY_PORT, envelope, exchange, path_of
from tests.servers import OPERATOR_KEY, eventually, refused

ASKING = [("arbiter-heartbeat", "on")]


@pytest.fixture
async def server(start_server, monkeypatch):
    monkeypatch.setattr(heartbeats, "HEARTBEAT_SECONDS", 0.05)
    return await start_server(web=ANY_PORT, operator_keys={OPERATOR_KEY: ""})


def watch(server, match_id, metadata):
    stub = server.channel.unary_stream(path_of("WatchMatch"), WatchMatchRequest.SerializeToString)
    return stub(WatchMatchRequest(match_id=match_id), metadata=metadata)


async def test_only_a_stream_that_asks_gets_heartbeats_and_its_news_is_the_same(server):
    match_id, tokens = await server.create(OPERATOR_KEY)

    async def all_of(metadata):
        return [message async for message in watch(server, match_id, metadata)]

    both = asyncio.gather(all_of(ASKING), all_of([]))
    await eventually(lambda: server.metric("arbiter_open_streams") == 2)
    await asyncio.sleep(0.3)
    await server.Resign(tokens[0], matchId=match_id)
    beating, plain = await both
    assert b"" in beating and list(filter(None, beating)) == plain


async def test_a_beating_stream_keeps_its_errors_and_is_freed_when_its_client_goes(server):
    with refused("MATCH_NOT_FOUND"):
        assert not any([message async for message in watch(server, "none", ASKING)])
    match_id, _ = await server.create(OPERATOR_KEY)
    headers = {"content-type": "application/connect+json", **dict(ASKING)}
    request = envelope(f'{{"matchId": "{match_id}"}}'.encode())
    async with exchange(server, path_of("WatchMatch"), request, headers) as (_, _, chunks):
        while not (await anext(chunks)).endswith(envelope(b"{}")):
            pass
    await eventually(lambda: not server.metric("arbiter_open_streams"))
