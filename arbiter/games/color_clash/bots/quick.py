"""House bots that decide from a glance, so that a playout need not make a view for each move."""

from abc import ABC, abstractmethod

from arbiter.core.randomness import Rng
from arbiter.games.color_clash.cards import Move
from arbiter.games.color_clash.position import ColorClashPosition


class QuickBot(ABC):
    @abstractmethod
    def move_at(self, position: ColorClashPosition, rng: Rng) -> Move:
        """The move that `act` would make for the seat with the turn. It reads only what that seat sees."""
