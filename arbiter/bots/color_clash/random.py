"""The baseline."""

from arbiter.games.color_clash.cards import Move
from arbiter.games.color_clash.view import ColorClashView


class RandomBot:
    """Plays a random card whenever it can."""

    def act(self, view: ColorClashView) -> Move:
        # The last legal move is always the draw or the pass.
        plays = len(view.legal_moves) - 1
        return view.legal_moves[view.rng.below(plays) if plays > 1 else 0]
