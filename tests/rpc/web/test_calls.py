import asyncio
import gc
import gzip
import json
import sys
from base64 import b64decode, b64encode

import pytest
from google.rpc import error_details_pb2

from arbiter.rpc.method import MAX_REQUEST_BYTES
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.v1.match_service_pb2 import GetMatchRequest
from tests.rpc.web.callers import (
    ANY_PORT,
    PROTOCOLS,
    WebClient,
    WebRefusal,
    envelope,
    fetch,
    path_of,
    refused,
)
from tests.servers import METHODS, OPERATOR_KEY, eventually

CREATE = path_of("CreateMatch")
JSON = {"content-type": "application/json"}


@pytest.fixture
async def server(start_server):
    return await start_server(web=ANY_PORT)


@pytest.fixture(params=PROTOCOLS)
def web(request, server):
    return WebClient(server, request.param)


async def test_a_match_is_played_and_watched_to_its_end_as_over_grpc(server, web):
    match_id, tokens = await web.create(seed="web-21")

    async def watch(client):
        return [event async for news in client.WatchMatch(matchId=match_id) for event in news.events]

    watching = asyncio.create_task(watch(web))
    last = await web.finish(match_id, tokens)
    events = await watching
    assert [event.revision for event in events] == list(range(1, last.revision + 1))
    assert events == await watch(server)
    assert await web.GetRecord(matchId=match_id) == await server.GetRecord(matchId=match_id)


@pytest.mark.patches_compiled_code
async def test_a_refused_call_leaves_nothing_for_a_garbage_collection_to_free(server, web, monkeypatch):
    admit, callers = server.api.gate.admit, []

    async def remembering(*credentials):
        callers.append(await admit(*credentials))
        return callers[-1]

    monkeypatch.setattr(server.api.gate, "admit", remembering)
    gc.disable()
    try:
        with refused("MATCH_NOT_FOUND"):
            await web.GetMatch(matchId="none")
        # The list and getrefcount's own argument are the only holders.
        await eventually(lambda: sys.getrefcount(callers[0]) == 2)
    finally:
        gc.enable()


async def test_a_refusal_has_the_code_message_and_reason_that_grpc_gives(server, web):
    match_id, tokens = await server.create(seed="demo")
    move = {"matchId": match_id, "decision": 1, "action": {"move": "MOVE_DRAW"}}
    with pytest.raises(Exception, match="FAILED_PRECONDITION") as over_grpc:
        await server.SubmitAction(tokens[1], **move)
    with refused("NOT_YOUR_TURN", "FAILED_PRECONDITION") as over_web:
        await web.SubmitAction(tokens[1], **move)
    assert over_web.value.message == over_grpc.value.details()
    assert server.metric("arbiter_refusals_total", reason="NOT_YOUR_TURN") == 2
    with refused("MATCH_NOT_FOUND", "NOT_FOUND"):
        await anext(web.WatchMatch(matchId="none"))


async def test_every_method_is_served(server):
    web = WebClient(server)
    for name, method in METHODS.items():
        with refused("GRPC_ONLY" if method.client_streaming else "WRONG_TOKEN"):
            call = getattr(web, name)("no-such-token")
            await (anext(call) if method.server_streaming else call)


async def test_play_is_refused_with_what_to_use_instead(web):
    with refused("GRPC_ONLY") as caught:
        await anext(web.Play())
    assert "WatchMatch" in caught.value.message


async def test_hanging_up_frees_an_idle_stream_and_cancels_a_quick_match(server, web):
    waiting = web.QuickMatch(colorClash={})
    assert (await anext(waiting)).waiting == 1
    assert server.metric("arbiter_open_streams") == 1
    await waiting.aclose()
    await eventually(lambda: server.metric("arbiter_open_streams") == 0)
    assert (await server.QuickMatch(colorClash={}).read()).waiting == 1


async def test_keys_are_checked(start_server):
    web = WebClient(await start_server(web=ANY_PORT, operator_keys={OPERATOR_KEY: ""}))
    with refused("TOKEN_REQUIRED", "UNAUTHENTICATED"):
        await web.create()
    assert await web.create(OPERATOR_KEY)


async def test_a_key_finds_its_own_player(server):
    web = WebClient(server)
    created = await web.CreatePlayer(name="ann")
    assert (await web.GetCurrentPlayer(created.key)).player == created.player
    _, tokens = await web.create()
    for token, reason in ("", "TOKEN_REQUIRED"), (tokens[0], "PLAYER_ONLY"):
        with refused(reason):
            await web.GetCurrentPlayer(token)


