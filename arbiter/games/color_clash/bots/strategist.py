"""A bot that scores each playable card by five rules of thumb."""

from typing import Final

from mypy_extensions import i64

from arbiter.core.randomness import Rng
from arbiter.games.color_clash.bots.quick import QuickBot
from arbiter.games.color_clash.card_sets import OF_COLOR, OF_SYMBOL
from arbiter.games.color_clash.cards import Move
from arbiter.games.color_clash.codes import (
    CARD_PLAYED,
    COLOR_PLAYED,
    MIRROR,
    NINE,
    PRISM,
    STORM,
    SURGE,
    SYMBOL_OF,
)
from arbiter.games.color_clash.hand import Hand
from arbiter.games.color_clash.position import ColorClashPosition
from arbiter.games.color_clash.view import ColorClashView

# The next seat is a threat with this many cards or fewer.
THREAT: Final = 2


class Strategist(QuickBot):
    """Holds its Mirrors, plays twins, attacks a seat about to go out, keeps its color, and saves Prisms."""

    def act(self, view: ColorClashView) -> Move:
        if len(view.legal_moves) <= 2:
            return view.legal_moves[0]
        next_size = view.hand_sizes[view.next_seat or 0]
        two_seats = len(view.hand_sizes) - len(view.left_seats) == 2
        return _choose(view.legal_moves, view.held, view.top, view.penalty, next_size, two_seats)

    def move_at(self, position: ColorClashPosition, rng: Rng) -> Move:
        legal = position.legal_moves()
        if len(legal) <= 2:
            return legal[0]
        hand, next_size = (
            position.hands[position.turn],
            position.hands[position.next_seat(position.turn)].size,
        )
        return _choose(
            legal, hand, position.discards[-1], position.penalty, next_size, position.seats_playing() == 2
        )


def _choose(legal: list[Move], hand: Hand, top: i64, penalty: i64, next_size: i64, two_seats: bool) -> Move:
    """The best move by the rules of thumb. It draws or passes only when it has nothing to play."""
    best, best_score = legal[0], -1000
    for place in range(len(legal) - 1):
        score = _score(legal[place], hand, top, penalty, next_size <= THREAT, two_seats)
        if score > best_score:
            best, best_score = legal[place], score
    return best


def _score(move: i64, hand: Hand, top: i64, penalty: i64, threatened: bool, two_seats: bool) -> i64:
    """The weights were fitted by playing the random bot."""
    card: i64 = CARD_PLAYED[move]
    color: i64 = COLOR_PLAYED[move]
    symbol: i64 = SYMBOL_OF[card]
    copies = hand.copies(card)
    same_color = hand.count(OF_COLOR[color]) - (0 if symbol >= PRISM else copies)
    same_symbol = hand.count(OF_SYMBOL[symbol]) - copies
    # Keep the strongest color in play.
    score = 4 * (same_color if symbol >= PRISM else same_color + copies - 1)
    if symbol <= NINE:
        # A twin is a free turn, and one of a pair sets up the other.
        score += 70 if card == top else 3 * (copies - 1)
        # A number that is also held in another color is a bridge between the two.
        return score - 14 * same_symbol
    if symbol == MIRROR:
        # Hold a Mirror for a big penalty.
        return score + 30 if penalty >= 4 else score - 60
    if symbol == PRISM:
        # A Prism is the perfect last card.
        return score - 100
    if symbol == STORM:
        return score + 10 if threatened and not penalty else score - 110
    if two_seats and symbol != SURGE:
        # Between two seats a skip is a free turn too, but only with a card to follow it.
        return score + 55 if same_color + same_symbol + copies > 1 else score - 35
    # Save a Freeze, Flip or Surge until the next seat is about to go out.
    return score + 45 if threatened and not penalty else score - 30
