"""A user's Python bot, in whichever process runs its code: its own, or a worker's."""

import random
import sys
from bdb import BdbQuit
from enum import Enum
from time import perf_counter
from typing import Any, final

from arbiter.bots.answers import action_of
from arbiter.core.game import AnyBot, AnyGame, View
from arbiter.core.randomness import derive
from arbiter.core.refusal import General, Refusal
from arbiter.entrants.loading import load_bot, traceback_of
from arbiter.entrants.misconduct import Misconduct, NoBot
from arbiter.match.referee import Referee
from arbiter.tournament.results import Cause


def generator_seed(referee: Referee, seat: int) -> int:
    """For `LoadedBot.begin_match`. It says nothing about the deal."""
    return int.from_bytes(derive(referee.header.chosen_seed, f"python/{seat}"))


@final
class LoadedBot:
    """Whatever goes wrong in the bot's own code comes out as Misconduct."""

    def __init__(self, game: AnyGame, reference: str, source: bytes | None) -> None:
        """Raises NoBot if the reference leads to no bot."""
        # How long the last decision took.
        self.seconds = 0.0
        self.game = game
        self._bot: AnyBot | None = None
        # The ids of actions that have passed, and that are members of an enum and so live for good.
        self._judged: set[int] = set()
        _seed_generators(0)
        try:
            self._make = load_bot(reference, source)
        except (NoBot, BdbQuit):
            raise
        except Exception as error:
            raise Misconduct(Cause.NO_START, traceback_of(error)) from None

    def begin_match(self, seed: int) -> None:
        _seed_generators(seed)
        try:
            self._bot = self._make()
        except BaseException as error:
            raise _blame(error) from None

    def act(self, view: View) -> Any:
        """An action of the game. An answer that is none is a Refusal."""
        assert self._bot is not None
        began = perf_counter()
        try:
            answer = self._bot.act(view)
        except BaseException as error:
            raise _blame(error) from None
        self.seconds = perf_counter() - began
        if id(answer) in self._judged:
            return answer
        action = action_of(answer, view, self.game)
        if not _can_be_stored(action, self.game):
            problem = (
                f"act() returned {action!r:.1000}, which is not a well-formed action of {self.game.name}"
            )
            raise Refusal(General.INVALID_ACTION, problem)
        if isinstance(action, Enum):
            self._judged.add(id(action))
        return action


def _can_be_stored(action: Any, game: AnyGame) -> bool:
    """An action leaves a bot's process in its stored form, which is meant only for checked ones."""
    try:
        return bool(game.load_action(game.dump_action(action)) == action)
    except Refusal:
        return False


def _seed_generators(seed: int) -> None:
    """So that a bot which ignores `view.rng` still repeats."""
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)


def _blame(error: BaseException) -> BaseException:
    if isinstance(error, BdbQuit):
        # The user has quit the debugger, and means to stop the run.
        return error
    if isinstance(error, SystemExit):
        return Misconduct.reported(Cause.EXIT, f"it called sys.exit({error.code!r:.200})")
    return Misconduct.reported(Cause.CRASH, traceback_of(error))
