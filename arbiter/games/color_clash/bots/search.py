"""A bot that samples the unseen cards many times, and plays out each of its moves on every sample."""

from typing import TYPE_CHECKING, Final

from arbiter.games.color_clash.bots.strategist import Strategist
from arbiter.games.color_clash.card_sets import NUMBERS, OF_SYMBOL
from arbiter.games.color_clash.cards import Move
from arbiter.games.color_clash.codes import PRISM, STORM
from arbiter.games.color_clash.hand import Hand
from arbiter.games.color_clash.view import ColorClashView

if TYPE_CHECKING:
    from arbiter.games.color_clash.lookahead.state import State

# The moves that it plays out for one decision, whatever the number of seats.
EFFORT: Final = 8000
# A playout stops after this many moves for each seat. Going further adds more noise than knowledge.
HORIZON: Final = 8
# Chances are whole thousandths, so that every machine picks the same move.
CERTAIN: Final = 1000
# The strategist's move gets this much extra on each sample, so that noise alone does not unseat it.
HEAD_START: Final = 12


class Search:
    """Picks the move with the best chance of the hand if every seat then plays as the strategist does.

    It works in rounds, and drops the worse half of the moves after each (sequential halving).
    """

    def __init__(self, effort: int = EFFORT) -> None:
        self.effort = effort

    def act(self, view: ColorClashView) -> Move:
        if len(view.legal_moves) <= 2:
            return view.legal_moves[0]
        usual, moves = Strategist().act(view), view.legal_moves[:-1]
        horizon = HORIZON * (len(view.hand_sizes) - len(view.left_seats))
        playouts_per_round = self.effort // horizon // (len(moves) - 1).bit_length()
        totals = dict.fromkeys(moves, 0)
        while len(moves) > 1:
            for _ in range(1 + playouts_per_round // len(moves)):
                sample = view.sample(view.rng)
                for move in moves:
                    state = sample.copy()
                    state.apply(move)
                    state.play_out("strategist", view.rng, horizon - 1)
                    totals[move] += _chance(state, view)
                totals[usual] += HEAD_START
            ranked = sorted([(-totals[move], move != usual, move) for move in moves])
            moves = [move for _, _, move in ranked[: (len(moves) + 1) // 2]]
        return moves[0]


def _chance(state: "State", view: ColorClashView) -> int:
    """The viewer's chance of the hand. A seat's is taken to fall with the square of its burden."""
    position, viewer = state.position, view.seat or 0
    if position.score != view.score:
        return CERTAIN if position.score[viewer] > view.score[viewer] else 0
    weights: list[int] = []
    for seat, hand in enumerate(position.hands):
        # A penalty adds to the burden, and having the turn helps.
        burden = _burden(hand) + (7 * position.penalty - 3 if seat == position.turn else 0)
        burden = max(burden, 0) + 15
        weights.append(1 + 1_000_000 // (burden * burden) if hand.size else 0)
    return CERTAIN * weights[viewer] // sum(weights)


def _burden(hand: Hand) -> int:
    """In tenths of a card. A card that acts weighs less than a number."""
    numbers, storms, prisms = hand.count(NUMBERS), hand.count(OF_SYMBOL[STORM]), hand.count(OF_SYMBOL[PRISM])
    return 10 * numbers - 2 * storms + 2 * prisms + 5 * (hand.size - numbers - storms - prisms)
