"""What a seat can tell about the cards that it cannot see, and deals of them that agree with it."""

from typing import Final

from arbiter.core.randomness import Rng
from arbiter.games.color_clash.card_sets import PENALTY_ANSWERS, contains, fitting
from arbiter.games.color_clash.codes import COLOR_OF, DECK, NONE
from arbiter.games.color_clash.events import (
    Drew,
    HandStarted,
    Left,
    Opened,
    Passed,
    PenaltyTaken,
    Played,
    Reshuffled,
)
from arbiter.games.color_clash.hand import NO_CARDS, Hand
from arbiter.games.color_clash.table import HAND_SIZE
from arbiter.games.color_clash.view import ColorClashView

# How many cards are tried for a place before any card will do.
_TRIES: Final = 12


class Unseen:
    """Reads the hand's history for the discards, and for what each other seat seems not to hold.

    A seat that draws is taken to have had nothing to play. That is a guess, since it may have chosen to draw.
    """

    def __init__(self, view: ColorClashView) -> None:
        self.discards: list[int] = []
        # For each card of each seat, oldest first, the set of cards that it is thought not to be.
        self.ruled_out: list[list[int]] = [[0] * HAND_SIZE for _ in view.hand_sizes]
        self._read_history(view)
        self._hand = view.held
        self._seat = view.seat
        self._missing_discards = view.discard_pile_size - len(self.discards)
        self._cards = DECK.copy()
        for card in [*view.hand, *self.discards]:
            self._cards.remove(card)

    def _read_history(self, view: ColorClashView) -> None:
        history = list(view.history)
        start = len(history)
        while start > 0 and not isinstance(history[start - 1], HandStarted):
            start -= 1
        color = NONE
        for event in history[start:] if start else []:
            if isinstance(event, Opened):
                self.discards, color = [event.card], COLOR_OF[event.card]
            elif isinstance(event, Played):
                self.discards.append(event.card)
                color = event.color
                self._note_play(event.seat, event.card)
            elif isinstance(event, Drew):
                self._note_draw(event.seat, fitting(self.discards[-1], color), event.count)
            elif isinstance(event, Passed):
                self._note_draw(event.seat, fitting(self.discards[-1], color), 0)
            elif isinstance(event, PenaltyTaken):
                self._note_draw(event.seat, PENALTY_ANSWERS, event.count)
            elif isinstance(event, Reshuffled):
                self.discards = self.discards[-1:]
            elif isinstance(event, Left):
                self.ruled_out[event.seat] = []
        # Given no history, or only part of it, the view alone must do.
        if len(self.discards) != view.discard_pile_size or self.discards[-1] != view.top:
            self.discards = [view.top]
        for seat, size in enumerate(view.hand_sizes):
            if len(self.ruled_out[seat]) != size:
                self.ruled_out[seat] = [0] * size

    def _note_draw(self, seat: int, playable: int, count: int) -> None:
        self.ruled_out[seat] = [cards | playable for cards in self.ruled_out[seat]] + [0] * count

    def _note_play(self, seat: int, card: int) -> None:
        held = self.ruled_out[seat]
        for place, cards in enumerate(held):
            if not contains(cards, card):
                held.pop(place)
                return
        # The seat drew while it held this card, so its draws prove nothing.
        self.ruled_out[seat] = [0] * (len(held) - 1)

    def deal(self, rng: Rng) -> tuple[list[Hand], list[int], list[int]]:
        """One way that the cards may lie: the hands, the draw pile and the discard pile."""
        pile = self._cards.copy()
        hands: list[Hand] = []
        for seat, held in enumerate(self.ruled_out):
            hand = NO_CARDS
            if seat == self._seat:
                hand = self._hand
            else:
                for cards in held:
                    hand = hand.plus(_pick(pile, cards, rng))
            hands.append(hand)
        discards = [_pick(pile, 0, rng) for _ in range(self._missing_discards)] + self.discards
        rng.shuffle(pile)
        return hands, pile, discards


def _pick(pile: list[int], ruled_out: int, rng: Rng) -> int:
    place = 0
    for _ in range(_TRIES):
        place = rng.below(len(pile))
        if not contains(ruled_out, pile[place]):
            break
    return pile.pop(place)
