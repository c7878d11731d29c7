"""A user's Python bot in a process of its own, where python_child.py runs it, held to the decision time."""

import io
import pickle
import sys
from time import perf_counter
from typing import Any, Final

from arbiter.bots.loop import SeatedBot
from arbiter.core.game import View
from arbiter.core.refusal import General, Refusal
from arbiter.match.referee import Referee
from arbiter.offline.entrants.base import ProcessEntrant
from arbiter.offline.entrants.loaded_bot import generator_seed
from arbiter.offline.entrants.misconduct import Misconduct
from arbiter.offline.entrants.stopwatch import Stopwatch
from arbiter.offline.job import Tournament
from arbiter.tournament.results import Cause

# So that a set of strings has the same order in every run.
HASH_SEED: Final = {"PYTHONHASHSEED": "0"}
# Unbuffered, so that its last words are not lost.
_COMMAND: Final = (sys.executable, "-u", "-P", "-m", "arbiter.offline.entrants.python_child")
_REQUESTS_A_PICKLER: Final = 4000
_REPORTED: Final = {cause.encode(): cause for cause in (Cause.CRASH, Cause.EXIT, Cause.NO_START)}


class _Requests:
    """One pickler serves many requests, so that a card, a shared event or a catalog is sent only once."""

    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        self._pickler = pickle.Pickler(self._buffer)
        self._count = 0

    def encode(self, request: object) -> bytes:
        self._buffer.seek(0)
        self._buffer.truncate()
        self._pickler.dump(request)
        self._count += 1
        if self._count % _REQUESTS_A_PICKLER == 0:
            # Both ends hold on to all that was sent, so now and then None tells the child to start afresh.
            self._pickler.dump(None)
            self._pickler = pickle.Pickler(self._buffer)
        return self._buffer.getvalue()


class PythonEntrant(ProcessEntrant):
    def __init__(self, tournament: Tournament, number: int) -> None:
        super().__init__(tournament, number)
        self._game = tournament.setup.game
        self._requests = _Requests()
        self._has_played = False

    def load(self) -> None:
        """As `start`, but a reference that leads to no bot is a Refusal."""
        self.launch(_COMMAND, HASH_SEED)
        self._requests, self._has_played = _Requests(), False
        source = self.tournament.sources.get(self.number)
        try:
            self._ask((sys.path, pickle.dumps(self._game), self.entrant.source, source), self.start_seconds)
        except Misconduct as misconduct:
            if misconduct.cause is Cause.NO_START:
                raise
            raise Misconduct(Cause.NO_START, f"while it was loading, {misconduct}") from None

    def start(self) -> None:
        if self.process is None:
            try:
                self.load()
            except Refusal as refusal:
                raise Misconduct(Cause.NO_START, refusal.message) from None

    def sit(self, referee: Referee, seat: int, watch: Stopwatch) -> SeatedBot:
        self._begin_match(generator_seed(referee, seat))
        told = 0

        def act(view: View) -> Any:
            nonlocal told
            history, view.history = view.history, ()
            news, told = history[told:], len(history)
            seconds, text = self._ask((news, view), self.decision_seconds)
            watch.add(seconds)
            return self._game.load_action(text)

        return SeatedBot(act)

    def _begin_match(self, seed: int) -> None:
        """A process's first instance has the time to start, since it may load what the later ones share."""
        assert self.process is not None
        self.process.begin_match()
        is_first, self._has_played = not self._has_played, True
        try:
            self._ask(seed, self.start_seconds if is_first else self.decision_seconds)
        except Misconduct as misconduct:
            if is_first and misconduct.cause is Cause.TIMEOUT:
                raise Misconduct(Cause.NO_START, f"while its first instance was made, {misconduct}") from None
            raise

    def _ask(self, request: object, limit: float) -> tuple[float, str]:
        """The thinking time and the text of the reply, which is trusted no further than the bot is."""
        assert self.process is not None
        began = perf_counter()
        self.process.send(self._requests.encode(request))
        reply = self.process.receive(limit)
        try:
            kind, claimed, escaped = reply[:-1].split(b" ", 2)
            seconds, text = float(claimed), escaped.decode("unicode_escape")
            if kind == b"ok":
                return min(max(0.0, seconds), perf_counter() - began), text
            if kind == b"refused":
                raise Refusal(General.INVALID_REQUEST, text)
            raise Misconduct(_REPORTED[kind], text)
        except (ValueError, KeyError):
            raise Misconduct(Cause.FLOOD, "it wrote into the pipe that carries its actions") from None
