import asyncio
import json
import time

from google.protobuf.json_format import MessageToDict

from arbiter.match.inputs import Leave, LeaveCause
from arbiter.runtime.matches.orders import Order
from arbiter.store.matches import PAGE_INPUTS
from tests.client.commands import run
from tests.servers import OPERATOR_KEY, Client, refused

ENTROPY = "ab" * 16


async def test_a_timeline_has_each_inputs_time_and_no_secret_until_the_match_ends(start_server, url):
    server = await start_server(url)
    match = (created := await server.CreateMatch(colorClash={}, seats=[{}] * 3, waitForJoins=True)).match
    tokens, spans = list(created.seat_tokens), []

    async def timed(call):
        began = time.time_ns() // 10**6
        await call
        spans.append(range(began - 1, time.time_ns() // 10**6 + 2))

    for token in tokens:
        await timed(server.JoinMatch(token, matchId=match.id, entropy=ENTROPY, commitment=match.commitment))
    await timed(server.move(match.id, tokens))
    matches, forfeit = server.replica.matches, Leave(2, LeaveCause.BOT_FAULT, "it could not play ember-4")
    await timed(matches.settle(Order(await matches.get(match.id), forfeit)))
    live = await server.GetTimeline(matchId=match.id)
    assert all(entry.time.ToMilliseconds() in span for entry, span in zip(live.entries, spans, strict=True))
    assert live.secrets_hidden and [MessageToDict(entry.input) for entry in live.entries] == [
        *({"join": {"seat": seat}} for seat in range(3)),
        {"act": {"seat": 0, "decision": 1}},
        {"leave": {"seat": 2, "cause": "LEAVE_CAUSE_BOT_FAULT"}},
    ]
    await server.Resign(tokens[1], matchId=match.id)
    over, record = (
        await server.GetTimeline(matchId=match.id),
        (await server.GetRecord(matchId=match.id)).record,
    )
    assert not over.secrets_hidden and [entry.input for entry in over.entries] == list(record.inputs)


async def test_a_timeline_keeps_its_secrets_while_another_match_has_the_deal(start_server):
    server = await start_server(operator_keys={OPERATOR_KEY: ""})
    (first, tokens), _ = [await server.create(OPERATOR_KEY, seed="duplicate") for _ in range(2)]
    await server.move(first, tokens)
    await server.AbortMatch(OPERATOR_KEY, matchId=first)
    timeline = await server.GetTimeline(OPERATOR_KEY, matchId=first)
    assert timeline.secrets_hidden and not timeline.entries[0].input.act.HasField("action")


async def test_a_server_without_keys_shows_no_timeline_of_a_hidden_match(server):
    match_id, _ = await server.create(noSpectators=True)
    with refused("NO_SPECTATORS"):
        await server.GetTimeline(matchId=match_id)


async def test_the_command_prints_every_input_of_a_long_match(start_process):
    address = start_process().address
    async with Client(address) as client:
        seats = [{"houseBot": "random", "name": "ann"}] * 2
        match_id, _ = await client.create(seats=seats, seed="long", colorClash={"handsToWin": 5})
        async for _ in client.WatchMatch(matchId=match_id):
            pass
        inputs = len((await client.GetRecord(matchId=match_id)).record.inputs)

    async def printed(*flags):
        return (await asyncio.to_thread(run, "timeline", match_id, "--address", address, *flags)).stdout

    assert len(json.loads(await printed("--format", "json"))["entries"]) == inputs > PAGE_INPUTS
    lines = (await printed()).splitlines()
    assert lines[:2] == [f"Match {match_id}: color-clash, finished", "  seat 0: house bot random, 'ann'"]
    assert "seat 0 answered decision 1: " in lines[4] and len(lines) == inputs + 5
