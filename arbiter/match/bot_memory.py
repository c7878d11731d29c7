"""What a bot gets beside the position: the seat's history, and its own randomness."""

from typing import final

from arbiter.core.game import Event, View
from arbiter.core.randomness import Rng, bot_key


@final
class BotMemory:
    """For one seat of one match."""

    def __init__(self, seed: bytes, seat: int) -> None:
        # The events so far, as the seat saw them.
        self.history: list[Event] = []
        self._key = bot_key(seed, seat)
        self._rng = Rng(self._key)

    def give(self, view: View, decision: int) -> None:
        """Completes a view with a history and a generator of its own, so that it never changes later."""
        view.history = self.history.copy()
        view.rng = Rng(self._key)
        view.rng.start(decision)

    def lend_rng(self, view: View, decision: int) -> None:
        """The cheaper way, for a bot that reads no history and keeps no view."""
        self._rng.start(decision)
        view.rng = self._rng
