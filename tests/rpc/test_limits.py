import asyncio
import gc
import sys
import uuid
import weakref

import grpc
import pytest

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.message_costs import MAX_REQUEST_TAGS
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.v1 import color_clash_pb2 as cc
from arbiter.v1.bot_service_pb2 import PlayRequest
from arbiter.v1.clash_service_pb2 import GetFacesRequest
from tests.rpc.services.test_bot import action, attach, next_with
from tests.servers import OPERATOR_KEY, Client, eventually, reason_of, refused


@pytest.fixture
def limited(start_server):
    async def start(**limits):
        server = await start_server(operator_keys={OPERATOR_KEY: ""}, policy=Policy(Limits(**limits)))
        return server, *[(await server.CreatePlayer(OPERATOR_KEY)).key for _ in range(2)]

    return start


async def test_live_matches_are_limited_even_in_a_burst_and_an_end_frees_a_place(limited):
    server, *_ = await limited(live_matches=3)
    request_id = str(uuid.uuid4())
    first, _ = await server.create(OPERATOR_KEY, requestId=request_id)
    burst = await asyncio.gather(*[server.create(OPERATOR_KEY) for _ in range(10)], return_exceptions=True)
    assert [reason_of(error) for error in burst if isinstance(error, Exception)] == ["LIMIT_REACHED"] * 8
    assert (await server.create(OPERATOR_KEY, requestId=request_id))[0] == first
    await server.AbortMatch(OPERATOR_KEY, matchId=first)
    await server.create(OPERATOR_KEY)


async def test_a_match_counts_once_at_every_moment_of_its_creation(limited):
    server, *_ = await limited(live_matches=2)
    creation = asyncio.create_task(server.create(OPERATOR_KEY))
    while not creation.done():
        server.replica.factory.check_room("anyone", limited=False)
        await asyncio.sleep(0)
    await creation
    with pytest.raises(Refusal, match="live_matches"):
        server.replica.factory.check_room("anyone", limited=False, count=2)


async def test_one_players_tables_do_not_use_up_anothers(limited):
    server, ann, bo = await limited(caller_live_matches=1)
    table = {"colorClash": {}, "seats": [{}, {}]}
    await server.CreateTable(ann, **table)
    for call in server.CreateTable(ann, **table), server.QuickMatch(ann, colorClash={}).read():
        with refused("LIMIT_REACHED", "RESOURCE_EXHAUSTED") as caught:
            await call
        assert "caller_live_matches" in caught.value.details()
    await server.CreateTable(bo, **table)


async def test_streams_are_limited_for_each_caller_and_in_all(limited):
    server, ann, bo = await limited(caller_streams=1, streams=2)
    held = [server.Play(key) for key in (ann, bo)]
    for stream in held:
        await stream.read()
    with refused("LIMIT_REACHED"):
        await server.Play(OPERATOR_KEY).read()
    held[1].cancel()
    await eventually(lambda: server.metric("arbiter_open_streams") == 1)
    with refused("LIMIT_REACHED"):
        await server.Play(ann).read()
    assert await server.Play(bo).read() is not grpc.aio.EOF


async def test_a_caller_past_its_rate_is_refused_and_others_are_not(limited):
    server, ann, bo = await limited(caller_calls_per_second=2)
    burst = await asyncio.gather(*[server.ListMatches(ann) for _ in range(40)], return_exceptions=True)
    reasons = [reason_of(error) for error in burst if isinstance(error, Exception)]
    assert set(reasons) == {"LIMIT_REACHED"} and len(reasons) <= 36
    await server.ListMatches(bo)


async def test_guessing_tokens_uses_up_the_addresss_rate_and_locks_out_no_real_seat(limited):
    server, *_ = await limited(caller_calls_per_second=2)
    match_id, tokens = await server.create(OPERATOR_KEY)
    guesses = [server.view(match_id, f"{tokens[0][:-32]}{guess:032x}") for guess in range(40)]
    assert {reason_of(error) for error in await asyncio.gather(*guesses, return_exceptions=True)} <= {
        "WRONG_TOKEN",
        "LIMIT_REACHED",
    }
    assert server.metric("arbiter_refusals_total", reason="LIMIT_REACHED")
    assert (await server.view(match_id, tokens[0])).seat == 0


