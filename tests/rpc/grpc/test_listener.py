"""Health, reflection, and what gRPC would leave unbounded."""

import asyncio
import gc
import signal
import subprocess
import sys
import warnings
from contextlib import nullcontext

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse, HealthListRequest
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest, ServerReflectionResponse

from arbiter.core.refusal import Refusal
from arbiter.rpc.grpc import listener as grpc_listener
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.store.database import StoreError
from tests.servers import NO_POLLS, OPERATOR_KEY, Client, eventually, refused, serving

SERVING, NOT_SERVING = HealthCheckResponse.SERVING, HealthCheckResponse.NOT_SERVING


def watch(client, service=""):
    return HealthStub(client.channel).Watch(HealthCheckRequest(service=service), timeout=60)


async def check(client, service=""):
    return (await HealthStub(client.channel).Check(HealthCheckRequest(service=service), timeout=60)).status


def list_services(client, version="v1"):
    call = client.channel.stream_stream(
        f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo",
        ServerReflectionRequest.SerializeToString,
        ServerReflectionResponse.FromString,
    )
    return call(iter([ServerReflectionRequest(list_services="")]), timeout=60)


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
async def test_reflection_answers_under_both_its_names(server, version):
    [response] = [each async for each in list_services(server, version)]
    assert "arbiter.v1.MatchService" in [each.name for each in response.list_services_response.service]


async def test_an_unknown_service_is_not_found_by_a_check_and_unknown_to_a_watch(server):
    assert await check(server, "arbiter.v1.MatchService") == SERVING
    with pytest.raises(grpc.aio.AioRpcError, match="NOT_FOUND"):
        await check(server, "other")
    assert (await watch(server, "other").read()).status == HealthCheckResponse.SERVICE_UNKNOWN


async def test_a_list_gives_the_health_of_every_name(start_server):
    server = await start_server(policy=NO_POLLS)
    server.replica.health.failed(StoreError("the disk is away"))
    listed = (await HealthStub(server.channel).List(HealthListRequest(), timeout=60)).statuses
    assert [listed[name].status for name in ("", "arbiter.v1.BotService")] == [NOT_SERVING] * 2
    assert listed["liveness"].status == SERVING


async def test_a_check_overtakes_a_burst_of_other_calls(start_process):
    process = start_process()
    async with Client(process.address) as client, Client(process.address) as probe:
        match_id, _ = await client.create()
        await check(probe)
        # Paused, so that the whole burst is waiting when the check comes.
        process.process.send_signal(signal.SIGSTOP)
        watches = [client.WatchMatch(matchId=match_id) for _ in range(600)]
        opened = [asyncio.create_task(watch.read()) for watch in watches]
        checked = asyncio.create_task(check(probe))
        # Time for gRPC's own threads to write them to the socket, of which its client gives no sign.
        await asyncio.sleep(0.2)
        process.process.send_signal(signal.SIGCONT)
        assert await checked == SERVING
        assert sum(each.done() for each in opened) < 500
        await asyncio.gather(*opened)


async def test_a_health_watch_follows_the_store_although_another_has_stalled(start_server):
    server = await start_server(policy=NO_POLLS)
    # With no window, the server's first write to this client never ends.
    options = [("grpc.http2.lookahead_bytes", 0), ("grpc.http2.bdp_probe", 0)]
    async with Client(server.address, options=options) as slow:
        stalled = watch(slow)
        await stalled.wait_for_connection()
        following = watch(server)
        assert (await following.read()).status == SERVING
        server.replica.health.failed(StoreError("the disk is away"))
        assert (await following.read()).status == NOT_SERVING
        assert await check(server, "liveness") == SERVING
        await server.create()
        assert (await following.read()).status == SERVING


async def test_stopping_ends_a_health_watch_as_it_does_any_stream(store_url):
    async with serving(store_url) as server:
        client = Client(server.address)
        following = watch(client, "liveness")
        await following.read()
    async with client:
        with refused("SHUTTING_DOWN"):
            await following.read()


