"""The baseline."""

from arbiter.core.randomness import Rng
from arbiter.games.color_clash.bots.quick import QuickBot
from arbiter.games.color_clash.cards import Move
from arbiter.games.color_clash.position import ColorClashPosition
from arbiter.games.color_clash.view import ColorClashView


class RandomBot(QuickBot):
    """Plays a random card whenever it can."""

    def act(self, view: ColorClashView) -> Move:
        return _choose(view.legal_moves, view.rng)

    def move_at(self, position: ColorClashPosition, rng: Rng) -> Move:
        return _choose(position.legal_moves(), rng)


def _choose(legal: list[Move], rng: Rng) -> Move:
    # The last legal move is always the draw or the pass.
    plays = len(legal) - 1
    return legal[rng.below(plays) if plays > 1 else 0]
