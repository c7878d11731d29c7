"""The process in which one Python bot runs. It is sent views, so no hidden card is ever in its memory.

Requests are pickled. The first says what to load. Each later one is a seed, which begins a match, or a view
with the events that came before it. A reply is one line: a kind, the thinking time in seconds, and a text.
The kind is `ok`, `refused`, or a cause of misconduct.
"""

import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from arbiter.core.game import AnyGame, Event
from arbiter.core.refusal import Refusal
from arbiter.offline.entrants.loaded_bot import LoadedBot
from arbiter.offline.entrants.misconduct import Misconduct


class _Session:
    def __init__(self) -> None:
        self._game: AnyGame
        self._bot: LoadedBot | None = None
        self._history: list[Event] = []

    def reply_to(self, request: Any) -> bytes:
        try:
            return self._serve(request)
        except Misconduct as misconduct:
            return _line(misconduct.cause, 0.0, misconduct.detail)
        except Refusal as refusal:
            return _line("refused", 0.0, refusal.message)

    def _serve(self, request: Any) -> bytes:
        if self._bot is None:
            sys.path[:], game, reference, source = request
            self._game = pickle.loads(game)
            self._bot = LoadedBot(self._game, reference, source)
        elif isinstance(request, int):
            self._history = []
            self._bot.begin_match(request)
        else:
            news, view = request
            self._history += news
            view.history = self._history.copy()
            text = self._game.dump_action(self._bot.act(view))
            return _line("ok", self._bot.seconds, text)
        return _line("ok", 0.0, "")


def _line(kind: str, seconds: float, text: str) -> bytes:
    return b"%b %.9f %b\n" % (kind.encode(), seconds, text.encode("unicode_escape"))


def _read(pipe: BinaryIO) -> Iterator[Any]:
    with suppress(EOFError):
        while True:
            yield from iter(pickle.Unpickler(pipe).load, None)


def main() -> None:
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb", buffering=0) as replies:
        # The bot reads nothing, and what it prints goes to its log.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        session = _Session()
        for request in _read(requests):
            replies.write(session.reply_to(request))


if __name__ == "__main__":
    main()
