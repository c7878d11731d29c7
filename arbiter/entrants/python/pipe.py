"""Both ends of the pipes between a worker and a Python bot's process.

Requests are pickled. The first says what to load. Each later one is a seed, which begins a match, or a view
with the events that came before it. A reply is never pickled, since the bot could forge one. It is one line:
`ok`, `refused`, `no-bot` or a cause of misconduct; the thinking time in nanoseconds; and a text.
"""

import pickle
import sys
from time import perf_counter
from types import SimpleNamespace
from typing import Any, Final, final

from arbiter.bots.loop import SeatedBot
from arbiter.core.game import AnyGame, Event, View
from arbiter.core.refusal import General, Refusal
from arbiter.entrants.misconduct import Misconduct, NoBot
from arbiter.entrants.process import BotProcess
from arbiter.entrants.python.loaded_bot import LoadedBot
from arbiter.entrants.stopwatch import Stopwatch
from arbiter.tournament.results import Cause

# Both ends remember every object of this many requests, and later ones refer to those. So a card, a shared
# event or a catalog is sent only once, and memory stops growing.
_REQUESTS_REMEMBERED: Final = 2000
_REPORTED: Final = {cause.value: cause for cause in (Cause.CRASH, Cause.EXIT, Cause.NO_START)}


@final
class PythonPipe:
    """The worker's end."""

    def __init__(self, process: BotProcess) -> None:
        self._process = process
        self._pickler = pickle.Pickler(SimpleNamespace(write=process.send))
        self._requests = 0
        # How long the bot says that it thought about the last request.
        self._seconds = 0.0

    def seat(self, game: AnyGame, limit: float, watch: Stopwatch) -> SeatedBot:
        """For a match that has just been begun."""
        told = 0

        def act(view: View) -> Any:
            nonlocal told
            history, view.history = view.history, ()
            news, told = history[told:], len(history)
            began = perf_counter()
            try:
                text = self.ask((news, view), limit)
            except Misconduct as misconduct:
                if misconduct.cause is Cause.TIMEOUT:
                    watch.add(limit)
                raise
            watch.add(max(0.0, min(self._seconds, perf_counter() - began - self._process.delay)))
            return game.load_action(text)

        return SeatedBot(act)

    def ask(self, request: object, limit: float, starting: bool = False) -> str:
        """The text of an `ok` reply. Any other reply is raised."""
        self._pickler.dump(request)
        self._requests += 1
        if self._requests == _REQUESTS_REMEMBERED:
            self._pickler.fast = True
        reply = self._process.receive(limit, starting)
        try:
            kind, nanoseconds, text = reply.decode()[:-1].split(" ", 2)
            self._seconds = int(nanoseconds) / 1e9
            if kind == "ok":
                return text
            text = text.encode().decode("unicode_escape")
            if kind == "refused":
                raise Refusal(General.INVALID_REQUEST, text)
            raise NoBot(text) if kind == "no-bot" else Misconduct.reported(_REPORTED[kind], text)
        except (ValueError, KeyError, OverflowError):
            raise Misconduct.seen(Cause.FLOOD, "it wrote into the pipe that carries its actions") from None


@final
class Responder:
    """The bot's end."""

    def __init__(self) -> None:
        self._bot: LoadedBot | None = None
        self._history: list[Event] = []

    def reply_to(self, request: Any) -> bytes:
        try:
            return self._serve(request)
        except Misconduct as misconduct:
            return _failure(
                "no-bot" if isinstance(misconduct, NoBot) else misconduct.cause, misconduct.detail
            )
        except Refusal as refusal:
            return _failure("refused", refusal.message)

    def _serve(self, request: Any) -> bytes:
        bot = self._bot
        if bot is None:
            path, game, reference, source = request
            sys.path[:] = path
            self._bot = LoadedBot(pickle.loads(game), reference, source)
        elif isinstance(request, int):
            self._history = []
            bot.begin_match(request)
        else:
            news, view = request
            self._history.extend(news)
            view.history = self._history.copy()
            text = bot.game.dump_action(bot.act(view))
            return f"ok {int(bot.seconds * 1e9)} {text}\n".encode()
        return b"ok 0 \n"


def _failure(kind: str, detail: str) -> bytes:
    return f"{kind} 0 ".encode() + detail.encode("unicode_escape") + b"\n"
