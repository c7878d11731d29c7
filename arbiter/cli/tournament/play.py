"""Plays a runner's matches from a command: on a terminal with live standings, and until it is stopped."""

import signal
import sys
from bdb import BdbQuit
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from arbiter.core.cores import usable_cores
from arbiter.offline.job import MAX_WORKERS
from arbiter.tournament.schedule import Schedule


def cores() -> int:
    return min(usable_cores(), MAX_WORKERS)


@contextmanager
def stoppable(farewell: Callable[[], str]) -> Iterator[None]:
    """Ctrl-C, SIGTERM and quitting a debugger all end the command in good order, with status 130."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except (KeyboardInterrupt, BdbQuit):
        click.echo(farewell(), err=True)
        sys.exit(128 + signal.SIGINT)


@contextmanager
def progress(
    schedule: Schedule, wanted: bool = True, anchor: int | None = None
) -> Iterator[Callable[[], None]]:
    """Gives a runner its `tick`."""
    if wanted and sys.stderr.isatty():
        from arbiter.reports.tournament.terminal import live_standings

        with live_standings(schedule, anchor) as redraw:
            yield redraw
    else:
        yield lambda: None