async def test_a_forwarded_address_does_not_get_round_a_limit(start_server):
    policy = Policy(Limits(caller_guests_per_minute=1))
    server = await start_server(web=ANY_PORT, operator_keys={OPERATOR_KEY: ""}, guests=True, policy=policy)
    await server.CreateGuest()
    reply = await fetch(server, path_of("CreateGuest"), b"{}", JSON | {"x-forwarded-for": "192.0.2.1"})
    assert (reply.status, reply.reason) == (429, "LIMIT_REACHED")


async def test_json_is_in_lower_camel_case_and_spells_out_a_reason(server):
    created = await fetch(server, CREATE, b'{"color_clash": {"handsToWin": 3}, "seats": [{}, {}]}', JSON)
    assert created.json.keys() == {"match", "seatTokens"}
    assert created.json["match"]["colorClash"] == {"handsToWin": 3}
    for path, reason in (CREATE, "INVALID_SETTINGS"), ("/nowhere", "UNKNOWN_METHOD"):
        [detail] = (await fetch(server, path, b'{"colorClash": {}}', JSON)).json["details"]
        assert detail["debug"] == {"reason": reason, "domain": "arbiter.v1"}
        assert error_details_pb2.ErrorInfo.FromString(b64decode(detail["value"] + "==")).reason == reason


async def test_malformed_json_is_an_invalid_argument_that_names_the_cause(server):
    for body, cause in [
        (b'{"colourClash": {}}', 'no field named "colourClash"'),
        (b'{"colorClash": {"handsToWin": -1}}', "handsToWin"),
        (b'{"colorClash": {"handsToWin": 1e999}}', "handsToWin"),
        (b'{"seed": "a", "seed": "b"}', "duplicate key seed"),
        (b'{"seed": "\\ud800"}', "seed"),
        (b'{"seats": 2}', "seats"),
        (b'{"seats": [null]}', "null"),
        (b'{"\\ud800": 1}', "CreateMatchRequest"),
        (b'{"seats": ' + b"[" * 100_000, "recursion"),
        (b'{"seed": "\xff"}', "utf-8"),
        (b'{"seed": ', "line 1 column 10"),
        (b"[]", "JSON object"),
        (b"", "JSON object"),
    ]:
        reply = await fetch(server, CREATE, body, JSON)
        assert (reply.status, reply.json["code"]) == (400, "invalid_argument"), body[:50]
        assert cause in reply.json["message"]
    assert server.metric("arbiter_calls_total", code="INVALID_ARGUMENT") == 13


@pytest.mark.parametrize("protocol", ["connect-proto", "grpc-web", "grpc-web-text"])
async def test_malformed_frames_get_the_codes_of_connects_conformance_suite(server, protocol):
    web = WebClient(server, protocol)
    for body, reason, code in [
        (envelope(b"\xff\xff"), "INVALID_REQUEST", "INVALID_ARGUMENT"),
        (envelope(b"abc")[:-1], "INVALID_REQUEST", "INVALID_ARGUMENT"),
        (envelope(b"", flags=0x40), "INVALID_REQUEST", "INVALID_ARGUMENT"),
        (b"", "NOT_ONE_REQUEST", "UNIMPLEMENTED"),
        (envelope(b"") * 2, "NOT_ONE_REQUEST", "UNIMPLEMENTED"),
        (envelope(b"x", flags=1), "UNDECLARED_COMPRESSION", "INTERNAL"),
    ]:
        with refused(reason, code):
            await anext(web.frames("WatchMatch", body))


async def test_a_wrong_path_verb_or_type_gets_the_codes_of_connects_conformance_suite(server):
    for path, method, content_type, status, code in [
        ("/arbiter.v1.MatchService/Cheat", "POST", "application/json", 404, "unimplemented"),
        ("/other.Service/Method", "POST", "application/grpc-web", 404, "unimplemented"),
        (CREATE, "DELETE", "application/proto", 405, "unknown"),
        (CREATE, "POST", "application/foo", 415, "unknown"),
    ]:
        reply = await fetch(server, path, b"", {"content-type": content_type}, method)
        assert (reply.status, reply.json["code"]) == (status, code)


