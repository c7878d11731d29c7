"""Makes each kind of entrant. Some kinds import a server or protobuf, so they are imported when used."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Final

from arbiter.bots import HOUSE_BOTS
from arbiter.bots.loop import next_action
from arbiter.core.randomness import SEED_BYTES, derive
from arbiter.core.refusal import Refusal
from arbiter.entrants.base import LiveEntrant
from arbiter.entrants.house import HouseEntrant
from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.python.in_process import InProcessEntrant
from arbiter.entrants.python.own_process import PythonEntrant
from arbiter.entrants.stopwatch import Stopwatch
from arbiter.match.header import Clock, Header, Seat
from arbiter.match.referee import Referee
from arbiter.offline.job import Tournament
from arbiter.tournament.plan import Kind
from arbiter.tournament.results import Cause

_MAX_QUOTED_CHARS: Final = 500


def live_entrant(tournament: Tournament, number: int) -> LiveEntrant:
    entrant = tournament.plan.entrants[number]
    if entrant.kind is Kind.HOUSE:
        return HouseEntrant(HOUSE_BOTS[tournament.setup.game.name][entrant.source])
    if entrant.kind is Kind.PYTHON:
        return (InProcessEntrant if tournament.in_process else PythonEntrant)(tournament, number)
    if entrant.kind is Kind.STDIO:
        from arbiter.entrants.stdio import StdioEntrant

        return StdioEntrant(tournament, number)
    from arbiter.offline.grpc_bot import CommandEntrant

    return CommandEntrant(tournament, number)


def load_errors(
    tournament: Tournament, numbers: Sequence[int], at_once: int
) -> dict[int, Refusal | Misconduct]:
    """By entrant, why each of these that cannot load does not."""
    with ThreadPoolExecutor(at_once) as threads:
        errors = threads.map(partial(load_error, tournament), numbers)
        return {number: error for number, error in zip(numbers, errors, strict=True) if error}


def load_error(tournament: Tournament, number: int) -> Refusal | Misconduct | None:
    """Starts a Python or stdio bot in a process of its own, and stops it. Any thread may call this.

    A Refusal says that the reference leads to no bot, and Misconduct that the bot did not start.
    """
    is_python = tournament.plan.entrants[number].kind is Kind.PYTHON
    entrant = PythonEntrant(tournament, number) if is_python else live_entrant(tournament, number)
    try:
        if isinstance(entrant, PythonEntrant):
            entrant.load()
        else:
            # A stdio bot shows that it has started by reading a prompt.
            clock = Clock(tournament.plan.decision_ms)
            header = Header("load", tournament.setup, (Seat(), Seat()), os.urandom(SEED_BYTES), clock=clock)
            with suppress(Refusal):
                try_a_move(entrant, header)
    except Refusal as refusal:
        return refusal
    except Misconduct as misconduct:
        if misconduct.cause is not Cause.NO_START:
            return None
        if not is_python and (log := entrant.take_output().strip()):
            misconduct.detail += f"; it printed {log[-_MAX_QUOTED_CHARS:]!r}"
        return misconduct
    finally:
        entrant.stop()
    return None


def try_a_move(entrant: LiveEntrant, like: Header) -> None:
    """Asks for the first move of a deal that is never played. It raises what a match would."""
    seed = derive(like.secret, "trial")
    referee = Referee(replace(like, match_id=f"{like.match_id}-trial", secret=seed, chosen_seed=seed))
    entrant.start()
    next_action(referee, [entrant.sit(referee, referee.to_act[0], Stopwatch())] * len(like.seats))
