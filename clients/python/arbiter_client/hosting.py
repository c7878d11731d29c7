"""For `arbiter bot`, which brings its own kinds of seat and its own thread. It is not in the manual."""

from collections.abc import AsyncGenerator, Callable, Iterable
from typing import TypeAlias

from arbiter.core.errors import ArbiterError
from arbiter_client._client import Client
from arbiter_client._play import Play
from arbiter_client._result import SeatResult
from arbiter_client._seat import Bots, BotSeat, PythonSeat, bot_failed
from arbiter_client._thinker import BotThread

__all__ = ["BotSeat", "BotThread", "Bots", "NewSeat", "PythonSeat", "bot_failed", "play_seats"]

# Makes the seat with that match id and number.
NewSeat: TypeAlias = Callable[[str, int], BotSeat]


def play_seats(
    client: Client,
    new_seat: NewSeat,
    tokens: Iterable[str] | None,
    on_error: Callable[[ArbiterError], object],
    thread: BotThread,
) -> AsyncGenerator[SeatResult, None]:
    """As `Client.play`, with seats that think on whichever thread serves `thread`."""
    return Play(client._connection, new_seat, on_error, thread).run(tokens)