async def test_other_malformed_bodies_and_headers_are_refused_with_a_reason(server):
    for body, headers, status, reason in [
        (b"\xff\xff", {"content-type": "application/proto"}, 400, "INVALID_REQUEST"),
        (b"{}", JSON | {"content-encoding": "gzip"}, 400, "INVALID_REQUEST"),
        (b"{}", JSON | {"content-encoding": "lzma"}, 501, "UNKNOWN_COMPRESSION"),
        (b"{}", JSON | {"authorization": "Bearer \xff"}, 401, "WRONG_TOKEN"),
        (b"{}", {"content-type": "application/x-www-form-urlencoded"}, 415, "UNSUPPORTED_REQUEST"),
        (envelope(b""), {"content-type": "application/grpc"}, 415, "UNSUPPORTED_REQUEST"),
        (None, {}, 405, "UNSUPPORTED_REQUEST"),
    ]:
        reply = await fetch(server, CREATE, body, headers)
        assert (reply.status, reply.reason) == (status, reason), headers
    reply = await fetch(server, CREATE, b"not base64!", {"content-type": "application/grpc-web-text"})
    assert b"grpc-status: 3" in b64decode(reply.body)


async def test_an_unsupported_compression_is_unimplemented_in_a_stream_too(server):
    headers = {"content-type": "application/connect+json", "connect-content-encoding": "lzma"}
    reply = await fetch(server, path_of("WatchMatch"), envelope(b"{}", flags=1), headers)
    assert json.loads(reply.body[5:])["error"]["code"] == "unimplemented"


@pytest.mark.parametrize("cut", [1, 2, 3, 5])
async def test_grpc_web_text_may_be_padded_between_its_chunks(server, cut):
    match_id, _ = await server.create()
    body = envelope(GetMatchRequest(match_id=match_id).SerializeToString())
    text = b64encode(body[:cut]) + b64encode(body[cut:])
    reply = await fetch(server, path_of("GetMatch"), text, {"content-type": "application/grpc-web-text"})
    assert match_id.encode() in b64decode(reply.body)


async def test_grpc_web_text_in_too_many_chunks_is_refused(server):
    body = envelope(GetMatchRequest(match_id="x" * 6000).SerializeToString())
    text = b"".join(b64encode(bytes([byte])) for byte in body)
    reply = await fetch(server, path_of("GetMatch"), text, {"content-type": "application/grpc-web-text"})
    assert b"grpc-status: 8" in b64decode(reply.body)


async def test_a_request_is_limited_in_size_before_and_after_decompression(server):
    def padded(size):
        return json.dumps({"colorClash": {}, "seats": [{}, {}]}).encode().ljust(size)

    for pack, headers in (bytes, JSON), (gzip.compress, JSON | {"content-encoding": "gzip"}):
        assert (await fetch(server, CREATE, pack(padded(MAX_REQUEST_BYTES)), headers)).status == 200
        reply = await fetch(server, CREATE, pack(padded(MAX_REQUEST_BYTES + 1)), headers)
        assert (reply.status, reply.reason) == (429, "LIMIT_REACHED")
    for protocol in "connect-json", "grpc-web":
        with pytest.raises(WebRefusal, match="LIMIT_REACHED"):
            await anext(WebClient(server, protocol).WatchMatch(matchId="x" * MAX_REQUEST_BYTES))
    reply = await fetch(server, CREATE, json.dumps({"seats": [{}] * 20_000}).encode(), JSON)
    assert "commas" in reply.json["message"]


async def test_no_call_is_a_get_since_any_page_can_send_one_without_its_origin(server):
    query = "?encoding=json&message=%7B%7D"
    for name in "DescribeCards", "CreateGuest":
        reply = await fetch(server, path_of(name) + query)
        assert (reply.status, reply.reason) == (405, "UNSUPPORTED_REQUEST")


async def test_a_streams_request_with_no_frame_is_told_how_to_make_one(server):
    with pytest.raises(WebRefusal, match="starts with a zero byte"):
        await anext(WebClient(server, "connect-json").frames("WatchMatch", b'{"matchId": "x"}'))


async def test_hanging_up_drops_a_unary_calls_jobs_for_the_workers(server, monkeypatch):
    jobs = []

    def never_done(*_):
        jobs.append(asyncio.Future())
        return jobs[-1]

    monkeypatch.setattr(server.replica.workers, "run", never_done)
    line_up = {"cards": [{"cardId": card.id} for card in (await server.ListCatalog()).cards[:5]]}
    body, address = json.dumps({"a": line_up, "b": line_up}), server.addresses["web"]
    _, writer = await asyncio.open_connection(*address)
    head = f"host: {address}\r\ncontent-type: application/json\r\ncontent-length: {len(body)}"
    writer.write(f"POST /arbiter.v1.ClashService/EstimateOdds HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
    [job] = await eventually(lambda: jobs)
    writer.close()
    await eventually(job.cancelled)
    assert server.metric("arbiter_calls_total", code="CANCELLED") == 1
