"""Puts a whole server together, for `arbiter serve` and for the commands that embed one."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Final

from arbiter.games import GAMES
from arbiter.rpc.grpc.listener import GrpcListener
from arbiter.rpc.listening import Address, ServerTls
from arbiter.rpc.web.app import WebApp
from arbiter.rpc.web.listener import WebListener
from arbiter.rpc.web.metrics_app import MetricsApp
from arbiter.runtime.policy import Policy
from arbiter.runtime.worker_pool import WorkerPool
from arbiter.server.api import Api
from arbiter.server.connections import connection_limits
from arbiter.server.house_bots import ServerHouseBots
from arbiter.server.replica import Replica
from arbiter.store.database import Database

# How long calls under way get to finish when the server stops.
GRACE_SECONDS: Final = 3.0


@dataclass(frozen=True, repr=False)
class ServerConfig:
    grpc: Address = Address("127.0.0.1", 0)  # noqa: RUF009
    web: Address | None = None
    cors_origins: tuple[str, ...] = ()
    ui: bool = False
    metrics: Address | None = None
    tls: ServerTls | None = None
    # Each key, and its name or "". Keys with one name are one caller.
    operator_keys: Mapping[str, str] = field(default_factory=dict)
    guests: bool = False
    # Plain settings by game, such as the catalog, that every match starts from.
    house_settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    policy: Policy = field(default_factory=Policy)
    # The number of worker processes. 0 leaves it to the count of cores.
    workers: int = 0
    # How long to go on serving once health says NOT_SERVING, so that load balancers can notice.
    drain_seconds: float = 0.0


@dataclass(frozen=True)
class Server:
    replica: Replica
    api: Api
    # The real addresses, by listener: "grpc", and whichever others are on.
    addresses: dict[str, Address]


@asynccontextmanager
async def running_server(config: ServerConfig, database: Database) -> AsyncIterator[Server]:
    """Serves until the block ends, and then drains. The caller opens and closes `database`."""
    async with AsyncExitStack() as stack:
        workers = WorkerPool(config.workers)
        stack.callback(workers.close)
        keyless = not config.operator_keys
        replica = Replica(database, GAMES, ServerHouseBots(workers), workers, config.policy, keyless)
        api = Api(replica, config.house_settings, config.operator_keys, config.guests)
        stack.push_async_callback(replica.stop)

        # Every port is taken before any match is resumed, so a server that cannot start changes nothing.
        connections = connection_limits(config.policy.limits.streams, config.web is not None)
        arrivals = replica.arrivals
        listener = GrpcListener(api.dispatcher, config.grpc, config.tls, connections.grpc, arrivals)
        stack.push_async_callback(listener.stop, GRACE_SECONDS)
        addresses = {"grpc": listener.address}
        listeners: list[GrpcListener | WebListener] = [listener]
        if config.web:
            app = WebApp(
                api.dispatcher,
                api.call_log,
                workers,
                keyless,
                config.web.host,
                config.cors_origins,
                config.ui,
            )
            web = WebListener(app, config.web, config.tls, connections.web, arrivals)
            stack.push_async_callback(web.stop, GRACE_SECONDS)
            listeners.append(web)
            addresses["web"] = web.address
        if config.metrics:
            probes = MetricsApp(replica.metrics.registry, listener.health.is_ready)
            metrics = WebListener(probes, config.metrics, None, connections.metrics, arrivals)
            stack.push_async_callback(metrics.stop, GRACE_SECONDS)
            addresses["metrics"] = metrics.address
            await metrics.start()

        await replica.start()
        api.start()
        for each in listeners:
            await each.start()

        def report_readiness() -> None:
            listener.health.set_ready(replica.health.up)

        replica.health.on_change.append(report_readiness)
        report_readiness()
        try:
            yield Server(replica, api, addresses)
        finally:
            replica.health.on_change.remove(report_readiness)
            listener.health.set_ready(False)
            await asyncio.sleep(config.drain_seconds)
            api.close()
            await asyncio.gather(*(each.stop(GRACE_SECONDS) for each in listeners))
