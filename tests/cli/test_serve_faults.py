"""Real processes, really killed."""

import asyncio
import random
import signal
import sys
from contextlib import suppress

import grpc
import psutil
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from arbiter.match.record import verify
from arbiter.v1.bot_service_pb2 import PlayRequest
from arbiter.wire.record import read_record
from tests.rpc.services.test_bot import action, attach
from tests.servers import Client, eventually, refused


class Load:
    """Keeps matches going on one stream, and notes every action that the server acknowledged."""

    def __init__(self):
        self.tokens, self.finished, self.acknowledged = {}, set(), set()

    async def top_up(self, client, count):
        for _ in range(count - len(self.tokens) + len(self.finished)):
            match_id, self.tokens[match_id] = await client.create(colorClash={"handsToWin": 3}, seats=3)

    async def play(self, client):
        stream, sent = client.Play(), []
        await stream.write(
            attach(
                *[token for id, tokens in self.tokens.items() if id not in self.finished for token in tokens]
            )
        )
        while len(self.finished) < len(self.tokens):
            response = await stream.read()
            assert not response.refusals
            self.acknowledged.update(*sent[: response.settled_batch_id])
            sent[: response.settled_batch_id] = [()] * response.settled_batch_id
            self.finished |= {
                prompt.match_id for prompt in response.prompts if prompt.view.HasField("result")
            }
            prompts = [prompt for prompt in response.prompts if prompt.view.to_act]
            if moves := [
                (one.match_id, one.seat, one.view.decision, one.view.color_clash.legal_moves[0])
                for one in prompts
            ]:
                sent.append(moves)
                await stream.write(PlayRequest(actions=[action(*move) for move in moves], batch_id=len(sent)))


@pytest.mark.timeout(400)
async def test_twenty_kills_under_load_lose_no_acknowledged_action_and_every_match_finishes(start_process):
    load, rng = Load(), random.Random(1)
    for _ in range(20):
        process = start_process()
        async with Client(process.address) as client:
            await load.top_up(client, 30)
            playing, target = (
                asyncio.create_task(load.play(client)),
                len(load.acknowledged) + rng.randrange(50, 500),
            )
            await eventually(lambda: len(load.acknowledged) >= target or playing.done())  # noqa: B023
            process.kill()
            with suppress(grpc.RpcError, asyncio.InvalidStateError):
                await playing
    async with Client(start_process().address) as client:
        await load.play(client)
        records = [(await client.GetRecord(matchId=match_id)).record for match_id in load.tokens]
    for record in records:
        verify(read_record(record))
    acts = [(record.match_id, entry.act) for record in records for entry in record.inputs]
    assert len(load.acknowledged) > 1000
    assert load.acknowledged <= {
        (match_id, act.seat, act.decision, act.action.move) for match_id, act in acts
    }


async def health(client, service=""):
    return (await HealthStub(client.channel).Check(HealthCheckRequest(service=service))).status


@pytest.mark.skipif(sys.platform != "linux", reason="changing another process's limits needs Linux")
async def test_with_a_full_disk_calls_fail_and_service_returns_when_the_disk_does(start_process):
    process = start_process()
    limits = psutil.Process(process.process.pid)
    async with Client(process.address) as client:
        match_id, tokens = await client.create()
        before = await client.view(match_id, tokens[0])
        room = limits.rlimit(psutil.RLIMIT_FSIZE)
        # No file may grow, as on a full disk.
        limits.rlimit(psutil.RLIMIT_FSIZE, (0, room[1]))
        for call in client.move(match_id, tokens), client.create(), client.CreatePlayer():
            with refused("STORE_UNAVAILABLE", "UNAVAILABLE"):
                await call
        assert await client.view(match_id, tokens[0]) == before
        assert (await health(client), await health(client, "liveness")) == (
            HealthCheckResponse.NOT_SERVING,
            HealthCheckResponse.SERVING,
        )
        limits.rlimit(psutil.RLIMIT_FSIZE, room)

        async def ready():
            return await health(client) == HealthCheckResponse.SERVING

        await eventually(ready)
        after = (await client.move(match_id, tokens)).view
    process.kill()
    async with Client(start_process().address) as client:
        assert await client.view(match_id, tokens[0]) == after
        assert len((await client.ListMatches()).matches) == 1


async def test_sigterm_reports_itself_and_ends_open_streams(start_process):
    process = start_process()
    async with Client(process.address) as client:
        match_id, _ = await client.create()
        statuses = HealthStub(client.channel).Watch(HealthCheckRequest())
        streams = [client.WatchMatch(matchId=match_id), client.Play(), client.QuickMatch(colorClash={})]
        for stream in statuses, *streams:
            await stream.read()
        process.process.send_signal(signal.SIGTERM)
        assert (await statuses.read()).status == HealthCheckResponse.NOT_SERVING
        for stream in streams:
            with refused("SHUTTING_DOWN", "UNAVAILABLE"):
                await stream.read()
        # The health watch stays open, and must not keep the server up.
        assert await asyncio.to_thread(process.process.wait, 30) == 0
    assert [line["event"] for line in process.log() if line["level"] != "info"] == []


async def test_no_worker_outlives_a_killed_server(start_process):
    process = start_process()
    async with Client(process.address) as client:
        await client.create(seats=[{"houseBot": "search"}] * 2)
        await eventually(lambda: process.metric("arbiter_actions_total"))
    children = psutil.Process(process.process.pid).children(recursive=True)
    assert children
    process.kill()

    def gone(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    await eventually(lambda: all(map(gone, children)))
