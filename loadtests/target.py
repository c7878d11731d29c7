"""The load tests speak no TLS, so they reach another machine only over a trusted network."""

from typing import Final

import click

from arbiter.wire.addresses import is_local

VARIABLE: Final = "ARBITER_TRUSTED_NETWORK"
HELP: Final = "Send keys and seat tokens beyond loopback in clear text."

trusted_network_option: Final = click.option("--trusted-network", is_flag=True, envvar=VARIABLE, help=HELP)


def check_target(target: str, trusted_network: bool) -> None:
    if not is_local(target) and not trusted_network:
        raise click.ClickException(
            f"{target} is not loopback, and keys and seat tokens would reach it in clear text;"
            " give --trusted-network if nobody can read the traffic"
        )
