"""The private server that a tournament's worker starts for command entrants."""

import secrets
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Final

from arbiter.match.header import Setup
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.server.assembly import ServerConfig, running_server
from arbiter.server.logs import configure_logs
from arbiter.server.replica import Replica
from arbiter.store.database.sqlite.database import SqliteDatabase

# A bot has this server to itself, and time that it spent waiting for an allowance would be on its clock.
_LIMITS: Final = Limits(
    caller_calls_per_second=Limits.operator_calls_per_second,
    caller_loop_ms_per_second=1_000,
    caller_rows_per_second=Limits.operator_calls_per_second,
)


@asynccontextmanager
async def host(setup: Setup) -> AsyncIterator[tuple[Replica, str]]:
    configure_logs("error")
    config = ServerConfig(
        # With a key that nobody has, a bot can do no more than its player key allows.
        operator_keys={secrets.token_hex(32): ""},
        house_settings={setup.game.name: setup.game.dump_settings(setup.settings)},
        policy=Policy(_LIMITS, retention_seconds=60),
    )
    # The output folder is what lasts. This store is unlinked once open, so a kill leaves nothing behind.
    with tempfile.TemporaryDirectory() as scratch:
        database = SqliteDatabase(Path(scratch, "matches.db"))
        database.writer.run("PRAGMA synchronous = OFF")
        database.reader.run("SELECT count(*) FROM sqlite_master")
    with closing(database):
        async with running_server(config, database) as server:
            yield server.replica, str(server.addresses["grpc"])