async def test_a_message_that_is_too_big_or_is_no_message_is_refused(server):
    with pytest.raises(grpc.RpcError) as caught:
        await server.GetMatch(matchId="x" * 1_100_000)
    assert caught.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    with refused("INVALID_REQUEST"):
        await server.channel.unary_unary("/arbiter.v1.MatchService/GetMatch")(b"\xff\xff")
    with refused("INVALID_REQUEST"):
        async for _ in server.channel.stream_stream("/arbiter.v1.BotService/Play")(iter([b"\xff\xff"])):
            pass


async def test_too_big_a_batch_or_too_many_seats_are_refused_within_the_stream(limited):
    server, *_ = await limited(stream_seats=1)
    match_id, tokens = await server.create(OPERATOR_KEY)
    stream = server.Play()
    for request in attach(*tokens), PlayRequest(actions=[action(match_id, 0, 1, cc.MOVE_DRAW)] * 1025):
        await stream.write(request)
        assert [refusal.reason for refusal in (await next_with(stream, "refusals")).refusals] == [
            "LIMIT_REACHED"
        ]
    assert (await server.view(match_id)).decision == 1


async def test_a_watcher_that_stops_reading_holds_up_nobody_and_misses_nothing(server):
    seats = [{}, *[{"houseBot": "random"}] * 9]
    match_id, tokens = await server.create(colorClash={"handsToWin": 3}, seats=seats, seed="long")
    # A tiny window, so that the server's writes really block.
    options = [("grpc.http2.lookahead_bytes", 1024), ("grpc.http2.bdp_probe", 0)]
    async with Client(server.address, options=options) as slow:
        stalled = slow.WatchMatch(matchId=match_id)
        updates = [await stalled.read()]
        await server.Resign(tokens[0], matchId=match_id)
        end = [update async for update in server.WatchMatch(matchId=match_id)][-1].view
        assert server.metric("arbiter_open_streams") == 1
        while (update := await stalled.read()) is not grpc.aio.EOF:
            updates.append(update)
    assert [event.revision for update in updates for event in update.events] == list(
        range(1, end.revision + 1)
    )
    assert max(len(update.events) for update in updates) > 200


async def test_a_bot_that_floods_and_never_reads_is_not_read_either_and_other_matches_go_on(server):
    match_id, tokens = await server.create()
    junk = PlayRequest(actions=[action(match_id, 1, 1, cc.MOVE_DRAW)] * 1024)
    async with Client(server.address, options=[("grpc.http2.bdp_probe", 0)]) as flooder:
        stream = flooder.Play(tokens[1])

        async def flood():
            for _ in range(2000):
                await stream.write(junk)

        flooding = asyncio.create_task(flood())
        await eventually(lambda: server.metric("arbiter_refusals_total"))
        assert (await server.finish(*await server.create(seed="beside"))).HasField("result")
        assert server.metric("arbiter_refusals_total") <= 10 * 1024
        assert not flooding.done()
        flooding.cancel()


async def test_play_streams_that_were_sent_huge_batches_keep_none_of_them(limited, monkeypatch):
    server, *_ = await limited()
    [play] = [method for method in server.api.dispatcher.methods if method.descriptor.name == "Play"]
    read, parsed = play.read, []

    async def remembering(request):
        parsed.append(await read(request))
        return parsed[-1]

    monkeypatch.setattr(play, "read", remembering)
    streams = [server.Play() for _ in range(10)]
    for stream in streams:
        await stream.read()
    await streams[0].write(PlayRequest(actions=[{}] * 100_000))
    assert (await next_with(streams[0], "refusals")).refusals[0].reason == "LIMIT_REACHED"
    account = server.replica.accounts.of("unseated:127.0.0.1")
    # The list and getrefcount's own argument are the only holders.
    await eventually(lambda: sys.getrefcount(parsed[0]) == 2 and account.held_bytes == 0)
    # The address is now in debt for a while, so its next batches wait unparsed, as far as its memory goes.
    account.charge_calls(100_000)
    huge = PlayRequest.FromString(PlayRequest(actions=[{}]).SerializeToString() * 150_000)
    huge.attachments.add(seat_token="x" * 700_000)
    for stream in streams:
        await stream.write(huge)
    await eventually(lambda: server.metric("arbiter_open_streams") == 1)
    assert len(parsed) == 1
    assert server.metric("arbiter_calls_total", code="RESOURCE_EXHAUSTED") == 9


