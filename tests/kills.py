"""Kills servers under load: twenty times in a test, and a thousand in loadtests/soak.py."""

import asyncio
import multiprocessing
import os
import random
import sys
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager

from arbiter.cli import main
from tests.load import Load, results_of
from tests.servers import Client, eventually, free_port

MATCHES_A_REPLICA = 30
# Most of a server's start is its imports, so each is a fork of a process that has only done those.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [__name__, "arbiter.cli.serve.command", "arbiter.store.database.postgres.database"]
)


def _serve(log_path, *flags):
    os.dup2(os.open(log_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), sys.stderr.fileno())
    sys.argv = ["arbiter", "serve", "--log-level", "warning", *flags]
    main()


class ForkedServer:
    """`arbiter serve`, which adds its warnings and errors to a log that all share."""

    def __init__(self, log_path, url):
        self.address = f"127.0.0.1:{free_port()}"
        flags = "--store", url, "--grpc", self.address, "--metrics", f"127.0.0.1:{free_port()}"
        self.process = _FORKS.Process(target=_serve, args=(log_path, *flags))
        self.process.start()

    def kill(self):
        self.process.kill()
        self.process.join()


@asynccontextmanager
async def clients_of(servers):
    options = [("grpc.initial_reconnect_backoff_ms", 100)]
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(Client(one.address, options=options)) for one in servers]
        await asyncio.wait_for(asyncio.gather(*(client.channel.channel_ready() for client in clients)), 90)
        yield clients


async def kill_under_load(folder, url, replicas, kills, seed=1, report=lambda kills, actions: None):
    """Returns how many acknowledged actions it found in the records. It fails if any is missing."""
    rng, log_path = random.Random(seed), folder / "servers.log"
    loads = [Load(rng.random()) for _ in range(replicas)]

    def acknowledged():
        assert not any(load.lost for load in loads), f"lost: {[load.lost for load in loads]}"
        return sum(load.acknowledged for load in loads)

    async def play_and_kill(clients, victim):
        for load, client in zip(loads, clients, strict=True):
            await load.check_finished(client)
            await load.top_up(client, MATCHES_A_REPLICA)
        target = acknowledged() + rng.randrange(50, 500)
        async with asyncio.TaskGroup() as tasks:
            playing = [tasks.create_task(load.play(one)) for load, one in zip(loads, clients, strict=True)]
            await eventually(lambda: acknowledged() >= target or any(task.done() for task in playing), 90)
            victim.kill()
            # Acknowledgements that were on their way count too.
            await asyncio.sleep(0.02)
            for task in playing:
                task.cancel()

    with ExitStack() as stack:
        servers = [ForkedServer(log_path, url) for _ in range(replicas)]
        stack.callback(lambda: [server.kill() for server in servers])
        for done in range(1, kills + 1):
            victim = rng.randrange(replicas)
            async with clients_of(servers) as clients:
                await play_and_kill(clients, servers[victim])
            servers[victim] = ForkedServer(log_path, url)
            # Each match goes on at another replica, which may have an older copy of it.
            loads.append(loads.pop(0))
            report(done, acknowledged())
        async with clients_of(servers) as clients:
            for load, client in zip(loads, clients, strict=True):
                await load.play(client)
                await load.check_finished(client)
            created = [id for load in loads for id in load.created]
            assert sorted(await results_of(clients[0], len(created))) == sorted(created)
    errors = [line for line in log_path.read_text().splitlines() if '"level": "error"' in line]
    assert not errors, errors[:5]
    return acknowledged()
