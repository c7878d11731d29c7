"""The private server that a tournament's worker starts for command entrants."""

import secrets
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from arbiter.match.header import Setup
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.server.assembly import ServerConfig, running_server
from arbiter.server.logs import configure_logs
from arbiter.server.replica import Replica
from arbiter.store.sqlite.database import SqliteDatabase


@asynccontextmanager
async def host(setup: Setup) -> AsyncIterator[tuple[Replica, str]]:
    configure_logs("error")
    config = ServerConfig(
        # With a key that nobody has, a bot can do no more than its player key allows.
        operator_keys=(secrets.token_hex(32),),
        house_settings={setup.game.name: setup.game.dump_settings(setup.settings)},
        policy=Policy(Limits(caller_calls_per_second=Limits.operator_calls_per_second), retention_seconds=60),
    )
    # The output folder is what lasts. This store is unlinked once open, so a kill leaves nothing behind.
    with tempfile.TemporaryDirectory() as scratch:
        database = SqliteDatabase(Path(scratch, "matches.db"))
        database.writer.run("PRAGMA synchronous = OFF")
        database.reader.run("SELECT count(*) FROM sqlite_master")
    with closing(database):
        async with running_server(config, database) as server:
            yield server.replica, str(server.addresses["grpc"])
