"""Random play on the bare position, with no referee, views or bots. It is how the engine's speed is measured."""

from arbiter.core.randomness import Rng, derive
from arbiter.games.color_clash.position import ColorClashPosition


def self_play(seed: bytes, matches: int) -> int:
    """Deals and plays whole matches of two seats, and returns how many actions they took."""
    rng, actions = Rng(seed), 0
    for match in range(matches):
        position = ColorClashPosition(2, 1, derive(seed, str(match)), [])
        position.start_hand()
        while position.winner is None:
            moves = position.legal_moves()
            # The last is the draw or the pass, which the `random` bot makes only when it must.
            position.make(moves[rng.below(len(moves) - 1) if len(moves) > 2 else 0])
            actions += 1
    return actions
