"""The process in which one Python bot runs. It is sent views, so no hidden card is ever in its memory.

Requests are pickled, and each reply is a line of JSON: a kind, and a text.
"""

import json
import os
import pickle
import random
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO, Final

from arbiter.bots.loading import load_bot
from arbiter.core.game import AnyBot, AnyGame, Event, View
from arbiter.core.refusal import Refusal

_MAX_TRACE_CHARS: Final = 4000


def _seed_globals(seed: int) -> None:
    """So that a bot which ignores `view.rng` still repeats."""
    random.seed(seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(seed % 2**32)
    elif numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed % 2**32)


def _trace(error: Exception) -> str:
    """The traceback from the bot's own first frame."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))[-_MAX_TRACE_CHARS:].rstrip()


def _encode(action: Any, view: View, game: AnyGame) -> tuple[str, str]:
    """`dump_action` expects a checked action, so its text is trusted only if it reads back the same."""
    with suppress(Exception):
        text = game.dump_action(action)
        again = game.load_action(text)
        if again == action and isinstance(action, type(again)):
            return "action", text
    problem = f"act() returned {action!r:.1000}, which is not a well-formed action of {game.name}"
    legal = getattr(view, "legal_moves", None)
    return "illegal", f"{problem}; return one of view.legal_moves: {legal!r:.1000}" if legal else problem


def _read(pipe: BinaryIO) -> Iterator[Any]:
    with suppress(EOFError):
        while True:
            yield from iter(pickle.Unpickler(pipe).load, None)


def _replies(requests: Iterator[Any]) -> Iterator[tuple[str, str]]:
    sys.path[:], pickled_game, reference, source = next(requests)
    game = pickle.loads(pickled_game)
    sys.argv[:] = [reference]
    _seed_globals(0)
    try:
        make = load_bot(reference, source)
    except Refusal as refusal:
        yield "unloadable", refusal.message
        return
    except Exception as error:
        yield "crash", _trace(error)
        return
    yield "ready", ""

    bot: AnyBot | None = None
    history: list[Event] = []
    for new_match_seed, news, view in requests:
        try:
            if new_match_seed is not None:
                _seed_globals(new_match_seed)
                bot, history = make(), []
            assert bot is not None
            history += news
            view.history = history
            yield _encode(bot.act(view), view, game)
        except Exception as error:
            yield "crash", _trace(error)


def main(requests_fd: int, replies_fd: int) -> None:
    with os.fdopen(requests_fd, "rb") as requests, os.fdopen(replies_fd, "w") as replies:
        for reply in _replies(_read(requests)):
            print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
