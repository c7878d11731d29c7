"""Makes each kind of entrant that needs no server, and tries whether it starts."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Final

from arbiter.bots import HOUSE_BOTS
from arbiter.bots.loop import next_action
from arbiter.core.game import AnyGame
from arbiter.core.randomness import SEED_BYTES, derive
from arbiter.core.refusal import Refusal
from arbiter.entrants.base import LiveEntrant
from arbiter.entrants.house import HouseEntrant
from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.program import Program
from arbiter.entrants.python.in_process import InProcessEntrant
from arbiter.entrants.python.own_process import PythonEntrant
from arbiter.entrants.stopwatch import Stopwatch
from arbiter.match.header import Clock, Header, Seat, Setup
from arbiter.match.referee import Referee
from arbiter.tournament.plan import Kind
from arbiter.tournament.results import Cause

_MAX_QUOTED_CHARS: Final = 500


def live_entrant(program: Program, game: AnyGame) -> LiveEntrant:
    if program.entrant.kind is Kind.HOUSE:
        return HouseEntrant(HOUSE_BOTS[game.name][program.entrant.source])
    if program.entrant.kind is Kind.PYTHON:
        return (InProcessEntrant if program.in_process else PythonEntrant)(program, game)
    # It imports protobuf, which is slow.
    from arbiter.entrants.stdio import StdioEntrant

    return StdioEntrant(program)


def load_errors(programs: Mapping[int, Program], setup: Setup, at_once: int) -> dict[int, Misconduct]:
    """Why each of these that cannot load does not."""
    with ThreadPoolExecutor(at_once) as threads:
        errors = threads.map(partial(_load_error, setup=setup), programs.values())
        return {number: error for number, error in zip(programs, errors, strict=True) if error}


def _load_error(program: Program, setup: Setup) -> Misconduct | None:
    """Starts a Python or stdio bot in a process of its own, and stops it."""
    is_python = program.entrant.kind is Kind.PYTHON
    entrant = live_entrant(replace(program, in_process=False), setup.game)
    try:
        entrant.start()
        if not is_python:
            # A stdio bot shows that it has started by reading a prompt.
            seats, clock = (Seat(), Seat()), Clock(program.decision_ms)
            with suppress(Refusal):
                try_a_move(entrant, Header("load", setup, seats, os.urandom(SEED_BYTES), clock=clock))
    except Misconduct as misconduct:
        if misconduct.cause is not Cause.NO_START:
            return None
        misconduct.output = entrant.take_output()
        if not is_python and (log := misconduct.output.strip()):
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
