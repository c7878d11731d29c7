"""Sets up a position to look ahead with. No rule does these things, so no match that counts uses them."""

from arbiter.core.randomness import Rng, Stream
from arbiter.games.color_clash.position import ColorClashPosition
from arbiter.games.color_clash.view import FALLING, RISING, ColorClashView


def position_without_cards(view: ColorClashView, starter: int, actions: int) -> ColorClashPosition:
    """The position that `view` shows, `actions` into a hand. The caller lays out its hands and piles."""
    position = ColorClashPosition(len(view.hand_sizes), view.hands_to_win, b"", [])
    position.score, position.left_seats = view.score, view.left_seats
    position.hand_number, position.starter, position.actions = view.hand_number, starter, actions
    position.color, position.direction = view.color, FALLING if view.reversed else RISING
    position.penalty, position.has_drawn = view.penalty, view.has_drawn
    if view.penalty_from is not None:
        position.penalty_from = view.penalty_from
    if view.turn is not None:
        position.turn = view.turn
    elif view.hands_to_win in view.score:
        position.winner = view.score.index(view.hands_to_win)
    else:
        position.winner = position.next_seat(0)
    return position


def reseed(position: ColorClashPosition, seed: bytes) -> None:
    """Every shuffle from now on comes from `seed`."""
    position.seed, position.stream = seed, Stream(seed, "color-clash/reseeded")


def shuffle_draw_pile(position: ColorClashPosition, rng: Rng) -> None:
    """Into any order that it might have had, so the cards that the opening put under it stay there.

    It works from the bottom up: given one `rng`, a pile and that pile less its top card end up alike.
    """
    pile = position.draw_pile
    end = len(pile) - position.cards_under_pile
    for place in range(end - 2, -1, -1):
        other = place + rng.below(end - place)
        pile[place], pile[other] = pile[other], pile[place]


def end_match_with_this_hand(position: ColorClashPosition) -> None:
    position.hands_to_win, position.score = 1, (0,) * position.seats


def deal_again(position: ColorClashPosition) -> None:
    """Starts the current hand over, from the position's seed."""
    position.hand_number -= 1
    position.start_hand()
