"""Loads BOT, of whichever kind, and gives it seats."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Final, TypeAlias

import click

from arbiter.bots import HOUSE_BOTS
from arbiter.cli.options.bot_command import STDIO_PREFIX, read_command
from arbiter.core.refusal import Refusal
from arbiter.entrants.loading import load_bot, split_reference, traceback_of
from arbiter.text.terminal import escaped
from arbiter_client import ArbiterError
from arbiter_client._seat import Bots, BotSeat, PythonSeat

# Makes the seat with that match id and number.
NewSeat: TypeAlias = Callable[[str, int], BotSeat]

_HOUSE_NAMES: Final = list(dict.fromkeys(name for bots in HOUSE_BOTS.values() for name in bots))


@contextmanager
def seats_of(
    reference: str, decision_seconds: float, report: Callable[[ArbiterError], None]
) -> Iterator[NewSeat]:
    if reference.startswith(STDIO_PREFIX):
        # It needs Unix, which the other kinds do not.
        from arbiter.cli.bot.stdio import StdioBot

        line = read_command(reference.removeprefix(STDIO_PREFIX), Path())
        bot = StdioBot(line, decision_seconds, report)
        try:
            yield bot.seat
        finally:
            bot.stop()
    else:
        yield partial(PythonSeat, _load(reference), "")


def _load(reference: str) -> Bots:
    if reference in _HOUSE_NAMES:
        return {game: bots[reference].make for game, bots in HOUSE_BOTS.items() if reference in bots}
    if split_reference(reference) is None:
        kinds = f"{', '.join(_HOUSE_NAMES)}, FILE.py, FILE.py:Class, module:Class or {STDIO_PREFIX}COMMAND"
        raise click.UsageError(f"BOT is {kinds}, not {reference!r}")
    try:
        make = load_bot(reference)
        # The first instance may load what the later ones share, so it is made before any clock runs.
        unused = [make()]
    except Refusal:
        raise
    except (Exception, SystemExit) as error:
        click.echo(escaped(traceback_of(error)), err=True)
        raise click.ClickException(f"{reference} did not start: it raised {error!r}") from None
    return lambda: unused.pop() if unused else make()
