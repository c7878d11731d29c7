"""The flags of `arbiter serve`, and its process."""

import asyncio
import gc
import os
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, Final, TypeVar

import click
import structlog
import uvloop

from arbiter.cli.options.catalog import catalog_option, house_settings
from arbiter.cli.options.durations import DurationType
from arbiter.cli.options.key_file import read_operator_keys
from arbiter.cli.options.values import (
    DEFAULT_ADDRESS,
    DEFAULT_STORE,
    FILE,
    AddressType,
    PemFile,
)
from arbiter.cli.serve.reloading import ServerFiles
from arbiter.core import build
from arbiter.rpc.listening import Address, ServerTls
from arbiter.rpc.web.origins import read_origin
from arbiter.runtime.limits import Limits
from arbiter.runtime.policy import Policy
from arbiter.runtime.worker_pool import MAX_WORKERS
from arbiter.server.assembly import ServerConfig, running_server
from arbiter.server.logs import LEVELS, configure_logs
from arbiter.store import open_database
from arbiter.store.database import Database

Command = TypeVar("Command", bound=Callable[..., Any])

_UI_ADDRESS: Final = Address("127.0.0.1", 8080)
_LIMIT_NAMES: Final = [limit.name for limit in fields(Limits)]

log = structlog.get_logger()


def _option(flag: str, *names: str, **settings: Any) -> Callable[[Command], Command]:
    variable = "ARBITER_" + flag.removeprefix("--").upper().replace("-", "_")
    return click.option(flag, *names, envvar=variable, show_envvar=True, **settings)


