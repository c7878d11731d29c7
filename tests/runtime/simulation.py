"""The real runtime, services and SQL, under a fake clock and a store that fails on demand."""

import asyncio
import random
import selectors
from contextlib import aclosing, closing
from functools import partial, wraps
from unittest.mock import patch

from google.protobuf.json_format import ParseDict
from google.protobuf.message_factory import GetMessageClass

from arbiter.games import GAMES
from arbiter.rpc.pulling import pull
from arbiter.runtime.costs import paying
from arbiter.runtime.costs.arrivals import Arrival
from arbiter.runtime.policy import Policy
from arbiter.runtime.worker_pool import WorkerPool
from arbiter.server.api import Api
from arbiter.server.house_bots import ServerHouseBots
from arbiter.server.replica import Replica
from arbiter.store.database import StoreError
from arbiter.store.database.checksums import input_checksum
from arbiter.store.database.sqlite.database import SqliteDatabase
from tests.servers import Calls


class VirtualLoop(asyncio.SelectorEventLoop):
    """Jumps to the next timer in place of waiting for it."""

    def __init__(self):
        self.now = 1000.0
        loop = self

        class Jumping(selectors.DefaultSelector):
            def select(self, timeout=None):
                assert timeout is not None, "every task waits for another"
                loop.now += timeout
                return []

        super().__init__(Jumping())

    def time(self):
        return self.now


def stall(seconds):
    """Time passes while the event loop does nothing."""
    asyncio.get_running_loop().now += seconds


class FaultyDatabase:
    """One replica's link to the store. Each write may fail before it commits, or lose its reply after."""

    def __init__(self, sqlite, shared, rng):
        self.shared = shared
        self.down = False
        self.failure_rate = 0.0
        self.commit_seconds = 0.001
        self._sqlite = sqlite
        self._rng = rng

    async def write(self, work):
        await self._travel()
        result = self._sqlite.writer.transact(work)
        await asyncio.sleep(self.commit_seconds)
        await self._travel()
        return result

    async def read(self, work):
        await self._travel()
        result = self._sqlite.reader.transact(work)
        await self._travel()
        return result

    async def drop_old_pages(self):
        await self._travel()
        return True

    async def _travel(self):
        await asyncio.sleep(self._rng.random() / 1000)
        if self.down or self._rng.random() < self.failure_rate:
            raise StoreError("a simulated fault")

    def listen(self, hear):
        """Every notification is lost, so replicas must get by on polling."""


class SimulatedServer(Calls):
    def __init__(self, database, policy, operator_keys):
        self.database = database
        self.house_bots = ServerHouseBots(workers := WorkerPool())
        self.replica = Replica(database, GAMES, self.house_bots, workers, policy, not operator_keys)
        self.api = Api(self.replica, {}, dict(operator_keys), False)
        self._dispatcher = self.api.dispatcher
        self._methods = {method.descriptor.name: method for method in self._dispatcher.methods}

    def __getattr__(self, name):
        method = self._methods[name]

        reply = GetMessageClass(method.descriptor.output_type).FromString

        async def unary(*call):
            return reply(await self._dispatcher.unary(*call))

        async def stream(*call):
            async with aclosing(pull(partial(self._dispatcher.stream, *call))) as responses:
                async for response in responses:
                    yield reply(response)

        def call(token="", /, **fields):
            request = ParseDict(fields, method.request_class()).SerializeToString()
            send = stream if method.descriptor.server_streaming else unary
            return send(method, request, token and f"Bearer {token}", self.arrival())

        return call

    def arrival(self):
        return Arrival(self.replica.arrivals, "test", lambda: None)

    async def crash(self):
        """Stops with no last word to the store."""
        self.database.down = True
        self.api.close()
        await self.replica.stop()


class World:
    def __init__(self, sqlite, seed):
        self.sqlite = sqlite
        self.rng = random.Random(seed)
        self.replicas = []

    async def start(self, shared=False, operator_keys=(), **policy):
        if not shared:
            # As opening the file does.
            self.sqlite.writer.run("DELETE FROM leases")
        server = SimulatedServer(
            FaultyDatabase(self.sqlite, shared, self.rng), Policy(**policy), operator_keys
        )
        self.replicas.append(server)
        await server.replica.start()
        server.api.start()
        return server

    def stored_inputs(self, match_id):
        numbers = self.sqlite.reader.run("SELECT number FROM matches WHERE id = ?", match_id)
        return [line for number, _, _, line in sorted(self.sqlite.all_inputs()) if (number,) in numbers]

    def damage(self, statement):
        """Runs the statement once every input has a row in the `inputs` table."""
        journal, writer = self.sqlite.journal, self.sqlite.writer
        for row in journal.all_inputs():
            columns = "match_number, position, at_ms, line, checksum"
            writer.run(f"INSERT INTO inputs ({columns}) VALUES (?, ?, ?, ?, ?)", *row, input_checksum(*row))
        writer.run("DELETE FROM journal")
        writer.run(statement)
        journal.recover(writer)


def simulated(test):
    """Runs an async test on a VirtualLoop. Its `world` argument is the fixture of conftest.py."""

    @wraps(test)
    def run(world, **params):
        async def main():
            clock = asyncio.get_running_loop().time
            with closing(SqliteDatabase(world, clock)) as sqlite, patch.object(paying, "perf_counter", clock):
                sqlite.writer.run("PRAGMA synchronous = OFF")
                made = World(sqlite, params.get("seed", 0))
                await asyncio.wait_for(test(made, **params), 3600)
                assert not [
                    one.replica.background.crashed.result()
                    for one in made.replicas
                    if one.replica.background.crashed.done()
                ]

        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            runner.run(main())

    return run
