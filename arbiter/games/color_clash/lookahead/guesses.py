"""A bot's own guess at the hidden cards, and why one is refused."""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import Enum
from operator import index
from typing import SupportsIndex

from arbiter.core.errors import ArbiterError, refused
from arbiter.core.refusal import invalid_request
from arbiter.games.color_clash.cards import Card
from arbiter.games.color_clash.view import ColorClashView


def checked_guess(
    view: ColorClashView, hands: Mapping[int, Iterable[SupportsIndex]], draw_pile: Iterable[SupportsIndex]
) -> tuple[dict[int, list[int]], list[int]]:
    """The cards by seat, and the draw pile's, if there is room for them all."""
    if not isinstance(hands, Mapping):
        raise _refused("hands gives cards by seat, as in {1: [Card.PRISM]}")
    held = {}
    for seat, cards in hands.items():
        if seat not in range(len(view.hand_sizes)):
            raise _refused(f"the match has no seat {seat!r:.40}")
        held[int(seat)] = _cards(cards, view.hand_sizes[int(seat)], f"seat {seat}")
    return held, _cards(draw_pile, view.draw_pile_size, "the draw pile")


def contradiction(view: ColorClashView, held: dict[int, list[int]], on_top: list[int]) -> ArbiterError:
    """Names what is wrong with a guess that fits no deal."""
    if view.seat in held and (extra := Counter(held[view.seat]) - Counter(map(int, view.hand))):
        return _refused(f"the guess gives your own seat a {Card(min(extra))} that it does not hold")
    hidden = [card for seat, cards in held.items() if seat != view.seat for card in cards] + on_top
    for card, count in Counter(map(Card, hidden)).items():
        if count > (unseen := view.unseen_cards.count(card)):
            return _refused(f"the guess has {count} of {card}, and the seat's view leaves {unseen} unseen")
    return _refused("the guess puts a card where no draw since the last reshuffle could have taken it")


def _cards(guessed: Iterable[SupportsIndex], room: int, place: str) -> list[int]:
    if isinstance(guessed, str) or not isinstance(guessed, Iterable):
        raise _refused(f"the guess for {place} is a list of Cards, not {guessed!r:.40}")
    cards: list[int] = []
    for card in guessed:
        if len(cards) == room:
            raise _refused(f"the guess for {place} has more than the {room} cards that it holds")
        # NumPy makes integers of cards. A move, a color or True equals some card only by accident.
        is_number = hasattr(card, "__index__") and not isinstance(card, (Enum, bool))
        if not (type(card) is Card or (is_number and 1 <= index(card) <= len(Card))):
            raise _refused(f"the guess for {place} has {card!r:.40}, which is not a Card")
        cards.append(index(card))
    return cards


def _refused(message: str) -> ArbiterError:
    return refused(invalid_request(message))
