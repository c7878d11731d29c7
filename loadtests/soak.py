"""Kills servers under load a thousand times, on SQLite and on two PostgreSQL replicas.

    python loadtests/soak.py

Each kill is a SIGKILL while moves are being committed. Every match is then played to its end and verified.
The run fails unless every acknowledged action is in its record, and every match is in the results feed once.
It needs PostgreSQL's programs, and starts a cluster of its own.
"""

import asyncio
import signal
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Final

import click

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.kills import kill_under_load
from tests.postgres import Cluster

REPLICAS: Final = {"sqlite": 1, "postgres": 2}


def soak(store: str, kills: int, seed: int) -> None:
    def report(done: int, actions: int) -> None:
        if done % 50 == 0:
            click.echo(f"{store}: {done:,} kills and {actions:,} actions so far", err=True)

    began = time.monotonic()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = f"sqlite:///{folder}/arbiter.db"
        if store == "postgres":
            url = stack.enter_context(Cluster(durable=True)).create_database()
        actions = asyncio.run(kill_under_load(folder, url, REPLICAS[store], kills, seed, report))
    seconds = time.monotonic() - began
    click.echo(f"{store}: {kills:,} kills in {seconds:.0f} s; all {actions:,} acknowledged actions were kept")


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--kills", type=click.IntRange(1, 100_000), default=1000, help="On each kind of store.")
@click.option("--store", "stores", type=click.Choice(list(REPLICAS)), multiple=True, default=list(REPLICAS))
@click.option("--seed", type=int, default=1, help="Picks the victims, the moments and the moves.")
def main(kills: int, stores: Sequence[str], seed: int) -> None:
    # So that the cluster and the servers are cleared away.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for store in stores:
        soak(store, kills, seed)


if __name__ == "__main__":
    main()
