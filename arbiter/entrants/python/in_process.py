"""A trusted Python bot in the worker's own process: no pipe and no clock, and open to a debugger.

Bots that share a process take turns with its globals, so that each plays as it would in a process of its own.
"""

import os
import random
import sys
from collections import Counter
from pathlib import Path
from typing import Any, Final, final

from arbiter.bots.loop import SeatedBot
from arbiter.core.game import AnyGame, View
from arbiter.entrants.program import Program
from arbiter.entrants.python.loaded_bot import LoadedBot, generator_seed
from arbiter.entrants.stopwatch import Stopwatch
from arbiter.match.referee import Referee

_WORKER_PATH: Final = tuple(sys.path)


@final
class _Globals:
    """What one bot has of the process: a directory, an import path, its own modules and the generators."""

    def __init__(self, directory: str) -> None:
        self._directory = directory
        self._path = list(_WORKER_PATH)
        self._modules: dict[str, Any] = {}
        # The names in sys.modules when the bot's turn began.
        self._known: set[str] = set()
        self._random: Any = random.getstate()
        self._numpy_random: Any = None

    def install(self) -> None:
        if _installed and _installed[0] is self:
            return
        if _installed:
            _installed.pop()._put_away()
        _installed.append(self)
        os.chdir(self._directory)
        sys.path = self._path
        sys.modules.update(self._modules)
        if len(sys.modules) != len(self._known):
            self._known = set(sys.modules)
        random.setstate(self._random)
        if self._numpy_random is not None:
            sys.modules["numpy"].random.set_state(self._numpy_random)

    def _put_away(self) -> None:
        self._path = sys.path
        if len(sys.modules) != len(self._known):
            self._claim_modules(set(sys.modules) - self._known)
        for name in self._modules:
            sys.modules.pop(name, None)
        self._random = random.getstate()
        if numpy := sys.modules.get("numpy"):
            self._numpy_random = numpy.random.get_state()

    def _claim_modules(self, imported: set[str]) -> None:
        """A module is the bot's own if its package came from a folder that the bot put on the path."""
        # Python passes over whatever else a bot has put there, such as a Path.
        entries: Any = sys.path
        added = Counter([entry for entry in entries if isinstance(entry, str)]) - Counter(_WORKER_PATH)
        folders = [Path(folder).absolute() for folder in added]
        for name in sorted(imported):
            attributes = getattr(sys.modules[name], "__dict__", {})
            places = attributes.get("__path__") or [attributes.get("__file__") or ""]
            is_own = "." not in name and any(Path(place).parent in folders for place in places)
            if is_own or name.partition(".")[0] in self._modules:
                self._modules[name] = sys.modules[name]


# The globals that the process has now, if they are a bot's.
_installed: Final[list[_Globals]] = []


@final
class InProcessEntrant:
    def __init__(self, program: Program, game: AnyGame) -> None:
        self._program = program
        self._game = game
        self._globals = _Globals(program.home)
        self._bot: LoadedBot | None = None

    def start(self) -> None:
        if self._bot is None:
            self._globals.install()
            self._bot = LoadedBot(self._game, self._program.entrant.source, self._program.code)

    def sit(self, referee: Referee, seat: int, watch: Stopwatch) -> SeatedBot:
        assert self._bot is not None
        bot: LoadedBot = self._bot
        own = self._globals
        own.install()
        bot.begin_match(generator_seed(referee, seat))

        def act(view: View) -> Any:
            own.install()
            action = bot.act(view)
            watch.add(bot.seconds)
            return action

        return SeatedBot(act)

    def take_output(self) -> str:
        """What it prints goes straight to standard error."""
        return ""

    def stop(self) -> None:
        self._bot, self._globals = None, _Globals(self._program.home)
