"""What a worker needs of an entrant that it asks for actions itself, and the house bots as such."""

from collections.abc import Callable
from typing import Any, Protocol

from arbiter.core.game import HouseBot, View


class Player(Protocol):
    """Any of a user's bot's calls may raise Misconduct."""

    def start(self) -> None:
        """Starts its process, unless that is running."""

    def sit(self, seed: bytes, seat: int) -> Callable[[View], Any]:
        """The `act` of a new bot, for one match."""

    def take_output(self) -> str: ...

    def stop(self) -> None: ...


class HousePlayer:
    def __init__(self, bot: HouseBot) -> None:
        self.slow = bot.slow
        self.reads_history = bot.reads_history
        self._make = bot.make

    def start(self) -> None:
        pass

    def sit(self, seed: bytes, seat: int) -> Callable[[View], Any]:
        return self._make().act

    def take_output(self) -> str:
        return ""

    def stop(self) -> None:
        pass
