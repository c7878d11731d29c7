"""A user's Python bot in a process of its own, where child.py runs it, held to the decision time."""

import pickle
import sys
from typing import Final

from arbiter.bots.loop import SeatedBot
from arbiter.core.game import AnyGame
from arbiter.entrants.base import ProcessEntrant
from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.program import Program
from arbiter.entrants.python.loaded_bot import generator_seed
from arbiter.entrants.python.pipe import PythonPipe
from arbiter.entrants.stopwatch import Stopwatch
from arbiter.match.referee import Referee
from arbiter.tournament.results import Cause

# So that a set of strings has the same order in every run.
HASH_SEED: Final = {"PYTHONHASHSEED": "0"}
# Unbuffered, so that its last words are not lost.
_COMMAND: Final = (sys.executable, "-u", "-P", "-m", "arbiter.entrants.python.child")


class PythonEntrant(ProcessEntrant):
    def __init__(self, program: Program, game: AnyGame) -> None:
        super().__init__(program)
        self._game = game
        self._pipe: PythonPipe
        self._has_played = False

    def start(self) -> None:
        if self.process is not None:
            return
        self._pipe, self._has_played = PythonPipe(self.launch(_COMMAND, HASH_SEED)), False
        what = sys.path, pickle.dumps(self._game), self.program.entrant.source, self.program.code
        try:
            self._pipe.ask(what, self.start_seconds, starting=True)
        except Misconduct as misconduct:
            raise misconduct.at_start("while it was loading") from None

    def sit(self, referee: Referee, seat: int, watch: Stopwatch) -> SeatedBot:
        self._begin_match(generator_seed(referee, seat))
        return self._pipe.seat(self._game, self.decision_seconds, watch)

    def _begin_match(self, seed: int) -> None:
        """A process's first instance has the time to start, since it may load what the later ones share."""
        assert self.process is not None
        self.process.begin_match()
        is_first, self._has_played = not self._has_played, True
        try:
            self._pipe.ask(seed, self.start_seconds if is_first else self.decision_seconds, is_first)
        except Misconduct as misconduct:
            if is_first and misconduct.cause is Cause.TIMEOUT:
                raise misconduct.at_start("while its first instance was made") from None
            raise
