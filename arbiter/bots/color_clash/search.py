"""A bot that deals the unseen cards many times, and plays out each of its moves on every deal."""

from typing import Final

from arbiter.bots.color_clash.strategist import Strategist, choose
from arbiter.bots.color_clash.unseen import Unseen
from arbiter.games.color_clash.card_sets import NUMBERS, OF_SYMBOL
from arbiter.games.color_clash.cards import Move
from arbiter.games.color_clash.codes import MOVES, NONE, PRISM, STORM
from arbiter.games.color_clash.hand import Hand
from arbiter.games.color_clash.table import NOBODY, Table
from arbiter.games.color_clash.view import ColorClashView

# The actions that it plays out for one decision, whatever the size of the table.
EFFORT: Final = 8000
# A playout stops after this many actions for each seat. Going further adds more noise than knowledge.
HORIZON: Final = 8
# Chances are whole thousandths, so that every machine picks the same move.
CERTAIN: Final = 1000
# The strategist's move gets this much extra on each deal, so that noise alone does not unseat it.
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
        usual: int = Strategist().act(view)
        moves: list[int] = list(view.legal_moves[:-1])
        unseen, table = Unseen(view), Table(len(view.hand_sizes), 1, b"", [])
        totals = [0] * len(MOVES)
        effort_per_round = self.effort // (len(moves) - 1).bit_length()
        while len(moves) > 1:
            spent = 0
            while spent < effort_per_round:
                hands, draw_pile, discards = unseen.deal(view.rng)
                for move in moves:
                    _arrange(table, view, hands, draw_pile, discards)
                    _play_out(table, move)
                    spent += table.actions
                    totals[move] += _chance(table, view.seat or 0)
                totals[usual] += HEAD_START
            ranked = sorted([(-totals[move], move != usual, move) for move in moves])
            moves = [move for _, _, move in ranked[: (len(moves) + 1) // 2]]
        return MOVES[moves[0]]


def _arrange(
    table: Table, view: ColorClashView, hands: list[Hand], draw_pile: list[int], discards: list[int]
) -> None:
    """Sets up the view's position as a match of one hand."""
    table.events.clear()
    table.score = (0,) * table.seats
    table.left_seats = view.left_seats
    table.winner = None
    table.hands = hands.copy()
    table.draw_pile = draw_pile.copy()
    table.discards = discards.copy()
    table.color = view.color
    table.turn = NOBODY if view.turn is None else view.turn
    table.direction = -1 if view.reversed else 1
    table.penalty = view.penalty
    table.penalty_from = NOBODY if view.penalty_from is None else view.penalty_from
    table.has_drawn = view.has_drawn
    table.drawn_card = NONE if view.drawn_card is None else view.drawn_card
    table.actions = 0


def _play_out(table: Table, move: int) -> None:
    seated = table.seats - len(table.left_seats)
    table.make(move)
    while table.turn != NOBODY and (table.actions < HORIZON * seated or table.has_drawn):
        hand, next_size = table.hands[table.turn], table.hands[table.next_seat(table.turn)].size
        top = table.discards[-1]
        table.make(choose(table.legal_moves(), hand, top, table.penalty, next_size, seated == 2))


def _chance(table: Table, seat: int) -> int:
    """Each seat's chance is taken to fall with the square of what it has left to shed."""
    if table.winner is not None:
        return CERTAIN if table.winner == seat else 0
    own = total = 0
    for other, hand in enumerate(table.hands):
        if hand.size:
            # In tenths of a card. A card that acts weighs less than a number, and having the turn helps.
            burden = 7 * table.penalty - 3 if other == table.turn else 0
            numbers, storms, prisms = (
                hand.count(NUMBERS),
                hand.count(OF_SYMBOL[STORM]),
                hand.count(OF_SYMBOL[PRISM]),
            )
            burden += 10 * numbers - 2 * storms + 2 * prisms + 5 * (hand.size - numbers - storms - prisms)
            burden = max(burden, 0) + 15
            weight = 1 + 1_000_000 // (burden * burden)
            total += weight
            if other == seat:
                own = weight
    return CERTAIN * own // total