def _read_limits(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> Limits:
    chosen = {}
    for pair in pairs:
        name, _equals, number = pair.partition("=")
        if name not in _LIMIT_NAMES:
            raise click.BadParameter(f"there is no limit {name!r}; the limits are {', '.join(_LIMIT_NAMES)}")
        if not (number.isascii() and number.isdigit() and len(number) <= 9 and int(number)):
            raise click.BadParameter(f"{name} needs a whole number from 1 to 999999999")
        chosen[name] = int(number)
    return Limits(**chosen)


def _read_origins(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> tuple[str, ...]:
    try:
        return tuple(map(read_origin, texts))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command("serve")
@_option(
    "--grpc", type=AddressType(), default=DEFAULT_ADDRESS, help="Serve gRPC here. Port 0 picks a free one."
)
@_option("--web", type=AddressType(), help="Serve Connect and gRPC-Web here, for browsers and curl.")
@_option(
    "--cors-origin",
    "cors_origins",
    metavar="ORIGIN",
    multiple=True,
    callback=_read_origins,
    help="Let this origin's pages call the web port. Repeat it for more.",
)
@_option("--ui", is_flag=True, help=f"Serve the web client too. Without --web, on {_UI_ADDRESS}.")
@_option("--metrics", type=AddressType(), help="Serve Prometheus metrics here, at /metrics.")
@_option(
    "--store", metavar="URL", default=DEFAULT_STORE, help="sqlite:///FILE or postgresql://USER@HOST/DATABASE."
)
@catalog_option
@_option("--operator-keys", type=FILE, help="A file of operator keys, from `arbiter keys new-operator`.")
@_option("--guests", is_flag=True, help="Give anyone a rate-limited player key, for a public frontend.")
@_option("--public", is_flag=True, help="Let anyone list matches, ratings and tournaments, with no key.")
@_option("--private-matches", is_flag=True, help="By default, hide new matches from spectators.")
@_option("--fixed-names", is_flag=True, help="Let only operators name players and seats. It needs keys.")
@_option("--allow-keyless", is_flag=True, help="Serve beyond loopback with no keys: everyone is an operator.")
@_option(
    "--trusted-network",
    is_flag=True,
    help="Serve beyond loopback without TLS, such as behind a proxy that ends TLS.",
)
@_option("--tls-cert", type=PemFile(), help="Serve TLS with this PEM certificate chain.")
@_option("--tls-key", type=PemFile(), help="The certificate's PEM private key.")
@_option("--tls-client-ca", type=PemFile(), help="Require a client certificate from this CA.")
@_option(
    "--idle-time",
    type=DurationType(0.1),
    default="24h",
    help="Abort a match after this long with no input and no running clock.",
)
@_option(
    "--retention",
    type=DurationType(1),
    help="Delete a match or tournament this long after it ends. By default, never.",
)
@_option(
    "--limit",
    "limits",
    metavar="NAME=NUMBER",
    multiple=True,
    callback=_read_limits,
    help=f"Change a limit: {', '.join(_LIMIT_NAMES)}. Repeat it for more.",
)
@_option(
    "--workers",
    type=click.IntRange(1, 64),
    metavar="N",
    help=f"Processes for slow bots and simulations. By default, all cores but one, up to {MAX_WORKERS}.",
)
@_option(
    "--drain-time",
    type=DurationType(),
    default="500ms",
    help="How long to keep serving after SIGTERM, while failing the readiness check.",
)
@_option("--log-level", type=click.Choice(LEVELS), default="info", help="The lowest level to log.")
def command(
    grpc: Address,
    web: Address | None,
    cors_origins: tuple[str, ...],
    ui: bool,
    metrics: Address | None,
    store: str,
    catalog_path: Path | None,
    operator_keys: Path | None,
    guests: bool,
    public: bool,
    private_matches: bool,
    fixed_names: bool,
    allow_keyless: bool,
    trusted_network: bool,
    tls_cert: Path | None,
    tls_key: Path | None,
    tls_client_ca: Path | None,
    idle_time: float,
    retention: float | None,
    limits: Limits,
    workers: int | None,
    drain_time: float,
    log_level: str,
) -> None:
    """Run the arbiter until SIGTERM or Ctrl-C.

    On loopback it needs no options. On any other address it needs --operator-keys and TLS.
    SIGHUP reloads the operator keys, the certificates and the catalog.
    """
    # A SIGHUP that comes while the server starts is answered once it has.
    reload = asyncio.Event()
    signal.signal(signal.SIGHUP, lambda *_: reload.set())
    web = web or (_UI_ADDRESS if ui else None)
    if cors_origins and not web:
        raise click.ClickException("--cors-origin needs --web")
    tls = _tls(tls_cert, tls_key, tls_client_ca)
    for address in grpc, web:
        if address is None or address.is_loopback:
            continue
        if not operator_keys and not allow_keyless:
            raise click.ClickException(
                f"{address} is not loopback, so give --operator-keys, or --allow-keyless to trust everyone"
            )
        if not tls and not trusted_network:
            raise click.ClickException(
                f"{address} is not loopback, and keys would reach it in clear text; give --tls-cert and"
                " --tls-key, or --trusted-network if nobody can read its traffic"
            )
    config = ServerConfig(
        grpc=grpc,
        web=web,
        cors_origins=cors_origins,
        ui=ui,
        metrics=metrics,
        tls=tls,
        operator_keys=read_operator_keys(operator_keys) if operator_keys else {},
        guests=guests,
        house_settings=house_settings(catalog_path),
        policy=Policy(
            limits,
            idle_time,
            retention,
            public=public,
            private_matches=private_matches,
            fixed_names=fixed_names,
        ),
        workers=workers or 0,
        drain_seconds=drain_time,
    )
    files = ServerFiles(operator_keys, tls, catalog_path)
    configure_logs(log_level)
    _tune_process()
    with closing(open_database(store)) as database:
        sys.exit(uvloop.run(_serve(config, database, files, reload)))


def _tls(cert: Path | None, key: Path | None, client_ca: Path | None) -> ServerTls | None:
    if not (cert or key or client_ca):
        return None
    if not (cert and key):
        raise click.ClickException("TLS needs both --tls-cert and --tls-key")
    return ServerTls(cert, key, client_ca)


def _tune_process() -> None:
    # The store's threads need the GIL between statements, and by default would wait 5 ms for it each time.
    sys.setswitchinterval(0.001)
    # Moves make little cyclic garbage, and a full collection visits every live match. The others stay short.
    gc.freeze()
    gc.set_threshold(10_000, 0, 3_000)
    if sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_OTHER:
        # A call wakes several threads. Under this policy none interrupts another, so each finds more to do.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    with suppress(ValueError, OSError):
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


async def _serve(config: ServerConfig, database: Database, files: ServerFiles, reload: asyncio.Event) -> int:
    loop = asyncio.get_running_loop()
    signalled = asyncio.Event()
    for number in signal.SIGTERM, signal.SIGINT:
        loop.add_signal_handler(number, signalled.set)
    loop.add_signal_handler(signal.SIGHUP, reload.set)
    async with running_server(config, database) as server:
        crashed = server.replica.background.crashed
        crashed.add_done_callback(lambda _: signalled.set())
        log.info(
            "listening",
            **{name: str(address) for name, address in server.addresses.items()},
            version=build.version(),
            compiled=build.is_compiled(),
            catalog_digest=server.api.catalog_digest,
        )
        server.replica.background.spawn(files.reload_when(reload, server.api))
        await signalled.wait()
        if crashed.done():
            log.error("stopping after a fault", exc_info=crashed.result())
        else:
            log.info("stopping")
    log.info("stopped")
    return int(crashed.done())
