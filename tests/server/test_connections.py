import asyncio
import selectors
import socket
from contextlib import ExitStack

import psutil
import pytest

from arbiter.rpc.listening import Address
from arbiter.server.connections import OWN_DESCRIPTORS
from tests.certificates import self_signed
from tests.programs import under_limit
from tests.servers import Client, eventually

DESCRIPTORS = 256
FEW_DESCRIPTORS = under_limit("NOFILE", DESCRIPTORS)


def flood(process, stack):
    """Opens more idle connections to each port than the server has descriptors, and sees some closed."""
    for port in "web", "grpc", "metrics":
        address = Address.parse(process.addresses[port])
        opened = [stack.enter_context(socket.create_connection(address, 30)) for _ in range(DESCRIPTORS)]
        with selectors.DefaultSelector() as selector:
            for connection in opened:
                selector.register(connection, selectors.EVENT_READ)
            while len(selector.get_map()) > DESCRIPTORS - OWN_DESCRIPTORS:
                ready = selector.select(15)
                assert ready, port
                for key, _ in ready:
                    if not key.fileobj.recv(1024):
                        selector.unregister(key.fileobj)


@pytest.mark.parametrize("tls", [False, True])
async def test_idle_connections_leave_the_server_descriptors_of_its_own(start_process, tmp_path, tls):
    cert, key = self_signed(tmp_path, "server")
    flags = ["--tls-cert", cert, "--tls-key", key] if tls else []
    process = start_process("--web", "127.0.0.1:0", *flags, prefix=FEW_DESCRIPTORS)
    with ExitStack() as stack:
        flood(process, stack)
        # Those that it has hung up on take a moment to close, and the rest would idle for 20 seconds.
        used = psutil.Process(process.process.pid).num_fds
        await eventually(lambda: DESCRIPTORS - used() > OWN_DESCRIPTORS // 2, seconds=5)


async def test_a_searching_house_bot_plays_on_while_connections_are_refused(start_process):
    process = start_process("--web", "127.0.0.1:0", prefix=FEW_DESCRIPTORS)
    async with Client(process.address) as client:
        await client.ListMatches()
        with ExitStack() as stack:
            await asyncio.to_thread(flood, process, stack)
            match_id, _ = await client.create(
                seats=[{"houseBot": "search"}, {"houseBot": "random"}], clash={}
            )
            async for _ in client.WatchMatch(matchId=match_id):
                pass
        record = (await client.GetRecord(matchId=match_id)).record
    assert [entry.HasField("leave") for entry in record.inputs] == [False, False]
