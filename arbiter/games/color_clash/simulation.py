"""Sets up a table to look ahead with. No rule does these things, so no match that counts uses them."""

from arbiter.core.randomness import Rng, Stream
from arbiter.games.color_clash.table import Table
from arbiter.games.color_clash.view import FALLING, RISING, ColorClashView


def table_without_cards(view: ColorClashView, starter: int, actions: int) -> Table:
    """The table that `view` shows, `actions` into a hand. The caller lays out its hands and piles."""
    table = Table(len(view.hand_sizes), view.hands_to_win, b"", [])
    table.score, table.left_seats = view.score, view.left_seats
    table.hand_number, table.starter, table.actions = view.hand_number, starter, actions
    table.color, table.direction = view.color, FALLING if view.reversed else RISING
    table.penalty, table.has_drawn = view.penalty, view.has_drawn
    if view.penalty_from is not None:
        table.penalty_from = view.penalty_from
    if view.turn is not None:
        table.turn = view.turn
    elif view.hands_to_win in view.score:
        table.winner = view.score.index(view.hands_to_win)
    else:
        table.winner = table.next_seat(0)
    return table


def reseed(table: Table, seed: bytes) -> None:
    """Every shuffle from now on comes from `seed`."""
    table.seed, table.stream = seed, Stream(seed, "color-clash/reseeded")


def shuffle_draw_pile(table: Table, rng: Rng) -> None:
    """Into any order that it might have had, so the cards that the opening put under it stay there.

    It works from the bottom up: given one `rng`, a pile and that pile less its top card end up alike.
    """
    pile = table.draw_pile
    end = len(pile) - table.cards_under_pile
    for place in range(end - 2, -1, -1):
        other = place + rng.below(end - place)
        pile[place], pile[other] = pile[other], pile[place]


def end_match_with_this_hand(table: Table) -> None:
    table.hands_to_win, table.score = 1, (0,) * table.seats


def deal_again(table: Table) -> None:
    """Starts the current hand over, from the table's seed."""
    table.hand_number -= 1
    table.start_hand()
