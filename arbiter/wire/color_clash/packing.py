"""A Color Clash view as protobuf bytes."""

from typing import Final

from librt.strings import BytesWriter

from arbiter.games.color_clash.view import ColorClashView
from arbiter.v1 import color_clash_pb2 as pb
from arbiter.v1 import match_pb2
from arbiter.wire.packing import put_number, put_sized, put_small_numbers

_COLOR_CLASH: Final[int] = match_pb2.MatchView.COLOR_CLASH_FIELD_NUMBER

_HAND: Final[int] = pb.ColorClashView.HAND_FIELD_NUMBER
_LEGAL_MOVES: Final[int] = pb.ColorClashView.LEGAL_MOVES_FIELD_NUMBER
_HAND_SIZES: Final[int] = pb.ColorClashView.HAND_SIZES_FIELD_NUMBER
_TOP: Final[int] = pb.ColorClashView.TOP_FIELD_NUMBER
_COLOR: Final[int] = pb.ColorClashView.COLOR_FIELD_NUMBER
_TURN: Final[int] = pb.ColorClashView.TURN_FIELD_NUMBER
_REVERSED: Final[int] = pb.ColorClashView.REVERSED_FIELD_NUMBER
_PENALTY: Final[int] = pb.ColorClashView.PENALTY_FIELD_NUMBER
_PENALTY_FROM: Final[int] = pb.ColorClashView.PENALTY_FROM_FIELD_NUMBER
_HAS_DRAWN: Final[int] = pb.ColorClashView.HAS_DRAWN_FIELD_NUMBER
_DRAWN_CARD: Final[int] = pb.ColorClashView.DRAWN_CARD_FIELD_NUMBER
_DRAW_PILE_SIZE: Final[int] = pb.ColorClashView.DRAW_PILE_SIZE_FIELD_NUMBER
_DISCARD_PILE_SIZE: Final[int] = pb.ColorClashView.DISCARD_PILE_SIZE_FIELD_NUMBER
_HAND_NUMBER: Final[int] = pb.ColorClashView.HAND_NUMBER_FIELD_NUMBER
_HANDS_TO_WIN: Final[int] = pb.ColorClashView.HANDS_TO_WIN_FIELD_NUMBER
_SCORE: Final[int] = pb.ColorClashView.SCORE_FIELD_NUMBER
_LAST_CARD_SEATS: Final[int] = pb.ColorClashView.LAST_CARD_SEATS_FIELD_NUMBER
_LEFT_SEATS: Final[int] = pb.ColorClashView.LEFT_SEATS_FIELD_NUMBER


def pack_view(view: ColorClashView) -> bytes:
    """A MatchView with only `color_clash` set."""
    out = BytesWriter()
    put_small_numbers(out, _HAND, view.hand)
    put_small_numbers(out, _LEGAL_MOVES, view.legal_moves)
    put_small_numbers(out, _HAND_SIZES, view.hand_sizes)
    put_number(out, _TOP, view.top)
    put_number(out, _COLOR, view.color)
    if view.turn is not None:
        put_number(out, _TURN, view.turn)
    if view.reversed:
        put_number(out, _REVERSED, 1)
    if view.penalty_from is not None:
        put_number(out, _PENALTY, view.penalty)
        put_number(out, _PENALTY_FROM, view.penalty_from)
    if view.has_drawn:
        put_number(out, _HAS_DRAWN, 1)
    if view.drawn_card is not None:
        put_number(out, _DRAWN_CARD, view.drawn_card)
    put_number(out, _DRAW_PILE_SIZE, view.draw_pile_size)
    put_number(out, _DISCARD_PILE_SIZE, view.discard_pile_size)
    put_number(out, _HAND_NUMBER, view.hand_number)
    put_number(out, _HANDS_TO_WIN, view.hands_to_win)
    if any(won > 0 for won in view.score):
        put_small_numbers(out, _SCORE, list(view.score))
    put_small_numbers(out, _LAST_CARD_SEATS, view.last_card_seats)
    if view.left_seats:
        put_small_numbers(out, _LEFT_SEATS, list(view.left_seats))
    whole = BytesWriter()
    put_sized(whole, _COLOR_CLASH, out.getvalue())
    return whole.getvalue()
