"""Random play on the bare table, with no referee, views or bots. It is how the engine's speed is measured."""

from arbiter.core.randomness import Rng, derive
from arbiter.games.color_clash.table import Table


def self_play(seed: bytes, matches: int) -> int:
    """Deals and plays whole matches of two seats, and returns how many actions they took."""
    rng, actions = Rng(seed), 0
    for match in range(matches):
        table = Table(2, 1, derive(seed, str(match)), [])
        table.start_hand()
        while table.winner is None:
            moves = table.legal_moves()
            # The last is the draw or the pass, which the `random` bot makes only when it must.
            table.make(moves[rng.below(len(moves) - 1) if len(moves) > 2 else 0])
            actions += 1
    return actions
