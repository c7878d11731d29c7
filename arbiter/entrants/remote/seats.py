"""Loads BOT, of whichever kind, and gives it seats."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Final

from arbiter.bots import HOUSE_BOTS
from arbiter.core.refusal import invalid_request
from arbiter.entrants.loading import load_bot, traceback_of
from arbiter.entrants.misconduct import NoBot
from arbiter.entrants.references import read_bot
from arbiter.text.terminal import escaped
from arbiter.tournament.plan import Entrant, Kind
from arbiter_client import ArbiterError
from arbiter_client.hosting import Bots, NewSeat, PythonSeat

_HOUSE_NAMES: Final = list(dict.fromkeys(name for bots in HOUSE_BOTS.values() for name in bots))


@contextmanager
def seats_of(
    reference: str, decision_seconds: float, report: Callable[[ArbiterError], None]
) -> Iterator[NewSeat]:
    entrant = read_bot(reference, _HOUSE_NAMES, kinds=(Kind.PYTHON, Kind.STDIO))
    if entrant.kind is Kind.STDIO:
        # It needs Unix, which the other kinds do not.
        from arbiter.entrants.remote.stdio import StdioBot

        bot = StdioBot(entrant.source, decision_seconds, report)
        try:
            yield bot.seat
        finally:
            bot.stop()
    else:
        yield partial(PythonSeat, _load(entrant), "")


def _load(entrant: Entrant) -> Bots:
    reference = entrant.source
    if entrant.kind is Kind.HOUSE:
        return {game: bots[reference].make for game, bots in HOUSE_BOTS.items() if reference in bots}
    try:
        make = load_bot(reference)
        # The first instance may load what the later ones share, so it is made before any clock runs.
        unused = [make()]
    except NoBot as missing:
        raise invalid_request(missing.detail) from None
    except (Exception, SystemExit) as error:
        print(escaped(traceback_of(error)), file=sys.stderr)
        raise invalid_request(f"{reference} did not start: it raised {error!r}") from None
    return lambda: unused.pop() if unused else make()
