"""Version 0 of a view as numbers, for learning bots. docs/learning.md has the layout, which never changes."""

from typing import Final, cast

from librt.strings import BytesWriter
from mypy_extensions import i64, u8

from arbiter.games.color_clash.cards import Card, Color, Move
from arbiter.games.color_clash.events import MAX_PENALTY, MAX_SEATS
from arbiter.games.color_clash.position import ColorClashPosition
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
# A whole position is seat 0's observation, and then the other seats' hands.
STATE_HIGH: Final = HIGH + _COPIES * (MAX_SEATS - 1)
ACTIONS: Final = len(Move)
_NO_ENTRIES: Final = bytes(len(HIGH))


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
_PENALTY: Final = _start_of("penalty")
_HAS_DRAWN: Final = _start_of("has_drawn")
_REVERSED: Final = _start_of("reversed")
_DRAW_PILE_SIZE: Final = _start_of("draw_pile_size")
_HANDS_TO_WIN: Final = _start_of("hands_to_win")


def encode(view: ColorClashView, seat: int, discards: list[int]) -> bytearray:
    # Compiled code changes a BytesWriter in place, but a bytearray only through calls.
    entries = BytesWriter()
    entries.write(_NO_ENTRIES)
    _count(entries, _HAND, cast("list[int]", view.hand))
    _count(entries, _DISCARDS, discards)
    entries[_TOP + view.top] = 1
    entries[_COLOR + view.color] = 1

    # Seats are counted from the observer's, so that one policy can sit anywhere.
    seats = len(view.hand_sizes)
    for step in range(seats):
        entries[_HAND_SIZES + step] = view.hand_sizes[(seat + step) % seats]
        entries[_SCORE + step] = view.score[(seat + step) % seats]
    if view.turn is not None:
        entries[_TURN + (view.turn - seat) % seats] = 1
    if view.penalty_from is not None:
        entries[_PENALTY_FROM + (view.penalty_from - seat) % seats] = 1
    entries[_PENALTY] = u8(view.penalty)
    entries[_HAS_DRAWN] = view.has_drawn
    entries[_REVERSED] = view.reversed
    entries[_DRAW_PILE_SIZE] = u8(view.draw_pile_size)
    entries[_HANDS_TO_WIN] = view.hands_to_win
    return bytearray(entries.getvalue())


def encode_state(position: ColorClashPosition) -> bytearray:
    entries = encode(position.view(0), 0, position.discards)
    entries.extend(bytes(len(STATE_HIGH) - len(HIGH)))
    for place, hand in enumerate(position.hands[1:]):
        for card in hand.cards():
            entries[len(HIGH) + place * len(_COPIES) + card - 1] += 1
    return entries


def _count(entries: BytesWriter, start: i64, cards: list[int]) -> None:
    for card in cards:
        place = start + card
        # Compiled, `+=` would be a call.
        entries[place] = entries[place] + 1


def mask(view: ColorClashView) -> bytearray:
    legal = bytearray(ACTIONS)
    for move in view.legal_moves:
        legal[move - 1] = 1
    return legal
