"""The options that every command which calls a server shares, and the client that they describe."""

import asyncio
import functools
import logging
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, TypeVar

import click

from arbiter.cli.options.durations import DurationType
from arbiter.cli.options.key_file import read_secrets
from arbiter.cli.options.values import DEFAULT_ADDRESS, FILE, AddressType, PemFile
from arbiter.wire.addresses import is_local
from arbiter_client import ArbiterError, Client, Tls

T = TypeVar("T")

# A server that was never there is more likely a wrong address than a restart.
FIRST_CONTACT_SECONDS: Final = 2.0


@dataclass(frozen=True, repr=False)
class ConnectionOptions:
    address: str
    key: str
    tls: Tls | None
    trusted_network: bool
    retry_seconds: float

    def refuse_clear_text(self) -> None:
        if not (self.tls or self.trusted_network or is_local(self.address)):
            raise click.ClickException(
                f"{self.address} is not loopback, and a key or token would cross the network in clear text;"
                " give --tls, or --trusted-network if nobody can read the traffic"
            )

    def run(self, work: Callable[[Client], Awaitable[T]]) -> T:
        """Does `work` with a client. A refusal, or a server that is out of reach, is a one-line error."""
        # gRPC would print a line of its own for each failed handshake.
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")
        try:
            return asyncio.run(self._run(work))
        except ArbiterError as error:
            if error.reason == "CLEAR_TEXT":
                # The SDK's message names its arguments, and not our flags.
                self.refuse_clear_text()
            raise click.ClickException(str(error)) from None

    async def _run(self, work: Callable[[Client], Awaitable[T]]) -> T:
        async with self._client(min(self.retry_seconds, FIRST_CONTACT_SECONDS)) as probe:
            await probe.call("DescribeCards")
        # From here on an outage is waited out, and the user should know why nothing happens.
        log, notices = logging.getLogger("arbiter_client"), logging.StreamHandler()
        log.setLevel(logging.INFO)
        log.addHandler(notices)
        try:
            async with self._client(self.retry_seconds) as client:
                return await work(client)
        finally:
            log.removeHandler(notices)

    def _client(self, retry_seconds: float) -> Client:
        return Client(
            self.address,
            key=self.key,
            tls=self.tls,
            trusted_network=self.trusted_network,
            retry_seconds=retry_seconds,
        )


def _option(flag: str, variable: str, **settings: Any) -> Callable[[Any], Any]:
    return click.option(flag, envvar=f"ARBITER_{variable}", show_envvar=True, **settings)


# The variables for TLS differ from those of `arbiter serve`, whose files are the server's own.
_OPTIONS: Final = (
    _option(
        "--address", "ADDRESS", type=AddressType(), default=DEFAULT_ADDRESS, help="The server's gRPC address."
    ),
    _option(
        "--key",
        "KEY",
        metavar="KEY",
        help="Your key. Other users can read a command line; prefer the variable.",
    ),
    _option(
        "--key-file",
        "KEY_FILE",
        type=FILE,
        help="Use the first key in this file, instead of --key.",
    ),
    _option("--tls", "TLS", is_flag=True, help="Use TLS. Each of the next three implies it."),
    _option(
        "--ca", "CA", type=PemFile(), help="Trust this PEM certificate instead of the public authorities."
    ),
    _option("--client-cert", "CLIENT_CERT", type=PemFile(), help="Your PEM certificate, for mutual TLS."),
    _option("--client-key", "CLIENT_KEY", type=PemFile(), help="That certificate's PEM private key."),
    _option(
        "--trusted-network", "TRUSTED_NETWORK", is_flag=True, help="Send keys beyond loopback without TLS."
    ),
    _option(
        "--retry-time",
        "RETRY_TIME",
        type=DurationType(),
        default="60s",
        help="How long to wait for a lost server to return.",
    ),
)


def connection_options(command: Callable[..., T]) -> Callable[..., T]:
    """Adds the options to a command, which gets them as its `connection` argument."""

    @functools.wraps(command)
    def with_connection(
        *,
        address: object,
        key: str | None,
        key_file: Path | None,
        tls: bool,
        ca: Path | None,
        client_cert: Path | None,
        client_key: Path | None,
        trusted_network: bool,
        retry_time: float,
        **others: Any,
    ) -> T:
        if (client_cert is None) != (client_key is None):
            raise click.UsageError("mutual TLS needs both --client-cert and --client-key")
        connection = ConnectionOptions(
            str(address),
            read_secrets(key_file)[0] if key_file else (key or "").strip(),
            Tls(ca=ca, cert=client_cert, key=client_key) if tls or ca or client_cert else None,
            trusted_network,
            retry_time,
        )
        return command(connection=connection, **others)

    for option in reversed(_OPTIONS):
        option(with_connection)
    return with_connection
