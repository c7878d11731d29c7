"""Version 0 of a view as numbers, for learning bots. docs/learning.md has the layout, which never changes."""

from collections.abc import Sequence
from typing import Final

from arbiter.core.game import Event
from arbiter.games.color_clash.cards import Card, Color, Move
from arbiter.games.color_clash.events import MAX_PENALTY, MAX_SEATS, Opened, Played
from arbiter.games.color_clash.view import ColorClashView

_COPIES: Final = [card.copies for card in Card]
_DECK: Final = sum(_COPIES)
_MOST_HANDS: Final = 5

# The greatest value of each entry, part by part.
PARTS: Final = {
    "hand": _COPIES,
    "discards": _COPIES,
    "top": [1] * len(Card),
    "color": [1] * len(Color),
    "hand_sizes": [_DECK] * MAX_SEATS,
    "score": [_MOST_HANDS] * MAX_SEATS,
    "turn": [1] * MAX_SEATS,
    "penalty_from": [1] * MAX_SEATS,
    "penalty": [MAX_PENALTY],
    "has_drawn": [1],
    "reversed": [1],
    "draw_pile_size": [_DECK],
    "hands_to_win": [_MOST_HANDS],
}
HIGH: Final = [most for part in PARTS.values() for most in part]
ACTIONS: Final = len(Move)


def _start_of(name: str) -> int:
    return sum([len(PARTS[before]) for before in list(PARTS)[: list(PARTS).index(name)]])


# Cards and colors are numbered from 1.
_HAND: Final = _start_of("hand") - 1
_DISCARDS: Final = _start_of("discards") - 1
_TOP: Final = _start_of("top") - 1
_COLOR: Final = _start_of("color") - 1
_HAND_SIZES: Final = _start_of("hand_sizes")
_SCORE: Final = _start_of("score")
_TURN: Final = _start_of("turn")
_PENALTY_FROM: Final = _start_of("penalty_from")
_SINGLES: Final = _start_of("penalty")


def encode(view: ColorClashView, seat: int, events: Sequence[Event]) -> bytearray:
    """Only the public events are read, so `events` may be the seat's history or the table's own."""
    entries = bytearray(len(HIGH))
    for card in view.hand:
        entries[_HAND + card] += 1
    missing, index = view.discard_pile_size, len(events)
    while missing and index:
        index -= 1
        event = events[index]
        if isinstance(event, Played | Opened):
            entries[_DISCARDS + event.card] += 1
            missing -= 1
    entries[_TOP + view.top] = entries[_COLOR + view.color] = 1

    # Seats are counted from the observer's, so that one policy can sit anywhere.
    seats = len(view.hand_sizes)
    for step in range(seats):
        entries[_HAND_SIZES + step] = view.hand_sizes[(seat + step) % seats]
        entries[_SCORE + step] = view.score[(seat + step) % seats]
    if view.turn is not None:
        entries[_TURN + (view.turn - seat) % seats] = 1
    if view.penalty_from is not None:
        entries[_PENALTY_FROM + (view.penalty_from - seat) % seats] = 1
    entries[_SINGLES:] = view.penalty, view.has_drawn, view.reversed, view.draw_pile_size, view.hands_to_win
    return entries


def mask(view: ColorClashView) -> bytearray:
    legal = bytearray(ACTIONS)
    for move in view.legal_moves:
        legal[move - 1] = 1
    return legal