async def test_health_watches_and_reflection_count_as_streams_but_a_check_does_not(start_server):
    server = await start_server(operator_keys={OPERATOR_KEY: ""}, policy=Policy(Limits(caller_streams=1)))
    held = watch(server)
    await held.read()
    with refused("LIMIT_REACHED"):
        await watch(server).read()
    with refused("LIMIT_REACHED"):
        await server.channel.stream_stream(
            "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"
        )().read()
    assert await check(server) == SERVING


@pytest.mark.parametrize(
    "path",
    ["arbiter.v1.MatchService/GetMatch", "arbiter.v1.MatchService/WatchMatch", "grpc.health.v1.Health/Check"],
)
async def test_a_call_that_sends_no_request_is_ended(server, monkeypatch, path):
    monkeypatch.setattr("arbiter.rpc.grpc.listener.REQUEST_SECONDS", 0.1)
    call = server.channel.stream_stream(f"/{path}")(timeout=30)
    assert await call.details() == "no request came in 0.1 seconds"
    assert await call.code() is grpc.StatusCode.DEADLINE_EXCEEDED
    with refused("NOT_ONE_REQUEST", "UNIMPLEMENTED"):
        await server.channel.stream_stream(f"/{path}")(iter([]), timeout=30).read()


async def test_a_method_that_does_not_exist_is_unimplemented(server):
    with refused("UNKNOWN_METHOD", "UNIMPLEMENTED"):
        await server.channel.unary_unary("/arbiter.v1.MatchService/Cheat")(b"", timeout=30)


@pytest.mark.parametrize(
    "path",
    [
        "grpc.health.v1.Health/Check",
        "grpc.health.v1.Health/Watch",
        "grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    ],
)
async def test_a_malformed_request_for_health_or_reflection_is_refused_with_no_traceback(
    server, caplog, path
):
    with refused("INVALID_REQUEST"):
        await server.channel.stream_stream(f"/{path}")(iter([b"\xff"]), timeout=30).read()
    assert [each.message for each in caplog.records if each.name.startswith("grpc")] == []


async def test_a_client_that_stops_answering_pings_loses_its_stream(start_server, monkeypatch):
    for name, value in grpc_listener._OPTIONS.items():
        if name.endswith("_ms"):
            monkeypatch.setitem(grpc_listener._OPTIONS, name, value // 20)
    server = await start_server()
    match_id, _ = await server.create()
    script = (
        f"import arbiter_client; list(arbiter_client.BlockingClient('{server.address}').watch('{match_id}'))"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as watcher:
        try:
            await eventually(lambda: server.metric("arbiter_open_streams"))
            watcher.send_signal(signal.SIGSTOP)
            # Left to itself, gRPC would wait a minute.
            await eventually(lambda: not server.metric("arbiter_open_streams"), 30)
        finally:
            watcher.kill()


async def test_calls_that_are_cancelled_or_refused_unread_leave_no_warning(start_server, caplog):
    server = await start_server(policy=Policy(Limits(streams=1)))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        held = server.Play()
        await held.read()
        with refused("LIMIT_REACHED"):
            await server.Play().read()
        silent = server.channel.stream_unary("/arbiter.v1.MatchService/GetMatch")()
        await server.ListMatches()
        silent.cancel()
        held.cancel()
        await eventually(lambda: not server.metric("arbiter_open_streams"))
        await asyncio.sleep(0)
        gc.collect()
    assert [str(each.message) for each in caught if each.category is RuntimeWarning] == []
    assert [each.message for each in caplog.records if each.name.startswith(("grpc", "asyncio"))] == []


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("2001:db8:0:1::1", "2001:db8:0:1:ffff::2", True),
        ("2001:db8:0:1::1", "2001:db8:0:2::1", False),
        ("::ffff:192.0.2.1", "192.0.2.1", True),
        ("::ffff:192.0.2.1", "::ffff:192.0.2.2", False),
        ("fe80::1%eth0", "fe80::2%eth0", True),
    ],
)
async def test_an_ipv6_network_shares_one_allowance(start_server, first, second, shared):
    server = await start_server(operator_keys={OPERATOR_KEY: ""}, policy=Policy(Limits(caller_streams=1)))
    gate = server.api.gate
    one, other = await gate.admit("", first, {}), await gate.admit("", second, {})
    assert (one.address == other.address) == shared
    with gate.streaming(one), pytest.raises(Refusal) if shared else nullcontext(), gate.streaming(other):
        pass
