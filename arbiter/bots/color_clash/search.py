"""A bot that deals the unseen cards many times, and plays out each of its moves on every deal."""

from typing import Final

from arbiter.bots.color_clash.strategist import Strategist, choose
from arbiter.bots.color_clash.unseen import Unseen
from arbiter.games.color_clash.cards import Move
from arbiter.games.color_clash.codes import MOVES, NONE
from arbiter.games.color_clash.table import NOBODY, Table
from arbiter.games.color_clash.view import ColorClashView

# The actions that it plays out for one decision, whatever the size of the table.
EFFORT: Final = 30_000
# The strategist's move starts with a lead of one win in this many deals, so that noise does not unseat it.
DEALS_PER_HEAD_START: Final = 50


class Search:
    """Picks the move that wins the hand most often when every seat then plays as the strategist does.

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
        wins = [0] * len(MOVES)
        effort_per_round = self.effort // (len(moves) - 1).bit_length()
        deals = 0
        while len(moves) > 1:
            spent = 0
            while spent < effort_per_round:
                hands, draw_pile, discards = unseen.deal(view.rng)
                for move in moves:
                    _arrange(table, view, hands, draw_pile, discards)
                    _play_out(table, move)
                    spent += table.actions
                    if table.winner == view.seat:
                        wins[move] += 1
                deals += 1
                if deals % DEALS_PER_HEAD_START == 0:
                    wins[usual] += 1
            ranked = sorted([(-wins[move], move != usual, move) for move in moves])
            moves = [move for _, _, move in ranked[: (len(moves) + 1) // 2]]
        return MOVES[moves[0]]


def _arrange(
    table: Table, view: ColorClashView, hands: list[list[int]], draw_pile: list[int], discards: list[int]
) -> None:
    """Sets up the view's position as a match of one hand."""
    table.events.clear()
    table.score = (0,) * table.seats
    table.left_seats = view.left_seats
    table.winner = None
    table.hands = [hand.copy() for hand in hands]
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
    two_seats = table.seats - len(table.left_seats) == 2
    table.make(move)
    while table.turn != NOBODY:
        hand, next_size = table.hands[table.turn], len(table.hands[table.next_seat(table.turn)])
        table.make(choose(table.legal_moves(), hand, table.discards[-1], table.penalty, next_size, two_seats))