async def test_a_request_of_too_many_values_is_refused_unparsed_unless_it_is_an_operators(limited):
    server, ann, _ = await limited()
    cards = GetFacesRequest(cards=[{}]).SerializeToString() * (MAX_REQUEST_TAGS + 1)
    get_faces = server.channel.unary_unary("/arbiter.v1.ClashService/GetFaces")
    for key, reason in (ann, "LIMIT_REACHED"), (OPERATOR_KEY, "INVALID_REQUEST"):
        with refused(reason):
            await get_faces(cards, metadata=[("authorization", f"Bearer {key}")])


async def test_the_default_limits_let_a_player_play_100_matches_with_200_streams_open(limited):
    server, ann, _ = await limited()
    table = {"clash": {}, "seats": [{}, {"houseBot": "random"}]}
    made = await asyncio.gather(*[server.CreateTable(ann, **table) for _ in range(100)])
    ids = [one.match.id for one in made]
    watches = [server.WatchMatch(ann, matchId=id) for id in (ids * 2)[1:]]
    await asyncio.gather(*[watch.read() for watch in watches])
    play = server.Play(ann)
    prompted = set()
    while prompted != set(ids):
        prompted |= {prompt.match_id for prompt in (await play.read()).prompts}
    await asyncio.gather(*[server.Resign(ann, matchId=id) for id in ids])
    assert server.metric("arbiter_refusals_total") == 0


@pytest.mark.parametrize("rpc", ["WatchMatch", "WatchTournament"])
async def test_a_stream_that_waits_for_news_keeps_no_message_of_its_own(limited, monkeypatch, rpc):
    server, ann, _ = await limited()
    [watch] = [method for method in server.api.dispatcher.methods if method.descriptor.name == rpc]
    messages, written, write = [], [], watch.write

    async def remembering(response):
        messages.append(response)
        written.append(await write(response))
        return written[-1]

    monkeypatch.setattr(watch, "write", remembering)
    if rpc == "WatchMatch":
        fields = {
            "matchId": (await server.CreateTable(ann, colorClash={}, seats=[{}, {"invited": True}])).match.id
        }
    else:
        fields = {
            "tournamentId": (await server.CreateTournament(OPERATOR_KEY, clash={}, matches=1)).tournament.id
        }
    streams = [getattr(server, rpc)(ann, **fields) for _ in range(2)]
    for stream in streams:
        await stream.read()
    # The list and getrefcount's own argument are the only holders.
    # A message that was packed already is in both lists.
    holders = 2 + (messages[0] is written[0])
    await eventually(lambda: sys.getrefcount(written[0]) == holders)
    assert rpc == "WatchMatch" or messages[0] is messages[1]


@pytest.mark.parametrize("rpc", ["GetMatch", "WatchMatch"])
@pytest.mark.parametrize("cancelled", [False, True])
async def test_what_a_call_held_is_freed_when_it_ends_with_no_garbage_collection(server, rpc, cancelled):
    [method] = [method for method in server.api.dispatcher.methods if method.descriptor.name == rpc]
    held = []

    async def read(request):
        held.append(weakref.ref(something := asyncio.Event()))
        if cancelled:
            await something.wait()
        raise Refusal(General.INVALID_REQUEST, "no")

    method.read = read
    gc.disable()
    try:
        call = server.channel.stream_stream(method.path)(iter([b""]))
        await eventually(lambda: held)
        if cancelled:
            call.cancel()
        await eventually(lambda: held[0]() is None)
    finally:
        gc.enable()
