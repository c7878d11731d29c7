"""`make bench`, or `python loadtests/benchmarks/bench.py [GROUP]...`."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Final

import bots
import click
import environments
import offline
import remote
import scale
from table import HEADER, Row, medians

GROUPS: Final[dict[str, Callable[[], Iterator[Row]]]] = {
    "frontends": partial(medians, remote.frontends),
    "crowd": remote.crowd,
    "streams": partial(medians, remote.streams),
    "unary": partial(medians, remote.unary),
    "engine": partial(medians, offline.engine),
    "tournament": partial(medians, offline.tournament),
    "bots": partial(medians, bots.kinds),
    "learning": partial(medians, bots.learning),
    "workers": partial(medians, bots.workers),
    "odds": partial(medians, offline.odds),
    "memory": scale.memory,
    "live": partial(medians, scale.live),
    "stored": scale.stored,
    "disk": scale.disk,
}


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
@click.option("--set-up-only", is_flag=True, help="Install the wheel and the peers, and measure nothing.")
def main(groups: tuple[str, ...], set_up_only: bool) -> None:
    """Measures these groups of rows, or all, and prints a Markdown table. A missed target exits with 1."""
    if set_up_only or not groups:
        environments.ours()
        environments.boardgame_io()
        for peer in environments.OPEN_SPIEL, environments.RLCARD:
            environments.python_peer(peer)
    if set_up_only:
        return
    click.echo(HEADER)
    missed = False
    for name in groups or GROUPS:
        for row in GROUPS[name]():
            click.echo(str(row))
            missed |= not row.met
    sys.exit(int(missed))


if __name__ == "__main__":
    main()
