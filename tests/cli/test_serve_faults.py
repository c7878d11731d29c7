"""Real processes, really killed."""

import asyncio
import signal
import sys

import psutil
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from tests.kills import kill_under_load
from tests.offline.runs import alive
from tests.servers import Client, eventually, refused


@pytest.mark.timeout(400)
async def test_twenty_kills_under_load_lose_no_acknowledged_action_and_every_match_finishes(
    tmp_path, store_url
):
    assert await kill_under_load(tmp_path, store_url, replicas=1, kills=20) > 1000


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
    assert process.complaints() == []


async def test_no_worker_outlives_a_killed_server(start_process):
    process = start_process()
    async with Client(process.address) as client:
        await client.create(seats=[{"houseBot": "search"}] * 2)
        await eventually(lambda: process.metric("arbiter_actions_total"))
    children = psutil.Process(process.process.pid).children(recursive=True)
    assert children
    process.kill()
    await eventually(lambda: not any(map(alive, children)))
